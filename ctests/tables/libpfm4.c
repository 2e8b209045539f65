/* SPDX-License-Identifier: BSD-3-Clause */
/* The x86 tables' codes against libpfm4's, wherever it knows the event. papi-source does Arm and POWER. */
#include "../unit/support.h"
#include "base/text.h"
#include "table/store.h"

#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of the event select register: event, unit mask, edge, any, invert, counter mask, and AMD's high event bits.
 */
#define MEANINGFUL 0xfffa4ffffULL

/* AMD's names in Linux's lists and in libpfm4. */
static const char *const amd_names[][2] = {
        {"ls_not_halted_cyc", "CYCLES_NOT_IN_HALT"},
        {"ls_not_halted_p0_cyc", "P0_FREQ_CYCLES_NOT_IN_HALT"},
        {"ex_ret_instr", "RETIRED_INSTRUCTIONS"},
        {"ex_ret_ops", "RETIRED_OPS"},
        {"ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS"},
        {"ex_ret_brn_misp", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED"},
        {"ex_ret_brn_tkn", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"},
        {"ex_ret_cond", "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS"},
        {"ex_ret_uncond_brnch_instr", "RETIRED_UNCONDITIONAL_BRANCH_INSTRUCTIONS"},
        {"ex_ret_msprd_brnch_instr_dir_msmtch", "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH"},
        {"ex_ret_mmx_fp_instr", "RETIRED_MMX_FP_INSTRUCTIONS"},
        {"ex_no_retire", "CYCLES_NO_RETIRE"},
        {"ls_int_taken", "INTERRUPT_TAKEN"},
        {"ls_mab_alloc", "MAB_ALLOCATION_BY_TYPE"},
        {"ls_mab_alloc", "MAB_ALLOCATION_BY_PIPE"},
        {"ls_any_fills_from_sys", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"},
        {"l1_data_cache_fills_all", "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"},
        {"ls_sw_pf_dc_fills", "SOFTWARE_PREFETCH_DATA_CACHE_FILLS"},
        {"ls_l1_d_tlb_miss", "L1_DTLB_MISS"},
        {"l2_dtlb_misses", "L1_DTLB_MISS"},
        {"bp_l1_tlb_miss_l2_tlb_miss", "L1_ITLB_MISS_L2_ITLB_MISS"},
        {"l2_itlb_misses", "L1_ITLB_MISS_L2_ITLB_MISS"},
        {"l2_request_g1", "REQUESTS_TO_L2_GROUP1"},
        {"l2_cache_req_stat", "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS"},
        {"l2_pf_hit_l2", "L2_PREFETCH_HIT_L2"},
        {"l2_pf_miss_l2_hit_l3", "L2_PREFETCH_HIT_L3"},
        {"l2_pf_miss_l2_l3", "L2_PREFETCH_MISS_L3"},
        {"fp_ret_sse_avx_ops", "RETIRED_SSE_AVX_FLOPS"},
        {"fp_ops_retired_by_type", "RETIRED_FP_OPS_BY_TYPE"},
        {"sse_avx_ops_retired", "RETIRED_INT_OPS"},
        {"de_dis_uop_queue_empty_di0", "UOPS_QUEUE_EMPTY"},
        {"de_src_op_disp", "OPS_RANK_DISPATCHED_FROM_DECODER"},
        {"de_no_dispatch_per_slot", "DISPATCH_STALLS_1"},
        {"de_dis_dispatch_token_stalls0", "DISPATCH_RESOURCE_STALL_CYCLES_0"},
        {"de_dis_dispatch_token_stalls1", "DISPATCH_RESOURCE_STALL_CYCLES_1"},
        {"de_dis_dispatch_token_stalls2", "DISPATCH_RESOURCE_STALL_CYCLES_2"},
        {"de_dispatch_stall_cycle_dynamic_tokens_part1", "DISPATCH_RESOURCE_STALL_CYCLES_1"},
};

/* Where libpfm4 differs from the vendor's list, which the tables follow: the label, and libpfm4's code. */
static const struct {
	const char *label;
	uint64_t code;
} disputed[] = {
        /* Its default is one part of the masks. */
        {"de_dis_dispatch_token_stalls0.c1", 0x10008af},
        {"l2_pf_hit_l2", 0x1f70},
        {"l2_pf_miss_l2_hit_l3", 0x1f71},
        {"l2_pf_miss_l2_l3", 0x1f72},
        /* It keeps the mask of earlier cores. */
        {"UOPS_RETIRED.STALL_CYCLES", 0x18001c2},
        /* It mixes the event or mask of a fixed counter with those of a general one. */
        {"TOPDOWN.BACKEND_BOUND_SLOTS", 0x200},
        {"TOPDOWN.BACKEND_BOUND_SLOTS", 0x8300},
        {"TOPDOWN.BR_MISPREDICT_SLOTS", 0x800},
        {"TOPDOWN.BR_MISPREDICT_SLOTS", 0x8500},
        {"TOPDOWN.MEMORY_BOUND_SLOTS", 0x1000},
        {"TOPDOWN.MEMORY_BOUND_SLOTS", 0x8700},
        {"CPU_CLK_UNHALTED.REF_TSC", 0x33c},
};

struct tally {
	int whole, code_only, unknown, disputed, wrong;
};

static uint64_t term(const char *terms, const char *name)
{
	const char *found = strstr(terms, name);

	return found ? strtoull(found + strlen(name), NULL, 0) : 0;
}

static uint64_t encode(const char *terms)
{
	uint64_t event = term(terms, "event=");

	return (event & 0xff) | (event >> 8) << 32 | term(terms, "umask=") << 8 | term(terms, "edge=") << 18 |
	       term(terms, "any=") << 21 | term(terms, "inv=") << 23 | term(terms, "cmask=") << 24;
}

/* "EVENT.MASK.c1.i1" is "pmu::EVENT:MASK:c=1:i=1". */
static bool ask(const char *pmu, const char *event, const char *masks, uint64_t *code)
{
	char name[512];
	char *end = name + snprintf(name, sizeof name, "%s::%s", pmu, event);
	uint64_t codes[8] = {0};
	pfm_pmu_encode_arg_t answer = {.codes = codes, .count = PS_COUNT(codes), .size = sizeof answer};

	for (const char *next = masks; *next; next++) {
		*end++ = *next == '.' ? ':' : *next;
		if (next > masks && next[-1] == '.' && strchr("cie", *next) && next[1] >= '0' &&
		    next[1] <= '9')
			*end++ = '=';
	}
	*end = '\0';
	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &answer) != PFM_SUCCESS)
		return false;
	*code = codes[0] & MEANINGFUL;
	return true;
}

/* Where it knows an AMD event but calls the masks otherwise, only the event's code can be compared. */
static bool ask_code(const char *pmu, const char *event, uint64_t *code)
{
	char name[512];
	pfm_event_info_t info = {.size = sizeof info};

	snprintf(name, sizeof name, "%s::%s", pmu, event);

	int index = pfm_find_event(name);
	if (index < 0 || pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return false;
	*code = info.code;
	return true;
}

static bool is_disputed(const char *label, uint64_t code)
{
	for (size_t i = 0; i < PS_COUNT(disputed); i++)
		if (strcmp(disputed[i].label, label) == 0 && disputed[i].code == code)
			return true;
	return false;
}

/* False if libpfm4 has no event of that name. */
static bool compare_as(const char *pmu, const char *name, const struct ps_table_event *event,
                       struct tally *tally)
{
	uint64_t ours = encode(event->terms), theirs = 0;
	int *kind = &tally->whole;

	if (!ask(pmu, name, event->label + strcspn(event->label, "."), &theirs)) {
		if (!strstr(pmu, "amd64") || !ask_code(pmu, name, &theirs))
			return false;
		ours = term(event->terms, "event=");
		kind = &tally->code_only;
	}
	if (ours != theirs) {
		kind = is_disputed(event->label, theirs) ? &tally->disputed : &tally->wrong;
		note("%s: %s %s is %#llx here and %#llx in libpfm4",
		     kind == &tally->wrong ? "wrong" : "known", pmu, event->label, (unsigned long long)ours,
		     (unsigned long long)theirs);
	}
	++*kind;
	return true;
}

static void compare(const char *pmu, const struct ps_table_event *event, struct tally *tally)
{
	char name[PS_TABLE_MAX_WORD + 1];

	snprintf(name, sizeof name, "%.*s", (int)strcspn(event->label, "."), event->label);
	for (size_t i = 0; i < PS_COUNT(amd_names); i++)
		if (strcmp(amd_names[i][0], name) == 0 && compare_as(pmu, amd_names[i][1], event, tally))
			return;
	if (!compare_as(pmu, name, event, tally))
		tally->unknown++;
}

static bool uses(const struct ps_table *table, const struct ps_table_event *event)
{
	for (size_t i = 0; i < ps_concept_count; i++) {
		const struct ps_table *owner = NULL;
		for (const struct ps_table_rule *rule = ps_table_rules(table, &ps_concepts[i], &owner); rule;
		     rule = rule->next)
			for (size_t k = 0; k < rule->formula.count; k++)
				if (ps_table_event(table, rule->formula.operands[k].label) == event)
					return true;
	}
	return false;
}

static void compare_table(const struct ps_table *table, struct tally *tally)
{
	char pmu[64];

	snprintf(pmu, sizeof pmu, "%.*s", (int)strcspn(table->libpfm4, " "), table->libpfm4);
	for (const struct ps_table *owner = table; owner; owner = owner->parent)
		for (size_t i = 0; i < owner->event_count; i++)
			if (owner->events[i].is_code && uses(table, &owner->events[i]))
				compare(pmu, &owner->events[i], tally);
}

static void start_libpfm4(void)
{
	uint64_t code = 0;

	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	if (pfm_initialize() != PFM_SUCCESS || !ask("skx", "L1D", ".REPLACEMENT", &code))
		skip("this libpfm4 was built without x86 events");
}

AFTER_EACH
{
	pfm_terminate();
}

TEST(the_codes_agree)
{
	struct ps_store store = {0};
	struct tally tally = {0};

	start_libpfm4();
	for (size_t i = 0; i < ps_built_in_count; i++) {
		struct ps_table *table = NULL;

		CHECK_OK(ps_store_built_in(&store, ps_built_ins[i].name, &table, &why));
		if (table->libpfm4 && !ps_text_after(table->libpfm4, "arm") &&
		    !ps_text_after(table->libpfm4, "power"))
			compare_table(table, &tally);
	}
	ps_store_clear(&store);
	note("%d encodings agree, and %d more in their event code; libpfm4 lacks %d; %d known differences",
	     tally.whole, tally.code_only, tally.unknown, tally.disputed);
	CHECK_EQ(tally.wrong, 0);
	CHECK(tally.whole > 100);
}

TEST(a_wrong_code_is_noticed)
{
	const struct ps_table_event event = {.label = "L1D.REPLACEMENT", .terms = "event=0x51,umask=0x02"};
	struct tally tally = {0};

	start_libpfm4();
	compare("skx", &event, &tally);
	CHECK_EQ(tally.wrong, 1);
}
