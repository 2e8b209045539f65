/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the workloads on each core type, and judges what the concepts counted. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counter/set.h"
#include "tool/name.h"
#include "tool/selftest/workload.h"
#include "tool/selftest/report.h"
#include "tool/text.h"

enum {
	ITERATIONS = 1 << 18, /* enough to drown what starting and reading count */
	RUNS = 3,
	APPROXIMATE_FACTOR = 2,
};

/* The test of one core type. */
struct bench {
	const struct tool_call *call;
	const struct ps_pmu *core;
	struct selftest_caches caches;
	json_t *concepts; /* by name: those wanted that this core type counts */
};

static const struct ps_concept *concept_named(const char *name)
{
	if (!tool_skip_prefix(&name, "PAPI_"))
		tool_skip_prefix(&name, "concept::");
	return ps_concept_named(name);
}

static bool is_wanted(const struct tool_call *call, const struct ps_concept *concept)
{
	for (char **name = call->operands; *name; name++)
		if (concept_named(*name) == concept)
			return true;
	return !call->operands[0] && !concept->is_uncore;
}

static int make_plan(const struct bench *bench, const char *concept, struct ps_plan **out,
                     struct ps_error *error)
{
	char *name = tool_format("concept::%s", concept);

	if (ps_machine_core_count(bench->call->machine) > 1)
		tool_append(&name, ":pmu=%s", bench->core->name);

	struct ps_meaning meaning;
	int cause = ps_catalog_resolve(bench->call->catalog, PS_SIDE_CORE, name, &meaning, error);

	*out = meaning.plans[0];
	free(name);
	return cause;
}

static int add_concept(const struct bench *bench, struct ps_set *set, size_t position, const char *concept,
                       struct ps_error *error)
{
	struct ps_plan *plan;
	int cause = make_plan(bench, concept, &plan, error);

	return cause ? cause : ps_set_add(set, position, plan, false, error);
}

static int count_once(struct ps_set *set, const struct selftest_workload *workload,
                      struct selftest_work *work, long long *values, struct ps_error *error)
{
	if (ps_set_start(set, error))
		return (int)error->cause;
	workload->loop(work, ITERATIONS);

	return ps_set_stop(set, values, error);
}

/* The least of a few runs, because what disturbs a count adds to it. */
static int measure(const struct bench *bench, const struct selftest_workload *workload,
                   struct selftest_work *work, const struct selftest_check *check, double *least,
                   struct ps_error *error)
{
	const struct ps_set_options options = {.cpu = -1, .privilege = PS_USER};
	struct ps_set *set;
	int cause = ps_set_new(&set, bench->call->machine, &options, error);

	if (cause)
		return cause;
	cause = add_concept(bench, set, 0, check->concept, error);
	if (!cause && check->per)
		cause = add_concept(bench, set, 1, check->per, error);
	*least = INFINITY;
	for (int run = 0; !cause && run < RUNS; run++) {
		long long values[] = {0, ITERATIONS};

		cause = count_once(set, workload, work, values, error);
		if (!cause && values[1] <= 0)
			cause = ps_fail(error, PS_LOST, "%s, its yardstick, counted nothing", check->per);
		if (!cause && (double)values[0] / (double)values[1] < *least)
			*least = (double)values[0] / (double)values[1];
	}
	ps_set_free(set);
	return cause;
}

static void conclude(json_t *object, const char *result, const char *reason)
{
	json_object_set_new(object, "result", json_string(result));
	json_object_set_new(object, "reason", tool_json_text(reason));
}

static const char *judge(double counted, double low, double high, bool approximate)
{
	if (counted >= low && counted <= high)
		return SELFTEST_PASS;
	if (approximate && counted >= low / APPROXIMATE_FACTOR && counted <= high * APPROXIMATE_FACTOR)
		return SELFTEST_DIFFERS;
	return SELFTEST_FAIL;
}

/* With a refusal, the check is only recorded. */
static void run_check(const struct bench *bench, const struct selftest_workload *workload,
                      struct selftest_work *work, const struct selftest_check *check, const char *refusal)
{
	json_t *concept = json_object_get(bench->concepts, check->concept);
	double scale = check->by_blocks && !refusal ? (double)work->blocks : 1;
	double low = check->low * scale, high = check->high * scale, counted;
	json_t *row = json_pack("{sssssfsfsn}", "kernel", workload->name, "per",
	                        check->per ? check->per : "iteration", "low", low, "high", high, "counted");
	struct ps_error error;

	json_array_append_new(json_object_get(concept, "checks"), row);
	if (refusal || measure(bench, workload, work, check, &counted, &error)) {
		conclude(row, SELFTEST_UNMEASURED, refusal ? refusal : error.text);
		return;
	}
	json_object_set_new(row, "counted", json_real(counted));
	conclude(row, judge(counted, low, high, *tool_text_at(concept, "approximation")), NULL);
}

static const struct selftest_check *next_check(const struct bench *bench, const struct selftest_check *check)
{
	while (check->concept && !json_object_get(bench->concepts, check->concept))
		check++;
	return check->concept ? check : NULL;
}

static void run_workload(const struct bench *bench, const struct selftest_workload *workload)
{
	const struct selftest_check *check = next_check(bench, workload->checks);
	struct selftest_work work = {0};

	if (!check)
		return;

	const char *refusal = workload->prepare ? workload->prepare(&work, &bench->caches) : NULL;
	if (!refusal)
		workload->loop(&work, ITERATIONS); /* to fill the caches and the predictors */
	for (; check; check = next_check(bench, check + 1))
		run_check(bench, workload, &work, check, refusal);
	selftest_release(&work);
}

static bool allows_zero(const json_t *check)
{
	return json_real_value(json_object_get(check, "low")) <= 0;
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
			conclude(check, SELFTEST_UNMEASURED, "no other check showed that it counts at all");
}

/* The worst result among the checks that were measured. */
static void conclude_concept(json_t *concept)
{
	static const char *const worst_first[] = {SELFTEST_FAIL, SELFTEST_DIFFERS, SELFTEST_PASS};
	const json_t *checks = json_object_get(concept, "checks");

	doubt_zeros(checks);
	for (size_t i = 0; i < PS_COUNT(worst_first); i++) {
		if (selftest_count(checks, worst_first[i])) {
			conclude(concept, worst_first[i], NULL);
			return;
		}
	}
	conclude(concept, SELFTEST_UNMEASURED,
	         json_array_size(checks) ? "none of its checks could be made"
	                                 : "no workload has a known answer for it");
}

/* A concept that the core type lacks is mentioned only if it was named. */
static void enlist(const struct bench *bench, const struct ps_concept *concept, json_t *list)
{
	struct ps_plan *plan = NULL;
	struct ps_error error;
	int cause = make_plan(bench, concept->name, &plan, &error);

	if (cause == PS_NO_EVENT && !bench->call->operands[0])
		return;

	json_t *entry = json_pack("{sssosos[]}", "concept", concept->name, "table",
	                          tool_json_text(cause ? NULL : plan->counters[0].source), "approximation",
	                          tool_json_text(cause ? NULL : plan->approximation), "checks");
	json_array_append_new(list, entry);
	if (cause) {
		conclude(entry, SELFTEST_UNMEASURED, error.text);
		return;
	}
	json_object_set(bench->concepts, concept->name, entry);
	ps_plan_free(plan);
}

static void test_concepts(const struct tool_call *call, const struct ps_pmu *core, int cpu, json_t *list)
{
	struct bench bench = {.call = call, .core = core, .concepts = json_object()};
	json_t *entry;

	selftest_read_caches(&bench.caches, ps_machine_root(call->machine), cpu);
	for (size_t i = 0; i < ps_concept_count; i++)
		if (is_wanted(call, &ps_concepts[i]))
			enlist(&bench, &ps_concepts[i], list);
	for (const struct selftest_workload *workload = selftest_workloads; workload->name; workload++)
		run_workload(&bench, workload);
	tool_each (entry, list)
		if (!json_object_get(entry, "result"))
			conclude_concept(entry);
	json_decref(bench.concepts);
}

static json_t *test_core(const struct tool_call *call, const struct ps_pmu *core, struct ps_cpuset cpus)
{
	const struct ps_identity *identity = &core->identity;
	const char *title = ps_tables_facts(ps_catalog_tables(call->catalog), core)->title;
	json_t *list = json_array();
	json_t *report = json_pack("{sosososisisisnsnso}", "pmu", tool_json_text(core->name), "title",
	                           tool_json_text(title), "vendor", tool_json_text(identity->vendor),
	                           "family", (int)identity->family, "model", (int)identity->model, "stepping",
	                           (int)identity->stepping, "cpu", "reason", "concepts", list);

	ps_cpuset_intersect(&cpus, &core->cpus);

	int cpu = ps_cpuset_next(&cpus, -1);
	if (cpu < 0 || !tool_move_to(cpu)) {
		json_object_set_new(report, "reason",
		                    json_string("this process may run on none of its CPUs"));
		return report;
	}
	json_object_set_new(report, "cpu", json_integer(cpu));
	test_concepts(call, core, cpu, list);
	return report;
}

/* Concepts that were named must all have been measured. */
static void conclude_all(const struct tool_call *call, json_t *document)
{
	const json_t *cores = json_object_get(document, "cores");

	if (selftest_total(cores, SELFTEST_FAIL))
		conclude(document, SELFTEST_FAIL, NULL);
	else if (call->operands[0] && selftest_total(cores, SELFTEST_UNMEASURED))
		conclude(document, SELFTEST_UNMEASURED, "a concept that was named could not be measured");
	else if (selftest_total(cores, SELFTEST_PASS))
		conclude(document, SELFTEST_PASS, NULL);
	else if (selftest_total(cores, SELFTEST_DIFFERS))
		conclude(document, SELFTEST_DIFFERS, NULL);
	else
		conclude(document, SELFTEST_UNMEASURED, "no concept could be measured");
}

static int check_ready(const struct tool_call *call, struct ps_cpuset *affinity, struct ps_error *error)
{
	int result = ps_cpuset_affinity(affinity, 0);

	if (result)
		return ps_fail(error, PS_SYSTEM, "cannot read the affinity: %s", strerror(-result));
	if (!selftest_workloads[0].name)
		return ps_fail(error, PS_UNSUPPORTED, "there are workloads only for x86-64 and arm64");
	return ps_catalog_access(call->catalog, PS_SIDE_CORE, error);
}

static int run(struct tool_call *call)
{
	struct ps_cpuset affinity;
	struct ps_error error;

	for (char **name = call->operands; *name; name++) {
		const struct ps_concept *concept = concept_named(*name);

		if (!concept)
			return tool_misused(call, "'%s' is not the plain name of a concept", *name);
		if (concept->is_uncore)
			return tool_misused(call, "%s counts other jobs too, and has no known answer", *name);
	}

	json_t *cores = json_array(), *document = json_pack("{so}", "cores", cores);
	if (check_ready(call, &affinity, &error)) {
		conclude(document, SELFTEST_UNMEASURED, error.text);
	} else {
		for (size_t i = 0; i < ps_machine_core_count(call->machine); i++)
			json_array_append_new(cores,
			                      test_core(call, ps_machine_core(call->machine, i), affinity));
		conclude_all(call, document);
	}
	if (call->json)
		tool_json_print(stdout, document, false);
	else
		selftest_print(document);

	int status = selftest_is(document, SELFTEST_PASS) ? TOOL_OK : TOOL_FAILED;
	json_decref(document);
	return status;
}

const struct tool_verb tool_selftest = {
        .name = "selftest",
        .operands = "[CONCEPT]...",
        .summary = "Check the concepts' formulas against workloads with known answers",
        .details =
                "Each core type within the affinity is tested; keep the machine otherwise idle. The exit "
                "status is 0 only if something passed, nothing failed, and every concept named was measured.",
        .most = INT_MAX,
        .counts = true,
        .run = run,
};
