/* SPDX-License-Identifier: BSD-3-Clause */
/* One directory of /sys/bus/event_source/devices: its type, its format terms and its named events. */
#ifndef PS_MACHINE_PMU_H
#define PS_MACHINE_PMU_H

#include "kernel/encoding.h"
#include "kernel/error.h"
#include "machine/cpuset.h"

enum ps_pmu_kind {
	PS_PMU_CORE,   /* the hardware counters of one core type */
	PS_PMU_TASK,   /* follows a thread and never runs out of counters: software, tracepoint, msr */
	PS_PMU_SHARED, /* units that count for a whole domain */
	PS_PMU_OTHER,  /* not for counting: trace hardware, IBS, SPE, kprobe */
};

/* Which core a core PMU counts for. */
struct ps_identity {
	char vendor[16]; /* the x86 vendor string, "arm", "power", or empty */
	/* On Arm: the MIDR's implementer, part, and variant << 4 | revision. On POWER, model is the PVR's
	 * version. */
	unsigned family, model, stepping;
};

struct ps_pmu {
	const char *name;
	const char *family; /* the name without its instance: uncore_imc, hisi_sccl_ddrc */
	uint32_t type;
	enum ps_pmu_kind kind;
	bool refuses_exclusion; /* any exclude_* bit is an error */

	/* Core PMUs only: */
	struct ps_cpuset cpus;
	struct ps_identity identity;
	struct ps_encoding cycles; /* its cycles event, in a form that every kernel opens on this PMU */

	struct ps_pmu_files *files; /* private */
};

/* A file of events/, with its side files. */
struct ps_pmu_event {
	const char *name;
	const char *terms; /* "event=0x04,umask=0x03,chip=?" */
	/* A raw count times numerator over denominator is the value in `units` (bytes, nJ, ... or ""). */
	int64_t numerator, denominator;
	const char *units;
	bool is_level;    /* .snapshot */
	bool per_package; /* .per-pkg */
};

/* Names in events/ and in format/, sorted. A folder that is missing has none. */
int ps_pmu_event_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error);
int ps_pmu_term_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error);

/* Letter case is ignored. PS_NO_EVENT if there is none; PS_INVALID, with the reason, if it is malformed. */
int ps_pmu_event(struct ps_pmu *pmu, const char *name, const struct ps_pmu_event **out,
                 struct ps_error *error);

/*
 * Writes one format term (or config, config1, ...) into the encoding, over what its bits held. Letter case
 * is ignored. PS_BAD_QUALIFIER if the PMU has no such term, or the value is too wide for it.
 */
int ps_pmu_set_term(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *term, uint64_t value,
                    struct ps_error *error);

/* Writes each of "term[=value],..." in turn. A value of "?" gives PS_INCOMPLETE, unless a later term sets it.
 */
int ps_pmu_set_terms(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *terms,
                     struct ps_error *error);

/* The text of another file of the PMU, such as "identifier" or "caps/max_precise". False if it is absent. */
bool ps_pmu_attribute(struct ps_pmu *pmu, const char *file, char *text, size_t size);

#endif
