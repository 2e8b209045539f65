/* SPDX-License-Identifier: BSD-3-Clause */
/* A plan in the words of Linux's perf tool. */
#ifndef PS_TOOL_PERF_H
#define PS_TOOL_PERF_H

#include <jansson.h>

#include "event/plan.h"

/* "config=0x151,config1=0x3", or the name of a generic event. The caller frees it. */
char *tool_perf_terms(const struct ps_encoding *encoding);

/* The words of the "perf stat" command that opens the same counters. */
json_t *tool_perf_command(struct ps_machine *machine, const struct ps_plan *plan);

#endif
