/* SPDX-License-Identifier: BSD-3-Clause */
/* The qualifiers that every kind of name takes: privilege, sampling, and where to count. */
#ifndef PS_EVENT_QUALIFIER_H
#define PS_EVENT_QUALIFIER_H

#include "event/entry.h"
#include "event/name.h"
#include "probe/prober.h"

enum ps_qualifier {
	PS_QUALIFIER_USER,
	PS_QUALIFIER_KERNEL,
	PS_QUALIFIER_HYPERVISOR,
	PS_QUALIFIER_GUEST,
	PS_QUALIFIER_HOST,
	PS_QUALIFIER_PERIOD,
	PS_QUALIFIER_FREQUENCY,
	PS_QUALIFIER_PRECISE,
	PS_QUALIFIER_HARDWARE_SAMPLING,
	PS_QUALIFIER_EXCLUSIVE,
	PS_QUALIFIER_PINNED,
	PS_QUALIFIER_ONCE,
	PS_QUALIFIERS
};

struct ps_qualifiers {
	unsigned given, bare; /* a bit for each ps_qualifier */
	uint64_t values[PS_QUALIFIERS];
	const struct ps_pmu *core;      /* from pmu=, or NULL */
	const struct ps_domain *domain; /* from cpu=, package=, ..., or NULL */
	bool is_local;                  /* that was given as "local" */
};

/* Reads the common fields of a name, and marks them so. */
int ps_qualifiers_take(struct ps_qualifiers *qualifiers, struct ps_name *name, const struct ps_prober *prober,
                       struct ps_error *error);

/* Whether pmu= and cpu= leave that core type in. */
bool ps_qualifiers_select(const struct ps_qualifiers *qualifiers, const struct ps_pmu *core);

/* Writes them into a counter, or says why they do not suit it. */
int ps_qualifiers_apply(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                        struct ps_error *error);

/* For listings: the qualifier with a value that is harmless. */
struct ps_entry_option ps_qualifier_option(enum ps_qualifier qualifier);

#endif
