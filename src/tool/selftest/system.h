/* SPDX-License-Identifier: BSD-3-Clause */
/* What /proc and /sys tell of the processor, its caches, and the memory that this job may take. */
#ifndef PS_TOOL_SELFTEST_SYSTEM_H
#define PS_TOOL_SELFTEST_SYSTEM_H

#include <stddef.h>

/* What follows the key in a line "KEY VALUE" or "KEY : VALUE", for the caller to free; or NULL. */
char *selftest_field(const char *folder, const char *path, const char *key);

/* The bytes that a workload may take: half of what the machine and the process's cgroups have left. */
size_t selftest_room(const char *root);

size_t selftest_page_size(void);

/* A CPU's data caches, in bytes; 0 for what the kernel does not tell. */
struct selftest_caches {
	size_t line, level1, level2, level3;
};

void selftest_read_caches(struct selftest_caches *caches, const char *root, int cpu);

#endif
