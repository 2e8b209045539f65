/* SPDX-License-Identifier: BSD-3-Clause */
/* One of PAPI's event sets on either side: the engine's set, and the core's view of it. */
#ifndef PMUSCOPE_EVENTSET_H
#define PMUSCOPE_EVENTSET_H

#include "counter/set.h"
#include "natives.h"

enum {
	PMUSCOPE_MAX_EVENTS = 384
};

/* What the program asked the set to count. */
struct pmuscope_target {
	pid_t thread; /* 0 unless it is attached */
	int cpu;      /* -1 unless it is attached to one */
	bool system;  /* everything on that CPU, or else on the one that the program was on */
};

/* How the program's values come from ours. */
enum pmuscope_order {
	PMUSCOPE_CHANGED,  /* the set has, since its last start */
	PMUSCOPE_COMPUTED, /* by the core */
	PMUSCOPE_MOVED,    /* from other positions */
	PMUSCOPE_SAME,
};

/* The core allocates it, zeroed, and frees it after an update with no list. */
struct pmuscope_eventset {
	struct ps_set *set;
	volatile sig_atomic_t polling; /* the core's overflow timer is reading the set */
	volatile sig_atomic_t failure; /* PAPI's code for what has stopped it since its last start */
	/* Our part of PAPI_stop has begun, and is done: the values are then for the core's part to fetch. */
	volatile sig_atomic_t is_stopping, has_stopped;
	enum pmuscope_order order;
	bool has_signal;
	bool is_for_core; /* its software multiplexer, or its high-level API */
	EventSetInfo_t *owner;
	const hwd_context_t *home; /* of the thread or CPU that the core files it under */
	enum ps_side side;
	struct pmuscope_target target;
	LIST_ENTRY(pmuscope_eventset) links;

	/* By position, which an event keeps for as long as it is in the set. */
	size_t positions;
	long long values[PMUSCOPE_MAX_EVENTS];
	const struct pmuscope_native *natives[PMUSCOPE_MAX_EVENTS];
	bool is_uncore[PMUSCOPE_MAX_EVENTS];
};

int pmuscope_eventset_init(struct pmuscope_eventset *eventset, enum ps_side side);
int pmuscope_eventset_update(hwd_control_state_t *state, NativeInfo_t *list, int count,
                             hwd_context_t *context);
int pmuscope_eventset_set_domain(hwd_control_state_t *state, int domain);
int pmuscope_eventset_option(hwd_context_t *context, int code, _papi_int_option_t *option);

/* Frees the sets that the core forgets: other threads' at shutdown, and the parent's in a child. */
void pmuscope_eventsets_free(void);

/* Frees a departing thread's sets. The core means to, but fails if thread ids are wider than an int. */
int pmuscope_leave_thread(hwd_context_t *context);

int pmuscope_start(hwd_context_t *context, hwd_control_state_t *state);
int pmuscope_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags);
int pmuscope_reset(hwd_context_t *context, hwd_control_state_t *state);
int pmuscope_stop(hwd_context_t *context, hwd_control_state_t *state);

/* After the core has computed the values. A formula that has none reads 0 for the core, and else fails. */
int pmuscope_check_formulas(struct pmuscope_eventset *eventset, long long *values);

/* For calls.c, when the engine has refused a read or a stop. These return PAPI's code. */
int pmuscope_fail_read(struct pmuscope_eventset *eventset, const struct ps_error *error);
int pmuscope_fail_stop(struct pmuscope_eventset *eventset, const struct ps_error *error);

#endif
