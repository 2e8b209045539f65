/* SPDX-License-Identifier: BSD-3-Clause */
/* The self-test's document as text. */
#ifndef PS_TOOL_SELFTEST_REPORT_H
#define PS_TOOL_SELFTEST_REPORT_H

#include <jansson.h>
#include <stdbool.h>

void selftest_print(const json_t *document, bool with_ceilings);

#endif
