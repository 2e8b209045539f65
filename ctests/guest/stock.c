/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets, sampling and native names, beside stock. */
#include "stock.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	UNITS = 120,
	ALWAYS = 2, /* cycles and instructions are in every set */
	SMALL = ALWAYS + 3,
	LARGEST = ALWAYS + 8,
	LARGER_SETS = 20,
	DRAWS = 8,
	MOST = 4096
};

struct set {
	int codes[LARGEST];
	int count;
};

/* The count shows the event select register, as each encoding has its own rate. */
struct counter {
	long long count;
	unsigned long long extra_register;
	unsigned long long software; /* a bit for each code, as these count what the guest really does */
};

struct preset {
	int code;
	bool samples;
};

struct native {
	char name[256];
	struct counter counter;
};

/* What worked with stock, in memory that the child shares. */
static struct {
	struct set sets[MOST];
	struct preset presets[PAPI_MAX_PRESET_EVENTS];
	struct native natives[MOST];
	int count; /* of the kind that this case tries */
} * stock;

static struct counter opened;

static void note_open(const struct perf_event_attr *attr)
{
	opened.extra_register |= attr->config1;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config != PERF_COUNT_SW_DUMMY)
		opened.software |= 1ULL << attr->config % 64;
}

/* Both libraries open their counters through this. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc uses a reserved one */
long syscall(long number, ...)
{
	static long (*real)(long, ...);
	va_list list;

	if (!real)
		*(void **)&real = dlsym(RTLD_NEXT, "syscall");
	va_start(list, number);
	const struct perf_event_attr *attr = va_arg(list, void *);
	long rest[5];
	for (int i = 0; i < LENGTH(rest); i++)
		rest[i] = va_arg(list, long);
	va_end(list);

	long result = real(number, attr, rest[0], rest[1], rest[2], rest[3], rest[4]);
	if (number == SYS_perf_event_open && result >= 0)
		note_open(attr);
	return result;
}

static void begin(void (*part)(void))
{
	stock = shared_memory(sizeof *stock);
	begin_with_stock(part);
	CHECK(stock->count > 0);
}

static bool count_work(int set, long long *values)
{
	if (PAPI_start(set) != PAPI_OK)
		return false;
	work(UNITS);
	return PAPI_stop(set, values) == PAPI_OK;
}

/* Stock adds a set that the watchdog leaves no room for, and then counts nothing. */
static bool runs(struct set *presets)
{
	long long values[LARGEST];
	int set = empty_set(0);
	bool ran = PAPI_add_events(set, presets->codes, presets->count) == PAPI_OK &&
	           count_work(set, values) && values[0] == UNITS;

	destroy_set(set);
	return ran;
}

static void keep(const struct set *set)
{
	CHECK(stock->count < MOST);
	stock->sets[stock->count++] = *set;
}

static bool keep_if_it_runs(struct set *set)
{
	bool ran = runs(set);

	if (ran)
		keep(set);
	return ran;
}

static const struct set base = {{PAPI_TOT_INS, PAPI_TOT_CYC}, ALWAYS};

static struct set with(struct set set, int preset)
{
	set.codes[set.count++] = preset;
	return set;
}

static bool has(const struct set *set, int preset)
{
	for (int i = 0; i < set->count; i++)
		if (set->codes[i] == preset)
			return true;
	return false;
}

static int offered_presets(int codes[PAPI_MAX_PRESET_EVENTS])
{
	int count = 0;

	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK)
			codes[count++] = PAPI_PRESET_MASK | i;
	return count;
}

/* Adds each choice of the candidates to a set that runs. */
static void try_small_sets(struct set set, const int *candidates, int count)
{
	int fitting[PAPI_MAX_PRESET_EVENTS], fit = 0;

	for (int i = 0; i < count; i++) {
		struct set larger = with(set, candidates[i]);
		if (keep_if_it_runs(&larger))
			fitting[fit++] = candidates[i];
	}
	for (int i = 0; i < fit && set.count + 1 < SMALL; i++)
		try_small_sets(with(set, fitting[i]), fitting + i + 1, fit - i - 1);
}

/* Only a full set shows a counter too many. */
static void fill(struct set set, const int *presets, int count)
{
	static unsigned short seed[3] = {1, 2, 3};

	for (int draws = 0; draws < DRAWS && set.count < LARGEST; draws++) {
		int preset = presets[nrand48(seed) % count];
		struct set larger = with(set, preset);

		if (!has(&set, preset) && runs(&larger))
			set = larger;
	}
	keep(&set);
}

static bool share_a_counter(const PAPI_event_info_t *a, const PAPI_event_info_t *b)
{
	for (unsigned i = 0; i < a->count; i++)
		for (unsigned j = 0; j < b->count; j++)
			if (a->code[i] == b->code[j])
				return true;
	return false;
}

/* Chance would seldom bring together two presets that share a counter in stock, and perhaps not here. */
static void try_larger_sets(const int *presets, int count)
{
	static PAPI_event_info_t infos[PAPI_MAX_PRESET_EVENTS];
	int plain[PAPI_MAX_PRESET_EVENTS], plain_count = 0; /* one counter each, so they leave none free */

	for (int i = 0; i < LARGER_SETS; i++)
		fill(base, presets, count);
	for (int i = 0; i < count; i++) {
		OK(PAPI_get_event_info(presets[i], &infos[i]));
		if (infos[i].count == 1)
			plain[plain_count++] = presets[i];
	}
	CHECK(plain_count > 0);
	for (int i = 0; i < count; i++) {
		for (int j = 0; j < i; j++) {
			struct set pair = with(with(base, presets[j]), presets[i]);

			if (share_a_counter(&infos[i], &infos[j]) && runs(&pair))
				fill(pair, plain, plain_count);
		}
	}
}

static void try_sets(void)
{
	static const int common[] = {PAPI_L1_DCM,  PAPI_L1_ICM, PAPI_L2_DCA, PAPI_L2_DCH, PAPI_L2_DCM,
	                             PAPI_L2_TCM,  PAPI_L3_TCM, PAPI_TLB_DM, PAPI_BR_INS, PAPI_BR_MSP,
	                             PAPI_LD_INS,  PAPI_SR_INS, PAPI_FP_INS, PAPI_FP_OPS, PAPI_DP_OPS,
	                             PAPI_VEC_INS, PAPI_RES_STL};
	static const int floating[] = {PAPI_FP_OPS, PAPI_DP_OPS, PAPI_SP_OPS, PAPI_FP_INS,
	                               PAPI_VEC_DP, PAPI_VEC_SP, PAPI_VEC_INS};
	int presets[PAPI_MAX_PRESET_EVENTS], count = offered_presets(presets);

	try_small_sets(base, common, LENGTH(common));
	try_larger_sets(presets, count);
	/* These may leave no counter for cycles. */
	try_small_sets((struct set){{PAPI_TOT_INS}, 1}, floating, LENGTH(floating));
}

static void check_set(const struct set *theirs)
{
	struct set ours = {0};
	char names[256] = "";

	for (int i = 0; i < theirs->count; i++)
		if (!is_withheld(theirs->codes[i]) && !is_excused("derived", name_of(theirs->codes[i])))
			ours = with(ours, theirs->codes[i]);
	if (runs(&ours))
		return;
	for (int i = 0; i < ours.count; i++) {
		if (is_excused("unshared", name_of(ours.codes[i])))
			return;
		snprintf(names + strlen(names), sizeof names - strlen(names), " %s", name_of(ours.codes[i]));
	}
	FAULT("only stock runs%s", names);
}

TEST(sets_that_stock_runs)
{
	begin(try_sets);
	for (int i = 0; i < stock->count; i++)
		check_set(&stock->sets[i]);
	note("%d sets", stock->count);
	check_all_needed("unshared");
	CHECK_EQ(faults, 0);
}

/* Every event happens at least once in a unit of work. */
static bool samples(int preset)
{
	long long value;
	int set = empty_set(0);

	overflows = 0;
	if (PAPI_add_event(set, preset) == PAPI_OK &&
	    PAPI_overflow(set, preset, UNITS - 1, 0, count_overflow) == PAPI_OK) {
		count_work(set, &value);
		OK(PAPI_overflow(set, preset, 0, 0, count_overflow));
	}
	destroy_set(set);
	return overflows > 0;
}

static void try_presets(void)
{
	int presets[PAPI_MAX_PRESET_EVENTS], count = offered_presets(presets);

	for (int i = 0; i < count; i++)
		stock->presets[stock->count++] = (struct preset){presets[i], samples(presets[i])};
}

TEST(presets_that_stock_offers_and_samples)
{
	int sampled = 0;

	begin(try_presets);
	for (int i = 0; i < stock->count; i++) {
		int preset = stock->presets[i].code;

		if (is_withheld(preset))
			continue;
		if (PAPI_query_event(preset) != PAPI_OK)
			FAULT("only stock offers %s", name_of(preset));
		else if (!stock->presets[i].samples)
			continue;
		else if (samples(preset))
			sampled++;
		else if (!is_excused("derived", name_of(preset)))
			FAULT("only stock samples %s", name_of(preset));
	}
	note("%d presets, %d sampled", stock->count, sampled);
	check_all_needed("withheld");
	check_all_needed("derived");
	CHECK_EQ(faults, 0);
	CHECK(sampled > 0);
}

static bool open_native(const char *name, struct counter *counter)
{
	int set = empty_set(0);

	opened = (struct counter){0};
	bool counted = PAPI_add_named_event(set, name) == PAPI_OK && count_work(set, &opened.count);
	*counter = opened;
	if (counter->software)
		counter->count = 0;
	destroy_set(set);
	return counted;
}

static void try_native(int code, bool with_modifiers)
{
	struct native *native = &stock->natives[stock->count];
	PAPI_event_info_t info;

	CHECK(stock->count < MOST);
	OK(PAPI_get_event_info(code, &info));
	if (strchr(info.symbol, '=') && !with_modifiers)
		return;
	CHECK(strlen(info.symbol) < sizeof native->name);
	memcpy(native->name, info.symbol, strlen(info.symbol) + 1);
	stock->count += open_native(native->name, &native->counter);
}

/* Each event and unit mask. Hardware events all have the same modifiers, so a sample of them does. */
static void try_natives(void)
{
	int event = PAPI_NATIVE_MASK;

	for (int i = 0; PAPI_enum_cmp_event(&event, i ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, 0) == PAPI_OK;
	     i++) {
		try_native(event, true);

		bool with_modifiers = opened.software || i % 16 == 0;
		for (int mask = event; PAPI_enum_cmp_event(&mask, PAPI_NTV_ENUM_UMASKS, 0) == PAPI_OK;)
			try_native(mask, with_modifiers);
	}
}

static bool is_same(const struct counter *a, const struct counter *b)
{
	return a->count == b->count && a->extra_register == b->extra_register && a->software == b->software;
}

TEST(natives_that_stock_accepts)
{
	begin(try_natives);
	for (int i = 0; i < stock->count; i++) {
		const char *name = stock->natives[i].name;
		const struct counter *theirs = &stock->natives[i].counter;
		struct counter ours;

		if (!open_native(name, &ours)) {
			if (!is_excused("refused", name))
				FAULT("only stock accepts %s, and counts %lld", name, theirs->count);
		} else if (!is_same(&ours, theirs) && !is_excused("recoded", name)) {
			FAULT("%s has count, extra register and software events %lld, %#llx, %#llx; in stock "
			      "%lld, %#llx, %#llx",
			      name, ours.count, ours.extra_register, ours.software, theirs->count,
			      theirs->extra_register, theirs->software);
		}
	}
	note("%d names", stock->count);
	check_all_needed("refused");
	check_all_needed("recoded");
	CHECK_EQ(faults, 0);
}
