/* SPDX-License-Identifier: BSD-3-Clause */
/* A set of CPUs, as a plain value. */
#ifndef PS_MACHINE_CPUSET_H
#define PS_MACHINE_CPUSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	PS_MAX_CPUS = 8192,                /* the kernel's own limit */
	PS_MAX_CPU_LIST = 4 * PS_MAX_CPUS, /* room for the text of any set */
};

struct ps_cpuset {
	uint64_t words[PS_MAX_CPUS / 64];
};

#define ps_cpuset_each(cpu, set)                                                                             \
	for (int cpu = ps_cpuset_next(set, -1); (cpu) >= 0; (cpu) = ps_cpuset_next(set, cpu))

/* Reads a list such as "0-3,8". False if it is malformed or names a CPU past the limit. */
bool ps_cpuset_parse(struct ps_cpuset *set, const char *list);

/* The same for a mask such as "00000001,000000ff". */
bool ps_cpuset_parse_mask(struct ps_cpuset *set, const char *mask);

/* Writes a list. One that does not fit ends in "...". */
void ps_cpuset_format(const struct ps_cpuset *set, char *list, size_t size);

/* The CPUs that a thread (0: the caller) may run on. Returns 0 or -errno. */
int ps_cpuset_affinity(struct ps_cpuset *set, pid_t tid);

void ps_cpuset_add(struct ps_cpuset *set, int cpu);
void ps_cpuset_unite(struct ps_cpuset *set, const struct ps_cpuset *other);
void ps_cpuset_intersect(struct ps_cpuset *set, const struct ps_cpuset *other);
bool ps_cpuset_equal(const struct ps_cpuset *a, const struct ps_cpuset *b);
bool ps_cpuset_has(const struct ps_cpuset *set, int cpu); /* false for any number out of range */
bool ps_cpuset_within(const struct ps_cpuset *inner, const struct ps_cpuset *outer);
bool ps_cpuset_intersects(const struct ps_cpuset *a, const struct ps_cpuset *b);
int ps_cpuset_count(const struct ps_cpuset *set);

/* The lowest CPU above `after`, or -1. */
int ps_cpuset_next(const struct ps_cpuset *set, int after);

#endif
