/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/natives.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "event/perf.h"

struct bare {
	bool is_known;
	const char *prefix; /* the one that every core type so far has for it, or NULL */
};

static int add_bare(struct ps_builder *builder, struct ps_pmu *core, void *argument)
{
	struct bare *bare = argument;

	ps_each_source (open, builder->context) {
		const char *prefix = NULL;
		int cause = open->source->add_bare
		                    ? open->source->add_bare(builder, open->state, core, &prefix)
		                    : PS_UNCLAIMED;

		if (cause == PS_UNCLAIMED)
			continue;
		bare->prefix = !bare->is_known || bare->prefix == prefix ? prefix : NULL;
		bare->is_known = true;
		return cause;
	}
	return ps_fail(builder->error, PS_NO_EVENT, "%s has no event %.128s", core->name,
	               builder->name.event);
}

static int plan_bare_hardware(struct ps_builder *builder)
{
	struct bare bare = {0};
	int cause = ps_builder_cores(builder, add_bare, &bare);

	/* A prefix would turn a part of the whole into one core type's share. */
	if (!cause && builder->plan.coverage != PS_COVERS_SOME)
		builder->name.prefix = bare.prefix;
	return bare.is_known || !ps_is_lack(cause) ? cause : PS_UNCLAIMED;
}

static const char *hint_for(const char *event, bool has_cores)
{
	if (ps_text_after(event, "RAPL_ENERGY_"))
		return "; energy is also concept::ENERGY_PACKAGE, or power::energy-pkg and its like";
	if (!has_cores)
		return ", and this machine has no hardware PMU";
	return getenv("LIBPFM_FORCE_PMU")
	               ? "; LIBPFM_FORCE_PMU hides the names of all other PMUs, so unset it"
	               : "";
}

static int fail_unclaimed(const struct ps_builder *builder)
{
	const struct ps_name *name = &builder->name;
	bool has_cores = ps_machine_core_count(builder->machine) > 0;

	if (builder->side == PS_SIDE_UNCORE && name->prefix)
		return ps_fail(builder->error, PS_NO_EVENT, "no uncore PMU is named %.128s", name->prefix);
	if (builder->side == PS_SIDE_UNCORE)
		return ps_fail(builder->error, PS_NO_EVENT,
		               "no uncore event is named %.128s; write FAMILY::EVENT", name->event);
	if (name->prefix)
		return ps_fail(builder->error, PS_NO_EVENT, "no core PMU is named %.128s%s", name->prefix,
		               has_cores ? hint_for("", true) : ": this machine has no hardware PMU");
	if (ps_perf_advice(name->event))
		return ps_fail_plainly(builder->error, PS_NO_EVENT, ps_perf_advice(name->event));
	return ps_fail(builder->error, PS_NO_EVENT, "no event is named %.*s%s",
	               (int)MIN(strcspn(builder->text.data, ":"), 128), builder->text.data,
	               hint_for(name->event, has_cores));
}

/* The sources that go core type by core type are asked together, at the turn of the first. */
static int ask_sources(struct ps_builder *builder)
{
	bool asks_cores = builder->side == PS_SIDE_CORE && !builder->name.prefix && !builder->is_last_resort;

	ps_each_source (open, builder->context) {
		int cause = asks_cores && open->source->add_bare ? plan_bare_hardware(builder) : PS_UNCLAIMED;

		asks_cores &= !open->source->add_bare;
		if (cause == PS_UNCLAIMED && open->source->is_last_resort == builder->is_last_resort)
			cause = open->source->plan(builder, open->state);
		if (cause != PS_UNCLAIMED)
			return cause;
	}
	return builder->is_last_resort ? PS_UNCLAIMED : fail_unclaimed(builder);
}

/* Looks for the prefix in sysfs, and gives it the spelling that it has there. */
static int find_pmu(struct ps_builder *builder)
{
	struct ps_machine *machine = builder->machine;
	const char **prefix = &builder->name.prefix;
	size_t index = ps_machine_first_in(machine, *prefix);

	builder->names_pmu = true;
	if (index == ps_machine_pmu_count(machine))
		return PS_OK;

	const char *name = ps_machine_pmu_name(machine, index);
	*prefix = ps_compare_caseless(name, *prefix) ? ps_machine_pmu_family(machine, index) : name;
	if (ps_machine_pmu(machine, index, &builder->pmu, builder->error))
		return (int)builder->error->cause;
	if (builder->pmu->kind == PS_PMU_OTHER)
		return ps_fail(builder->error, PS_UNSUPPORTED, "%s is not a PMU for counting", name);
	if ((builder->pmu->kind == PS_PMU_UNCORE) != (builder->side == PS_SIDE_UNCORE))
		return ps_fail(builder->error, PS_NO_EVENT, "%s belongs to the component %s", *prefix,
		               builder->side == PS_SIDE_CORE ? "perf_event_uncore" : "perf_event");
	return PS_OK;
}

/* Keeps the fields that are the PMU's own terms from being read as common qualifiers. */
static void reserve_terms(struct ps_name *name, struct ps_pmu *pmu)
{
	const char *const *terms;
	struct ps_error error;
	size_t count;

	if (!name->count || ps_pmu_term_names(pmu, &terms, &count, &error))
		return; /* encoding them reports it */
	ps_name_each_own (field, name)
		for (size_t i = 0; i < count; i++)
			if (!ps_compare_caseless(field->key, terms[i]))
				*field = (struct ps_field){terms[i], field->value, PS_FIELD_TERM};
}

static int read_name(struct ps_builder *builder, const char *text)
{
	struct ps_name *name = &builder->name;

	/* The kernel's names and the lists' may hold dots, which libpfm4 reads as colons. */
	if (ps_name_begin(name, text, builder->error) || (name->prefix && find_pmu(builder)) ||
	    ps_name_split(name, builder->pmu || builder->is_last_resort ? ":" : ":.", builder->error))
		return (int)builder->error->cause;
	if (builder->pmu)
		reserve_terms(name, builder->pmu);
	else if (!name->event)
		return ps_fail(builder->error, PS_NO_EVENT,
		               "raw terms must follow the name of a PMU in sysfs%s%.128s",
		               name->prefix ? ", and none is named " : "", name->prefix ? name->prefix : "");
	return ps_qualifiers_take(&builder->qualifiers, name, builder->prober, builder->error);
}

static int add_text(struct ps_builder *builder)
{
	int cause = read_name(builder, builder->text.data);

	if (cause)
		return builder->is_last_resort && ps_is_lack(cause) ? PS_UNCLAIMED : cause;
	if ((builder->suffixes.count || builder->suffixes.is_one_unit) &&
	    ps_builder_claims(builder, "concept"))
		return ps_fail_plainly(
		        builder->error, PS_BAD_QUALIFIER,
		        "a concept is a formula, and takes none of an event's terms; 'pmuscope "
		        "explain' shows its events");
	return ask_sources(builder);
}

int ps_natives_add(struct ps_builder *builder, const char *name)
{
	if (ps_perf_translate(builder->machine, name, &builder->text, builder->error))
		return (int)builder->error->cause;

	int cause = add_text(builder);

	while ((cause == PS_BAD_QUALIFIER || cause == PS_NO_EVENT) && !builder->knows_fields) {
		int taking = ps_suffix_take(&builder->suffixes, &builder->text, builder->pmu, builder->error);

		if (taking)
			return taking == PS_UNCLAIMED ? cause : taking;
		ps_builder_reset(builder);
		cause = add_text(builder);
	}
	return cause;
}

/* The name is read anew, as the other sources have left their marks on it. */
int ps_natives_plan_again(struct ps_context *context, enum ps_side side, const char *name, int cause,
                          struct ps_plan **plan, struct ps_error *error)
{
	if (cause ? !ps_is_lack(cause)
	          : (*plan)->coverage != PS_COVERS_SOME || ps_text_after(name, "concept::"))
		return cause;

	struct ps_error second;
	struct ps_plan *better = NULL;
	struct ps_builder *builder = ps_builder_begin(context, side, &second);
	if (builder)
		builder->is_last_resort = true;

	int other = builder ? ps_natives_add(builder, name) : PS_NO_MEMORY;
	if (other == PS_UNCLAIMED) {
		ps_builder_free(builder);
		return cause;
	}
	if (builder)
		other = ps_builder_end(builder, other, &better);
	/* A part of the whole stands unless they have all of it, and so does an event that only lacks its
	 * mask. */
	if (better ? !cause && better->coverage == PS_COVERS_SOME
	           : (!cause && ps_is_lack(other)) || (cause == PS_INCOMPLETE && other == PS_NO_EVENT)) {
		ps_plan_free(better);
		return cause;
	}
	if (!cause)
		ps_plan_free(*plan);
	*plan = better;
	if (other)
		*error = second;
	return other;
}

int ps_natives_plan(struct ps_context *context, enum ps_side side, const char *name, struct ps_plan **out,
                    struct ps_error *error)
{
	struct ps_builder *builder = ps_builder_begin(context, side, error);
	int cause = builder ? ps_builder_end(builder, ps_natives_add(builder, name), out) : PS_NO_MEMORY;

	return ps_natives_plan_again(context, side, name, cause, out, error);
}

bool ps_natives_is_uncore(struct ps_context *context, const char *name)
{
	struct ps_machine *machine = context->machine;
	size_t index = ps_machine_pmu_count(machine);
	struct ps_error ignored;
	struct ps_name parsed;

	if (strchr(name, '/'))
		index = ps_perf_find_pmu(machine, name);
	else if (!ps_name_begin(&parsed, name, &ignored) && parsed.prefix)
		index = ps_machine_first_in(machine, parsed.prefix);
	return index < ps_machine_pmu_count(machine) && ps_machine_pmu_is_uncore(machine, index);
}
