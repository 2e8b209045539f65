/* SPDX-License-Identifier: BSD-3-Clause */
/* Private to the capabilities: their table, and the trials that its probes are made of. */
#ifndef PS_MACHINE_CAPABILITY_PROBE_H
#define PS_MACHINE_CAPABILITY_PROBE_H

#include "machine/machine.h"

struct ps_probe {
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
	PS_PROBE_LIVE = 1 << 1, /* no file shows it, so it never holds on a described machine */
};

struct ps_probe_row {
	const char *name;
	bool (*holds)(struct ps_probe *probe);
	enum ps_probe_scope scope;
	unsigned flags;
	const char *meaning;
};

extern const struct ps_probe_row ps_probe_rows[];
extern const size_t ps_probe_row_count;

/* A group's leader for the calling thread, with user privilege. */
extern const struct ps_request ps_trial_request;

/* Returns a descriptor or -errno. */
int ps_trial_open(struct ps_probe *probe, const struct ps_encoding *encoding,
                  const struct ps_request *request);

/* These open and close. On a described machine they try nothing and succeed: its files have the last word. */
bool ps_trial_opens(struct ps_probe *probe, const struct ps_encoding *encoding,
                    const struct ps_request *request);
bool ps_trial_joins(struct ps_probe *probe, const struct ps_encoding *leader,
                    const struct ps_encoding *member);
bool ps_trial_records(struct ps_probe *probe, const struct ps_encoding *encoding, uint64_t sample_type);
bool ps_trial_counts_units(struct ps_probe *probe, struct ps_pmu *shared);

/* The encoding of a name in the PMU's events/. */
bool ps_trial_event(struct ps_pmu *pmu, const char *name, struct ps_encoding *encoding);

/* How many cycles events the kernel accepts in one group on the probe's core PMU. */
int ps_trial_group_size(struct ps_probe *probe, bool leader_enabled);

#endif
