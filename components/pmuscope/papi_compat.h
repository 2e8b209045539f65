/* SPDX-License-Identifier: BSD-3-Clause */
/* Every write to PAPI's private state. papi_compat.c names the fault or the need behind each. */
#ifndef PMUSCOPE_PAPI_COMPAT_H
#define PMUSCOPE_PAPI_COMPAT_H

#include "eventset.h"

/* Makes each side's vector the one that the core knows by that name, and mends the core. Then undoes it. */
void pmuscope_take_over(void);
void pmuscope_hand_back(bool is_shutdown);

/* The core's entry for a preset or the next of a user's events, for the caller to fill. */
hwi_presets_t *pmuscope_preset_entry(int index, const struct ps_definition *definition);
hwi_presets_t *pmuscope_new_user_event(unsigned *code);

void pmuscope_name_processor(const char *title);

/* A code for programs to know a component's event by, or PAPI's error. Needs the lock. */
int pmuscope_new_code(const papi_vector_t *component, unsigned id);

/* Has the core answer the look-up or enumeration in progress with that code. */
int pmuscope_answer(unsigned code, unsigned *answer);

/* Mends the core's list of a set's natives from ours, which goes by position, and marks those in its list. */
void pmuscope_restore_codes(NativeInfo_t *list, int count, const struct pmuscope_native *const *natives,
                            bool *listed);

/* Whether the core's timer looks for the set's overflows, rather than the kernel. */
static inline bool pmuscope_is_polled(const EventSetInfo_t *owner)
{
	return (owner->state & PAPI_OVERFLOWING) && !(owner->overflow.flags & PAPI_OVERFLOW_HARDWARE);
}

void pmuscope_mark_running(EventSetInfo_t *owner);
void pmuscope_mark_stopped(EventSetInfo_t *owner);
void pmuscope_unlist(EventSetInfo_t *owner); /* as its thread's or CPU's running set */

/* The rest of PAPI_stop, for a set with no option whose values are the program's. Those may be NULL. */
void pmuscope_end_plain_stop(struct pmuscope_eventset *eventset, long long *values);

/* The failure lasts until the set is started or reset. */
void pmuscope_mark_failed(struct pmuscope_eventset *eventset, int code);
int pmuscope_lasting_failure(const struct pmuscope_eventset *eventset);

/* Records an error as the core does for each of its functions, and returns it. */
int pmuscope_return(int code);

void pmuscope_remove_sets_of(const ThreadInfo_t *thread);
void pmuscope_renumber_overflows(EventSetInfo_t *owner);
void pmuscope_reset_deadlines(EventSetInfo_t *owner);
void pmuscope_forget_overflow(EventSetInfo_t *owner, int at);
void pmuscope_forget_orphan_profiles(EventSetInfo_t *owner);

#endif
