/* SPDX-License-Identifier: BSD-3-Clause */
/* Private to this folder: how a capability is declared and probed. */
#ifndef PS_PROBE_CAPABILITY_TABLE_H
#define PS_PROBE_CAPABILITY_TABLE_H

#include "probe/prober.h"

/* One capability being probed. */
struct ps_probe {
	struct ps_prober *prober;
	struct ps_machine *machine;
	const char *backend;
	struct ps_pmu *core; /* for a row that is asked of core PMUs */

	bool starved; /* a trial lacked a descriptor or memory, so the answer must not be kept */
	long long number;
	char value[32];
};

enum ps_probe_scope {
	PS_PROBE_MACHINE,
	PS_PROBE_ALL_CORES, /* holds if there are core PMUs, and it holds for all */
	PS_PROBE_ANY_CORE,
	PS_PROBE_EACH_CORE, /* one capability per core PMU, whose name it ends with */
};

enum ps_probe_flag {
	PS_PROBE_ARCHITECTURAL = 1 << 0,
	PS_PROBE_LIVE = 1 << 1,    /* no file shows it, so it holds only where something can be counted */
	PS_PROBE_NUMBER = 1 << 2,  /* its value is one */
	PS_PROBE_BACKEND = 1 << 3, /* likewise */
};

struct ps_capability_row {
	const char *name;
	bool (*holds)(struct ps_probe *probe);
	enum ps_probe_scope scope;
	unsigned flags;
	const char *meaning;
};

/* All but the quirks. */
extern const struct ps_capability_row ps_capability_rows[];
extern const size_t ps_capability_row_count;

/* What the quirks' probes share with those. */
extern const struct ps_encoding ps_probe_page_faults;

/* These pass on a trial's result, or whether a cause is none, and note starvation. */
int ps_probe_result(struct ps_probe *probe, int result);
bool ps_probe_succeeds(struct ps_probe *probe, int cause);

int ps_probe_counters(struct ps_probe *probe);
bool ps_probe_cycles(struct ps_probe *probe);
bool ps_probe_extended_type(struct ps_probe *probe);

#endif
