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
	require(settings.sysroot);
	return catalog;
}

static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static void check_counters(const struct ps_plan *plan, const struct ps_plan *again)
{
	require(plan->count > 0 && plan->divisor > 0 && *plan->description && plan->units);
	require(again->count == plan->count && again->divisor == plan->divisor &&
	        again->coverage == plan->coverage);
	for (size_t i = 0; i < plan->count; i++) {
		const struct ps_counter *counter = &plan->counters[i];
		const struct ps_counter *twin = &again->counters[i];

		require(!counter->unit == (counter->pmu->kind != PS_PMU_UNCORE));
		require(!(counter->encoding.always & counter->encoding.never));
		require(counter->pmu == twin->pmu && counter->unit == twin->unit &&
		        counter->cpu == twin->cpu);
		require(counter->weight == twin->weight &&
		        ps_encoding_equal(&counter->encoding, &twin->encoding));
	}
}

static void check_name(enum ps_side side, const char *name)
{
	struct ps_error error = {0};
	struct ps_meaning first, again = {0};
	int cause = ps_catalog_resolve(the_catalog(), side, name, &first, &error);
	const struct ps_plan *plan = first.plans[0];

	if (cause) {
		require(cause == (int)error.cause && *error.text && is_printable(error.text) && !plan);
		return;
	}
	if (strlen(plan->name) <= PS_MAX_NAME) {
		require(ps_catalog_resolve(the_catalog(), first.side, plan->name, &again, &error) == PS_OK);
		require(!strcmp(again.plans[0]->name, plan->name));
		check_counters(plan, again.plans[0]);
	}
	ps_meaning_free(&again);
	ps_meaning_free(&first);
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
