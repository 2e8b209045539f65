/* SPDX-License-Identifier: BSD-3-Clause */
/* The fields that tools read mean what they do in stock. */
#include "stock.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	SIDES = 2,
	UNITS = 120,
	NATIVES = 48,
	MOST_ANSWERS = 64
};

struct answer {
	const char *question;
	long long value;
};

struct fields {
	PAPI_hw_info_t hardware;
	PAPI_component_info_t components[SIDES];
	char pmus[PAPI_PMU_MAX][PAPI_MIN_STR_LEN];
	struct answer answers[MOST_ANSWERS];
	PAPI_event_info_t events[PAPI_MAX_PRESET_EVENTS];
	int count; /* of the answers or the events */
};

static struct fields *stock;

static void begin(void (*part)(void))
{
	stock = shared_memory(sizeof *stock);
	begin_with_stock(part);
}

static const char *subject;

/* These compare a member of *ours and *theirs. */
#define HOLDS(member, condition)                                                                             \
	((condition) ? 0                                                                                     \
	             : FAULT("%s: " #member " is %lld, and in stock %lld", subject, (long long)ours->member, \
	                     (long long)theirs->member))
#define SAME(member) HOLDS(member, ours->member == theirs->member)
#define AT_LEAST(member) HOLDS(member, ours->member >= theirs->member)
#define INCLUDES(member) HOLDS(member, (ours->member & theirs->member) == theirs->member)
#define SAME_TEXT(member)                                                                                    \
	(strcmp(ours->member, theirs->member) == 0 ? 0                                                       \
	                                           : FAULT("%s: " #member " is '%s', and in stock '%s'",     \
	                                                   subject, ours->member, theirs->member))

static void note_machine(void)
{
	const PAPI_component_info_t *core = PAPI_get_component_info(0);

	stock->hardware = *PAPI_get_hardware_info();
	for (int i = 0; i < SIDES; i++)
		stock->components[i] = *PAPI_get_component_info(i);
	for (int i = 0; i < PAPI_PMU_MAX && core->pmu_names[i]; i++)
		snprintf(stock->pmus[i], sizeof stock->pmus[i], "%s", core->pmu_names[i]);
}

static void compare_hardware(const PAPI_hw_info_t *ours, const PAPI_hw_info_t *theirs)
{
	subject = "the hardware";
	SAME(ncpu), SAME(threads), SAME(cores), SAME(sockets), SAME(nnodes), SAME(totalcpus);
	SAME(vendor), SAME_TEXT(vendor_string), SAME(model), SAME_TEXT(model_string), SAME(revision);
	SAME(cpuid_family), SAME(cpuid_model), SAME(cpuid_stepping), SAME(cpu_max_mhz), SAME(cpu_min_mhz);
	SAME(virtualized), SAME_TEXT(virtual_vendor_string), SAME_TEXT(virtual_vendor_version);
	HOLDS(mem_hierarchy.levels,
	      memcmp(&ours->mem_hierarchy, &theirs->mem_hierarchy, sizeof ours->mem_hierarchy) == 0);
}

/* The description and the versions say whose component it is. */
static void compare_component(const PAPI_component_info_t *ours, const PAPI_component_info_t *theirs)
{
	subject = theirs->name;
	SAME_TEXT(name), SAME_TEXT(short_name), SAME(component_type);
	SAME(default_domain), SAME(default_granularity), SAME(cpu), SAME(cntr_umasks);
	INCLUDES(available_domains), INCLUDES(available_granularities);
	AT_LEAST(num_mpx_cntrs), AT_LEAST(kernel_multiplex);
	if (theirs->disabled)
		return;
	SAME(disabled), AT_LEAST(initialized);
	AT_LEAST(num_cntrs), AT_LEAST(num_native_events);
}

/* kernel_profile tells PAPI's core who builds a profile, and here the core does. */
static void compare_core(const PAPI_component_info_t *ours, const PAPI_component_info_t *theirs)
{
	int presets = 0;

	subject = theirs->name;
	SAME(hardware_intr), SAME(hardware_intr_sig), SAME(posix1b_timers), SAME(kernel_multiplex);
	SAME(fast_counter_read), SAME(fast_real_timer), SAME(fast_virtual_timer);
	SAME(attach), SAME(attach_must_ptrace), SAME(inherit), SAME(precise_intr);

	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		presets += PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK;
	HOLDS(num_preset_events, ours->num_preset_events == presets);
	HOLDS(num_native_events, ours->num_native_events >= count_listed(0, ""));
	for (int i = 0; i < PAPI_PMU_MAX && stock->pmus[i][0]; i++) {
		int at = 0;

		while (at < PAPI_PMU_MAX && ours->pmu_names[at] &&
		       strcmp(ours->pmu_names[at], stock->pmus[i]) != 0)
			at++;
		if (at == PAPI_PMU_MAX || !ours->pmu_names[at])
			FAULT("only stock's pmu_names has %s", stock->pmus[i]);
	}
}

TEST(fields_of_the_machine_and_the_components)
{
	begin(note_machine);
	compare_hardware(PAPI_get_hardware_info(), &stock->hardware);
	for (int i = 0; i < SIDES; i++) {
		compare_component(PAPI_get_component_info(i), &stock->components[i]);
		CHECK_EQ(PAPI_get_component_info(i)->CmpIdx, i);
	}
	if (!stock->components[0].disabled)
		compare_core(PAPI_get_component_info(0), &stock->components[0]);
	CHECK_EQ(faults, 0);
}

static struct fields *asking;

static void record(const char *question, long long value)
{
	CHECK(asking->count < MOST_ANSWERS);
	asking->answers[asking->count++] = (struct answer){question, value};
}

#define ASK(expression) record(#expression, expression)

/* Records the call's result, and then the member. */
#define ASK_OPTION(code, part, member, set)                                                                  \
	do {                                                                                                 \
		PAPI_option_t option = {.part.eventset = (set)};                                             \
		record(#code, PAPI_get_opt(code, &option));                                                  \
		record(#code "'s " #member, (long long)option.part.member);                                  \
	} while (0)

static void ask_of_set(int set)
{
	int state = 0;

	ASK_OPTION(PAPI_DOMAIN, domain, domain, set);
	ASK_OPTION(PAPI_GRANUL, granularity, granularity, set);
	ASK_OPTION(PAPI_INHERIT, inherit, inherit, set);
	ASK_OPTION(PAPI_MULTIPLEX, multiplex, flags, set);
	ASK_OPTION(PAPI_ATTACH, attach, tid, set);
	OK(PAPI_state(set, &state));
	ASK(state);
}

static void ask_options(void)
{
	int sets[] = {empty_set(0), inheriting_set(), turn_taking_set(0), whole_cpu_set(1)};
	PAPI_option_t timer = {0};

	ASK(PAPI_get_opt(PAPI_LIB_VERSION, NULL));
	ASK(PAPI_get_opt(PAPI_CLOCKRATE, NULL));
	ASK(PAPI_get_opt(PAPI_MAX_CPUS, NULL));
	ASK(PAPI_get_opt(PAPI_DEFDOM, NULL));
	ASK(PAPI_get_opt(PAPI_DEFGRN, NULL));
	ASK(PAPI_get_opt(PAPI_MAX_HWCTRS, NULL) == PAPI_get_component_info(0)->num_cntrs);
	ASK(PAPI_get_opt(PAPI_MAX_MPX_CTRS, NULL));
	ASK(PAPI_get_opt(PAPI_DEF_ITIMER, &timer));
	ASK(timer.itimer.itimer_num);
	ASK(timer.itimer.itimer_sig);
	ASK(timer.itimer.ns);
	ASK(set_privilege(sets[0], PAPI_DOM_USER | PAPI_DOM_KERNEL));
	ASK(PAPI_attach(sets[0], 1));
	for (int i = 0; i < LENGTH(sets); i++)
		ask_of_set(sets[i]);
	ASK_OPTION(PAPI_CPU_ATTACH, cpu, cpu_num, sets[3]);
}

static void ask_stock(void)
{
	asking = stock;
	if (PAPI_get_component_info(0)->disabled)
		skip("stock does not know this processor");
	ask_options();
}

TEST(fields_of_the_options)
{
	begin(ask_stock);
	asking = shared_memory(sizeof *asking);
	ask_options();
	for (int i = 0; i < stock->count; i++)
		if (asking->answers[i].value != stock->answers[i].value)
			FAULT("answer %d, to %s, is %lld, and in stock %lld", i, stock->answers[i].question,
			      asking->answers[i].value, stock->answers[i].value);
	note("%d answers", stock->count);
	CHECK_EQ(faults, 0);
}

static void compare_event(const PAPI_event_info_t *ours, const PAPI_event_info_t *theirs)
{
	subject = theirs->symbol;
	if (theirs->units[0])
		SAME_TEXT(units);
	SAME_TEXT(symbol), SAME(component_index), SAME(event_type);
	SAME(location), SAME(data_type), SAME(value_type), SAME(timescope), SAME(update_type),
	        SAME(update_freq);
}

/* As a monitor does that opens counters itself. */
static double count_by_libpfm4(const char *name)
{
	struct perf_event_attr attr = {.size = sizeof attr};
	pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
	long long count = 0;

	context("%s of %s", name, subject);
	CHECK_EQ(pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request), PFM_SUCCESS);
	int counter = open_rival(attr, 0, -1, -1);
	work(UNITS);
	CHECK_EQ(read(counter, &count, sizeof count), sizeof count);
	close(counter);
	return (double)count;
}

static double evaluate_postfix(const char *postfix, const double *terms)
{
	double stack[PAPI_MAX_INFO_TERMS + 1] = {0}, *top = stack;

	for (const char *step = postfix; *step; step = strchr(step, '|') + 1) {
		CHECK(strchr(step, '|'));
		if (!strchr("+-*/", *step)) {
			*++top = *step == 'N' ? terms[strtol(step + 1, NULL, 10)] : strtod(step, NULL);
			continue;
		}

		double right = *top--;
		*top = *step == '+'   ? *top + right
		       : *step == '-' ? *top - right
		       : *step == '*' ? *top * right
		                      : *top / right;
	}
	CHECK(top == stack + 1);
	return *top;
}

static long long value_by_description(const PAPI_event_info_t *info)
{
	double terms[PAPI_MAX_INFO_TERMS] = {0};
	bool adds = strcmp(info->derived, "DERIVED_ADD") == 0;

	for (unsigned i = 0; i < info->count; i++) {
		terms[i] = count_by_libpfm4(info->name[i]);
		CHECK_EQ(code_of(info->name[i]), (int)info->code[i]);
	}
	if (strcmp(info->derived, "DERIVED_POSTFIX") == 0)
		return (long long)evaluate_postfix(info->postfix, terms);
	if (!adds)
		CHECK_TEXT(info->derived, info->count == 1 ? "NOT_DERIVED" : "DERIVED_SUB");
	for (unsigned i = 1; i < info->count; i++)
		terms[0] += adds ? terms[i] : -terms[i];
	return (long long)terms[0];
}

static void note_presets(void)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++)
		if (PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK)
			OK(PAPI_get_event_info(PAPI_PRESET_MASK | i, &stock->events[stock->count++]));
}

/* Each of our presets, stock's or not, has the value that its natives and its arithmetic give. */
TEST(fields_of_presets)
{
	static PAPI_event_info_t info;
	const PAPI_event_info_t *ours = &info;
	int described = 0;

	begin(note_presets);
	for (const PAPI_event_info_t *theirs = stock->events; theirs < stock->events + stock->count;
	     theirs++) {
		OK(PAPI_get_event_info((int)theirs->event_code, &info));
		compare_event(ours, theirs);
		SAME(event_code), SAME_TEXT(short_descr), SAME_TEXT(long_descr);
	}
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		if (PAPI_get_event_info(PAPI_PRESET_MASK | i, &info) != PAPI_OK || !info.count)
			continue;
		subject = info.symbol;

		long long expected = value_by_description(&info);
		int set = SET_OF(info.symbol);
		OK(PAPI_start(set));
		work(UNITS);
		CHECK_EQ(stop_first(set), expected > 0 ? expected : 0); /* these rates mean nothing */
		destroy_set(set);
		described++;
	}
	note("%d presets compared, %d described", stock->count, described);
	CHECK(described > 0);
	CHECK_EQ(faults, 0);
}

static void note_native(int code)
{
	if (stock->count < 2 * NATIVES && PAPI_query_event(code) == PAPI_OK)
		OK(PAPI_get_event_info(code, &stock->events[stock->count++]));
}

/* Every fourth event, with its first unit mask. */
static void note_natives(void)
{
	int code = PAPI_NATIVE_MASK;

	for (int i = 0; PAPI_enum_cmp_event(&code, i ? PAPI_ENUM_EVENTS : PAPI_ENUM_FIRST, 0) == PAPI_OK;
	     i++) {
		int mask = code;

		if (i % 4)
			continue;
		note_native(code);
		if (PAPI_enum_cmp_event(&mask, PAPI_NTV_ENUM_UMASKS, 0) == PAPI_OK)
			note_native(mask);
	}
}

/* The kernel's events have descriptions of our own, and the libraries join those of unit masks differently.
 */
static bool is_described_alike(const PAPI_event_info_t *ours, const PAPI_event_info_t *theirs)
{
	const char *masks = strstr(theirs->long_descr, ", masks:");
	size_t length = masks ? (size_t)(masks - theirs->long_descr) : strlen(theirs->long_descr);

	if (strncmp(theirs->symbol, "perf", 4) == 0)
		return ours->long_descr[0];
	return strncmp(ours->long_descr, theirs->long_descr, length) == 0;
}

TEST(fields_of_natives)
{
	static PAPI_event_info_t info;
	const PAPI_event_info_t *ours = &info;
	int compared = 0, code;

	begin(note_natives);
	for (const PAPI_event_info_t *theirs = stock->events; theirs < stock->events + stock->count;
	     theirs++) {
		if (PAPI_event_name_to_code(theirs->symbol, &code) != PAPI_OK)
			continue; /* stock.c judges that */
		OK(PAPI_get_event_info(code, &info));
		compare_event(ours, theirs);
		HOLDS(event_code, ours->event_code == (unsigned)code);
		SAME(count), SAME_TEXT(derived), SAME_TEXT(postfix);
		if (!is_described_alike(ours, theirs))
			SAME_TEXT(long_descr);
		compared++;
	}
	note("%d names", compared);
	CHECK(compared >= 10);
	CHECK_EQ(faults, 0);
}
