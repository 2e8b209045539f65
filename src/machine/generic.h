/* SPDX-License-Identifier: BSD-3-Clause */
/* perf_event's generic software, hardware and cache events, by libpfm4's names, perf's and sysfs's. */
#ifndef PS_MACHINE_GENERIC_H
#define PS_MACHINE_GENERIC_H

#include "machine/pmu.h"

struct ps_generic {
	uint32_t type;
	uint64_t config;
	char name[48]; /* as libpfm4 spells it */
	char description[96];
	bool is_cache;    /* a cache alone, whose operation and result are unit masks */
	bool is_unlisted; /* on most machines it never counts */
};

/* Letter case is ignored. A cache alone stands for its read misses. */
bool ps_generic_named(const char *name, struct ps_generic *generic);

/* Every spelling in turn. False after the last. */
bool ps_generic_at(size_t index, struct ps_generic *generic);

/* Gives a cache event another PERF_COUNT_HW_CACHE_OP_* and PERF_COUNT_HW_CACHE_RESULT_*. */
void ps_generic_choose(struct ps_generic *generic, unsigned operation, unsigned result);

/* The perf tool's name for an encoding. False if it has none. */
bool ps_generic_perf_name(const struct ps_encoding *encoding, char name[48]);

/* The names that a hardware or cache event can have in the core's events/, best first; or NULL. */
const char *ps_generic_sysfs_names(const struct ps_pmu *core, const struct ps_encoding *encoding);

/* Whether sysfs shows that the core lacks it. It is silent on x86's cache events. */
bool ps_generic_is_absent(const struct ps_pmu *core, const struct ps_encoding *encoding);

bool ps_generic_is_kernel_only(const struct ps_encoding *encoding);

#endif
