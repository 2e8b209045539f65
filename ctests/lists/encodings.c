/* SPDX-License-Identifier: BSD-3-Clause */
/* For each name on standard input, prints its first counter's "PMU CONFIG CONFIG1", or "! REASON". */
#include <inttypes.h>
#include <stdio.h>

#include "event/catalog.h"

int main(void)
{
	struct ps_settings settings;
	struct ps_catalog *catalog;
	struct ps_meaning meaning;
	struct ps_error error;
	char name[PS_MAX_NAME + 2];

	if (ps_settings_from_environment(&settings, &error) || ps_catalog_open(&catalog, &settings, &error)) {
		fprintf(stderr, "%s\n", error.text);
		return 1;
	}
	while (fgets(name, sizeof name, stdin)) {
		if (ps_catalog_resolve(catalog, PS_ANY_SIDE, ps_trim(name), &meaning, &error)) {
			printf("! %s\n", error.text);
			continue;
		}

		const struct ps_counter *counter = meaning.plans[0]->counters;
		printf("%s %" PRIu64 " %" PRIu64 "\n", counter->pmu->name, counter->encoding.config[0],
		       counter->encoding.config[1]);
		ps_meaning_free(&meaning);
	}
	ps_catalog_close(catalog);
	return 0;
}
