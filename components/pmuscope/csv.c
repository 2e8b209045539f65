/* SPDX-License-Identifier: BSD-3-Clause */
#include "csv.h"

#include <errno.h>

/* PAPI's build generates this from its papi_events.csv. */
#include "papi_events_table.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MAX_LINE = 4096,
	MAX_DEFINITIONS = 1024
};

struct reader {
	struct pmuscope_definitions *out;
	struct ps_catalog *catalog;
	bool (*presets)(const char *, struct pmuscope_expression *);
	char *rest;    /* of the line */
	bool applies;  /* one of the block's CPU lines names this CPU */
	bool in_block; /* an event has followed those lines */
};

/* Empty fields are passed over, as the core does. NULL after the last. */
static char *next_field(struct reader *reader)
{
	for (char *field; (field = strsep(&reader->rest, ","));) {
		field += strspn(field, BLANKS);
		for (char *end = strchr(field, '\0'); end > field && strchr(BLANKS, end[-1]);)
			*--end = '\0';
		if (*field)
			return field;
	}
	return NULL;
}

/* A text in quotes or brackets may hold commas. */
static char *next_text(struct reader *reader)
{
	static const char opening[] = "\"'(<{[", closing[] = "\"')>}]";
	char *start = reader->rest ? reader->rest + strspn(reader->rest, BLANKS) : NULL;
	const char *mark = start && *start ? strchr(opening, *start) : NULL;

	for (char *end = start; mark && (end = strchr(end + 1, closing[mark - opening]));) {
		char *after = end + 1 + strspn(end + 1, BLANKS);

		if (!*after || *after == ',') {
			reader->rest = after;
			*end = '\0';
			return start + 1;
		}
	}
	return next_field(reader);
}

static char **text_named(struct pmuscope_definition *definition, const char *keyword)
{
	if (!strcasecmp(keyword, "SDESC"))
		return &definition->short_description;
	if (!strcasecmp(keyword, "LDESC"))
		return &definition->long_description;
	return strcasecmp(keyword, "NOTE") ? NULL : &definition->note;
}

static void free_texts(struct pmuscope_definition *definition)
{
	free(definition->name);
	free(definition->short_description);
	free(definition->long_description);
	free(definition->note);
}

void pmuscope_definitions_free(struct pmuscope_definitions *definitions)
{
	while (definitions->count)
		free_texts(&definitions->items[--definitions->count]);
	free(definitions->items);
	definitions->items = NULL;
}

const struct pmuscope_definition *pmuscope_definition_named(const struct pmuscope_definitions *definitions,
                                                            const char *name)
{
	for (size_t i = 0; i < definitions->count; i++)
		if (!strcasecmp(definitions->items[i].name, name))
			return &definitions->items[i];
	return NULL;
}

static int resolve(const struct reader *reader, const char *name, struct pmuscope_expression *operand,
                   struct ps_error *error)
{
	const struct pmuscope_definition *earlier = pmuscope_definition_named(reader->out, name);
	struct pmuscope_native *native;

	if (earlier)
		*operand = earlier->expression;
	if (earlier || (reader->presets && reader->presets(name, operand)))
		return PS_OK;

	const char *prefix_end = strstr(name, ":::");
	int cause = pmuscope_native_named(PS_SIDE_CORE, prefix_end ? prefix_end + 3 : name, &native, error);
	if (!cause)
		pmuscope_expression_of(operand, native);
	return cause;
}

static int read_texts(struct reader *reader, struct pmuscope_definition *definition, const char *keyword,
                      struct ps_error *error)
{
	for (; keyword; keyword = next_field(reader)) {
		char **text = text_named(definition, keyword);
		const char *value = text ? next_text(reader) : NULL;

		if (!value) /* the rest of a text that has a comma and no quotes */
			continue;
		free(*text);
		*text = strdup(value);
		if (!*text)
			return ps_fail_memory(error);
	}
	return PS_OK;
}

static int read_definition(struct reader *reader, struct pmuscope_definition *definition,
                           struct ps_error *error)
{
	struct pmuscope_expression operands[PMUSCOPE_MAX_TERMS];
	char *name = next_field(reader), *derivation = next_field(reader), *formula = NULL, *field;
	size_t count = 0;
	int kind;

	if (!derivation || _papi_hwi_derived_type(derivation, &kind))
		return ps_fail(error, PS_INVALID,
		               "a name and a derivation, such as NOT_DERIVED, must follow");
	if ((kind == DERIVED_POSTFIX || kind == DERIVED_INFIX) && !(formula = next_field(reader)))
		return ps_fail(error, PS_INVALID, "a formula must follow %s", derivation);
	while ((field = next_field(reader)) && !text_named(definition, field)) {
		if (count == PMUSCOPE_MAX_TERMS)
			return ps_fail(error, PS_INVALID, "more than %d events", PMUSCOPE_MAX_TERMS);
		if (resolve(reader, field, &operands[count++], error))
			return (int)error->cause;
	}
	if (pmuscope_expression_derive(&definition->expression, kind, formula, operands, count, error))
		return (int)error->cause;

	bool is_flat = definition->expression.term_count == count &&
	               definition->expression.step_count == 2 * count - 1;
	definition->derivation =
	        is_flat && (kind == DERIVED_ADD || kind == DERIVED_SUB) ? kind : DERIVED_POSTFIX;
	definition->name = strdup(name);
	return definition->name ? read_texts(reader, definition, field, error) : ps_fail_memory(error);
}

/* A later line for a name replaces the earlier one. */
static bool store(struct pmuscope_definitions *out, const struct pmuscope_definition *definition)
{
	struct pmuscope_definition *place =
	        (struct pmuscope_definition *)pmuscope_definition_named(out, definition->name);

	if (place) {
		free_texts(place);
	} else {
		struct pmuscope_definition *items =
		        out->count < MAX_DEFINITIONS ? reallocarray(out->items, out->count + 1, sizeof *items)
		                                     : NULL;

		if (!items)
			return false;
		out->items = items;
		place = &items[out->count++];
	}
	*place = *definition;
	return true;
}

static int define(struct reader *reader, struct ps_error *error)
{
	struct pmuscope_definition definition = {0};
	int cause = read_definition(reader, &definition, error);

	if (!cause && definition.name && store(reader->out, &definition))
		return PS_OK;
	free_texts(&definition);
	if (!cause && reader->out->count == MAX_DEFINITIONS)
		return ps_fail(error, PS_INVALID, "more than %d definitions", MAX_DEFINITIONS);
	return cause ? cause : ps_fail_memory(error);
}

static int read_line(struct reader *reader, struct ps_error *error)
{
	const char *keyword = next_field(reader);

	if (keyword && !strcasecmp(keyword, "CPU")) {
		const char *pmu = next_field(reader);

		reader->applies = (reader->applies && !reader->in_block) ||
		                  (pmu && ps_catalog_libpfm4_detects(reader->catalog, pmu));
		reader->in_block = false;
	} else if (keyword && (!strcasecmp(keyword, "PRESET") || !strcasecmp(keyword, "EVENT"))) {
		reader->in_block = true;
		return reader->applies ? define(reader, error) : PS_OK;
	}
	return PS_OK;
}

static int read_lines(struct reader *reader, FILE *file, const char *path, struct ps_error *error)
{
	char line[MAX_LINE + 2];

	for (int number = 1; fgets(line, sizeof line, file); number++) {
		if (strcspn(line, "\n") > MAX_LINE)
			return ps_fail(error, PS_INVALID, "%s:%d: the line is longer than %d bytes", path,
			               number, MAX_LINE);
		reader->rest = line + (strncmp(line, BYTE_ORDER_MARK, 3) ? 0 : 3);

		int cause = read_line(reader, error);
		if (cause == PS_NO_MEMORY)
			return cause;
		if (cause) {
			ps_fail(error, error->cause, "%s:%d: %s", path, number, error->text);
			pmuscope_explain(error->text);
		}
	}
	return ferror(file) ? ps_fail(error, PS_INVALID, "cannot read %s: %s", path, strerror(errno)) : PS_OK;
}

int pmuscope_csv_read(struct pmuscope_definitions *out, const char *path, struct ps_catalog *catalog,
                      bool (*presets)(const char *name, struct pmuscope_expression *expression),
                      struct ps_error *error)
{
	FILE *file = path ? fopen(path, "re") : fmemopen(papi_events_table, strlen(papi_events_table), "r");
	const char *label = path ? path : "papi_events.csv";

	if (!file)
		return ps_fail(error, PS_INVALID, "cannot read %s: %s", label, strerror(errno));

	int cause = read_lines(&(struct reader){.out = out, .catalog = catalog, .presets = presets}, file,
	                       label, error);
	fclose(file);
	return cause;
}
