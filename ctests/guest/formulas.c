/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * On the x86 guest's processor, each concept and preset gives the value of its formula in the tables, alone
 * and in any set that is accepted. Every encoding has its own rate, so a wrong code, mask or weight shows.
 */
#include "formulas.h"
#include "x86.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_CONCEPTS = 160,
	MOST_EXTRAS = 64,
	WHOLE = 120, /* every divisor goes into it */
	LACKING = -1
};

/* A CPU of each core type, and what is done there. */
static struct place {
	int cpu;
	long long units;
	const char *pmu;
	const struct formula *formulas;
	bool has_top_down, has_wide_masks;

	/* Events that happen on top of the work, so that no difference is negative. */
	struct {
		unsigned long long encoding;
		long long times;
	} extras[MOST_EXTRAS];
	int extra_count;
} places[] = {{.cpu = CORE_CPU, .units = 7 * WHOLE}, {.cpu = ATOM_CPU, .units = WHOLE}};

#define each_place(place) for (struct place *place = places; place < places + LENGTH(places); place++)

static long long occurrences(const struct place *place, unsigned long long encoding)
{
	long long times = place->units * rate_of(encoding);

	for (int i = 0; i < place->extra_count; i++)
		times += place->extras[i].encoding == encoding ? place->extras[i].times : 0;
	return times;
}

static long long value_of(const struct place *place, const struct formula *formula)
{
	long long sum = 0;

	for (const struct term *term = formula->terms; term->weight; term++)
		sum += term->weight * occurrences(place, term->encoding);
	CHECK_EQ(sum % formula->divisor, 0);
	return sum / formula->divisor;
}

/* Raising a formula's first term may lower another formula, so this starts over each time. */
static void choose_extras(struct place *place)
{
	for (const struct formula *formula = place->formulas; formula->concept;) {
		long long value = value_of(place, formula);
		if (value > 0) {
			formula++;
			continue;
		}
		CHECK(formula->terms[0].weight > 0 && place->extra_count < MOST_EXTRAS);
		place->extras[place->extra_count].encoding = formula->terms[0].encoding;
		place->extras[place->extra_count++].times = (-value / WHOLE + 1) * WHOLE;
		formula = place->formulas;
	}
}

static const struct formula *formulas_of(const char *pmu)
{
	int family = cpuinfo_number("cpu family"), model = cpuinfo_number("model");
	int stepping = cpuinfo_number("stepping");

	for (const struct core_formulas *core = core_formulas; core->pmu; core++)
		if (core->family == family && core->model == model && core->stepping == stepping &&
		    strcmp(core->pmu, pmu) == 0)
			return core->formulas;
	skip("no table knows this processor");
}

static bool has_wide_masks(const char *pmu)
{
	char path[128];

	snprintf(path, sizeof path, DEVICES "/%s/format/umask", pmu);
	return strstr(first_line(path), "40-47");
}

static void begin(bool watchdog)
{
	if (watchdog)
		start_watchdog();
	stop_clock();
	each_place (place) {
		place->pmu = pmu_of(place->cpu);
		place->formulas = formulas_of(place->pmu);
		place->has_top_down = has_top_down(place->cpu);
		place->has_wide_masks = has_wide_masks(place->pmu);
		choose_extras(place);
	}
	init_papi();
}

static bool can_serve(const struct place *place, const struct formula *formula)
{
	for (const struct term *term = formula->terms; term->weight; term++)
		if (term->encoding >> 40 && !place->has_wide_masks)
			return false;
	return !formula->top_down || place->has_top_down;
}

static const struct formula *formula_for(const struct place *place, const char *concept)
{
	for (const struct formula *formula = place->formulas; formula->concept; formula++)
		if (strcmp(formula->concept, concept) == 0 && can_serve(place, formula))
			return formula;
	return NULL;
}

static long long total_of(const char *concept)
{
	long long total = 0;

	each_place (place) {
		const struct formula *formula = formula_for(place, concept);
		if (!formula)
			return LACKING;
		total += value_of(place, formula);
	}
	return total;
}

static void count_everywhere(int set, long long *values)
{
	OK(PAPI_start(set));
	each_place (place) {
		work_on(place->cpu, place->units);
		for (int i = 0; i < place->extra_count; i++)
			happen(place->extras[i].encoding, place->extras[i].times);
	}
	OK(PAPI_stop(set, values));
	confine(0, X86_CPUS - 1);
}

static long long count_alone(const char *name)
{
	long long value;

	context("%s", name);
	int set = SET_OF(name);
	count_everywhere(set, &value);
	destroy_set(set);
	return value;
}

/* A kernel that does not know the processor would put a restricted event on any counter. */
static bool may_be_refused(const struct formula *formula)
{
	return formula->restricted && !kernel_knows_processor();
}

static int check_concepts_of(const struct place *place)
{
	char name[PAPI_MAX_STR_LEN];
	int counted = 0;

	for (const struct formula *formula = place->formulas; formula->concept; formula++) {
		if (formula != formula_for(place, formula->concept))
			continue;
		snprintf(name, sizeof name, "concept::%s:pmu=%s", formula->concept, place->pmu);
		if (may_be_refused(formula) && PAPI_query_named_event(name) != PAPI_OK)
			continue;
		CHECK_EQ(count_alone(name),
		         has_two_pmus() ? value_of(place, formula) : total_of(formula->concept));
		counted++;
	}
	return counted;
}

TEST(each_concept_counts_its_formula_beside_the_watchdog)
{
	begin(true);
	for (int i = 0; i < (has_two_pmus() ? 2 : 1); i++) {
		int counted = check_concepts_of(&places[i]);
		note("%d concepts on %s", counted, places[i].pmu);
		CHECK(counted >= 5);
	}
}

static long long evaluate_postfix(const char *postfix, const long long *terms)
{
	long long stack[2 * PAPI_MAX_INFO_TERMS] = {0}, *top = stack;

	for (const char *step = postfix; *step; step = strchr(step, '|') + 1) {
		if (*step == 'N' || (*step >= '0' && *step <= '9')) {
			*++top = *step == 'N' ? terms[strtol(step + 1, NULL, 10)] : strtol(step, NULL, 10);
			continue;
		}
		CHECK(top > stack + 1 && strchr("+-*/", *step));

		long long b = *top--, a = *top;
		*top = *step == '+' ? a + b : *step == '-' ? a - b : *step == '*' ? a * b : b ? a / b : -1;
	}
	return *top;
}

static long long value_by_terms(const PAPI_event_info_t *info)
{
	long long terms[PAPI_MAX_INFO_TERMS] = {0}, value = 0;
	bool subtracts = !strcmp(info->derived, "DERIVED_SUB");

	for (unsigned i = 0; i < info->count; i++) {
		CHECK_EQ(code_of(info->name[i]), (int)info->code[i]);
		terms[i] = count_alone(info->name[i]);
		value += i && subtracts ? -terms[i] : terms[i];
	}
	if (!strcmp(info->derived, "DERIVED_POSTFIX"))
		value = evaluate_postfix(info->postfix, terms);
	return value < 0 ? 0 : value;
}

/* A monitor hands those names to libpfm4, without initialising it. */
TEST(each_preset_is_what_its_description_says)
{
	int (*find_event)(const char *) =
	        __extension__(int (*)(const char *)) dlsym(RTLD_DEFAULT, "pfm_find_event");
	int terms = 0, raw = 0;
	PAPI_event_info_t info;

	begin(false);
	CHECK(find_event);
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (PAPI_query_event(PAPI_PRESET_MASK | i) != PAPI_OK)
			continue;
		OK(PAPI_get_event_info(PAPI_PRESET_MASK | i, &info));
		long long value = value_by_terms(&info);
		context("%s, as %s of %s", info.symbol, info.derived, info.name[0]);
		CHECK_EQ(value, total_of(info.symbol + strlen("PAPI_")));
		for (unsigned k = 0; k < info.count && !has_two_pmus(); k++, terms++) {
			CHECK(find_event(info.name[k]) >= 0);
			raw += strstr(info.name[k], "perf_raw::") != NULL;
		}
	}
	note("%d terms, %d of them raw codes", terms, raw);
}

TEST(each_listed_preset_counts_its_formula)
{
	PAPI_event_info_t info;
	int listed = 0;

	begin(false);
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (PAPI_query_event(PAPI_PRESET_MASK | i) != PAPI_OK)
			continue;
		OK(PAPI_get_event_info(PAPI_PRESET_MASK | i, &info));
		CHECK_EQ(count_alone(info.symbol), total_of(info.symbol + strlen("PAPI_")));
		listed++;
	}
	note("%d presets", listed);
	CHECK(listed >= 5);
}

/* A concept that every core type has, by its preset's name if it has one. */
struct choice {
	char name[PAPI_MIN_STR_LEN];
	long long total;
};

static int list_choices(struct choice *choices)
{
	int count = 0;

	for (const struct formula *formula = places[0].formulas; formula->concept; formula++) {
		struct choice *choice = &choices[count];

		CHECK(count < MOST_CONCEPTS);
		choice->total = total_of(formula->concept);
		if (formula != formula_for(&places[0], formula->concept) || choice->total == LACKING)
			continue;
		snprintf(choice->name, sizeof choice->name, "PAPI_%s", formula->concept);
		if (PAPI_query_named_event(choice->name) != PAPI_OK)
			snprintf(choice->name, sizeof choice->name, "concept::%s", formula->concept);
		count += !may_be_refused(formula) || PAPI_query_named_event(choice->name) == PAPI_OK;
	}
	return count;
}

/* Adds every so many of the choices from `first` on, until a few have not fitted. Returns the set's size. */
static int check_full_set(const struct choice *choices, int count, int first)
{
	const struct choice *members[MOST_CONCEPTS];
	long long values[MOST_CONCEPTS];
	char names[MOST_CONCEPTS * PAPI_MIN_STR_LEN] = "", *end = names;
	int set = empty_set(0), size = 0, stride = 1 + first % 11;

	for (int offset = 0, conflicts = 0; offset < count && conflicts < 3; offset += stride) {
		const struct choice *choice = &choices[(first + offset) % count];
		int status = PAPI_add_named_event(set, choice->name);

		context("%s after%s", choice->name, names);
		if (status == PAPI_ECNFLCT && size > 0) {
			conflicts++;
			continue;
		}
		OK(status);
		members[size++] = choice;
		end += sprintf(end, " %s", choice->name);
	}
	count_everywhere(set, values);
	for (int i = 0; i < size; i++) {
		context("%s in%s", members[i]->name, names);
		CHECK_EQ(values[i], members[i]->total);
	}
	destroy_set(set);
	return size;
}

static void check_full_sets(bool watchdog)
{
	static struct choice choices[MOST_CONCEPTS];
	int members = 0;

	begin(watchdog);
	int count = list_choices(choices);
	for (int first = 0; first < count; first++)
		members += check_full_set(choices, count, first);
	note("%d sets with %d members", count, members);
	CHECK(members > 2 * count);
}

TEST(sets_that_are_accepted_count_beside_the_watchdog)
{
	check_full_sets(true);
}

TEST(sets_that_are_accepted_count)
{
	check_full_sets(false);
}

/* The manual's example. */
TEST(top_down_level_1_counts_in_one_set_beside_the_watchdog)
{
	static const char *const names[] = {"concept::SLOTS_RETIRING", "concept::SLOTS_BAD_SPEC",
	                                    "concept::SLOTS_FRONTEND", "concept::SLOTS_BACKEND",
	                                    "concept::SLOTS"};
	long long values[LENGTH(names)];

	begin(true);
	if (total_of("SLOTS") == LACKING)
		skip("this processor has no top-down concepts under this kernel");

	int set = empty_set(0);
	for (int i = 0; i < LENGTH(names); i++)
		ADD(set, names[i]);
	count_everywhere(set, values);
	for (int i = 0; i < LENGTH(names); i++)
		CHECK_EQ(values[i], total_of(names[i] + strlen("concept::")));
}

/* Counts the concepts in one set. One that the kernel could misplace may be refused, with that reason. */
static void check_restricted(const char *const *concepts)
{
	long long values[MOST_CONCEPTS], totals[MOST_CONCEPTS] = {0};
	char name[PAPI_MIN_STR_LEN];
	int size = 0;

	setenv("PMUSCOPE_VERBOSE", "1", 1);
	capture_stderr();
	begin(false);
	captured_stderr();

	int set = empty_set(0);
	for (; *concepts; concepts++) {
		snprintf(name, sizeof name, "concept::%s", *concepts);
		capture_stderr();
		int status = PAPI_add_named_event(set, name);
		const char *explanation = captured_stderr();
		if (status != PAPI_OK && may_be_refused(formula_for(places, *concepts))) {
			CHECK_CONTAINS(explanation, "kernel");
			continue;
		}
		OK(status);
		totals[size++] = total_of(*concepts);
	}
	count_everywhere(set, values);
	for (int i = 0; i < size; i++)
		CHECK_EQ(values[i], totals[i]);
}

/* For Xeons from Ice Lake on. The first takes four counters, and the others need two of the first four. */
TEST(xeon_sets_with_restricted_events_last_count_or_say_why_not)
{
	check_restricted((const char *const[]){"DP_OPS", "L1_DCM", "LD_INS", 0});
}

/* They share the eight counters of PAPI's own formulas, in any order, and FP_OPS takes five again alone. */
TEST(xeon_floating_point_presets_fit_in_one_set)
{
	static const char *const names[] = {"PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS", "PAPI_FP_INS",
	                                    "PAPI_VEC_DP", "PAPI_VEC_SP", "PAPI_VEC_INS"};
	long long values[LENGTH(names)];

	begin(true);
	for (int first = 0; first < LENGTH(names); first++) {
		int set = empty_set(0);

		for (int i = 0; i < LENGTH(names); i++)
			ADD(set, names[(first + i) % LENGTH(names)]);
		count_everywhere(set, values);
		for (int i = 0; i < LENGTH(names); i++)
			CHECK_EQ(values[i], total_of(names[(first + i) % LENGTH(names)] + strlen("PAPI_")));
		CHECK_EQ(PAPI_add_event(set, PAPI_BR_INS), PAPI_ECNFLCT);
		for (int i = 1; i < LENGTH(names); i++)
			OK(PAPI_remove_named_event(set, names[i]));
		ADD(set, "PAPI_BR_INS");
		count_everywhere(set, values);
		CHECK_EQ(values[0], total_of("FP_OPS"));
		CHECK_EQ(values[1], total_of("BR_INS"));
		destroy_set(set);
	}
}

/* For Intel's cores with more than four counters. The monitor has the first four, unless it is moved. */
TEST(restricted_events_count_beside_a_monitor_or_say_why_not)
{
	hold_counters(pmu_of(CORE_CPU), RIVAL_EVENT, CORE_CPU, 4);
	check_restricted((const char *const[]){"TOT_INS", "LD_INS", 0});
}
