/* SPDX-License-Identifier: BSD-3-Clause */
/* Domains whose CPUs were all offline when the topology was read. They have no units, so no sum has them. */
#ifndef PS_MACHINE_LATECOMER_H
#define PS_MACHINE_LATECOMER_H

#include "machine/counter.h"

/* Whether there can be any. The topology must have been read. */
bool ps_machine_may_gain_domains(const struct ps_machine *machine);

/* The CPUs that are online now, and were not then. */
int ps_machine_latecomers(const struct ps_machine *machine, struct ps_cpuset *cpus, struct ps_error *error);

/* PS_LOST if one of those CPUs has brought a unit that belongs in the counter's sum. */
int ps_counter_check_latecomers(const struct ps_counter *counter, const struct ps_machine *machine,
                                const struct ps_cpuset *latecomers, struct ps_error *error);

#endif
