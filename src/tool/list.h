/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of events, which a snapshot needs too. */
#ifndef PS_TOOL_LIST_H
#define PS_TOOL_LIST_H

#include <jansson.h>

#include "tool/tool.h"

/* libpfm4 sees only the machine that it runs on, so a snapshot keeps its part of the list in this file. */
#define TOOL_LIBPFM4_FILE "libpfm4.json"

/* Appends to an array. Returns the verb's exit status. */
int tool_list_events(const struct tool_call *call, enum ps_origin origin, json_t *events);

#endif
