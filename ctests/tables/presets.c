/* SPDX-License-Identifier: BSD-3-Clause */
/* What the tables offer on described machines, and what their plans make of a workload with a known answer.
 */
#include "../unit/support.h"
#include "event/catalog.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

#define EVERYWHERE                                                                                           \
	"TOT_CYC TOT_INS BR_INS BR_MSP L1_DCM L1_ICM L2_TCM TLB_DM TLB_IM RES_STL STALL_FRONTEND "           \
	"STALL_BACKEND "
#define INTEL EVERYWHERE "LD_INS SR_INS BR_CN "
#define XEON INTEL "DP_OPS SP_OPS"
#define ZEN EVERYWHERE "FP_OPS"
#define POWER "TOT_CYC TOT_INS BR_INS BR_MSP L1_DCM L1_ICM L2_DCM TLB_DM TLB_IM RES_STL FP_INS STALL_FRONTEND"

/* The described Arm core has every common event; a real one's kernel leaves out those that it lacks. */
#define N3_LACKS "ld_retired st_retired "
#define V1_LACKS N3_LACKS "l2i_cache l2i_cache_refill "
#define N1_LACKS V1_LACKS "cnt_cycles stall stall_backend_mem"
#define AMPERE_LACKS "l2i_cache l2i_cache_refill ll_cache_rd ll_cache_miss_rd"
#define A64FX_LACKS N1_LACKS " br_retired br_mis_pred_retired dtlb_walk itlb_walk"

static const struct cpu {
	const char *title;
	const char *machine[4];
	const char *required, *lacks;
} cpus[] = {
        {"Skylake-SP", {"intel", "model=85", "core=intel-core"}, XEON, ""},
        {"Cascade Lake", {"xeon", "stepping=7"}, XEON, ""},
        {"Ice Lake-SP", {"intel", "model=106", "core=intel-cove"}, XEON, ""},
        {"Sapphire Rapids", {"intel", "model=143", "core=intel-cove"}, XEON, ""},
        {"Emerald Rapids", {"intel", "model=207", "core=intel-cove"}, XEON, ""},
        {"Granite Rapids", {"intel", "model=173", "core=intel-cove"}, XEON, ""},
        {"Sierra Forest", {"intel", "model=175", "core=intel-mont"}, XEON, ""},
        {"Clearwater Forest", {"intel", "model=221", "core=intel-wide-mont"}, XEON, ""},
        {"Alder Lake", {"alderlake"}, INTEL, ""},
        {"Meteor Lake", {"alderlake", "model=170"}, INTEL, ""},
        {"Lunar Lake", {"alderlake", "model=189", "big=intel-any", "little=intel-any"}, INTEL, ""},
        {"Arrow Lake", {"arrowlake"}, INTEL, ""},
        {"Panther Lake", {"alderlake", "model=204", "big=intel-any", "little=intel-any"}, INTEL, ""},
        {"Zen 2", {"rome"}, ZEN, ""},
        {"Zen 3", {"amd", "family=25", "model=1"}, ZEN, ""},
        {"Zen 4", {"genoa"}, ZEN, ""},
        {"Zen 5", {"amd", "family=26", "model=2"}, ZEN, ""},
        {"Zen 6", {"amd", "family=26", "model=80"}, ZEN, ""},
        {"Neoverse N1", {"arm", "part=0xd0c"}, EVERYWHERE, N1_LACKS},
        {"Neoverse V1", {"arm", "part=0xd40"}, EVERYWHERE, V1_LACKS},
        {"Neoverse N2", {"arm", "part=0xd49"}, EVERYWHERE, V1_LACKS},
        {"Neoverse V2", {"arm", "part=0xd4f"}, EVERYWHERE, V1_LACKS},
        {"Neoverse N3", {"arm", "part=0xd8e"}, EVERYWHERE, N3_LACKS},
        {"Neoverse V3", {"arm", "part=0xd84"}, EVERYWHERE, V1_LACKS},
        {"A64FX", {"arm", "implementer=0x46", "part=0x001"}, EVERYWHERE, A64FX_LACKS},
        {"Vera", {"arm", "implementer=0x4e", "part=0x010"}, EVERYWHERE "DP_OPS SP_OPS", V1_LACKS},
        {"AmpereOne", {"arm", "implementer=0xc0", "part=0xac3"}, EVERYWHERE, AMPERE_LACKS},
        {"AmpereOne X", {"arm", "implementer=0xc0", "part=0xac4"}, EVERYWHERE, AMPERE_LACKS},
        {"POWER9", {"power9"}, POWER, ""},
        {"POWER10", {"power10"}, POWER, ""},
};

static struct ps_catalog *catalog;
static struct ps_plan *plan;

static void close_all(void)
{
	ps_plan_free(plan);
	ps_catalog_close(catalog);
	plan = NULL;
	catalog = NULL;
}

AFTER_EACH
{
	close_all();
}

static bool next_word(const char **list, char word[64])
{
	int length = 0;
	bool found = sscanf(*list, "%63s%n", word, &length) == 1;

	*list += length;
	return found;
}

static void reopen(const char *root)
{
	close_all();
	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root}, &why));
}

static void open_cpu(const char *title)
{
	const struct cpu *cpu = cpus;
	char word[64], path[128];

	while (strcmp(cpu->title, title) != 0)
		CHECK(++cpu < cpus + PS_COUNT(cpus));

	const char *root = describe(cpu->machine[0], cpu->machine[1], cpu->machine[2], cpu->machine[3]);
	for (const char *lacks = cpu->lacks; next_word(&lacks, word);) {
		snprintf(path, sizeof path, "armv8_pmuv3_0/events/%s", word);
		put_pmu_file(root, path, NULL);
	}
	reopen(root);
}

static int make_plan(const char *concept)
{
	char name[128];

	ps_plan_free(plan);
	plan = NULL;
	snprintf(name, sizeof name, "concept::%s", concept);
	return plan_native(catalog, PS_SIDE_CORE, name, &plan, &why);
}

static bool is_offered(const char *concept)
{
	return make_plan(concept) == PS_OK && plan->coverage == PS_COVERS_ALL;
}

static bool is_preset_in_some_papi(const struct ps_concept *concept)
{
	return has_preset(concept) || ps_has_word("HP_OPS VEC_HP", concept->name); /* from 7.3 */
}

TEST(each_cpu_has_its_presets)
{
	int failures = 0;

	for (const struct cpu *cpu = cpus; cpu < cpus + PS_COUNT(cpus); cpu++) {
		char word[64];
		struct ps_text presets;

		open_cpu(cpu->title);
		ps_text_clear(&presets);
		for (size_t i = 0; i < ps_concept_count; i++)
			if (is_preset_in_some_papi(&ps_concepts[i]) && is_offered(ps_concepts[i].name))
				ps_text_join(&presets, " ", ps_concepts[i].name);
		failures += differences_from_list(PRESETS_LIST, cpu->title, presets.data);
		for (const char *required = cpu->required; next_word(&required, word);) {
			if (!is_offered(word)) {
				note("%s lacks %s", cpu->title, word);
				failures++;
			}
		}
	}
	CHECK_EQ(failures, 0);
}

TEST(zen_s_l3_misses_are_a_core_s_or_shared)
{
	open_cpu("Zen 2");
	CHECK_REFUSED(make_plan("L3_TCM"), PS_NO_EVENT, "concept::SHARED_L3_MISSES");
	open_cpu("Zen 5");
	CHECK_OK(make_plan("L3_TCM"));
	CHECK_EQ(plan->count, 1);
	open_cpu("Zen 4");
	CHECK_OK(make_plan("SHARED_L3_MISSES"));
	CHECK_EQ(plan->count, 8);
	CHECK_OK(make_plan("SHARED_L3_MISSES:l3=1"));
	CHECK_EQ(plan->count, 1);
	CHECK_TEXT(cpus_text(&plan->counters[0].unit->cpus), "4-7,36-39");
	CHECK_CONTAINS(plan->description, "share");
}

/* A concept's value, where a model of the hardware says what each encoding has counted. */
static int64_t value_of(const char *concept, int64_t (*count)(uint64_t config))
{
	int64_t sum = 0;

	CHECK_OK(make_plan(concept));
	CHECK(!plan->is_level);
	for (size_t i = 0; i < plan->count; i++)
		sum += plan->counters[i].weight * count(plan->counters[i].encoding.config[0]);
	return sum / plan->divisor;
}

/* 1000 cycles of a Zen 4 that gave 600 slots to its other thread. */
static int64_t zen4_region(uint64_t config)
{
	static const uint64_t counts[][2] = {{0x76, 1000},        {0x1000060a0, 600}, {0x1000001a0, 900},
	                                     {0x100001ea0, 2000}, {0x07aa, 2500},     {0xc1, 2400}};

	for (size_t i = 0; i < PS_COUNT(counts); i++)
		if (counts[i][0] == config)
			return (int64_t)counts[i][1];
	return 0;
}

TEST(top_down_comes_in_slots)
{
	static const char *const parts[] = {"SLOTS_RETIRING", "SLOTS_BAD_SPEC", "SLOTS_FRONTEND",
	                                    "SLOTS_BACKEND"};
	static const int64_t slots[] = {2400, 100, 900, 2000};

	open_cpu("Zen 4");
	CHECK_EQ(value_of("SLOTS", zen4_region), 2400 + 100 + 900 + 2000);
	for (size_t i = 0; i < PS_COUNT(parts); i++)
		CHECK_EQ(value_of(parts[i], zen4_region), slots[i]);

	open_cpu("Sapphire Rapids");
	CHECK_OK(make_plan("SLOTS_RETIRING"));
	CHECK_TEXT(plan->units, "slots");
	CHECK(!plan->is_level);
	CHECK_EQ(plan->count, 2);
	CHECK(plan->counters[0].leads);
	CHECK_EQ(plan->counters[0].encoding.config[0], 0x400);
	CHECK_EQ(plan->counters[0].weight, 0);
	CHECK_EQ(plan->counters[1].encoding.config[0], 0x8000);
}

/* Any two encodings differ. */
static int64_t anything(uint64_t config)
{
	return (int64_t)(config * 0x9e3779b97f4a7c15 >> 32);
}

#define FETCH "SLOTS_FRONTEND SLOTS_FETCH_LATENCY SLOTS_FETCH_BANDWIDTH "
#define BOUND "SLOTS_BACKEND SLOTS_MEMORY_BOUND SLOTS_CORE_BOUND "
#define WASTE "SLOTS_BAD_SPEC SLOTS_BRANCH_MISPREDICTS SLOTS_MACHINE_CLEARS "
#define WEIGHT "SLOTS_RETIRING SLOTS_HEAVY_OPS SLOTS_LIGHT_OPS "
#define STALLS "STALL_BACKEND STALL_MEMORY_BOUND STALL_CORE_BOUND "

/* Each three words are a whole and its two parts. */
static void check_parts(const char *list)
{
	char whole[64], one[64], other[64];

	while (next_word(&list, whole) && next_word(&list, one) && next_word(&list, other))
		CHECK_EQ(value_of(one, anything) + value_of(other, anything), value_of(whole, anything));
}

TEST(the_parts_of_level_2_add_up)
{
	static const char *const cases[][2] = {
	        {"Zen 4", FETCH WEIGHT},
	        {"Zen 5", FETCH WEIGHT},
	        {"Zen 6", FETCH WEIGHT},
	        {"Sapphire Rapids", FETCH BOUND WASTE WEIGHT},
	        {"Granite Rapids", FETCH BOUND WASTE WEIGHT},
	        {"Sierra Forest", WEIGHT},
	        {"Clearwater Forest", WEIGHT},
	        {"Alder Lake", WEIGHT},
	        {"Panther Lake", WEIGHT},
	        {"Neoverse V1", FETCH BOUND STALLS},
	        {"Neoverse N2", FETCH BOUND STALLS},
	        {"Neoverse V2", FETCH BOUND STALLS},
	        {"Neoverse N3", FETCH BOUND STALLS},
	        {"Neoverse V3", FETCH BOUND STALLS},
	        {"Vera", STALLS},
	        {"AmpereOne", BOUND STALLS},
	};

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		context("%s", cases[i][0]);
		open_cpu(cases[i][0]);
		check_parts(cases[i][1]);
	}
}

/* As in a virtual machine. */
TEST(they_add_up_without_intel_s_metrics_too)
{
	static const char *const machines[][2] = {{"model=106", FETCH WEIGHT},
	                                          {"model=143", FETCH BOUND WASTE WEIGHT}};

	for (size_t i = 0; i < PS_COUNT(machines); i++) {
		reopen(describe("intel", machines[i][0], "core=intel-core"));
		check_parts(machines[i][1]);
	}
}

TEST(a_part_that_needs_a_ratio_names_the_concepts_for_it)
{
	static const char *const titles[] = {"Ice Lake-SP", "Zen 4", "Zen 5", "Zen 6"};

	for (size_t i = 0; i < PS_COUNT(titles); i++) {
		open_cpu(titles[i]);
		CHECK_REFUSED(make_plan("SLOTS_MEMORY_BOUND"), PS_NO_EVENT, "concept::STALL_MEMORY_BOUND");
		CHECK_REFUSED(make_plan("SLOTS_MACHINE_CLEARS"), PS_NO_EVENT, "concept::MACHINE_CLEARS");
		CHECK(is_offered("STALL_MEMORY_BOUND") && is_offered("STALL_CORE_BOUND"));
		CHECK(is_offered("BR_MSP_ALL") && is_offered("MACHINE_CLEARS"));
	}
}

TEST(zen_4_s_memory_comes_from_the_fabric_only_without_amd_umc)
{
	static const char wide[] = "pmu amd_df amd-df format/ event=config:0-7,32-37 umask=config:8-15,24-27";

	open_cpu("Zen 4");
	CHECK_OK(make_plan("MEM_BYTES"));
	CHECK_TEXT(plan->counters->pmu->family, "amd_umc");

	reopen(describe("amd", wide));
	CHECK_OK(make_plan("MEM_BYTES"));
	CHECK_EQ(plan->count, 24);
	CHECK_OK(make_plan("MEM_WRITE_BYTES"));
	CHECK_EQ(plan->count, 12);
	CHECK_EQ(plan->counters[11].encoding.config[0], 0x20f00ffdf);
	CHECK_EQ(plan->counters[11].weight, 64);

	/* The masks do not fit the fields of Linux 5.10, and a client's channels have other codes. */
	reopen(describe("amd", "pmu amd_df amd-df"));
	CHECK(!is_offered("MEM_READ_BYTES"));
	reopen(describe("amd", "model=97", wide));
	CHECK(!is_offered("MEM_READ_BYTES"));
}

/* A partition shows the real processor, whatever mode it runs in. */
TEST(power_s_codes_are_not_given_to_the_driver_for_compatibility_modes)
{
	const char *root = describe("power10");

	put_pmu_file(root, "cpu/events/cache-references", NULL);
	reopen(root);
	CHECK(is_offered("TOT_INS"));
	CHECK(!is_offered("LD_INS"));
}

/* Fused multiply-adds: 1 scalar double, 10 scalar singles, 100 doubles of 128 bits, ... 10^7 singles of 512.
 */
enum {
	DOUBLE_OPS = 2 * (1 + 2 * 100 + 4 * 10000 + 8 * 1000000),
	SINGLE_OPS = 2 * (10 + 4 * 1000 + 8 * 100000 + 16 * 10000000),
};

static int64_t intel_fma_loop(uint64_t config)
{
	int64_t count = 0, instructions = 1;

	for (int bit = 8; bit < 16 && (config & 0xff) == 0xc7; bit++, instructions *= 10)
		if (config >> bit & 1)
			count += 2 * instructions;
	return count;
}

/* 1000 fused multiply-adds on whole SVE vectors of doubles, and 10 on scalars. */
static int64_t sve_fma_loop(uint64_t config)
{
	if (config == 0x80c0 || config == 0x80c6)
		return 1000 * 2 * 2;
	return config == 0x80c1 || config == 0x80c7 ? 10 * 2 : 0;
}

TEST(flops_are_operations)
{
	static const char *const xeons[] = {"Skylake-SP", "Cascade Lake", "Ice Lake-SP", "Sapphire Rapids",
	                                    "Granite Rapids"};
	static const struct {
		const char *title;
		int lanes;
	} arms[] = {{"Neoverse V2", 2}, {"Neoverse N2", 2}, {"Neoverse V1", 4}, {"A64FX", 8}, {"Vera", 2}};

	for (size_t i = 0; i < PS_COUNT(xeons); i++) {
		open_cpu(xeons[i]);
		CHECK_EQ(value_of("DP_OPS", intel_fma_loop), DOUBLE_OPS);
		CHECK_EQ(value_of("SP_OPS", intel_fma_loop), SINGLE_OPS);
		CHECK_EQ(value_of("FP_OPS", intel_fma_loop), DOUBLE_OPS + SINGLE_OPS);
	}
	for (size_t i = 0; i < PS_COUNT(arms); i++) {
		open_cpu(arms[i].title);
		CHECK_EQ(value_of("FP_OPS", sve_fma_loop), 2 * (1000 * arms[i].lanes + 10));
	}
	open_cpu("Neoverse N1");
	CHECK_REFUSED(make_plan("FP_OPS"), PS_NO_EVENT, "by instruction, not by element");
}
