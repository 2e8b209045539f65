/* SPDX-License-Identifier: BSD-3-Clause */
/* The self-test's document, which doc/selftest.md describes: cores have concepts, which have checks. */
#ifndef PS_TOOL_SELFTEST_REPORT_H
#define PS_TOOL_SELFTEST_REPORT_H

#include <jansson.h>
#include <stdbool.h>

#define SELFTEST_PASS "pass"
#define SELFTEST_DIFFERS "differs" /* but the formula says that it is approximate, and is not far off */
#define SELFTEST_FAIL "fail"
#define SELFTEST_UNMEASURED "not measured"

bool selftest_is(const json_t *object, const char *result);

/* How many of an array's objects have that result; and how many concepts of all the cores. */
size_t selftest_count(const json_t *objects, const char *result);
size_t selftest_total(const json_t *cores, const char *result);

void selftest_print(const json_t *document);

#endif
