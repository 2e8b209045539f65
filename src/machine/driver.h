/* SPDX-License-Identifier: BSD-3-Clause */
/* What Linux's core drivers make of particular raw codes, where sysfs does not say. */
#ifndef PS_MACHINE_DRIVER_H
#define PS_MACHINE_DRIVER_H

#include "machine/counter.h"

/* Intel's top-down events, which take no general counter. */
enum ps_topdown {
	PS_NO_TOPDOWN,
	PS_TOPDOWN_SLOTS,
	PS_TOPDOWN_METRIC, /* counts only in a group that slots leads */
};

enum ps_topdown ps_driver_topdown(const struct ps_counter *counter);

/* Makes a counter on an Intel core count slots. */
void ps_driver_encode_slots(struct ps_counter *counter);

/* An Intel core's unit mask << 8 | event; 0 for any other counter. */
unsigned ps_driver_intel_code(const struct ps_counter *counter);

/* The bits of a table's unit mask that each count another kind of instruction, if it has several; else 0. */
uint64_t ps_driver_disjoint_masks(const struct ps_counter *counter);

/* Turns the codes that libpfm4 has for fixed counters, and that Linux takes for event 0, into real events. */
void ps_driver_mend_pseudo_code(struct ps_counter *counter);

/* Refuses an uncore event that the driver would scale wrongly. */
int ps_driver_check_unit(const struct ps_machine *machine, const struct ps_counter *counter,
                         struct ps_error *error);

/* Refuses an encoding that the driver would accept, and count wrongly. */
int ps_driver_check(const struct ps_counter *counter, struct ps_error *error);

/* Refuses one of Arm's common events that this core does not implement, and that would read 0. */
int ps_driver_check_implemented(struct ps_pmu *pmu, const struct ps_counter *counter, struct ps_error *error);

/* Whether only opening it can show that this user may count it, even if a table vouches for its code. */
bool ps_driver_may_refuse(const struct ps_counter *counter);

/* Whether it opens and always reads 0, so that no listing should offer it. */
bool ps_driver_never_counts(const struct ps_counter *counter);

#endif
