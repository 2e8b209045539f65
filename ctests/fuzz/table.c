/* SPDX-License-Identifier: BSD-3-Clause */
/* A site's folder: form feeds divide the input into the files a, b and uncore-c. */
#include "table/store.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void check_rules(const struct ps_table *table, const struct ps_concept *concept)
{
	const struct ps_table *owner = NULL;

	for (const struct ps_table_rule *rule = ps_table_rules(table, concept, &owner); rule;
	     rule = rule->next) {
		const struct ps_formula *formula = &rule->formula;

		require(concept->is_uncore == table->is_uncore);
		require(formula->divisor > 0 && (formula->count == 0) == (formula->unavailable != NULL));
		for (size_t i = 0; i < formula->count; i++)
			require(formula->operands[i].weight &&
			        ps_table_event(table, formula->operands[i].label));
	}
}

static int add_files(struct ps_store *store, const char *text, size_t size, struct ps_error *error)
{
	static const char *const paths[] = {"site/a.table", "site/b.table", "site/uncore-c.table"};
	int cause = PS_OK;

	for (size_t i = 0; i < PS_COUNT(paths) && size && !cause; i++) {
		const char *end = memchr(text, '\f', size);
		size_t length = end ? (size_t)(end - text) : size;

		if (length)
			cause = ps_store_add(store, paths[i], text, length, error);
		length += end != NULL;
		text += length;
		size -= length;
	}
	return cause;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct ps_pmu core = {
	        .name = "cpu",
	        .identity = {.vendor = "GenuineIntel", .family = 6, .model = 0xfa, .stepping = 1}};
	struct ps_store store = {0};
	struct ps_error error;

	if (add_files(&store, (const char *)data, size, &error) || ps_store_join(&store, &error)) {
		require(error.cause == PS_INVALID && strncmp(error.text, "site/", strlen("site/")) == 0);
	} else {
		for (const struct ps_table *table = store.first; table; table = table->next) {
			require(ps_table_closeness(table->matches, &core) >= 0);
			for (size_t i = 0; table->is_site && table->matches[0] && i < ps_concept_count; i++)
				check_rules(table, &ps_concepts[i]);
		}
	}
	ps_store_clear(&store);
	return 0;
}
