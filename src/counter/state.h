/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The inside of a set, for the files of this folder.
 *
 * A signal handler may call in at any instruction, and other threads may read, so all that it must see
 * consistently hangs on one word: the phase, the slot that holds the baselines, and the number of the region.
 * A call works in a slot that no one else is using, and publishes it by changing that word, unless a handler
 * has changed the word first.
 *
 *     STOPPED -> STARTING -> RUNNING or QUICK -> STOPPING -> STOPPED or RESTING        any -> FAILED
 *
 * A call that a handler has overtaken counts as made just after the handler's, so no handler can starve it;
 * only another thread's read makes one begin again. A read of a multiplexed set publishes its stretch only if
 * no other call is under way, so a read in a handler changes nothing.
 *
 * A stop disables and then reads, and that read is the next start's baseline, so a region takes three system
 * calls. sentinel.h tells if prctl has enabled the counters in between.
 */
#ifndef PS_COUNTER_STATE_H
#define PS_COUNTER_STATE_H

#include "counter/layout.h"

enum ps_phase {
	PS_STOPPED,
	PS_RESTING, /* stopped, with the last counts in its slot */
	PS_FAILED,  /* stopped, with no values */
	PS_STARTING,
	PS_RUNNING,
	PS_QUICK,    /* running, with a sole group */
	PS_STOPPING, /* running, though some of its counters may be disabled already */
};

enum {
	PS_PHASE_MASK = 07,
	PS_SLOT_SHIFT = 3,
	PS_SLOT_MASK = 07 << PS_SLOT_SHIFT,
	PS_REGION_SHIFT = 6,
	PS_REGION_MASK = 0x3fff << PS_REGION_SHIFT,
	PS_STRETCH_SHIFT = 20 /* the rest counts the stretches of a set that estimates */
};

/* The handler of a sampled set. */
struct ps_pause {
	_Atomic uintptr_t frame; /* on its stack, or 0 while there is none */
	unsigned backlog;        /* the queued signals that it has taken */
	unsigned stalls;         /* how often in a row it has found the program where it left it */
	unsigned tiny_periods;   /* that had ended by its last run */
	bool has_paused;         /* the lone group */
	bool is_suspect;         /* of its own overflows, in its last run */
	int signal;
	uintptr_t address; /* of the program, with the first of its registers */
	unsigned char registers[256];
};

struct ps_set {
	_Atomic unsigned state;
	_Atomic unsigned
	        busy; /* a bit for each depth that a call has entered: each has two slots of its own */
	struct ps_group *sole; /* the layout's, from a start on; only a change to a stopped set ends that */
	struct ps_group
	        *lone; /* likewise the only group of a sampled layout that counts just its own thread */
	struct ps_layout *layout;                                 /* NULL if it could not be opened */
	_Atomic uintptr_t frames[PS_DEPTHS], entrants[PS_DEPTHS]; /* of those calls, and their threads */
	_Atomic unsigned departures;                              /* changes when one of them ends */
	struct ps_stretch last_read;
	bool has_started; /* since the layout was opened */
	struct ps_pause pause;
	struct ps_error failure;

	const struct ps_machine *machine;
	struct ps_set_options options;
	struct ps_item *items; /* by position; a free one has no plan */
	size_t item_count;
};

static inline unsigned ps_state(const struct ps_set *set)
{
	return atomic_load_explicit(&set->state, memory_order_acquire);
}

static inline enum ps_phase ps_phase(unsigned state)
{
	return state & PS_PHASE_MASK;
}

static inline bool ps_is_running(unsigned state)
{
	return ps_phase(state) >= PS_RUNNING;
}

static inline unsigned ps_slot(unsigned state)
{
	return (state & PS_SLOT_MASK) >> PS_SLOT_SHIFT;
}

static inline unsigned ps_region(unsigned state)
{
	return (state & PS_REGION_MASK) >> PS_REGION_SHIFT;
}

static inline unsigned ps_with_phase(unsigned state, enum ps_phase phase)
{
	return (state & ~(unsigned)PS_PHASE_MASK) | phase;
}

static inline unsigned ps_with_slot(unsigned state, unsigned slot)
{
	return (state & ~(unsigned)PS_SLOT_MASK) | slot << PS_SLOT_SHIFT;
}

static inline unsigned ps_next_region(unsigned state)
{
	return state + (1U << PS_REGION_SHIFT);
}

static inline void ps_store(_Atomic unsigned *word, unsigned value)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(word, value, memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
}

static inline bool ps_publish(struct ps_set *set, unsigned seen, unsigned state)
{
	atomic_signal_fence(memory_order_seq_cst);
	return atomic_compare_exchange_strong_explicit(&set->state, &seen, state, memory_order_release,
	                                               memory_order_relaxed);
}

static inline bool ps_has_changed(const struct ps_set *set, unsigned seen)
{
	atomic_signal_fence(memory_order_seq_cst);
	return ps_state(set) != seen;
}

/* Claims a pair of slots, the first if no other call is under way. PS_DEPTHS if there is none. */
unsigned ps_enter(struct ps_set *set, const void *frame);
void ps_leave(struct ps_set *set, unsigned depth);

/* From the slot in force to one of that depth's own. */
static inline struct ps_stretch ps_stretch_at(unsigned depth, unsigned state)
{
	return (struct ps_stretch){ps_slot(state), 2 * depth + (ps_slot(state) == 2 * depth)};
}

/* A read of any layout, by a call that has entered at that depth. */
int ps_set_read_at(struct ps_set *set, unsigned depth, long long *values, struct ps_error *error);

/* Gives a stopped set a new layout. If that fails, the old one stays. */
int ps_set_lay_out(struct ps_set *set, struct ps_error *error);

/* Stops a set in any phase, and gives its counters up, unless they are the parent process's. */
void ps_set_halt(struct ps_set *set);

/* The same, for a set whose counters may be enabled whatever its phase says. */
void ps_set_switch_off(struct ps_set *set);

/* The same for a set that has failed, whose reads then give that error. Returns its cause. */
int ps_set_abandon(struct ps_set *set, const struct ps_error *error);

/* What a set that is not running answers: its failure, or PS_NOT_RUNNING. */
int ps_set_fail_stopped(const struct ps_set *set, struct ps_error *error);

/* PS_LOST if sampling has cost a sampled set some of its count. */
int ps_set_check_sampling(const struct ps_set *set, struct ps_error *error);

/* Forgets the overflows of an earlier run that no handler took. */
void ps_set_discard_samples(struct ps_set *set);

#endif
