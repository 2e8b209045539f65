/* SPDX-License-Identifier: BSD-3-Clause */
/* One directory of /sys/bus/event_source/devices: its type, its format terms and its named events. */
#ifndef PS_MACHINE_PMU_H
#define PS_MACHINE_PMU_H

#include "kernel/encoding.h"
#include "base/error.h"
#include "machine/cpuset.h"

enum ps_pmu_kind {
	PS_PMU_CORE,   /* the hardware counters of one core type */
	PS_PMU_TASK,   /* follows a thread and never runs out of counters: software, tracepoint, msr */
	PS_PMU_UNCORE, /* units that count for a whole domain */
	PS_PMU_OTHER,  /* not for counting: trace hardware, IBS, SPE, kprobe */
};

enum ps_maker {
	PS_OTHER_MAKER,
	PS_INTEL,
	PS_AMD,
	PS_ARM, /* the architecture, whoever implements it */
	PS_POWER,
};

/*
 * Which core a core PMU counts for. On Arm the numbers are the MIDR's implementer, part, and variant << 4 |
 * revision. On POWER the model is the PVR's version.
 */
struct ps_identity {
	char vendor[16]; /* the x86 vendor string, "arm", "power", or empty */
	unsigned family, model, stepping;
	enum ps_maker maker;
	bool is_virtual; /* x86 under a hypervisor */
	bool is_mixed;   /* the PMU covers several kinds of core, and so has no numbers */
};

static inline bool ps_is_zen(const struct ps_identity *identity)
{
	return identity->maker == PS_AMD && identity->family >= 0x17;
}

/* The faults of a core PMU's driver that we work around. Their table is in probe/quirk.c. */
enum ps_quirk {
	PS_QUIRK_LEADER_UNCHECKED = 1 << 0,
	PS_QUIRK_WATCHDOG_UNCHECKED = 1 << 1,
	PS_QUIRK_HYBRID_USER_READ = 1 << 2,
	PS_QUIRK_ARM_NO_EXTENDED_TYPE = 1 << 3,
	PS_QUIRK_ZEN_GENERIC_STALLS = 1 << 4,
	PS_QUIRK_GENERIC_DRIVER = 1 << 5,
	PS_QUIRK_VIRTUAL_TOPDOWN = 1 << 6,
};

struct ps_pmu {
	const char *name;
	const char *family; /* the name without its instance: uncore_imc, hisi_sccl_ddrc */
	uint32_t type;
	enum ps_pmu_kind kind;
	bool refuses_exclusion; /* any exclude_* bit is an error */

	/* Uncore PMUs only: */
	_Atomic size_t sure_group; /* a group of up to this size runs if it opens; trials raise it */
	bool may_lack_units;       /* its cpumask also lists the dies that have no such unit */

	/* Core PMUs only: */
	struct ps_cpuset cpus;
	struct ps_identity identity;
	struct ps_encoding cycles; /* its cycles event, in a form that every kernel opens on this PMU */
	unsigned quirks;           /* enum ps_quirk */

	struct ps_pmu_files *files; /* private */
};

/* A file of events/, with the files beside it. */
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

/* Whether events/ lists it, without reading its file. A folder that cannot be listed may hold any. */
bool ps_pmu_has_event(const struct ps_pmu *pmu, const char *name);

/* Whether format/ lists it. A folder that cannot be listed holds none. */
bool ps_pmu_has_term(const struct ps_pmu *pmu, const char *term);

/* Letter case is ignored. PS_NO_EVENT if there is none; PS_INVALID, with the reason, if it is malformed. */
int ps_pmu_event(struct ps_pmu *pmu, const char *name, const struct ps_pmu_event **out,
                 struct ps_error *error);

/*
 * Writes one format term (or config, config1, ...) into the encoding, over what its bits held. Letter case
 * is ignored. PS_BAD_QUALIFIER if the PMU has no such term, or the value is too wide for it.
 */
int ps_pmu_set_term(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *term, uint64_t value,
                    struct ps_error *error);

/* Writes each of "term[=value],..." in turn. A value of "?" is PS_INCOMPLETE, unless a later term sets it. */
int ps_pmu_set_terms(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *terms,
                     struct ps_error *error);

/* The same for terms that a person wrote, in which only a term of one bit may go without a value. */
int ps_pmu_check_terms(struct ps_pmu *pmu, const char *terms, struct ps_error *error);

/* Encodes a name of the PMU's events/. */
int ps_pmu_encode(struct ps_pmu *pmu, const char *name, struct ps_encoding *encoding, struct ps_error *error);

/* The text of another file of the PMU, such as "identifier" or "caps/max_precise". False if it is absent. */
bool ps_pmu_attribute(const struct ps_pmu *pmu, const char *file, char *text, size_t size);

/* The same as 0 or -errno, for an answer that is kept. */
int ps_pmu_read(const struct ps_pmu *pmu, const char *file, char *text, size_t size);

#endif
