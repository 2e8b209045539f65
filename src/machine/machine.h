/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The machine as sysfs describes it. Opening reads only the PMUs' names and the core PMUs; the rest is read
 * on first use and kept, so a function that takes a non-const machine or PMU needs the caller's lock.
 * The machine owns all that it hands out.
 */
#ifndef PS_MACHINE_MACHINE_H
#define PS_MACHINE_MACHINE_H

#include "base/error.h"
#include "machine/pmu.h"

struct ps_machine;

/* The kernel's settings when the machine was opened. */
struct ps_policy {
	int paranoid;
	bool watchdog;      /* the NMI watchdog is on; some kinds of it take a cycles counter */
	bool rdpmc;         /* the kernel lets threads read their counters themselves */
	uint64_t rdpmc_bit; /* of config1, which asks for that; 0 where none is needed */
};

/* root is NULL for this machine, or a folder that holds another machine's sys/ and proc/. */
int ps_machine_open(struct ps_machine **out, const char *root, struct ps_error *error);
void ps_machine_close(struct ps_machine *machine);

/* Whether it came from a folder. Only the prober asks this; all else asks the prober. */
bool ps_machine_is_described(const struct ps_machine *machine);

/* That folder, or "" for this machine: what kernel/file.h takes. */
const char *ps_machine_root(const struct ps_machine *machine);

const struct ps_policy *ps_machine_policy(const struct ps_machine *machine);

/* The CPUs that the watchdog runs on now; all of them, if the kernel does not tell. */
void ps_machine_watched_cpus(const struct ps_machine *machine, struct ps_cpuset *cpus);

/* What the kernel calls the first CPU, or "". */
void ps_machine_processor_name(const struct ps_machine *machine, char *name, size_t size);

/* The first CPU's highest clock rate; 0, with errno set, if the kernel does not tell. */
unsigned ps_machine_megahertz(const struct ps_machine *machine);

/* Core PMUs that have CPUs, in order of their lowest one. */
size_t ps_machine_core_count(const struct ps_machine *machine);
struct ps_pmu *ps_machine_core(const struct ps_machine *machine, size_t index);

/* Online CPUs that none of those covers, as when firmware describes one cluster's PMU only. NULL if none. */
const struct ps_cpuset *ps_machine_uncounted(const struct ps_machine *machine);

/* Whether a thread can leave a core PMU's CPUs: for another's, or for those. */
bool ps_machine_is_hybrid(const struct ps_machine *machine);

/* The same, counting core PMUs whose CPUs are all offline now. */
bool ps_machine_has_core_types(const struct ps_machine *machine);

/* Whether such a PMU exists, so that a thread may come to run where none of its counters is open. */
bool ps_machine_may_gain_core_type(const struct ps_machine *machine);

/* The kernel's software PMU, which always exists. */
struct ps_pmu *ps_machine_software(const struct ps_machine *machine);

/* Every PMU's name and family, in natural order, with no file read. */
size_t ps_machine_pmu_count(const struct ps_machine *machine);
const char *ps_machine_pmu_name(const struct ps_machine *machine, size_t index);
const char *ps_machine_pmu_family(const struct ps_machine *machine, size_t index);

/* Whether it has that name or belongs to that family, in any letter case. */
bool ps_machine_pmu_is_in(const struct ps_machine *machine, size_t index, const char *family);

/* The first that does; the count of PMUs if there is none. */
size_t ps_machine_first_in(const struct ps_machine *machine, const char *family);

/*
 * Whether it is of the kind PS_PMU_UNCORE. The name tells for every family that we know; for another we look
 * once for its cpumask, which takes no descriptor.
 */
bool ps_machine_pmu_is_uncore(struct ps_machine *machine, size_t index);

/* A PMU, loaded. A malformed one is refused with the reason, and costs no other. */
int ps_machine_pmu(struct ps_machine *machine, size_t index, struct ps_pmu **out, struct ps_error *error);
int ps_machine_find_pmu(struct ps_machine *machine, const char *name, struct ps_pmu **out,
                        struct ps_error *error);

/* The number of a tracepoint, from its own file alone. */
int ps_machine_tracepoint(struct ps_machine *machine, const char *system, const char *name, uint64_t *id,
                          struct ps_error *error);

#endif
