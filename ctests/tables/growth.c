/* SPDX-License-Identifier: BSD-3-Clause */
/* How the time of an initialisation grows with a site's tables. */
#include "../unit/support.h"
#include "table/file.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum {
	TRIALS = 3,
	FACTOR = 8,
	MOST_ALTERNATIVES = 20000, /* of "TOT_INS = A", which nearly fill a table */
};

static FILE *new_table(const char *site, int number)
{
	char path[4096];

	snprintf(path, sizeof path, "%s/t%03d.table", site, number);
	FILE *file = fopen(path, "w");
	CHECK(file);
	fputs("format 1\n", file);
	return file;
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each site ends its search for instructions at the code 0x11. */
static double initialise(const char *root, const char *site)
{
	double start = cpu_seconds();
	struct ps_catalog *catalog = NULL;
	struct ps_plan *plan = NULL;

	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root, .tables = site}, &why));
	CHECK_OK(plan_native(catalog, PS_SIDE_CORE, "concept::TOT_INS", &plan, &why));
	CHECK_EQ(plan->counters->encoding.config[0], 0x11);
	ps_plan_free(plan);
	ps_catalog_close(catalog);
	return cpu_seconds() - start;
}

/* A shared machine's speed changes from moment to moment, so each trial times both sizes in a row. */
static void check_linear(void (*write_site)(const char *site, int size), int largest)
{
	const char *root = describe("intel"), *small = scratch_folder(), *large = scratch_folder();
	double least = INFINITY;

	write_site(small, largest / FACTOR);
	write_site(large, largest);
	initialise(root, small); /* the first has the process's own start in it */
	for (int trial = 0; trial < TRIALS; trial++) {
		double once = initialise(root, small), many = initialise(root, large);

		note("%.1f ms, and %.1f ms for %d times as much", once * 1e3, many * 1e3, FACTOR);
		least = many / once < least ? many / once : least;
	}
	CHECK(least <= 4 * FACTOR); /* caches can double it; square growth would be 64 */
}

static void write_alternatives(const char *site, int count)
{
	FILE *file = new_table(site, 0);

	fputs("match any\nevent A absent\nevent B event=0x11\n", file);
	while (count--)
		fputs("TOT_INS = A\n", file);
	fputs("TOT_INS = B\n", file);
	CHECK_EQ(fclose(file), 0);
}

TEST(alternatives)
{
	check_linear(write_alternatives, MOST_ALTERNATIVES);
}

/* Each adds events of its own, and formulas over those of the first. Only the last has one that serves. */
static void write_chain(const char *site, int count)
{
	for (int number = 0; number < count; number++) {
		FILE *file = new_table(site, number);

		fputs("match any\n", file);
		if (number)
			fprintf(file, "extends t%03d\n", number - 1);
		else
			fputs("event FIRST event=0x3c\n", file);
		for (int i = 0; i < 200; i++)
			fprintf(file,
			        "event E%d_%d event=%d leader FIRST\nevent A%d_%d absent\nTOT_INS = A0_%d\n",
			        number, i, i, number, i, i);
		if (number == count - 1)
			fputs("event B event=0x11\nTOT_INS = B\n", file);
		CHECK_EQ(fclose(file), 0);
	}
}

TEST(tables_that_extend_each_other)
{
	check_linear(write_chain, PS_TABLE_MAX_FILES);
}

/* Each heir has all of those formulas again, so the work is a product, and has a limit. */
TEST(heirs_of_one_large_table)
{
	const char *root = describe("intel"), *site = scratch_folder();
	int most = PS_TABLE_MAX_INHERITED / (MOST_ALTERNATIVES + 1);
	struct ps_catalog *catalog = NULL;

	write_alternatives(site, MOST_ALTERNATIVES);
	for (int number = 1; number < PS_TABLE_MAX_FILES; number++) {
		FILE *file = new_table(site, number);

		fputs("match any\nextends t000\n", file);
		CHECK_EQ(fclose(file), 0);
		if (number == most)
			note("%d heirs: %.1f ms", most, initialise(root, site) * 1e3);
	}
	CHECK_REFUSED(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root, .tables = site}, &why),
	              PS_INVALID, "t014.table:3: a folder's tables inherit at most 262144");
}
