/* SPDX-License-Identifier: BSD-3-Clause */
/* The names that PAPI has codes for, in any of our components. A name's plan is made anew at each add. */
#ifndef PMUSCOPE_NATIVES_H
#define PMUSCOPE_NATIVES_H

#include "state.h"

struct pmuscope_native {
	char *name;
	uint64_t hash;         /* of the name, whose first dozen letters are mostly those of others */
	enum ps_side side;     /* or PMUSCOPE_CAPABILITIES */
	unsigned id;           /* the component's own code for it */
	unsigned code;         /* the one that programs see */
	char *stands_for;      /* the name to plan, if it is another */
	bool affinity_checked; /* a preset's: the process's affinity was checked at initialisation */
	bool was_refused;      /* it got its code though it had no plan */

	/* Where enumeration goes on from: 0, or one more than the index in the listing and in its options. */
	size_t entry, option;
};

/* These need the lock. A native stays where it is until pmuscope_natives_forget(). */
struct pmuscope_native *pmuscope_native_at(unsigned id);
struct pmuscope_native *pmuscope_native_named(enum ps_side side, const char *name);

/* NULL for want of memory. The second gives a code that no name leads to. */
struct pmuscope_native *pmuscope_native_intern(enum ps_side side, const char *name);
struct pmuscope_native *pmuscope_native_copy(const struct pmuscope_native *original);

/* With a cpu of 0 or more, an uncore name that has no domain means the units that serve that CPU. */
int pmuscope_native_plan(const struct pmuscope_native *native, int cpu, struct ps_plan **plan,
                         struct ps_error *error);

void pmuscope_natives_forget(void);

/* For the vectors and hooks. They take the lock. */
int pmuscope_name_to_code(enum ps_side side, const char *name, unsigned *code);
int pmuscope_code_to_name(unsigned id, char *name, int size);
int pmuscope_query(unsigned id, unsigned code); /* PAPI_OK for another component's code */

#endif
