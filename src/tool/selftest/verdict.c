/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/verdict.h"

#include <string.h>

#include "base/memory.h"
#include "tool/text.h"

enum {
	APPROXIMATE_FACTOR = 2
};

bool selftest_is(const json_t *object, const char *result)
{
	return !strcmp(tool_text_at(object, "result"), result);
}

size_t selftest_count(const json_t *objects, const char *result)
{
	json_t *object;
	size_t count = 0;

	tool_each (object, objects)
		count += selftest_is(object, result);
	return count;
}

json_t *selftest_all_concepts(const json_t *document)
{
	json_t *all = json_array(), *core;

	tool_each (core, json_object_get(document, "cores"))
		json_array_extend(all, json_object_get(core, "concepts"));
	json_array_extend(all, json_object_get(document, "shared"));
	return all;
}

void selftest_conclude(json_t *object, const char *result, const char *reason)
{
	json_object_set_new(object, "result", json_string(result));
	json_object_set_new(object, "reason", tool_json_text(reason));
}

json_t *selftest_add_check(json_t *concept, const char *workload, const char *per, double low, double high)
{
	json_t *check = json_pack("{sssssfsfsn}", "kernel", workload, "per", per, "low", low, "high", high,
	                          "counted");

	json_array_append_new(json_object_get(concept, "checks"), check);
	return check;
}

static const char *result_of(double counted, double low, double high, bool approximate)
{
	if (counted >= low && counted <= high)
		return SELFTEST_PASS;
	if (approximate && counted >= low / APPROXIMATE_FACTOR && counted <= high * APPROXIMATE_FACTOR)
		return SELFTEST_DIFFERS;
	return SELFTEST_FAIL;
}

void selftest_judge(const json_t *concept, json_t *check, double counted)
{
	double low = tool_real_at(check, "low");
	double high = tool_real_at(check, "high");

	json_object_set_new(check, "counted", json_real(counted));
	selftest_conclude(check, result_of(counted, low, high, *tool_text_at(concept, "approximation")),
	                  NULL);
}

static bool allows_zero(const json_t *check)
{
	return tool_real_at(check, "low") <= 0;
}

/* A dead counter would pass every check that allows zero, so those need another that it would fail. */
static void doubt_zeros(const json_t *checks)
{
	json_t *check;

	tool_each (check, checks)
		if (!allows_zero(check) &&
		    (selftest_is(check, SELFTEST_PASS) || selftest_is(check, SELFTEST_DIFFERS)))
			return;
	tool_each (check, checks)
		if (selftest_is(check, SELFTEST_PASS) || selftest_is(check, SELFTEST_DIFFERS))
			selftest_conclude(check, SELFTEST_UNMEASURED,
			                  "no other check showed that it counts at all");
}

static void conclude_concept(json_t *concept)
{
	static const char *const worst_first[] = {SELFTEST_FAIL, SELFTEST_DIFFERS, SELFTEST_PASS};
	const json_t *checks = json_object_get(concept, "checks");

	doubt_zeros(checks);
	for (size_t i = 0; i < PS_COUNT(worst_first); i++) {
		if (selftest_count(checks, worst_first[i])) {
			selftest_conclude(concept, worst_first[i], NULL);
			return;
		}
	}
	selftest_conclude(concept, SELFTEST_UNMEASURED,
	                  json_array_size(checks) ? "none of its checks could be made"
	                                          : "no workload has a known answer for it");
}

void selftest_conclude_concepts(const json_t *concepts)
{
	json_t *concept;

	tool_each (concept, concepts)
		if (!json_object_get(concept, "result"))
			conclude_concept(concept);
}
