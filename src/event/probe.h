/* SPDX-License-Identifier: BSD-3-Clause */
/* Asks the kernel what this user can open. Only answers that cannot change are remembered. */
#ifndef PS_EVENT_PROBE_H
#define PS_EVENT_PROBE_H

#include "event/state.h"

/* On a described machine these open nothing, and succeed unless its journal has a refusal. */

/* Tries a term, as a member of the leader's group if there is one. */
int ps_probe_term(struct ps_catalog *catalog, const struct ps_term *term, const struct ps_encoding *leader,
                  struct ps_error *error);

/* Whether a core PMU can be used at all. */
int ps_probe_core(struct ps_catalog *catalog, const struct ps_pmu *core, struct ps_error *error);

/* Whether whole CPUs may be counted, as every shared unit requires. */
int ps_probe_whole_cpus(struct ps_catalog *catalog, struct ps_error *error);

#endif
