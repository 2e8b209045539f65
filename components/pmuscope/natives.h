/* SPDX-License-Identifier: BSD-3-Clause */
/* The names that PAPI has codes for, on either slot. A name's plan is made anew at each add. */
#ifndef PMUSCOPE_NATIVES_H
#define PMUSCOPE_NATIVES_H

#include "backend.h"

struct pmuscope_native {
	char *name;
	enum ps_side side;
	unsigned id;     /* the component's own code for it */
	unsigned code;   /* the one that programs see */
	char *meaning;   /* the name to plan, if it is another */
	bool vouched;    /* a preset's: the process's affinity was checked at initialisation */
	bool is_padding; /* counts nothing, and needs no counter */

	/* Where enumeration goes on from: 0, or one more than the index in the listing and in its options. */
	size_t entry, option;
};

/* These need the lock. A native stays where it is until pmuscope_natives_forget(). */
struct pmuscope_native *pmuscope_native_at(unsigned id);
struct pmuscope_native *pmuscope_native_find(enum ps_side side, const char *name);

/* NULL for want of memory. The second gives a code of its own, which no name leads to. */
struct pmuscope_native *pmuscope_native_intern(enum ps_side side, const char *name);
struct pmuscope_native *pmuscope_native_copy(const struct pmuscope_native *original);

/* Checks the name first. An event that lacks only its unit mask gets a code, so that its masks can be listed.
 */
int pmuscope_native_named(enum ps_side side, const char *name, struct pmuscope_native **out,
                          struct ps_error *error);

/* With a cpu of 0 or more, an uncore name that has no domain means the units that serve that CPU. */
int pmuscope_native_plan(const struct pmuscope_native *native, int cpu, struct ps_plan **plan,
                         struct ps_error *error);

void pmuscope_natives_forget(void);

/* For the vectors. They take the lock. */
int pmuscope_name_to_code(enum ps_side side, const char *name, unsigned *code);
int pmuscope_code_to_name(unsigned id, char *name, int size);

#endif
