/* SPDX-License-Identifier: BSD-3-Clause */
/* What a counter counts, in the kernel's terms but free of any one version of its header. */
#ifndef PS_KERNEL_ENCODING_H
#define PS_KERNEL_ENCODING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum ps_privilege {
	PS_USER = 1 << 0,
	PS_KERNEL = 1 << 1,
	PS_HYPERVISOR = 1 << 2,
	PS_ANY_PRIVILEGE = PS_USER | PS_KERNEL | PS_HYPERVISOR,
};

/* Snapshots store these values, so they never change. */
enum ps_encoding_flag {
	PS_EXCLUDE_GUEST = 1 << 0,
	PS_EXCLUDE_HOST = 1 << 1,
	PS_EXCLUSIVE = 1 << 3,
	PS_PINNED = 1 << 4,
};

enum {
	PS_CONFIG_WORDS = 5,
	PS_EXTENDED_TYPE_SHIFT = 32, /* where a generic event's config names its PMU */
};

struct ps_encoding {
	uint32_t type;
	uint32_t breakpoint_type;
	uint64_t config[PS_CONFIG_WORDS]; /* config, config1, ... config4 */
	unsigned flags;
	unsigned precise;
	/*
	 * The counter's privilege is (the set's | always) & ~never. An event that happens only in the kernel
	 * has PS_KERNEL in always; one on a PMU that refuses exclusions has PS_ANY_PRIVILEGE there.
	 */
	unsigned always, never;
};

/* How and where an encoding is opened. */
struct ps_request {
	pid_t pid;            /* 0 for the calling thread, -1 for a whole CPU */
	int cpu;              /* -1 for any */
	int leader;           /* the group's descriptor; -1 opens a leader, disabled */
	unsigned privilege;   /* the set's */
	uint64_t period;      /* sample the instruction pointer at this period; 0 only counts */
	uint64_t sample_type; /* what else a sample records */
	bool pinned, inherit, enable_on_exec;
	bool untimed; /* its readings leave the times out */
};

/* The software event that counts nothing. */
extern const struct ps_encoding ps_dummy;

bool ps_encoding_equal(const struct ps_encoding *a, const struct ps_encoding *b);
bool ps_encoding_is_clock(const struct ps_encoding *encoding); /* the task's or the CPU's */

/*
 * Returns a descriptor or -errno. Reading a leader gives its whole group, with each member's id. Inherited
 * counters are read singly instead: the kernel refuses to read their group while a child comes or goes.
 */
int ps_encoding_open(const struct ps_encoding *encoding, const struct ps_request *request);

#endif
