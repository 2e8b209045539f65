/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/report.h"

#include <stdlib.h>

#include "tool/selftest/verdict.h"
#include "tool/terminal.h"
#include "tool/text.h"

static enum tool_style style_of(const json_t *object)
{
	if (selftest_is(object, SELFTEST_PASS))
		return TOOL_GOOD;
	return selftest_is(object, SELFTEST_FAIL) ? TOOL_BAD : TOOL_WARN;
}

static void add_check(struct tool_table *table, const char *concept, const json_t *check)
{
	tool_table_cell(table, TOOL_BOLD, "%s", concept);
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(check, "kernel"));
	tool_table_cell(table, TOOL_PLAIN, "%.4g-%.4g", tool_real_at(check, "low"),
	                tool_real_at(check, "high"));
	if (json_is_real(json_object_get(check, "counted")))
		tool_table_cell(table, TOOL_PLAIN, "%.3f", tool_real_at(check, "counted"));
	else
		tool_table_cell(table, TOOL_PLAIN, "-");
	tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(check, "per"));
	tool_table_cell(table, style_of(check), "%s", tool_text_at(check, "result"));
	if (*tool_text_at(check, "reason"))
		tool_table_note(table, "%s", tool_text_at(check, "reason"));
}

static void add_concept(struct tool_table *table, const json_t *concept)
{
	json_t *check;

	tool_each (check, json_object_get(concept, "checks"))
		add_check(table, check_index ? "" : tool_text_at(concept, "concept"), check);
	if (*tool_text_at(concept, "approximation") && !selftest_is(concept, SELFTEST_PASS))
		tool_table_note(table, "Approximate: %s", tool_text_at(concept, "approximation"));
}

/* Concepts without a check share a line for each reason. */
static void print_concepts(const json_t *concepts)
{
	struct tool_table *table = NULL;
	json_t *unchecked = json_object(), *concept, *names;
	const char *reason;

	tool_each (concept, concepts) {
		if (!json_array_size(json_object_get(concept, "checks"))) {
			tool_json_add_under(unchecked, tool_text_at(concept, "reason"),
			                    tool_text_at(concept, "concept"));
			continue;
		}
		if (!table)
			table = tool_table_new("Concept|Workload|>Expected|>Counted|Per|Result");
		add_concept(table, concept);
	}
	if (table)
		tool_table_print(table, stdout, 2);
	json_object_foreach (unchecked, reason, names) {
		char *list = tool_joined(names, ", ");

		tool_paragraph(stdout, TOOL_WARN, 2, "Not measured: %s (%s)", list, reason);
		free(list);
	}
	json_decref(unchecked);
}

static void print_core(const json_t *core)
{
	const char *title = tool_text_at(core, "title"), *reason = tool_text_at(core, "reason");
	char *heading = tool_format("%s%s%s", tool_text_at(core, "pmu"), *title ? ": " : "", title);

	if (!*reason)
		tool_append(&heading, ", on CPU %lld", tool_number_at(core, "cpu"));
	tool_paragraph(stdout, TOOL_BOLD, 0, "%s", heading);
	free(heading);
	if (*reason)
		tool_paragraph(stdout, TOOL_WARN, 2, "Not measured: %s", reason);
	print_concepts(json_object_get(core, "concepts"));
	putchar('\n');
}

static void print_shared(const json_t *concepts)
{
	if (!json_array_size(concepts))
		return;
	tool_paragraph(stdout, TOOL_BOLD, 0, "Memory traffic of the whole machine");
	print_concepts(concepts);
	putchar('\n');
}

static void add_ceiling(struct tool_table *table, const json_t *ceilings, const char *key, const char *name,
                        const char *units)
{
	if (!json_is_real(json_object_get(ceilings, key)))
		return;
	tool_table_cell(table, TOOL_PLAIN, "%s", name);
	tool_table_cell(table, TOOL_BOLD, "%.1f", tool_real_at(ceilings, key));
	tool_table_cell(table, TOOL_PLAIN, "%s", units);
}

static void print_rates(const json_t *ceilings)
{
	struct tool_table *table = tool_table_new("|>|");

	add_ceiling(table, ceilings, "bandwidth", "Memory bandwidth", "GB/s");
	add_ceiling(table, ceilings, "flop_rate", "Double precision", "GFLOP/s");
	add_ceiling(table, ceilings, "single_flop_rate", "Single precision", "GFLOP/s");
	tool_table_print(table, stdout, 2);
}

static void print_ceilings(const json_t *document)
{
	const json_t *ceilings = json_object_get(document, "ceilings");
	const char *vector = tool_text_at(ceilings, "vector"), *reason = tool_text_at(ceilings, "reason"),
	           *warning = tool_text_at(ceilings, "warning");

	if (*vector) {
		tool_paragraph(stdout, TOOL_BOLD, 0, "Ceilings of %s, on CPU%s %s, with %s",
		               tool_text_at(document, "processor"),
		               tool_number_at(ceilings, "threads") > 1 ? "s" : "",
		               tool_text_at(document, "affinity"), vector);
		print_rates(ceilings);
	} else {
		tool_paragraph(stdout, TOOL_BOLD, 0, "Ceilings");
	}
	if (*reason)
		tool_paragraph(stdout, TOOL_WARN, 2, "%s: %s",
		               *vector ? "Bandwidth not measured" : "Not measured", reason);
	if (*warning)
		tool_paragraph(stdout, TOOL_WARN, 2, "Warning: %s", warning);
	putchar('\n');
}

void selftest_print(const json_t *document, bool with_ceilings)
{
	const char *reason = tool_text_at(document, "reason");
	json_t *concepts = selftest_all_concepts(document), *core;

	tool_each (core, json_object_get(document, "cores"))
		print_core(core);
	print_shared(json_object_get(document, "shared"));
	if (with_ceilings)
		print_ceilings(document);
	if (json_array_size(concepts))
		tool_paragraph(
		        stdout, TOOL_PLAIN, 0, "Concepts: %zu pass, %zu differ, %zu fail, %zu not measured",
		        selftest_count(concepts, SELFTEST_PASS), selftest_count(concepts, SELFTEST_DIFFERS),
		        selftest_count(concepts, SELFTEST_FAIL),
		        selftest_count(concepts, SELFTEST_UNMEASURED));
	tool_paragraph(stdout, style_of(document), 0, "Result: %s%s%s", tool_text_at(document, "result"),
	               *reason ? ": " : "", reason);
	json_decref(concepts);
}
