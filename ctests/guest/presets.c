/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which presets the x86 guest's processor has, and a few values that are stated here and not taken from the
 * tables. formulas.c checks the value of each.
 */
#include "x86.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SURVEYS "ctests/guest/surveys/"

/* Presets without "PAPI_", each between spaces. */
struct names {
	char text[4096];
	int count;
};

static bool counts_on_every_core_type(int code)
{
	int set = empty_set(0);
	long long value;

	bool counts = PAPI_add_event(set, code) == PAPI_OK && PAPI_start(set) == PAPI_OK;
	for (int cpu = 1; counts && cpu < X86_CPUS; cpu += 2)
		work_on(cpu, 1);
	counts = counts && PAPI_stop(set, &value) == PAPI_OK;
	confine(0, X86_CPUS - 1);
	destroy_set(set);
	return counts;
}

static void add_name(struct names *names, const char *name)
{
	size_t length = strlen(names->text), room = sizeof names->text - length;

	CHECK((size_t)snprintf(names->text + length, room, " %s ", name) < room);
	names->count++;
}

static bool has_name(const struct names *names, const char *name)
{
	char spaced[PAPI_MAX_STR_LEN];

	snprintf(spaced, sizeof spaced, " %s ", name);
	return strstr(names->text, spaced);
}

/* The presets that count with a library. Only stock may offer one that does not. */
static struct names survey(const char *library)
{
	struct names names = {0};
	char command[64], outcome[16], name[64];

	snprintf(command, sizeof command, SURVEYS "%s", library);
	FILE *output = popen(command, "re");
	CHECK(output);
	CHECK_EQ(fscanf(output, "library %63s", name), 1);
	CHECK_TEXT(name, library);
	while (fscanf(output, "%15s %63s", outcome, name) == 2) {
		if (strcmp(outcome, "counts") == 0)
			add_name(&names, name);
		else if (strcmp(library, "stock") != 0)
			FAIL("PAPI_%s is offered, and does not count", name);
	}
	CHECK_EQ(pclose(output), 0);
	return names;
}

static int differences(const char *suffix, const struct names *names)
{
	const char *list = getenv("LIST");
	char heading[64];

	CHECK(list);
	snprintf(heading, sizeof heading, "%s%s", list, suffix);
	return differences_from_list(SURVEYS "presets.list", heading, names->text);
}

TEST(the_presets_are_the_listed_ones)
{
	struct names stock = survey("stock"), ours = survey("pmuscope"), lost = {0};
	char *rest = stock.text;

	for (const char *name; (name = strtok_r(rest, " ", &rest));)
		if (!has_name(&ours, name))
			add_name(&lost, name);
	note("presets that count: %d, and with stock %d; only with stock:%s", ours.count, stock.count,
	     lost.count ? lost.text : " none");

	/* PAPI's own formulas, and the names of presets, differ between its releases. */
	if (PAPI_VERSION_MAJOR(PAPI_VERSION) != 7 || PAPI_VERSION_MINOR(PAPI_VERSION) != 2)
		skip("the lists are those of PAPI 7.2");
	CHECK_EQ(differences("", &ours) + differences(", only in stock", &lost), 0);

	struct names number = {0};
	if (stock.count)
		snprintf(number.text, sizeof number.text, "%d", stock.count);
	CHECK_EQ(differences(", number in stock", &number), 0);
}

TEST(instructions_cycles_and_branches)
{
	long long values[3];

	init_verbose();
	int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC", "PAPI_BR_INS");
	OK(PAPI_start(set));
	for (int cpu = 0; cpu < X86_CPUS; cpu++)
		work_on(cpu, 1 << cpu);
	OK(PAPI_stop(set, values));
	CHECK_EQ(values[0], (1 << X86_CPUS) - 1);
	CHECK(values[1] > 1000);
	CHECK_EQ(values[2], values[0] * rate_of(is_amd() ? 0xc2 : 0xc4));
}

static void check_each_counts(const char *const *names)
{
	init_verbose();
	for (; *names; names++) {
		context("%s", *names);
		CHECK(counts_on_every_core_type(code_of(*names)));
	}
}

TEST(current_processors_have_the_main_concepts)
{
	check_each_counts((const char *const[]){"PAPI_BR_MSP", "PAPI_L1_DCM", "PAPI_L1_ICM", "PAPI_L2_TCM",
	                                        "PAPI_TLB_DM", "PAPI_TLB_IM", "PAPI_RES_STL",
	                                        "concept::STALL_FRONTEND", "concept::STALL_BACKEND", 0});
}

TEST(intel_has_loads_stores_and_slots)
{
	check_each_counts((const char *const[]){"PAPI_LD_INS", "PAPI_SR_INS", "PAPI_BR_CN", "concept::SLOTS",
	                                        "concept::SLOTS_RETIRING", "concept::SLOTS_BAD_SPEC",
	                                        "concept::SLOTS_FRONTEND", "concept::SLOTS_BACKEND", 0});
}

/* Event 0xc7 has a unit mask for each width and precision, from scalar double up. */
TEST(server_operations_are_weighted_by_vector_width)
{
	const struct {
		const char *name;
		long long sum;
	} presets[] = {
	        {"PAPI_DP_OPS",
	         rate_of(0x01c7) + 2 * rate_of(0x04c7) + 4 * rate_of(0x10c7) + 8 * rate_of(0x40c7)},
	        {"PAPI_SP_OPS",
	         rate_of(0x02c7) + 4 * rate_of(0x08c7) + 8 * rate_of(0x20c7) + 16 * rate_of(0x80c7)},
	};

	init_verbose();
	for (int i = 0; i < LENGTH(presets); i++) {
		int set = SET_OF(presets[i].name);
		OK(PAPI_start(set));
		work(1);
		CHECK_EQ(stop_first(set), presets[i].sum);
	}
}

TEST(a_missing_unit_mask_is_asked_for)
{
	init_verbose();
	const char *explanation = refusal(empty_set(0), "FP_ARITH");
	CHECK_CONTAINS(explanation, "SCALAR_DOUBLE");
	CHECK_CONTAINS(explanation, "256B_PACKED_DOUBLE");
}

TEST(zen_has_operations_and_a_shared_third_level)
{
	PAPI_event_info_t info;

	check_each_counts((const char *const[]){"PAPI_FP_OPS", "PAPI_L3_LDM", "concept::L2_FILLS", 0});
	OK(PAPI_get_event_info(PAPI_L3_ICM, &info));
	CHECK_EQ(info.count, 0);
	CHECK_CONTAINS(info.note, "concept::SHARED_L3_MISSES");
}
