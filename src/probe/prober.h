/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * "Does this open, and does it fit?" On this machine the prober asks the kernel. On a described one it opens
 * nothing, and answers from the snapshot's record, or else from sysfs. It remembers the answers that cannot
 * change, so callers with several threads hold a lock.
 */
#ifndef PS_PROBE_PROBER_H
#define PS_PROBE_PROBER_H

#include "machine/counter.h"

struct ps_prober;

/* The machine must outlast the prober. */
int ps_prober_open(struct ps_prober **out, struct ps_machine *machine, struct ps_error *error);
void ps_prober_close(struct ps_prober *prober);
struct ps_machine *ps_prober_machine(const struct ps_prober *prober);

/* Whether a counter opens, as a member of the leader's group if there is one. PS_NO_EVENT if it is absent. */
int ps_prober_opens(struct ps_prober *prober, const struct ps_counter *counter,
                    const struct ps_encoding *leader, struct ps_error *error);

/* Whether the counter's unit exists, of those that its PMU's cpumask lists. */
bool ps_prober_has_unit(struct ps_prober *prober, const struct ps_counter *counter,
                        const struct ps_unit *units, size_t count);

/*
 * Many trials go between these two, which may nest. Intel's driver allocates buffers for every CPU at the
 * first event that opens and frees them at the last that closes, so one event is held open meanwhile.
 */
void ps_prober_begin_batch(struct ps_prober *prober);
void ps_prober_end_batch(struct ps_prober *prober);

/* Whether a plan's counters open and can all count at once; PS_NO_COUNTER if they only do not fit. */
int ps_prober_fits(struct ps_prober *prober, const struct ps_counter *counters, size_t count,
                   const char *name, struct ps_error *error);

/* ps_trial_open(), with nothing remembered. On a described machine it succeeds. */
int ps_prober_try(const struct ps_prober *prober, const struct ps_encoding *encoding,
                  const struct ps_encoding *leader, const struct ps_request *request);

/* Whether this user can count on a core PMU; in the kernel; on whole CPUs, as every uncore unit requires. */
int ps_prober_check_core(struct ps_prober *prober, const struct ps_pmu *core, struct ps_error *error);
int ps_prober_check_kernel(struct ps_prober *prober, struct ps_error *error);
int ps_prober_check_whole_cpus(struct ps_prober *prober, struct ps_error *error);

/* Whether anything can really be counted. That is never so on a described machine. */
int ps_prober_check_counting(const struct ps_prober *prober, struct ps_error *error);

/* How many cycles events one group holds: the general counters and any cycle counter. 0 if it is unknown. */
int ps_prober_counters(struct ps_prober *prober, const struct ps_pmu *core);

/* Fails if the last such count of some core PMU was 0 only for want of descriptors or memory. */
int ps_prober_check_counters(const struct ps_prober *prober, struct ps_error *error);

/* Those of them that the watchdog is likely to leave. */
int ps_prober_free_counters(struct ps_prober *prober, const struct ps_pmu *core);

/* Whether the watchdog takes a counter. This may run a trial on the counters. */
bool ps_prober_watchdog(const struct ps_prober *prober);

/* Whether an Intel processor, real or virtual, says that it has the counter of slots. */
bool ps_prober_has_slots(const struct ps_prober *prober);

/* Whether a thread can read a core's counters with no system call: 1, 0 or -errno. */
int ps_prober_rdpmc(const struct ps_prober *prober, const struct ps_pmu *core);

/* The CPU that the caller is on. */
int ps_prober_current_cpu(const struct ps_prober *prober, int *cpu, struct ps_error *error);

/* The CPUs that a thread may run on. On a described machine that is any. */
int ps_prober_affinity(const struct ps_prober *prober, pid_t tid, struct ps_cpuset *cpus,
                       struct ps_error *error);

/* libpfm4 sees only the machine that it runs on. Whether a PMU that it detects is the probed machine's. */
bool ps_prober_confirms_libpfm4(struct ps_prober *prober, const char *pmu, bool is_core);

/* Has the prober note its answers from now on, for a snapshot; and gives the record, or NULL. */
int ps_prober_start_record(struct ps_prober *prober, struct ps_error *error);
const char *ps_prober_record(const struct ps_prober *prober);

/* The folder whose machine it answers for, or NULL. */
const char *ps_prober_snapshot(const struct ps_prober *prober);

#endif
