/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/ratio.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tool/name.h"
#include "tool/text.h"

#define INSTRUCTIONS "@(TOT_INS|?(PERF_COUNT_HW_)INSTRUCTIONS)"
#define CYCLES "@(TOT_CYC|?(PERF_COUNT_HW_)?(CPU[-_])CYCLES)"
#define BRANCH_MISSES "@(BR_MSP|?(PERF_COUNT_HW_)BRANCH[-_]MISSES)"
#define BRANCHES "@(BR_INS|BRANCHES|?(PERF_COUNT_HW_)BRANCH[-_]INSTRUCTIONS)"
#define SECONDS NULL

/* Events are patterns for the stem of a name. The first row that applies serves. */
static const struct ratio {
	const char *numerator, *denominator;
	double factor;
	const char *units;
} ratios[] = {
        {INSTRUCTIONS, CYCLES, 1, "IPC"},
        {"?(PERF_COUNT_SW_)TASK[-_]CLOCK", SECONDS, 1e-9, "CPUs busy"},
        {"[DFHS]P_OPS", SECONDS, 1e-9, "GFLOP/s"},
        {"SLOTS_*", "SLOTS", 100, "% of slots"},
        {"@(STALL_*|STL_?CY|RES_STL|MEM_?CY|FP_STAL)", CYCLES, 100, "% of cycles"},
        {BRANCH_MISSES, "BR_CN", 100, "% missed"},
        {BRANCH_MISSES, BRANCHES, 100, "% missed"},
        {"L1_DCM", "L1_DCA", 100, "% missed"},
        {"L1_ICM", "L1_ICA", 100, "% missed"},
        {"L1_TCM", "L1_TCA", 100, "% missed"},
        {"L2_DCM", "L2_DCA", 100, "% missed"},
        {"L2_ICM", "L2_ICA", 100, "% missed"},
        {"L2_TCM", "L2_TCA", 100, "% missed"},
        {"L3_DCM", "L3_DCA", 100, "% missed"},
        {"L3_ICM", "L3_ICA", 100, "% missed"},
        {"L3_TCM", "L3_TCA", 100, "% missed"},
        {"SHARED_L3_MISSES", "SHARED_L3_ACCESSES", 100, "% missed"},
        {"?(PERF_COUNT_HW_)CACHE[-_]MISSES", "?(PERF_COUNT_HW_)CACHE[-_]REFERENCES", 100, "% missed"},
        {"L1-DCACHE-LOAD-MISSES", "L1-DCACHE-LOADS", 100, "% missed"},
        {"LLC-LOAD-MISSES", "LLC-LOADS", 100, "% missed"},
        {"@(L[123]_??M|TLB_[DI]M|TLB_TL|BR_MSP|*-MISSES)", INSTRUCTIONS, 1000, "MPKI"},
};

/* Any event in these units has a rate. */
static const struct ratio rates[] = {
        {"bytes", SECONDS, 1e-9, "GB/s"},
        {"nJ", SECONDS, 1e-9, "W"},
};

static bool is_event(const struct ps_plan *plan, const char *pattern)
{
	size_t length;
	const char *start = tool_stem(plan->name, &length);
	char *stem = tool_format("%.*s", (int)length, start);
	bool matches = !fnmatch(pattern, stem, FNM_EXTMATCH | FNM_CASEFOLD);

	free(stem);
	return matches;
}

/* All but :pmu=, for which the place stands. */
static char *qualifiers_of(const struct ps_plan *plan)
{
	size_t length;
	const char *rest = tool_stem(plan->name, &length) + length;
	char *qualifiers = tool_format("%s", "");

	for (; *rest; rest += length) {
		length = 1 + strcspn(rest + 1, ":");
		if (!ps_text_after(rest, ":pmu="))
			tool_append(&qualifiers, "%.*s", (int)length, rest);
	}
	return qualifiers;
}

/* Whether the other event counts wherever the first does in that place, and in the same way. */
static bool is_comparable(const struct tool_event *event, const struct tool_event *other,
                          struct tool_place place)
{
	char *ours = qualifiers_of(event->plan), *theirs = qualifiers_of(other->plan);
	bool is_alike = !ps_compare_caseless(ours, theirs);

	free(theirs);
	free(ours);
	return is_alike && (place.pmu || !other->places->pmu);
}

/* 0 if it is not known. */
static double denominator_of(const struct tool_session *session, const struct ratio *ratio,
                             const struct tool_event *event, struct tool_place place, bool interval)
{
	if (ratio->denominator == SECONDS)
		return session->read_at - (interval ? session->read_before : session->started);
	for (const struct tool_event *other = session->events; other < session->events + session->count;
	     other++) {
		if (!is_event(other->plan, ratio->denominator) || !is_comparable(event, other, place))
			continue;

		struct tool_tally tally = tool_tally(other, place, interval);
		if (!tally.reason)
			return tally.value;
	}
	return 0;
}

json_t *tool_ratio(const struct tool_session *session, const struct tool_event *event,
                   struct tool_place place, bool interval)
{
	struct tool_tally tally = tool_tally(event, place, interval);

	if (tally.reason || tally.share < 0 || event->plan->is_level)
		return json_null();
	for (size_t i = 0; i < PS_COUNT(ratios) + PS_COUNT(rates); i++) {
		bool is_rate = i >= PS_COUNT(ratios);
		const struct ratio *ratio = is_rate ? &rates[i - PS_COUNT(ratios)] : &ratios[i];

		if (is_rate ? strcmp(event->plan->units, ratio->numerator) != 0
		            : !is_event(event->plan, ratio->numerator))
			continue;

		double denominator = denominator_of(session, ratio, event, place, interval);
		if (denominator > 0)
			return json_pack("{sfss}", "value", ratio->factor * tally.value / denominator,
			                 "units", ratio->units);
	}
	return json_null();
}
