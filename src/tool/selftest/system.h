/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel tells in lists of fields, and how much memory it lets this job have. */
#ifndef PS_TOOL_SELFTEST_SYSTEM_H
#define PS_TOOL_SELFTEST_SYSTEM_H

#include <stddef.h>

/* What follows the key in a line "KEY VALUE" or "KEY : VALUE", for the caller to free; or NULL. */
char *selftest_field(const char *folder, const char *path, const char *key);

/* The bytes that a workload may take: half of what the machine and the process's cgroups have left. */
size_t selftest_room(const char *root);

#endif
