/* SPDX-License-Identifier: BSD-3-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tool/metric/listing.h"
#include "tool/name.h"
#include "tool/perf.h"
#include "tool/terminal.h"
#include "tool/text.h"

static const char *const coverages[] = {
        [PS_COVERS_ALL] = "all", [PS_COVERS_SHARE] = "share", [PS_COVERS_SOME] = "some"};

static json_t *counter_of(const struct ps_counter *counter)
{
	json_t *config = json_array();

	for (int word = 0; word < PS_CONFIG_WORDS; word++)
		json_array_append_new(config, json_sprintf("0x%" PRIx64, counter->encoding.config[word]));
	return json_pack("{so sI sb so so}", "label", tool_json_text(counter->label), "weight",
	                 (json_int_t)counter->weight, "leads", counter->leads, "encoding",
	                 tool_json_take(tool_perf_terms(&counter->encoding)), "config", config);
}

static const char *label_of(const json_t *counter)
{
	return tool_text_at(counter, *tool_text_at(counter, "label") ? "label" : "encoding");
}

/* "(A + 2 * B - C) / 4" */
static char *formula_of(const json_t *counters, int64_t divisor)
{
	char *sum = tool_format("%s", ""), *formula;
	size_t operands = 0;
	json_t *counter;

	tool_each (counter, counters) {
		long long weight = tool_number_at(counter, "weight");

		if (!weight)
			continue;
		tool_append(&sum, "%s", operands++ ? (weight < 0 ? " - " : " + ") : (weight < 0 ? "-" : ""));
		if (llabs(weight) != 1)
			tool_append(&sum, "%lld * ", llabs(weight));
		tool_append(&sum, "%s", label_of(counter));
	}
	if (divisor == 1)
		return sum;
	formula = tool_format(operands > 1 ? "(%s) / %" PRId64 : "%s / %" PRId64, sum, divisor);
	free(sum);
	return formula;
}

/* Units of one family that count alike are one part, so that a large machine takes a few lines. */
static json_t *part_for(json_t *parts, const struct ps_plan *plan, const struct ps_counter *counter,
                        json_t *counters)
{
	json_t *name = tool_json_text(counter->unit ? counter->pmu->family : counter->pmu->name), *part;

	tool_each (part, parts)
		if (json_equal(json_object_get(part, "name"), name) &&
		    json_equal(json_object_get(part, "counters"), counters))
			break;
	if (!part) {
		part = json_pack("{sO s[] si ss si so so sO}", "name", name, "pmus", "type",
		                 (int)counter->encoding.type, "cpus", "", "unit_count", 0, "source",
		                 tool_json_text(counter->source), "formula",
		                 tool_json_take(formula_of(counters, plan->divisor)), "counters", counters);
		json_array_append_new(parts, part);
	}
	json_decref(name);
	return part;
}

static void add_place(json_t *part, const struct ps_counter *counter)
{
	struct ps_cpuset cpus = {0};

	ps_cpuset_parse(&cpus, tool_text_at(part, "cpus"));
	if (counter->unit)
		ps_cpuset_unite(&cpus, &counter->unit->cpus);
	else if (counter->cpu >= 0)
		ps_cpuset_add(&cpus, counter->cpu);
	else if (counter->pmu->kind == PS_PMU_CORE)
		ps_cpuset_unite(&cpus, &counter->pmu->cpus);
	json_object_set_new(part, "cpus", tool_json_cpus(&cpus));
	json_object_set_new(part, "unit_count",
	                    json_integer(tool_number_at(part, "unit_count") + (counter->unit != NULL)));
	tool_json_add_once(json_object_get(part, "pmus"), counter->pmu->name);
}

static json_t *parts_of(const struct ps_plan *plan)
{
	json_t *parts = json_array();

	for (const struct ps_counter *counter = plan->counters, *end = counter + plan->count;
	     counter < end;) {
		const struct ps_counter *first = counter;
		json_t *counters = json_array();

		for (; counter < end && counter->pmu == first->pmu && counter->unit == first->unit; counter++)
			json_array_append_new(counters, counter_of(counter));
		add_place(part_for(parts, plan, first, counters), first);
		json_decref(counters);
	}
	return parts;
}

static json_t *describe_plan(const struct tool_call *call, struct ps_plan *plan)
{
	return json_pack("{so so so ss ss sb sb so sI so so}", "name", tool_json_text(plan->name),
	                 "description", tool_json_text(plan->description), "units",
	                 tool_json_text(plan->units), "scope", tool_scope_of(&plan, 1), "coverage",
	                 coverages[plan->coverage], "level", plan->is_level, "exact", !plan->approximation,
	                 "approximation", tool_json_text(plan->approximation), "divisor",
	                 (json_int_t)plan->divisor, "parts", parts_of(plan), "perf",
	                 tool_perf_command(call->machine, plan));
}

static json_t *describe_expression(const struct tool_call *call, const struct ps_meaning *meaning)
{
	const struct ps_definition *line = meaning->definition;
	json_t *operands = json_array();
	struct ps_text formula;

	for (size_t i = 0; i < meaning->count; i++)
		json_array_append_new(operands, describe_plan(call, meaning->plans[i]));
	ps_expression_write_infix(meaning->expression, &formula);
	return json_pack(
	        "{so so so so so so}", "name", tool_json_text(line->name), "description",
	        tool_json_text(line->long_description ? line->long_description : line->short_description),
	        "formula", tool_json_text(formula.data), "note", tool_json_text(line->note), "source",
	        tool_json_take(tool_format("%s:%d", line->path, line->line)), "operands", operands);
}

static int check_fit(const struct tool_call *call, const struct ps_meaning *meaning, struct ps_error *error)
{
	int cause = PS_OK;

	for (struct ps_plan *const *plan = meaning->plans; !cause && plan < meaning->plans + meaning->count;
	     plan++)
		cause = ps_prober_fits(call->prober, (*plan)->counters, (*plan)->count, (*plan)->name, error);
	return cause;
}

/* Those that the reason does not already give. */
static json_t *mistakes_about(const struct tool_call *call, const char *subject, const char *reason)
{
	json_t *all = tool_mistakes(call, subject), *others = json_array(), *mistake;

	tool_each (mistake, all)
		if (!strstr(reason, json_string_value(mistake)))
			json_array_append(others, mistake);
	json_decref(all);
	return others;
}

static json_t *describe(const struct tool_call *call, const char *name)
{
	const struct ps_concept *concept = tool_concept_of(name);
	struct ps_error error, in_papi;
	struct ps_meaning meaning;
	int cause = tool_resolve(call, name, &meaning, &in_papi, &error);
	bool is_known = !cause;

	if (is_known)
		cause = check_fit(call, &meaning, &error);

	/* What does not fit the counters at once can still take turns on them. */
	bool is_available = !cause || (is_known && cause == PS_NO_COUNTER);
	json_t *document = json_pack(
	        "{so sb so so so so so so so}", "event", tool_json_text(name), "available", is_available,
	        "reason", tool_json_text(cause ? error.text : NULL), "papi_refusal",
	        tool_json_text(is_known && in_papi.cause ? in_papi.text : NULL), "near_misses",
	        is_known ? json_array() : tool_near_misses(call, name, error.cause), "mistakes",
	        mistakes_about(call, concept ? concept->name : name, cause ? error.text : ""), "definition",
	        tool_json_text(concept ? concept->definition : NULL), "plan",
	        is_known && !meaning.expression ? describe_plan(call, meaning.plans[0]) : json_null(),
	        "expression", meaning.expression ? describe_expression(call, &meaning) : json_null());

	ps_meaning_free(&meaning);
	return document;
}

/* One that is too long for a line gets a line for each operand. */
static void print_formula(const char *formula)
{
	const char *field = "Formula";
	bool fits = (int)strlen(formula) <= tool_columns(stdout) - TOOL_VALUE_COLUMN;

	while (*formula) {
		const char *end = formula;

		while (*end && (fits || (strncmp(end, " + ", 3) != 0 && strncmp(end, " - ", 3) != 0)))
			end++;

		char *line = tool_format("%.*s", (int)(end - formula), formula);
		tool_field(field, TOOL_PLAIN, line);
		free(line);
		field = "";
		formula = end + (*end == ' ');
	}
}

static void print_part(const json_t *part)
{
	long long units = tool_number_at(part, "unit_count");
	const char *cpus = tool_text_at(part, "cpus"), *field = "Encoding";
	char *heading = tool_format("%s", tool_text_at(part, "name"));
	json_t *counter;

	if (units)
		tool_append(&heading, ", %lld unit%s", units, units == 1 ? "" : "s");
	if (*cpus)
		tool_append(&heading, ", CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
	putchar('\n');
	tool_paragraph(stdout, TOOL_BOLD, 0, "On %s", heading);
	free(heading);
	print_formula(tool_text_at(part, "formula"));
	tool_each (counter, json_object_get(part, "counters")) {
		const char *label = tool_text_at(counter, "label");
		char *line =
		        tool_format("%s%s%s%s", label, *label ? ": " : "", tool_text_at(counter, "encoding"),
		                    tool_flag_at(counter, "leads") ? " (leads the group)" : "");

		tool_field(field, TOOL_PLAIN, line);
		field = "";
		free(line);
	}
	tool_field("Source", TOOL_PLAIN, tool_text_at(part, "source"));
}

/* So that it can be pasted: a line breaks only between options, and ends with a backslash. */
static void print_command(const json_t *words)
{
	int at = printf("  perf stat");

	for (size_t i = 2; i < json_array_size(words); i += 2) {
		char *value = tool_quoted(json_string_value(json_array_get(words, i + 1)));
		char *option = tool_format(" %s %s", json_string_value(json_array_get(words, i)), value);

		if (at + (int)strlen(option) + 2 > tool_columns(stdout))
			at = printf(" \\\n     ") - 3;
		at += tool_print(stdout, TOOL_PLAIN, option);
		free(option);
		free(value);
	}
	putchar('\n');
}

static void print_plan(const json_t *plan)
{
	const char *scope = tool_text_at(plan, "scope"), *coverage = tool_text_at(plan, "coverage");
	char *uncore = tool_format("uncore: each unit counts its whole %s", scope);
	char *approximate = tool_format("approximate: %s", tool_text_at(plan, "approximation"));
	bool exact = tool_flag_at(plan, "exact");
	json_t *part;

	tool_field("Units", TOOL_PLAIN, tool_text_at(plan, "units"));
	tool_field("Scope", TOOL_PLAIN, strcmp(scope, "thread") != 0 ? uncore : "the counted thread");
	tool_field("Accuracy", exact ? TOOL_GOOD : TOOL_WARN, exact ? "exact" : approximate);
	if (!strcmp(coverage, "some"))
		tool_field(
		        "Coverage", TOOL_WARN,
		        "only the core types below count it; in PAPI, bind the thread to them or add :pmu=");
	if (tool_flag_at(plan, "level"))
		tool_field("Kind", TOOL_PLAIN, "a reading, not a running total");
	free(approximate);
	free(uncore);
	tool_each (part, json_object_get(plan, "parts"))
		print_part(part);
	putchar('\n');
	tool_paragraph(stdout, TOOL_BOLD, 0, "The same counters with perf");
	print_command(json_object_get(plan, "perf"));
}

static void print_expression(const json_t *expression)
{
	json_t *operand;

	tool_field("Formula", TOOL_PLAIN, tool_text_at(expression, "formula"));
	tool_field("Note", TOOL_WARN, tool_text_at(expression, "note"));
	tool_field("Source", TOOL_PLAIN, tool_text_at(expression, "source"));
	tool_each (operand, json_object_get(expression, "operands")) {
		putchar('\n');
		tool_paragraph(stdout, TOOL_BOLD, 0, "Its operand %s", tool_text_at(operand, "name"));
		print_plan(operand);
	}
}

static void print(const json_t *document)
{
	const json_t *plan = json_object_get(document, "plan"),
	             *expression = json_object_get(document, "expression");
	const json_t *subject = json_is_object(expression) ? expression : plan;
	const char *name = tool_text_at(subject, "name"), *meaning = tool_text_at(document, "definition");
	char *near_misses = tool_joined(json_object_get(document, "near_misses"), ", ");
	json_t *mistake;

	if (!*meaning)
		meaning = tool_text_at(subject, "description");
	tool_paragraph(stdout, TOOL_BOLD, 0, "%s", *name ? name : tool_text_at(document, "event"));
	if (*meaning)
		tool_paragraph(stdout, TOOL_PLAIN, TOOL_FIELD_INDENT, "%s", meaning);
	putchar('\n');
	tool_field(tool_flag_at(document, "available") ? "Caution" : "Unavailable", TOOL_BAD,
	           tool_text_at(document, "reason"));
	tool_field("Near misses", TOOL_PLAIN, near_misses);
	free(near_misses);
	tool_field("Not in PAPI", TOOL_WARN, tool_text_at(document, "papi_refusal"));
	tool_each (mistake, json_object_get(document, "mistakes"))
		tool_field("Mistake", TOOL_WARN, json_string_value(mistake));
	if (json_is_object(expression))
		print_expression(expression);
	if (json_is_object(plan))
		print_plan(plan);
}

static bool has(const json_t *document, const char *key)
{
	return json_is_object(json_object_get(document, key)) ||
	       json_array_size(json_object_get(document, key));
}

/* A name such as "branches" may be an event's and a group's. Returns whether it is only the latter. */
static bool add_metrics(json_t *document, struct tool_offer *offer, const char *name)
{
	json_object_update_new(document, tool_metrics_called(offer, name));
	if (!has(document, "metrics") || has(document, "plan") || has(document, "expression"))
		return false;

	json_t *metrics = json_object_get(document, "metrics"), *metric,
	       *reason = json_object_get(json_array_get(metrics, 0), "reason");
	tool_each (metric, metrics)
		if (tool_flag_at(metric, "available"))
			reason = json_null();
	json_object_set(document, "reason", reason);
	json_object_set_new(document, "available", json_boolean(json_is_null(reason)));
	json_array_clear(json_object_get(document, "near_misses"));
	return true;
}

static int answer(struct tool_offer *offer, const char *name)
{
	json_t *document = describe(offer->call, name);
	bool is_no_event = add_metrics(document, offer, name);
	int status = tool_flag_at(document, "available") ? TOOL_OK : TOOL_FAILED;

	if (offer->call->json) {
		tool_json_print(stdout, document, false);
	} else {
		if (!is_no_event)
			print(document);
		if (!is_no_event && has(document, "metrics"))
			putchar('\n');
		tool_metrics_explain(document);
	}
	json_decref(document);
	return status;
}

static int run(struct tool_call *call)
{
	struct tool_offer offer = {.call = call};
	int status = tool_offer_open(&offer);

	if (!status)
		status = answer(&offer, call->operands[0]);
	tool_offer_close(&offer);
	return status;
}

const struct tool_verb tool_explain = {
        .name = "explain",
        .operands = "EVENT",
        .summary = "Show how an event or a metric is counted here, or why it cannot be",
        .details = "EVENT is any name that PAPI takes, such as PAPI_L1_DCM or concept::MEM_BYTES:package=0; "
                   "or a metric or a group. The "
                   "exit status is 1 if this user cannot count it.",
        .least = 1,
        .most = 1,
        .run = run,
};
