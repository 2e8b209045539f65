/* SPDX-License-Identifier: BSD-3-Clause */
/* The most that the CPUs of the affinity can compute and stream. No counter is needed. */
#ifndef PS_TOOL_SELFTEST_CEILINGS_H
#define PS_TOOL_SELFTEST_CEILINGS_H

#include <jansson.h>

#include "tool/selftest/node.h"

/* Both give the document's member "ceilings". */
json_t *selftest_ceilings(const struct selftest_node *node);
json_t *selftest_no_ceilings(const char *reason);

#endif
