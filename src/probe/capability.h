/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What this kernel lets this user do, as strings. Each is probed when it is first asked for, and the answer
 * is kept, so callers with several threads hold the machine's lock. A described machine has only those that
 * its files show.
 */
#ifndef PS_PROBE_CAPABILITY_H
#define PS_PROBE_CAPABILITY_H

#include "probe/prober.h"

struct ps_capability {
	const char *name;
	const char *meaning;
	bool is_architectural; /* belongs to one processor architecture */
	char string[128];      /* NAME or NAME=value */
	long long number;      /* its value, or 1 */
};

struct ps_capabilities;

/* Probes nothing. The prober must outlast the list. */
int ps_capabilities_new(struct ps_capabilities **out, struct ps_prober *prober, bool is_stock,
                        struct ps_error *error);
void ps_capabilities_free(struct ps_capabilities *list);

/* All that could hold here. */
size_t ps_capabilities_count(const struct ps_capabilities *list);

/* The name of each of those, whether or not it holds. */
const char *ps_capabilities_name(const struct ps_capabilities *list, size_t index);

/* Whether NAME or NAME=value could hold on some machine. PS_NO_EVENT if the name is unknown. */
int ps_capability_check(const char *name, struct ps_error *error);

/* NULL if it does not hold. The list owns the result. */
const struct ps_capability *ps_capabilities_at(struct ps_capabilities *list, size_t index);

/* The same for NAME or NAME=value, in any letter case. Probes no other. */
const struct ps_capability *ps_capabilities_find(struct ps_capabilities *list, const char *name);

#endif
