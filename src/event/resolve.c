/* SPDX-License-Identifier: BSD-3-Clause */
/* Which kind of name a name is. */
#include <string.h>

#include "event/formula.h"
#include "event/generic.h"
#include "event/libpfm.h"
#include "event/sysfs.h"
#include "event/vendor.h"

static int fail_unknown(struct ps_draft *draft)
{
	bool has_cores = ps_machine_core_count(draft->machine) > 0;

	return ps_fail(draft->error, PS_NO_EVENT, "no event is named %.128s%s", draft->name.event,
	               has_cores ? "" : ", and this machine has no hardware PMU");
}

static int plan_perf(struct ps_draft *draft)
{
	int cause = ps_generic_plan(draft);

	if (cause == PS_ELSEWHERE)
		cause = ps_tracepoint_plan(draft);
	return cause == PS_ELSEWHERE
	               ? ps_fail(draft->error, PS_NO_EVENT, "perf has no event %.128s", draft->name.event)
	               : cause;
}

static int plan_raw(struct ps_draft *draft)
{
	int cause = ps_raw_plan(draft);

	if (cause == PS_ELSEWHERE)
		return ps_fail(draft->error, PS_NO_EVENT, "a raw event is r and up to 16 hexadecimal digits");
	return cause;
}

/* The prefixes that the core side has on every machine. */
static const struct kind {
	const char *prefix;
	int (*plan)(struct ps_draft *draft);
} kinds[] = {{"concept", ps_formula_plan}, {"perf", plan_perf}, {"perf_raw", plan_raw}};

struct bare {
	bool is_known;
	const char *prefix; /* the one that every core type so far has for it, or NULL */
};

static int add_bare(struct ps_draft *draft, struct ps_pmu *core, void *context)
{
	struct bare *bare = context;
	const struct ps_pmu_event *event;
	const char *prefix = core->name;
	int cause = ps_vendor_add_bare(draft, core, &prefix);

	if (cause == PS_ELSEWHERE) {
		if (ps_pmu_event(core, draft->name.event, &event, draft->error) == PS_NO_EVENT)
			return PS_NO_EVENT;
		cause = ps_sysfs_add(draft, core, NULL);
	}
	bare->prefix = !bare->is_known || bare->prefix == prefix ? prefix : NULL;
	bare->is_known = true;
	return cause;
}

static int plan_bare_hardware(struct ps_draft *draft)
{
	struct bare bare = {0};

	if (ps_pfm_detect(draft->catalog, PS_SIDE_CORE, draft->error))
		return (int)draft->error->cause;

	int cause = ps_draft_cores(draft, add_bare, &bare);

	/* A prefix would turn a part of the whole into one core type's share. */
	if (!cause && draft->plan.coverage != PS_COVERS_SOME)
		draft->name.prefix = bare.prefix;
	return bare.is_known || !ps_is_lack(cause) ? cause : PS_ELSEWHERE;
}

/* Any mistyped name with a unit mask looks like a tracepoint, so only one that is found counts as such. */
static int plan_bare_tracepoint(struct ps_draft *draft)
{
	struct ps_error unknown;

	fail_unknown(draft);
	unknown = *draft->error;

	int cause = ps_tracepoint_plan(draft);

	if (cause == PS_ELSEWHERE || cause == PS_NO_PERMISSION ||
	    (ps_is_lack(cause) && cause != PS_BAD_QUALIFIER)) {
		*draft->error = unknown;
		return PS_NO_EVENT;
	}
	return cause;
}

static int plan_bare(struct ps_draft *draft)
{
	static int (*const planners[])(struct ps_draft *) = {ps_generic_plan, ps_raw_plan, plan_bare_hardware,
	                                                     plan_bare_tracepoint};
	int cause = PS_ELSEWHERE;

	for (size_t i = 0; cause == PS_ELSEWHERE && i < PS_COUNT(planners); i++)
		cause = planners[i](draft);
	return cause;
}

static int plan_vendor_core(struct ps_draft *draft)
{
	if (ps_pfm_detect(draft->catalog, PS_SIDE_CORE, draft->error))
		return (int)draft->error->cause;

	int cause = ps_vendor_plan_core(draft);

	if (cause != PS_ELSEWHERE)
		return cause;
	return ps_fail(draft->error, PS_NO_EVENT, "no core PMU is named %.128s%s", draft->name.prefix,
	               ps_machine_core_count(draft->machine) ? "" : ": this machine has no hardware PMU");
}

static int try_vendor_shared(struct ps_draft *draft)
{
	struct ps_error error;

	if (ps_sysfs_check_shared(draft->catalog, &error))
		return PS_ELSEWHERE;
	if (ps_pfm_detect(draft->catalog, PS_SIDE_UNCORE, draft->error))
		return (int)draft->error->cause;
	return ps_vendor_plan_shared(draft);
}

static int plan_vendor_shared(struct ps_draft *draft)
{
	const struct ps_name *name = &draft->name;
	int cause = try_vendor_shared(draft);

	if (cause != PS_ELSEWHERE)
		return cause;
	if (name->prefix)
		return ps_fail(draft->error, PS_NO_EVENT, "no uncore PMU is named %.128s", name->prefix);
	return ps_fail(draft->error, PS_NO_EVENT, "no uncore event is named %.128s; write FAMILY::EVENT",
	               name->event);
}

static int read_rest(struct ps_draft *draft, struct ps_pmu *pmu)
{
	/* The kernel's names may hold dots, which libpfm4 reads as colons. */
	if (ps_name_split(&draft->name, pmu ? ":" : ":.", draft->error))
		return (int)draft->error->cause;
	if (pmu)
		ps_sysfs_reserve_terms(&draft->name, pmu);
	else if (!draft->name.event)
		return ps_fail(draft->error, PS_NO_EVENT,
		               "raw terms must follow the name of a PMU in sysfs%s%.128s",
		               draft->name.prefix ? ", and none is named " : "",
		               draft->name.prefix ? draft->name.prefix : "");
	return ps_qualifiers_take(&draft->qualifiers, &draft->name, draft->machine, draft->error);
}

static int plan_with(struct ps_draft *draft, int (*plan)(struct ps_draft *draft))
{
	return read_rest(draft, NULL) ? (int)draft->error->cause : plan(draft);
}

static int plan_sysfs(struct ps_draft *draft, enum ps_side side, struct ps_pmu *pmu)
{
	if (pmu->kind == PS_PMU_OTHER)
		return ps_fail(draft->error, PS_UNSUPPORTED, "%s is not a PMU for counting", pmu->name);
	if ((pmu->kind == PS_PMU_SHARED) != (side == PS_SIDE_UNCORE))
		return ps_fail(draft->error, PS_NO_EVENT, "%s belongs to the component %s",
		               draft->name.prefix, side == PS_SIDE_CORE ? "perf_event_uncore" : "perf_event");
	if (read_rest(draft, pmu))
		return (int)draft->error->cause;

	int cause = ps_sysfs_plan(draft, pmu);

	/* libpfm4 knows HiSilicon's units under the kernel's prefixes, with events of its own. */
	if (cause != PS_NO_EVENT || side != PS_SIDE_UNCORE || !draft->name.event || draft->plan.count)
		return cause;
	cause = try_vendor_shared(draft);
	return cause == PS_ELSEWHERE ? PS_NO_EVENT : cause;
}

static int resolve(struct ps_draft *draft, enum ps_side side)
{
	struct ps_name *name = &draft->name;
	struct ps_pmu *pmu;

	if (!name->prefix)
		return plan_with(draft, side == PS_SIDE_CORE ? plan_bare : plan_vendor_shared);
	for (size_t i = 0; side == PS_SIDE_CORE && i < PS_COUNT(kinds); i++)
		if (!ps_compare_caseless(name->prefix, kinds[i].prefix)) {
			name->prefix = kinds[i].prefix;
			return plan_with(draft, kinds[i].plan);
		}

	draft->names_pmu = true;

	int cause = ps_sysfs_find(draft->machine, &name->prefix, &pmu, draft->error);

	if (cause == PS_NO_PMU)
		return plan_with(draft, side == PS_SIDE_CORE ? plan_vendor_core : plan_vendor_shared);
	return cause ? cause : plan_sysfs(draft, side, pmu);
}

int ps_catalog_plan(struct ps_catalog *catalog, enum ps_side side, const char *name, struct ps_plan **out,
                    struct ps_error *error)
{
	struct ps_draft draft;

	ps_draft_begin(&draft, catalog, error);
	return ps_draft_end(
	        &draft, ps_name_begin(&draft.name, name, error) ? PS_INVALID : resolve(&draft, side), out);
}
