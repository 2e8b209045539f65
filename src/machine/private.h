/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of src/machine share among themselves. */
#ifndef PS_MACHINE_PRIVATE_H
#define PS_MACHINE_PRIVATE_H

#include "kernel/file.h"
#include "machine/family.h"
#include "machine/unit.h"

#define PS_PMU_FOLDER "sys/bus/event_source/devices"
#define PS_CPU_FOLDER "sys/devices/system/cpu"
#define PS_NODE_FOLDER "sys/devices/system/node"
#define PS_SYSCTL_FOLDER "proc/sys/kernel"
#define PS_MIDR_FILE "regs/identification/midr_el1"
#define PS_SNAPSHOT_UNFINISHED "unfinished" /* stands for the format until a snapshot is whole */

enum {
	PS_MAX_PATH = 640,       /* below a folder: two names and some fixed words */
	PS_MAX_TEXT = 4096,      /* sysfs gives at most a page */
	PS_CPUINFO_START = 1280, /* reaches x86's hypervisor flag, and spares the kernel the other CPUs */
};

#define PS_MAX_FREQUENCY_FILE PS_CPU_FOLDER "/cpu0/cpufreq/cpuinfo_max_freq"

/* The files that can stand beside an event's own. */
enum ps_attribute {
	PS_SCALE,
	PS_UNIT,
	PS_SNAPSHOT,
	PS_PER_PACKAGE,
	PS_ATTRIBUTES
};

extern const char *const ps_attribute_suffixes[PS_ATTRIBUTES];

/* The folder events/ or format/: listed on first use, and then each file is read on its own first use. */
struct ps_folder {
	struct ps_names names, attributes;
	void **parsed; /* beside the names; NULL until listed */
};

struct ps_pmu_files {
	const char *root;
	char *folder;
	const struct ps_family_row *row; /* or NULL */
	struct ps_folder events, terms;
	struct ps_unit *units;
	size_t unit_count;
};

struct ps_pmu_entry {
	const char *name;
	char *family;
	const struct ps_family_row *row; /* or NULL */
	struct ps_pmu *pmu;              /* NULL until loaded */
	struct ps_error *refusal;        /* why a core PMU cannot be used, or NULL */
	bool has_cpumask, sought_cpumask;
};

struct ps_domains {
	struct ps_domain *domains;
	size_t count;
	bool known;
};

struct ps_topology {
	struct ps_cpuset online; /* when it was first used */
	struct ps_domains types[PS_DOMAIN_TYPES];
};

/* The cpumasks of all the PMUs of a family. */
struct ps_survey {
	struct ps_survey *next;
	const char *family;
	struct ps_cpuset cpus;
	bool in_package_order;
};

struct ps_machine {
	char *root;
	struct ps_policy policy;
	struct ps_names names;
	struct ps_pmu_entry *entries; /* beside the names */
	struct ps_pmu **cores;
	size_t core_count;
	struct ps_cpuset uncounted;
	bool has_uncounted, may_gain_core_type;
	struct ps_pmu *software;
	struct ps_topology *topology; /* NULL until used */
	struct ps_survey *surveys;
};

/* pmu.c */
int ps_pmu_create(struct ps_pmu **out, const char *root, const struct ps_pmu_entry *entry,
                  enum ps_pmu_kind kind, struct ps_error *error);
void ps_pmu_free(struct ps_pmu *pmu);

/* folder.c */
int ps_folder_open(struct ps_folder *folder, const char *parent, const char *path, struct ps_error *error);
void ps_folder_free(struct ps_folder *folder);
bool ps_folder_find(const struct ps_folder *folder, const char *name, size_t *index);
bool ps_folder_has_attribute(const struct ps_folder *folder, const char *file);

/* cores.c: finds the core PMUs, and the policy that depends on them. */
int ps_machine_find_cores(struct ps_machine *machine, struct ps_error *error);

/* identity.c: of some online CPUs. What is not published stays empty. */
int ps_identity_read(const char *root, const struct ps_cpuset *cpus, struct ps_identity *identity,
                     struct ps_error *error);

/* The start of the first CPU's record. Returns 0 or -errno. */
int ps_read_cpuinfo(const char *root, char text[PS_MAX_TEXT]);

/* topology.c. With `found`, a file that is absent is an empty set and no fault. */
int ps_read_cpus(const char *folder, const char *path, struct ps_cpuset *cpus, bool *found,
                 struct ps_error *error);
int ps_read_online(const char *root, struct ps_cpuset *cpus, struct ps_error *error);

/* The CPUs that share a domain with one, as the kernel has it now; none if it is in no such domain. */
int ps_read_siblings(const char *root, enum ps_domain_type type, int cpu, struct ps_cpuset *cpus,
                     struct ps_error *error);
bool ps_is_node_name(const char *name);
void ps_topology_free(struct ps_topology *topology);

#endif
