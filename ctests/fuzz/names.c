/* SPDX-License-Identifier: BSD-3-Clause */
/* A libFuzzer target: any text is refused with a reason, or gives a sound plan whose full name gives it
 * again. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/catalog.h"

#define require(condition) ((condition) ? (void)0 : give_up(#condition))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void give_up(const char *what)
{
	fprintf(stderr, "does not hold: %s\n", what);
	abort();
}

/* Of the machine in PMUSCOPE_SYSROOT, so that no encoding reaches this kernel. */
static struct ps_catalog *the_catalog(void)
{
	static struct ps_catalog *catalog;
	struct ps_settings settings;
	struct ps_error error;

	if (catalog)
		return catalog;
	if (ps_settings_from_environment(&settings, &error) || ps_catalog_open(&catalog, &settings, &error))
		give_up(error.text);
	require(ps_machine_is_described(ps_catalog_machine(catalog)));
	return catalog;
}

static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static void check_terms(const struct ps_plan *plan, const struct ps_plan *again)
{
	require(plan->count > 0 && plan->divisor > 0 && *plan->description && plan->units);
	require(again->count == plan->count && again->divisor == plan->divisor &&
	        again->coverage == plan->coverage);
	for (size_t i = 0; i < plan->count; i++) {
		const struct ps_term *term = &plan->terms[i];
		const struct ps_term *twin = &again->terms[i];

		require(!term->unit == (term->pmu->kind != PS_PMU_SHARED));
		require(!(term->encoding.always & term->encoding.never));
		require(term->pmu == twin->pmu && term->unit == twin->unit && term->cpu == twin->cpu);
		require(term->weight == twin->weight && ps_encoding_equal(&term->encoding, &twin->encoding));
	}
}

static void check_name(enum ps_side side, const char *name)
{
	struct ps_error error = {0};
	struct ps_plan *plan = NULL;
	struct ps_plan *again = NULL;
	int cause = ps_catalog_plan(the_catalog(), side, name, &plan, &error);

	if (cause) {
		require(cause == (int)error.cause && *error.text && is_printable(error.text) && !plan);
		return;
	}
	if (strlen(plan->name) <= PS_MAX_NAME) {
		require(ps_catalog_plan(the_catalog(), side, plan->name, &again, &error) == PS_OK);
		require(!strcmp(again->name, plan->name));
		check_terms(plan, again);
	}
	ps_plan_free(again);
	ps_plan_free(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *name = strndup((const char *)data, size);

	require(name);
	check_name(PS_SIDE_CORE, name);
	check_name(PS_SIDE_UNCORE, name);
	free(name);
	return 0;
}
