/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the workloads on each core type and on all CPUs together, and has the concepts count them. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counter/set.h"
#include "tool/name.h"
#include "tool/selftest/ceilings.h"
#include "tool/selftest/machine.h"
#include "tool/selftest/report.h"
#include "tool/selftest/traffic.h"
#include "tool/selftest/verdict.h"
#include "tool/text.h"

enum {
	ITERATIONS = 1 << 18 /* so many that the start and the read add next to nothing */
};

/* The test of one core type or, with a NULL core, of the shared units. */
struct bench {
	const struct tool_call *call;
	const struct ps_pmu *core;
	struct selftest_caches caches;
	json_t *concepts; /* by name: those wanted that are counted here */
};

static const struct ps_concept *concept_named(const char *name)
{
	if (!tool_skip_prefix(&name, "PAPI_"))
		tool_skip_prefix(&name, "concept::");
	return ps_concept_named(name);
}

static bool has_known_answer(const struct ps_concept *concept)
{
	return !concept->is_uncore || selftest_is_traffic(concept->name);
}

static bool is_wanted(const struct tool_call *call, const struct ps_concept *concept)
{
	for (char **name = call->operands; *name; name++)
		if (concept_named(*name) == concept)
			return true;
	return !call->operands[0] && has_known_answer(concept);
}

static int make_plan(const struct bench *bench, const char *concept, struct ps_plan **out,
                     struct ps_error *error)
{
	char *name = tool_format("concept::%s", concept);

	if (bench->core && ps_machine_core_count(bench->call->machine) > 1)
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
	for (int run = 0; !cause && run < SELFTEST_RUNS; run++) {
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

/* With a refusal, the check is only recorded. */
static void run_check(const struct bench *bench, const struct selftest_workload *workload,
                      struct selftest_work *work, const struct selftest_check *check, const char *refusal)
{
	json_t *concept = json_object_get(bench->concepts, check->concept);
	double scale = check->by_blocks && !refusal ? (double)work->blocks : 1;
	json_t *row = selftest_add_check(concept, workload->name, check->per ? check->per : "iteration",
	                                 check->low * scale, check->high * scale);
	struct ps_error error;
	double counted;

	if (refusal || measure(bench, workload, work, check, &counted, &error))
		selftest_conclude(row, SELFTEST_UNMEASURED, refusal ? refusal : error.text);
	else
		selftest_judge(concept, row, counted);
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

/* A concept that the hardware lacks is mentioned only if it was named. */
static void enlist(const struct bench *bench, const struct ps_concept *concept, json_t *list)
{
	struct ps_plan *plan = NULL;
	struct ps_error error;
	int cause = make_plan(bench, concept->name, &plan, &error);

	if ((cause == PS_NO_EVENT || cause == PS_NO_PMU) && !bench->call->operands[0])
		return;

	json_t *entry = json_pack("{sssosos[]}", "concept", concept->name, "table",
	                          tool_json_text(cause ? NULL : plan->counters[0].source), "approximation",
	                          tool_json_text(cause ? NULL : plan->approximation), "checks");
	json_array_append_new(list, entry);
	if (cause) {
		selftest_conclude(entry, SELFTEST_UNMEASURED, error.text);
		return;
	}
	json_object_set(bench->concepts, concept->name, entry);
	ps_plan_free(plan);
}

static void enlist_wanted(const struct bench *bench, json_t *list)
{
	for (size_t i = 0; i < ps_concept_count; i++)
		if (ps_concepts[i].is_uncore == !bench->core && is_wanted(bench->call, &ps_concepts[i]))
			enlist(bench, &ps_concepts[i], list);
}

static void test_concepts(const struct tool_call *call, const struct ps_pmu *core, int cpu, json_t *list)
{
	struct bench bench = {.call = call, .core = core, .concepts = json_object()};

	selftest_read_caches(&bench.caches, ps_machine_root(call->machine), cpu);
	enlist_wanted(&bench, list);
	for (const struct selftest_workload *workload = selftest_workloads; workload->name; workload++)
		run_workload(&bench, workload);
	selftest_conclude_concepts(list);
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

static bool wants_cores(const struct tool_call *call)
{
	for (char **name = call->operands; *name; name++)
		if (!concept_named(*name)->is_uncore)
			return true;
	return !call->operands[0];
}

static int test_cores(const struct tool_call *call, const struct ps_cpuset *affinity, json_t *cores,
                      struct ps_error *error)
{
	if (!wants_cores(call))
		return PS_OK;
	if (!selftest_workloads[0].name)
		return ps_fail(error, PS_UNSUPPORTED, "there are workloads only for x86-64 and arm64");
	if (ps_catalog_access(call->catalog, PS_SIDE_CORE, error))
		return (int)error->cause;
	for (size_t i = 0; i < ps_machine_core_count(call->machine); i++)
		json_array_append_new(cores, test_core(call, ps_machine_core(call->machine, i), *affinity));
	return PS_OK;
}

static int count_traffic(const struct bench *bench, const struct selftest_node *node, json_t *concept,
                         bool multiplexed, struct ps_error *error)
{
	const struct ps_set_options options = {.cpu = -1, .privilege = PS_USER, .multiplexed = multiplexed};
	struct ps_set *set;

	if (ps_set_new(&set, bench->call->machine, &options, error))
		return (int)error->cause;

	int cause = add_concept(bench, set, 0, tool_text_at(concept, "concept"), error);
	if (!cause)
		selftest_check_traffic(node, set, concept);
	ps_set_free(set);
	return cause;
}

/* Some formulas have more events than a unit has counters. With a refusal, nothing is counted. */
static void test_traffic(const struct bench *bench, const struct selftest_node *node, const char *refusal)
{
	const char *name;
	json_t *concept;

	json_object_foreach (bench->concepts, name, concept) {
		struct ps_error error;
		int cause = refusal ? PS_UNSUPPORTED : count_traffic(bench, node, concept, false, &error);

		if (cause == PS_NO_COUNTER)
			cause = count_traffic(bench, node, concept, true, &error);
		if (cause)
			selftest_conclude(concept, SELFTEST_UNMEASURED, refusal ? refusal : error.text);
	}
}

/* Returns the ceilings, or NULL if concepts were named. */
static json_t *load_node(const struct bench *bench, const struct ps_cpuset *affinity)
{
	struct selftest_node node;
	struct ps_error error;

	if (selftest_node_open(&node, bench->call->machine, affinity, selftest_widest(), &error)) {
		test_traffic(bench, NULL, error.text);
		return selftest_no_ceilings(error.text);
	}

	json_t *ceilings = bench->call->operands[0] ? NULL : selftest_ceilings(&node);
	test_traffic(bench, &node, node.arrays ? NULL : node.why_no_arrays.text);
	selftest_node_close(&node);
	return ceilings;
}

static void test_node(const struct tool_call *call, const struct ps_cpuset *affinity, json_t *document)
{
	struct bench bench = {.call = call, .concepts = json_object()};
	json_t *shared = json_array(), *ceilings = NULL;

	enlist_wanted(&bench, shared);
	if (!call->operands[0] || json_object_size(bench.concepts))
		ceilings = load_node(&bench, affinity);
	selftest_conclude_concepts(shared);
	json_object_set_new(document, "shared", shared);
	json_object_set_new(document, "ceilings",
	                    ceilings ? ceilings : selftest_no_ceilings("concepts were named"));
	json_decref(bench.concepts);
}

static bool is_listed(const json_t *concepts, const struct ps_concept *wanted)
{
	json_t *concept;

	tool_each (concept, concepts)
		if (!strcmp(tool_text_at(concept, "concept"), wanted->name))
			return true;
	return false;
}

static bool misses_a_name(const struct tool_call *call, const json_t *concepts)
{
	for (char **name = call->operands; *name; name++)
		if (!is_listed(concepts, concept_named(*name)))
			return true;
	return call->operands[0] && selftest_count(concepts, SELFTEST_UNMEASURED);
}

/* The refusal is why no core could be tested, or NULL. The ceilings do not affect the result. */
static void conclude_all(const struct tool_call *call, json_t *document, const char *refusal)
{
	json_t *concepts = selftest_all_concepts(document);

	if (selftest_count(concepts, SELFTEST_FAIL))
		selftest_conclude(document, SELFTEST_FAIL, NULL);
	else if (refusal)
		selftest_conclude(document, SELFTEST_UNMEASURED, refusal);
	else if (misses_a_name(call, concepts))
		selftest_conclude(document, SELFTEST_UNMEASURED,
		                  "a concept that was named could not be measured");
	else if (selftest_count(concepts, SELFTEST_PASS))
		selftest_conclude(document, SELFTEST_PASS, NULL);
	else if (selftest_count(concepts, SELFTEST_DIFFERS))
		selftest_conclude(document, SELFTEST_DIFFERS, NULL);
	else
		selftest_conclude(document, SELFTEST_UNMEASURED, "no concept could be measured");
	json_decref(concepts);
}

static json_t *test_all(const struct tool_call *call, const struct ps_cpuset *affinity)
{
	json_t *document = selftest_describe(call, affinity), *cores = json_array();
	struct ps_error error;
	int cause = test_cores(call, affinity, cores, &error);

	json_object_set_new(document, "cores", cores);
	test_node(call, affinity, document);
	conclude_all(call, document, cause ? error.text : NULL);
	return document;
}

static int run(struct tool_call *call)
{
	struct ps_cpuset affinity;

	for (char **name = call->operands; *name; name++) {
		const struct ps_concept *concept = concept_named(*name);

		if (!concept)
			return tool_misused(call, "'%s' is not the plain name of a concept", *name);
		if (!has_known_answer(concept))
			return tool_misused(call, "%s counts other jobs too, and has no known answer", *name);
	}

	int result = ps_cpuset_affinity(&affinity, 0);
	if (result)
		return tool_fail(call, "cannot read the affinity: %s", strerror(-result));

	json_t *document = test_all(call, &affinity);
	if (call->json)
		tool_json_print(stdout, document, false);
	else
		selftest_print(document, !call->operands[0]);

	int status = selftest_is(document, SELFTEST_PASS) ? TOOL_OK : TOOL_FAILED;
	json_decref(document);
	return status;
}

const struct tool_verb tool_selftest = {
        .name = "selftest",
        .operands = "[CONCEPT]...",
        .summary = "Check the formulas against known work, and measure the roofline's ceilings",
        .details = "Each core type within the affinity is tested; keep the machine otherwise idle. Naming "
                   "concepts leaves out the ceilings. The exit status is 0 only if something passed, "
                   "nothing failed, and every concept named was measured.",
        .most = INT_MAX,
        .counts = true,
        .run = run,
};
