/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/probe.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>

#include "event/journal.h"
#include "kernel/syscall.h"

/* The highest kernel.perf_event_paranoid that allows each use. */
enum {
	PARANOID_WHOLE_CPU = 0,
	PARANOID_KERNEL = 1,
	PARANOID_USER = 2,
};

struct ps_answer {
	struct ps_encoding encoding;
	int errnum;
};

static bool means_absent(int errnum)
{
	return errnum == ENOENT || errnum == EINVAL || errnum == ENXIO || errnum == EOPNOTSUPP ||
	       errnum == E2BIG;
}

static const struct ps_answer *recall(const struct ps_catalog *catalog, const struct ps_encoding *encoding)
{
	for (size_t i = 0; i < catalog->answer_count; i++) {
		const struct ps_answer *answer = &catalog->answers[i];

		if (answer->encoding.config[0] == encoding->config[0] &&
		    ps_encoding_equal(&answer->encoding, encoding))
			return answer;
	}
	return NULL;
}

static void remember(struct ps_catalog *catalog, const struct ps_encoding *encoding, int errnum)
{
	if (errnum && !means_absent(errnum))
		return;

	struct ps_answer *answers = ps_make_room(catalog->answers, catalog->answer_count, sizeof *answers);

	if (!answers)
		return; /* it is asked again next time */
	catalog->answers = answers;
	answers[catalog->answer_count++] = (struct ps_answer){*encoding, errnum};
}

static int try_in_group(const struct ps_encoding *member, const struct ps_encoding *leader)
{
	struct ps_request request = {.cpu = -1, .leader = -1, .privilege = PS_USER};

	request.leader = ps_encoding_open(leader, &request);
	if (request.leader < 0)
		return request.leader;

	int fd = ps_encoding_open(member, &request);

	if (fd >= 0)
		ps_sys_close(fd);
	ps_sys_close(request.leader);
	return fd < 0 ? fd : 0;
}

static int explain(const struct ps_catalog *catalog, int errnum, int allowed, const char *subject,
                   struct ps_error *error)
{
	int paranoid = ps_machine_policy(catalog->machine)->paranoid;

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

int ps_probe_term(struct ps_catalog *catalog, const struct ps_term *term, const struct ps_encoding *leader,
                  struct ps_error *error)
{
	const struct ps_encoding *encoding = &term->encoding;
	const struct ps_answer *answer = recall(catalog, encoding);
	int allowed = encoding->always & PS_KERNEL ? PARANOID_KERNEL : PARANOID_USER;
	int errnum = answer ? answer->errnum : ps_journal_refusal(catalog, encoding);
	int cpu = -1;

	if (!answer && !ps_machine_is_described(catalog->machine)) {
		if (term->unit && ps_unit_cpu(term->unit, &cpu, error))
			return (int)error->cause;
		errnum = -(leader ? try_in_group(encoding, leader) : ps_encoding_probe(encoding, cpu));
		remember(catalog, encoding, errnum);
		ps_journal_note(catalog, encoding, errnum);
	}
	return explain(catalog, errnum, term->unit ? PARANOID_WHOLE_CPU : allowed,
	               term->label ? term->label : term->pmu->name, error);
}

int ps_probe_core(struct ps_catalog *catalog, const struct ps_pmu *core, struct ps_error *error)
{
	if (core == catalog->usable_core)
		return PS_OK;

	struct ps_term cycles = {.pmu = core, .encoding = core->cycles};

	cycles.encoding.flags |= PS_EXCLUDE_GUEST; /* as every core term does: some PMUs insist */

	int cause = ps_probe_term(catalog, &cycles, NULL, error);

	if (!cause)
		catalog->usable_core = core;
	if (cause == PS_NO_EVENT)
		return ps_fail(error, PS_NO_PMU, "no hardware PMU: %s does not even count cycles",
		               core->name);
	return cause;
}

int ps_probe_whole_cpus(struct ps_catalog *catalog, struct ps_error *error)
{
	static const struct ps_encoding clock = {
	        .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_CPU_CLOCK}, .always = PS_ANY_PRIVILEGE};
	int cpu = sched_getcpu();
	int errnum = ps_machine_is_described(catalog->machine)
	                     ? ps_journal_refusal(catalog, &clock)
	                     : -ps_encoding_probe(&clock, cpu < 0 ? 0 : cpu);

	ps_journal_note(catalog, &clock, errnum);
	return explain(catalog, errnum, PARANOID_WHOLE_CPU, "a whole CPU", error);
}
