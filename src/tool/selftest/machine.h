/* SPDX-License-Identifier: BSD-3-Clause */
/* What a reader needs to judge a result from someone else's machine. */
#ifndef PS_TOOL_SELFTEST_MACHINE_H
#define PS_TOOL_SELFTEST_MACHINE_H

#include <jansson.h>

#include "tool/tool.h"

/* The document's first members. */
json_t *selftest_describe(const struct tool_call *call, const struct ps_cpuset *affinity);

#endif
