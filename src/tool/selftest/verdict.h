/* SPDX-License-Identifier: BSD-3-Clause */
/* The results in the self-test's document, which doc/formats.md describes: concepts have checks. */
#ifndef PS_TOOL_SELFTEST_VERDICT_H
#define PS_TOOL_SELFTEST_VERDICT_H

#include <jansson.h>
#include <stdbool.h>

#define SELFTEST_PASS "pass"
#define SELFTEST_DIFFERS "differs" /* but the formula says that it is approximate, and is not far off */
#define SELFTEST_FAIL "fail"
#define SELFTEST_UNMEASURED "not measured"

enum {
	SELFTEST_RUNS = 3 /* of a check, which takes the least: what disturbs a count adds to it */
};

bool selftest_is(const json_t *object, const char *result);

/* How many of an array's objects have that result. */
size_t selftest_count(const json_t *objects, const char *result);

/* A new array of the concepts of every core, and the shared ones. */
json_t *selftest_all_concepts(const json_t *document);

/* The concept owns the check, which has no result yet. */
json_t *selftest_add_check(json_t *concept, const char *workload, const char *per, double low, double high);
void selftest_judge(const json_t *concept, json_t *check, double counted);

void selftest_conclude(json_t *object, const char *result, const char *reason);

/* Gives each concept that has no result yet the worst among its checks that were measured. */
void selftest_conclude_concepts(const json_t *concepts);

#endif
