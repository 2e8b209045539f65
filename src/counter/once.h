/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The election behind :once. Of a job's threads on this node, the first to claim a key has it until it gives
 * it up or ends. The caller keeps other threads out. Safe in a signal handler.
 */
#ifndef PS_COUNTER_ONCE_H
#define PS_COUNTER_ONCE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "kernel/self.h"

struct ps_claim {
	uint64_t key;             /* of the job, the unit and the event */
	struct ps_claims *holder; /* those that it is one of, or NULL if it is not held */
	struct ps_claim *next_held;
};

struct ps_claims {
	struct ps_claim *claims;
	size_t count, room;
	uint64_t job;
	struct ps_self thread; /* the last to claim them */
	long robust_list;      /* that thread's */
	_Atomic bool are_lost; /* it has ended, and another has come for them */
};

/* Whether an election could be held. */
int ps_once_check(struct ps_error *error);

/* Takes those that no other thread has. After a failure some may be held. */
int ps_once_claim(struct ps_claims *claims, struct ps_error *error);
void ps_once_give_up(struct ps_claims *claims);

/* For a forked child, which holds none of its parent's claims. */
void ps_once_forget(void);

#endif
