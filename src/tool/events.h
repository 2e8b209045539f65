/* SPDX-License-Identifier: BSD-3-Clause */
/* A list of events on the command line, as we and perf write it. */
#ifndef PS_TOOL_EVENTS_H
#define PS_TOOL_EVENTS_H

#include "base/memory.h"

#define TOOL_LABEL_QUALIFIER ":name="

/*
 * Appends each event as EVENT or EVENT:name=LABEL, and a group's members with its modifiers. Commas separate
 * them, except between a name's slashes. White space around them is dropped, and a backslash makes the next
 * character plain. Returns what is wrong with the list, or NULL.
 */
const char *tool_split_events(const char *list, struct ps_names *events);

#endif
