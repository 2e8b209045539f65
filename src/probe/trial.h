/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asking this kernel by opening counters and closing them again. A trial keeps no state, so it needs no lock.
 * Failures are -errno.
 */
#ifndef PS_PROBE_TRIAL_H
#define PS_PROBE_TRIAL_H

#include "machine/counter.h"

/* A group's leader for the calling thread, with user privilege. */
extern const struct ps_request ps_trial_request;

/* Opens an encoding, in a leader's group unless that is NULL. */
int ps_trial_open(const struct ps_encoding *encoding, const struct ps_encoding *leader,
                  const struct ps_request *request);

/* Maps an encoding's page and a ring of that many more. Returns 1 if the page allows rdpmc, else 0. */
int ps_trial_map(const struct ps_encoding *encoding, const struct ps_request *request, size_t ring_pages);

/* How many cycles events the kernel accepts in one group. */
int ps_trial_group_size(const struct ps_pmu *core, const struct ps_request *request);

/*
 * How many counters others hold on the caller's CPU, which must be that PMU's; most + 1 if it is more than
 * that. This one takes the counters for a moment, so initialisation and listings must not ask it.
 */
int ps_trial_held(const struct ps_pmu *core, int most);

/* Whether the watchdog may hold one of a core's counters where the request counts. Uses ps_trial_held(). */
bool ps_trial_watchdog(const struct ps_machine *machine, const struct ps_pmu *core,
                       const struct ps_request *request);

/*
 * Adds to an open core group what its driver's own check overlooks: -ENOSPC if there is no room for that, and
 * -EBUSY if there is none only for the watchdog. The request names the leader's descriptor.
 */
int ps_trial_stand_ins(const struct ps_pmu *core, const struct ps_request *request,
                       const struct ps_encoding *leader, size_t size);

/* Whether counters of one PMU and place open as one group; -ENOSPC or -EBUSY if it is too big. */
int ps_trial_group(const struct ps_counter *counters, size_t count, const struct ps_request *request);

/* Explains the -errno of a failure to count `name` on that PMU. Returns the cause. */
int ps_trial_fail(struct ps_error *error, int result, const struct ps_pmu *pmu, const char *name);

/* Adds what to write instead, if the kernel may have refused the encoding for its options. Returns the cause.
 */
int ps_trial_advise(struct ps_error *error, const struct ps_encoding *encoding);

#endif
