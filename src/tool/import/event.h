/* SPDX-License-Identifier: BSD-3-Clause */
/* The events of Intel's lists and of Linux's, which share their members' names. */
#ifndef PS_TOOL_IMPORT_EVENT_H
#define PS_TOOL_IMPORT_EVENT_H

#include "tool/import/import.h"

/* Adds a whole list's events, as only all together show which are restricted to some counters. */
void import_events(struct import *import, struct import_list *list, const json_t *events);

/* A number, or the first in a text such as "0xB7, 0xBB". An absent member is 0. False if it is neither. */
bool import_number_at(const json_t *object, const char *key, uint64_t *value);

#endif
