/* SPDX-License-Identifier: BSD-3-Clause */
/* The faults of kernels and drivers that we work around. One table drives the workarounds and the strings. */
#ifndef PS_PROBE_QUIRK_H
#define PS_PROBE_QUIRK_H

#include "probe/capability_table.h"

struct ps_quirk_row {
	/* The QUIRK_* string, which holds where the workaround is in force and the probe finds the fault. */
	struct ps_capability_row capability;

	/* Turns the workaround on for each core PMU that may have the fault; 0 if it is always on. */
	enum ps_quirk bit;
	int (*may_have)(const struct ps_machine *machine, const struct ps_pmu *core); /* 1, 0 or -errno */
};

extern const struct ps_quirk_row ps_quirks[];
extern const size_t ps_quirk_count;

/* Sets each core PMU's quirks. Opens no counter. */
int ps_quirks_mark(struct ps_machine *machine, struct ps_error *error);

#endif
