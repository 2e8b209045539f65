/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line: verbs, options and help. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "pmuscope-version.h"
#include "tool/stream.h"
#include "tool/terminal.h"
#include "tool/text.h"
#include "tool/tool.h"

enum {
	MAX_OPTIONS = 16,
	FIRST_LONG_OPTION = 256,
};

static const struct tool_verb *const verbs[] = {
        &tool_doctor, &tool_caps,   &tool_topology, &tool_list,     &tool_explain,
        &tool_stat,   &tool_report, &tool_selftest, &tool_snapshot, &tool_import,
};

static const struct tool_option common_options[] = {
        {"json", 0, NULL, "Answer in JSON"},
        {"help", 'h', NULL, "Show this help"},
        {0},
};

/* The verb's options and then the common ones; NULL after the last. */
static const struct tool_option *option_at(const struct tool_verb *verb, int index)
{
	int own = 0;

	while (verb->options && verb->options[own].name)
		own++;

	const struct tool_option *option = index < own ? &verb->options[index] : &common_options[index - own];
	return option->name ? option : NULL;
}

static int print_help(FILE *stream)
{
	struct tool_table *table = tool_table_new("|");

	fputs("Usage: pmuscope VERB [OPTION]... [ARGUMENT]...\n"
	      "Shows what this machine can count, and why not the rest; and counts it.\n\n",
	      stream);
	for (size_t i = 0; i < PS_COUNT(verbs); i++) {
		tool_table_cell(table, TOOL_BOLD, "%s", verbs[i]->name);
		tool_table_cell(table, TOOL_PLAIN, "%s", verbs[i]->summary);
	}
	tool_table_print(table, stream, 2);
	fputs("\nEvery verb takes --json and --help. 'pmuscope --version' shows the versions.\n"
	      "Start with 'pmuscope doctor'. The manual is 'man pmuscope'.\n",
	      stream);
	return TOOL_OK;
}

static int print_verb_help(const struct tool_verb *verb)
{
	struct tool_table *table = tool_table_new("|");
	const struct tool_option *option;

	printf("Usage: pmuscope %s [OPTION]...%s%s\n", verb->name, *verb->operands ? " " : "",
	       verb->operands);
	tool_paragraph(stdout, TOOL_PLAIN, 0, "%s. %s", verb->summary, verb->details);
	putchar('\n');
	for (int i = 0; (option = option_at(verb, i)); i++) {
		char letter[] = {'-', option->letter, ',', '\0'};

		tool_table_cell(table, TOOL_BOLD, "%3s --%s%s%s", option->letter ? letter : "", option->name,
		                option->argument ? " " : "", option->argument ? option->argument : "");
		tool_table_cell(table, TOOL_PLAIN, "%s", option->help);
	}
	tool_table_print(table, stdout, 2);
	return TOOL_OK;
}

static int print_version(bool json)
{
	json_t *versions = json_pack("{ssssss}", "pmuscope", PMUSCOPE_VERSION, "papi", PMUSCOPE_PAPI_VERSION,
	                             "libpfm4", PMUSCOPE_LIBPFM_VERSION);

	if (json)
		tool_json_print(stdout, versions, false);
	else
		puts("pmuscope " PMUSCOPE_VERSION " (PAPI " PMUSCOPE_PAPI_VERSION
		     ", libpfm4 " PMUSCOPE_LIBPFM_VERSION ")");
	json_decref(versions);
	return TOOL_OK;
}

/* An option's code for getopt_long(). */
static int code_of(const struct tool_option *option, int index)
{
	return option->letter ? option->letter : FIRST_LONG_OPTION + index;
}

static const struct tool_option *option_with_code(const struct tool_verb *verb, int code)
{
	const struct tool_option *option;

	for (int i = 0; (option = option_at(verb, i)) && code_of(option, i) != code;)
		i++;
	return option;
}

static int refuse_option(const struct tool_call *call, const char *word)
{
	const struct tool_option *known = option_with_code(call->verb, optopt);

	if (known)
		return tool_misused(call, "--%s %s", known->name,
		                    known->argument ? "needs a value" : "takes no value");
	if (optopt)
		return tool_misused(call, "%s has no option -%c", call->verb->name, optopt);
	return tool_misused(call, "%s has no option %s", call->verb->name, word);
}

static void add_given(struct tool_call *call, size_t count, struct tool_given given)
{
	call->options = tool_need(reallocarray(call->options, count + 2, sizeof given));
	call->options[count] = given;
	call->options[count + 1] = (struct tool_given){0};
}

static int read_options(struct tool_call *call, int argc, char **argv)
{
	struct option longs[MAX_OPTIONS + 1] = {0};
	char letters[2 * MAX_OPTIONS + 2] = "", *end = letters;
	const struct tool_option *option;
	int code;

	if (call->verb->wraps)
		*end++ = '+'; /* the command's own options are not ours */
	for (int i = 0; i < MAX_OPTIONS && (option = option_at(call->verb, i)); i++) {
		longs[i] = (struct option){option->name, option->argument != NULL, NULL, code_of(option, i)};
		if (option->letter)
			end += sprintf(end, "%c%s", option->letter, option->argument ? ":" : "");
	}
	opterr = 0;
	add_given(call, 0, (struct tool_given){0});
	for (size_t count = 0; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1; count++) {
		option = option_with_code(call->verb, code);
		if (!option)
			return refuse_option(call, argv[optind - 1]);
		add_given(call, count, (struct tool_given){option->name, option->argument ? optarg : ""});
	}
	call->json |= tool_option(call, "json") != NULL;
	call->operands = argv + optind;
	return TOOL_OK;
}

/* The loader has taken its own variables away by now, so we cannot tell whether they were set. */
static void warn_of_privilege(const struct tool_call *call)
{
	for (char **variable = environ; *variable; variable++)
		if (!strncmp(*variable, "PMUSCOPE_", strlen("PMUSCOPE_")))
			tool_paragraph(
			        stderr, TOOL_WARN, 0,
			        "pmuscope: %.*s is ignored, as pmuscope has file capabilities or is set-ID",
			        (int)strcspn(*variable, "="), *variable);
	if (call->verb->wraps && *call->operands)
		tool_paragraph(
		        stderr, TOOL_WARN, 0,
		        "pmuscope: the command gets no LD_LIBRARY_PATH or LD_PRELOAD, as pmuscope has file "
		        "capabilities or is set-ID; pass them with env");
}

static int run_on_machine(struct tool_call *call)
{
	struct ps_error error;

	if (getauxval(AT_SECURE))
		warn_of_privilege(call);
	if (ps_settings_from_environment(&call->settings, &error))
		return tool_fail(call, "%s", error.text);
	if (call->verb->needs_no_machine)
		return call->verb->run(call);
	if (ps_catalog_open(&call->catalog, &call->settings, &error))
		return tool_fail(call, "%s", error.text);
	call->machine = ps_catalog_machine(call->catalog);
	call->prober = ps_catalog_prober(call->catalog);
	if ((call->verb->counts && ps_prober_check_counting(call->prober, &error)) ||
	    ps_capabilities_new(&call->capabilities, call->prober, call->settings.stock, &error))
		return tool_fail(call, "%s", error.text);
	return call->verb->run(call);
}

static int run_verb(struct tool_call *call, int argc, char **argv)
{
	const struct tool_verb *verb = call->verb;
	int status = read_options(call, argc, argv);

	if (status)
		return status;
	if (tool_option(call, "help"))
		return print_verb_help(verb);
	if (argc - optind < verb->least)
		return tool_misused(call, "%s needs %s", verb->name, verb->operands);
	if (argc - optind > verb->most)
		return tool_misused(call, "%s has no use for '%s'", verb->name, call->operands[verb->most]);
	return run_on_machine(call);
}

static bool is_word(const char *word, const char *choice, const char *other)
{
	return word && (!strcmp(word, choice) || !strcmp(word, other));
}

static int run(struct tool_call *call, int argc, char **argv)
{
	if (argc && !strcmp(argv[0], "--json")) {
		call->json = true;
		argc--;
		argv++;
	}
	if (!argc) {
		print_help(stderr);
		return TOOL_MISUSED;
	}
	if (is_word(argv[0], "--version", "-V"))
		return print_version(call->json || (argc > 1 && !strcmp(argv[1], "--json")));
	if (is_word(argv[0], "--help", "-h") || !strcmp(argv[0], "help"))
		return print_help(stdout);
	for (size_t i = 0; i < PS_COUNT(verbs); i++)
		if (!strcmp(argv[0], verbs[i]->name))
			call->verb = verbs[i];
	return call->verb ? run_verb(call, argc, argv) : tool_misused(call, "there is no verb '%s'", argv[0]);
}

static void *allocate(size_t size)
{
	return tool_need(malloc(size));
}

int main(int argc, char **argv)
{
	struct tool_call call = {0};

	json_set_alloc_funcs(allocate, free);
	tool_stdout_begin();

	int status = run(&call, argc > 0 ? argc - 1 : 0, argv + 1);
	int errnum = tool_stdout_end();
	if (errnum)
		status = tool_fail(&call, "cannot write the output: %s", strerror(errnum));
	ps_capabilities_free(call.capabilities);
	ps_catalog_close(call.catalog);
	free(call.options);
	return status;
}
