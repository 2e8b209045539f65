/* SPDX-License-Identifier: BSD-3-Clause */
#include "probe/prober.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/text.h"
#include "kernel/syscall.h"
#include "machine/generic.h"
#include "probe/record.h"
#include "probe/trial.h"

/* The highest kernel.perf_event_paranoid that allows each use. */
enum {
	PARANOID_WHOLE_CPU = 0,
	PARANOID_KERNEL = 1,
	PARANOID_USER = 2,
};

enum {
	CPUID_PMU_LEAF = 0xa,
	SLOTS_COUNTER = 3,
};

struct answer {
	struct ps_encoding encoding;
	int errnum;
};

struct unit_answer {
	const struct ps_unit *unit;
	bool exists;
};

struct ps_prober {
	struct ps_machine *machine;
	bool is_live;
	char *record;          /* written if it is live, and else read; or NULL */
	void *answers, *units; /* trees of tsearch()'s */
	int batches, held;     /* how deep they nest, and their descriptor or -errno */
	struct core {
		const struct ps_pmu *pmu;
		bool is_usable;
		int counters; /* 0 until they are known, or -errno after a shortage */
	} cores[];
};

int ps_prober_open(struct ps_prober **out, struct ps_machine *machine, struct ps_error *error)
{
	size_t count = ps_machine_core_count(machine);
	struct ps_prober *prober = calloc(1, sizeof *prober + count * sizeof *prober->cores);

	if (!prober)
		return ps_fail_memory(error);
	prober->machine = machine;
	prober->held = -EBADF;
	prober->is_live = !ps_machine_is_described(machine);
	for (size_t i = 0; i < count; i++)
		prober->cores[i].pmu = ps_machine_core(machine, i);

	int cause =
	        prober->is_live ? PS_OK : ps_record_load(&prober->record, ps_machine_root(machine), error);
	if (cause)
		ps_prober_close(prober);
	else
		*out = prober;
	return cause;
}

void ps_prober_close(struct ps_prober *prober)
{
	if (!prober)
		return;
	tdestroy(prober->answers, free);
	tdestroy(prober->units, free);
	free(prober->record);
	free(prober);
}

struct ps_machine *ps_prober_machine(const struct ps_prober *prober)
{
	return prober->machine;
}

static bool means_absent(int errnum)
{
	return errnum == ENOENT || errnum == EINVAL || errnum == ENXIO || errnum == EOPNOTSUPP ||
	       errnum == E2BIG;
}

static int compare_encodings(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct ps_encoding));
}

/* Without memory it is only asked again. */
static void remember(struct ps_prober *prober, const struct ps_encoding *encoding, int errnum)
{
	struct answer *answer = !errnum || means_absent(errnum) ? malloc(sizeof *answer) : NULL;

	if (!answer)
		return;
	*answer = (struct answer){*encoding, errnum};
	if (!tsearch(answer, &prober->answers, compare_encodings))
		free(answer);
}

void ps_prober_begin_batch(struct ps_prober *prober)
{
	prober->batches++;
}

void ps_prober_end_batch(struct ps_prober *prober)
{
	if (--prober->batches || prober->held < 0)
		return;
	ps_sys_close(prober->held);
	prober->held = -EBADF;
}

static int request_for(struct ps_prober *prober, const struct ps_counter *counter, struct ps_request *request,
                       struct ps_error *error)
{
	if (prober->batches && prober->held == -EBADF && counter->pmu->identity.maker == PS_INTEL)
		prober->held = ps_encoding_open(&counter->pmu->cycles, &ps_trial_request);
	*request = ps_trial_request;
	request->cpu = counter->cpu;
	request->pid = counter->unit ? -1 : 0;
	return counter->unit ? ps_unit_cpu(counter->unit, &request->cpu, error) : PS_OK;
}

static int explain(const struct ps_prober *prober, int errnum, int allowed, const char *subject,
                   struct ps_error *error)
{
	int paranoid = ps_machine_policy(prober->machine)->paranoid;

	if (!errnum)
		return PS_OK;
	if (errnum == EACCES && paranoid > allowed)
		ps_fail(error, PS_NO_PERMISSION,
		        "no permission: kernel.perf_event_paranoid is %d; lower it to %d, or grant %s",
		        paranoid, allowed,
		        paranoid > PARANOID_USER ? "CAP_PERFMON or CAP_SYS_ADMIN" : "CAP_PERFMON");
	else
		ps_fail_errno(error, errnum, "open", subject);
	if (means_absent(errnum))
		error->cause = PS_NO_EVENT;
	error->errnum = errnum;
	return (int)error->cause;
}

static int described_errno(const struct ps_prober *prober, const struct ps_counter *counter)
{
	if (prober->record)
		return ps_record_errno(prober->record, counter, 1);
	return ps_generic_is_absent(counter->pmu, &counter->encoding) ? ENOENT : 0;
}

int ps_prober_opens(struct ps_prober *prober, const struct ps_counter *counter,
                    const struct ps_encoding *leader, struct ps_error *error)
{
	struct answer *const *known = tfind(&counter->encoding, &prober->answers, compare_encodings);
	int allowed = counter->encoding.always & PS_KERNEL ? PARANOID_KERNEL : PARANOID_USER;
	struct ps_request request;
	int errnum;

	if (known) {
		errnum = (*known)->errnum;
	} else if (!prober->is_live) {
		errnum = described_errno(prober, counter);
	} else {
		if (request_for(prober, counter, &request, error))
			return (int)error->cause;
		errnum = -ps_trial_open(&counter->encoding, leader, &request);
		remember(prober, &counter->encoding, errnum);
		ps_record_note(prober->record, counter, 1, errnum);
	}
	return explain(prober, errnum, counter->unit ? PARANOID_WHOLE_CPU : allowed,
	               counter->label ? counter->label : counter->pmu->name, error);
}

static int compare_units(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct unit_answer *)left)->unit;
	uintptr_t b = (uintptr_t)((const struct unit_answer *)right)->unit;

	return (a > b) - (a < b);
}

static int open_on(struct ps_prober *prober, struct ps_counter counter, const struct ps_unit *unit)
{
	struct ps_request request;
	struct ps_error error;

	counter.unit = unit;
	return request_for(prober, &counter, &request, &error)
	               ? -ENODEV
	               : ps_trial_open(&counter.encoding, NULL, &request);
}

/* The driver says EINVAL for a missing unit as for a bad event. An event that opens on another unit is not
 * bad. */
bool ps_prober_has_unit(struct ps_prober *prober, const struct ps_counter *counter,
                        const struct ps_unit *units, size_t count)
{
	struct unit_answer key = {counter->unit, true}, *answer;
	struct unit_answer *const *known = tfind(&key, &prober->units, compare_units);

	if (known || !prober->is_live || !counter->pmu->may_lack_units || count == 1)
		return !known || (*known)->exists;

	int result = open_on(prober, *counter, counter->unit);
	for (size_t i = 0; result == -EINVAL && key.exists && i < count; i++)
		key.exists = open_on(prober, *counter, &units[i]) != 0;
	if ((!result || !key.exists) && (answer = malloc(sizeof *answer))) {
		*answer = key;
		if (!tsearch(answer, &prober->units, compare_units))
			free(answer);
	}
	return key.exists;
}

/* Without a trial on the counters. Elsewhere than on x86 the usual watchdog needs none. */
static bool expects_watchdog(const struct ps_prober *prober, const struct ps_pmu *core)
{
	return ps_machine_policy(prober->machine)->watchdog && core->identity.maker != PS_ARM &&
	       core->identity.maker != PS_POWER;
}

static int fit_group(struct ps_prober *prober, const struct ps_counter *counters, size_t count,
                     const char *name, struct ps_error *error)
{
	struct ps_request request;
	int result;

	if (prober->is_live) {
		if (request_for(prober, counters, &request, error))
			return (int)error->cause;
		result = ps_trial_group(counters, count, &request);
		if (result == -EBUSY && counters->pmu->quirks & PS_QUIRK_WATCHDOG_UNCHECKED &&
		    !expects_watchdog(prober, counters->pmu))
			result = 0;
		ps_record_note(prober->record, counters, count, -result);
	} else {
		result = -ps_record_errno(prober->record, counters, count);
	}
	if (!result)
		return PS_OK;
	ps_trial_fail(error, result, counters->pmu, name);
	return ps_trial_advise(error, &counters->encoding);
}

int ps_prober_fits(struct ps_prober *prober, const struct ps_counter *counters, size_t count,
                   const char *name, struct ps_error *error)
{
	for (size_t first = 0, size; first < count; first += size) {
		const struct ps_counter *group = &counters[first];
		/* A family's units are alike, so the first speaks for all. */
		bool is_repeat = first && group->unit && !strcmp(group->pmu->family, group[-1].pmu->family);

		size = ps_counters_together(group, count - first);
		if (!is_repeat && fit_group(prober, group, size, name, error))
			return (int)error->cause;
	}
	return PS_OK;
}

int ps_prober_try(const struct ps_prober *prober, const struct ps_encoding *encoding,
                  const struct ps_encoding *leader, const struct ps_request *request)
{
	return prober->is_live ? ps_trial_open(encoding, leader, request) : 0;
}

static struct core *core_of(struct ps_prober *prober, const struct ps_pmu *pmu)
{
	struct core *core = prober->cores;

	while (core->pmu != pmu)
		core++;
	return core;
}

int ps_prober_check_core(struct ps_prober *prober, const struct ps_pmu *core, struct ps_error *error)
{
	struct core *known = core_of(prober, core);

	if (known->is_usable)
		return PS_OK;

	int cause = ps_prober_opens(
	        prober, &(struct ps_counter){.pmu = core, .cpu = -1, .encoding = core->cycles}, NULL, error);
	known->is_usable = !cause;
	if (cause == PS_NO_EVENT)
		return ps_fail(error, PS_NO_PMU, "no hardware PMU: %s does not even count cycles",
		               core->name);
	return cause;
}

static struct ps_counter software_counter(const struct ps_prober *prober, uint64_t event, unsigned always)
{
	return (struct ps_counter){
	        .pmu = ps_machine_software(prober->machine),
	        .cpu = -1,
	        .encoding = {.type = PERF_TYPE_SOFTWARE, .config = {event}, .always = always}};
}

int ps_prober_check_kernel(struct ps_prober *prober, struct ps_error *error)
{
	struct ps_counter dummy = software_counter(prober, PERF_COUNT_SW_DUMMY, PS_KERNEL);

	return ps_prober_opens(prober, &dummy, NULL, error);
}

int ps_prober_check_whole_cpus(struct ps_prober *prober, struct ps_error *error)
{
	struct ps_counter clock = software_counter(prober, PERF_COUNT_SW_CPU_CLOCK, PS_ANY_PRIVILEGE);
	int cpu = sched_getcpu();
	struct ps_request request = {.pid = -1, .cpu = cpu < 0 ? 0 : cpu, .leader = -1};
	int errnum = prober->is_live ? -ps_trial_open(&clock.encoding, NULL, &request)
	                             : described_errno(prober, &clock);

	ps_record_note(prober->record, &clock, 1, errnum);
	return explain(prober, errnum, PARANOID_WHOLE_CPU, "a whole CPU", error);
}

int ps_prober_check_counting(const struct ps_prober *prober, struct ps_error *error)
{
	if (prober->is_live)
		return PS_OK;
	return ps_fail_plainly(error, PS_UNSUPPORTED,
	                       "nothing is counted on a described machine; unset PMUSCOPE_SYSROOT");
}

/* Every driver counts a leader that exec will enable. Enabling it would evict whoever else is counting. */
int ps_prober_counters(struct ps_prober *prober, const struct ps_pmu *core)
{
	struct core *known = core_of(prober, core);
	struct ps_request request = ps_trial_request;

	request.enable_on_exec = true;
	if (known->counters <= 0 && prober->is_live)
		known->counters = ps_trial_group_size(core, &request);
	known->is_usable |= known->counters > 0;
	return known->counters > 0 ? known->counters : 0;
}

int ps_prober_check_counters(const struct ps_prober *prober, struct ps_error *error)
{
	for (size_t i = 0; i < ps_machine_core_count(prober->machine); i++)
		if (prober->cores[i].counters < 0)
			return ps_fail_errno(error, -prober->cores[i].counters, "count the counters of",
			                     prober->cores[i].pmu->name);
	return PS_OK;
}

int ps_prober_free_counters(struct ps_prober *prober, const struct ps_pmu *core)
{
	int counters = ps_prober_counters(prober, core);

	return counters - (counters && expects_watchdog(prober, core));
}

bool ps_prober_watchdog(const struct ps_prober *prober)
{
	if (!ps_machine_policy(prober->machine)->watchdog)
		return false;

	const struct ps_pmu *core = ps_machine_core(prober->machine, 0);
	return expects_watchdog(prober, core) ||
	       (prober->is_live && ps_trial_watchdog(prober->machine, core, &ps_trial_request));
}

bool ps_prober_has_slots(const struct ps_prober *prober)
{
	unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;

#ifdef __x86_64__
	if (prober->is_live)
		__get_cpuid(CPUID_PMU_LEAF, &eax, &ebx, &ecx, &edx);
#endif
	(void)prober, (void)eax, (void)ebx;
	/* One register has the number of fixed counters, and the other a bit for each. */
	return (edx & 0x1f) > SLOTS_COUNTER || (ecx >> SLOTS_COUNTER & 1);
}

int ps_prober_rdpmc(const struct ps_prober *prober, const struct ps_pmu *core)
{
	const struct ps_policy *policy = ps_machine_policy(prober->machine);
	struct ps_encoding cycles = core->cycles;

	if (!policy->rdpmc || (core->quirks & PS_QUIRK_HYBRID_USER_READ))
		return 0;
	cycles.config[1] |= policy->rdpmc_bit;
	return prober->is_live ? ps_trial_map(&cycles, &ps_trial_request, 0) : 1;
}

int ps_prober_current_cpu(const struct ps_prober *prober, int *cpu, struct ps_error *error)
{
	*cpu = sched_getcpu();
	if (!prober->is_live)
		return ps_fail_plainly(
		        error, PS_BAD_QUALIFIER,
		        "nothing runs on a described machine; give a number in place of local");
	return PS_OK;
}

int ps_prober_affinity(const struct ps_prober *prober, pid_t tid, struct ps_cpuset *cpus,
                       struct ps_error *error)
{
	int result = prober->is_live ? ps_cpuset_affinity(cpus, tid) : 0;

	if (!prober->is_live)
		memset(cpus, 0xff, sizeof *cpus);
	return result ? ps_fail_errno(error, -result, "get", "the affinity") : PS_OK;
}

/* libpfm4 finds uncore PMUs' types in the real sysfs, so those are never a described machine's. */
bool ps_prober_confirms_libpfm4(struct ps_prober *prober, const char *pmu, bool is_core)
{
	const char *forced = getenv("LIBPFM_FORCE_PMU");

	if (prober->is_live && is_core)
		ps_record_note_libpfm4(prober->record, pmu);
	return prober->is_live || (is_core && (forced || ps_record_has_libpfm4(prober->record, pmu)));
}

int ps_prober_start_record(struct ps_prober *prober, struct ps_error *error)
{
	return prober->is_live && !prober->record ? ps_record_new(&prober->record, error) : PS_OK;
}

const char *ps_prober_record(const struct ps_prober *prober)
{
	return prober->record;
}

const char *ps_prober_snapshot(const struct ps_prober *prober)
{
	return prober->is_live ? NULL : ps_machine_root(prober->machine);
}
