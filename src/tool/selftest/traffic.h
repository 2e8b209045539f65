/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of the concepts that count memory traffic, against streams of known size. */
#ifndef PS_TOOL_SELFTEST_TRAFFIC_H
#define PS_TOOL_SELFTEST_TRAFFIC_H

#include <jansson.h>

#include "counter/set.h"
#include "tool/selftest/node.h"

bool selftest_is_traffic(const char *concept);

/* Adds the checks to the concept's entry in the document. The set holds it alone, and the node has arrays. */
void selftest_check_traffic(const struct selftest_node *node, struct ps_set *set, json_t *concept);

#endif
