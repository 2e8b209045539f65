/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/uncore.h"

struct sum {
	struct ps_builder *builder;
	const char *family;
	ps_encoder *encoder;
	const void *argument;
	size_t first_counter;
};

static int refuse_small_domain(const struct sum *sum, enum ps_domain_type scope,
                               const struct ps_cpuset *served)
{
	const struct ps_domain *asked = sum->builder->qualifiers.domain;
	struct ps_error *error = sum->builder->error;
	const struct ps_domain *domain;
	struct ps_text choices;

	ps_text_clear(&choices);
	for (enum ps_domain_type type = PS_DOMAIN_PACKAGE; type < PS_DOMAIN_CPU; type++)
		if (!ps_machine_domain_of(sum->builder->machine, type, ps_cpuset_next(served, -1), &domain,
		                          error) &&
		    ps_cpuset_within(served, &domain->cpus))
			ps_text_format(&choices, "%s=, ", ps_domain_type_name(type));
	return ps_fail(error, PS_BAD_QUALIFIER,
	               "%s counts for a whole %s, which reaches past %s %d; use %scpu=, or none", sum->family,
	               ps_domain_type_name(scope), ps_domain_type_name(asked->type), asked->index,
	               choices.data);
}

/* Adds a unit whose count stands for those CPUs, if they are asked for. */
static int add_unit(const struct sum *sum, struct ps_encoded *encoded, const struct ps_unit *unit,
                    enum ps_domain_type scope, const struct ps_cpuset *served)
{
	struct ps_builder *builder = sum->builder;
	const struct ps_domain *domain = builder->qualifiers.domain;

	if (domain && !ps_cpuset_intersects(served, &domain->cpus))
		return PS_OK;
	if (domain && domain->type != PS_DOMAIN_CPU && !ps_cpuset_within(served, &domain->cpus))
		return refuse_small_domain(sum, scope, served);
	encoded->counter.unit = unit;
	encoded->counter.summed_over = domain;
	/* A family's units are alike, so the first speaks for all. */
	if (builder->plan.count == sum->first_counter &&
	    ps_prober_opens(builder->prober, &encoded->counter, NULL, builder->error))
		return (int)builder->error->cause;
	return ps_builder_append(builder, encoded);
}

static int add_once_per_domain(const struct sum *sum, struct ps_encoded *encoded, const struct ps_unit *units,
                               size_t count)
{
	struct ps_error *error = sum->builder->error;
	struct ps_cpuset done = {0};

	for (size_t i = 0; i < count; i++) {
		const struct ps_unit *unit = &units[i];
		const struct ps_domain *whole;

		if (ps_cpuset_within(&unit->cpus, &done))
			continue;
		if (ps_machine_domain_of(sum->builder->machine, encoded->once_per,
		                         ps_cpuset_next(&unit->cpus, -1), &whole, error))
			return (int)error->cause;

		bool is_part = ps_cpuset_within(&unit->cpus, &whole->cpus);

		ps_cpuset_unite(&done, &whole->cpus);
		if (add_unit(sum, encoded, unit, is_part ? whole->type : unit->scope,
		             is_part ? &whole->cpus : &unit->cpus))
			return (int)error->cause;
	}
	return PS_OK;
}

static bool touches(const struct ps_domain *domain, const struct ps_unit *units, size_t count)
{
	for (size_t i = 0; domain && i < count; i++)
		if (ps_cpuset_intersects(&units[i].cpus, &domain->cpus))
			return true;
	return !domain;
}

static int add_pmu(const struct sum *sum, struct ps_pmu *pmu)
{
	struct ps_builder *builder = sum->builder;
	const struct ps_unit *units;
	struct ps_encoded encoded;
	size_t count;

	if (pmu->kind != PS_PMU_UNCORE)
		return ps_fail(builder->error, PS_NO_EVENT, "%s has no uncore units", pmu->name);
	if (ps_machine_units(builder->machine, pmu, &units, &count, builder->error))
		return (int)builder->error->cause;
	if (!touches(builder->qualifiers.domain, units, count) ||
	    (builder->suffixes.is_one_unit && builder->plan.count))
		return PS_OK;
	if (sum->encoder(builder, pmu, sum->argument, &encoded) || ps_builder_amend(builder, &encoded))
		return (int)builder->error->cause;
	if (encoded.once_per != PS_DOMAIN_CPU)
		return add_once_per_domain(sum, &encoded, units, count);
	for (size_t i = 0; i < count; i++) {
		encoded.counter.unit = &units[i];
		if (touches(builder->qualifiers.domain, &units[i], 1) &&
		    ps_prober_has_unit(builder->prober, &encoded.counter, units, count) &&
		    add_unit(sum, &encoded, &units[i], units[i].scope, &units[i].cpus))
			return (int)builder->error->cause;
	}
	return PS_OK;
}

static int refuse_empty_domain(const struct sum *sum)
{
	struct ps_builder *builder = sum->builder;
	const struct ps_domain *asked = builder->qualifiers.domain;
	struct ps_cpuset served = {0};
	const struct ps_domain *domains;
	const struct ps_unit *units;
	struct ps_cpuset valid = {0};
	struct ps_pmu *pmu;
	char choices[128];
	size_t count;

	for (size_t i = 0; i < ps_machine_pmu_count(builder->machine); i++)
		if (ps_machine_pmu_is_in(builder->machine, i, sum->family) &&
		    !ps_machine_pmu(builder->machine, i, &pmu, builder->error) &&
		    !ps_machine_units(builder->machine, pmu, &units, &count, builder->error))
			while (count--)
				ps_cpuset_unite(&served, &units[count].cpus);
	if (ps_machine_domains(builder->machine, asked->type, &domains, &count, builder->error))
		return (int)builder->error->cause;
	for (size_t i = 0; i < count; i++)
		if (ps_cpuset_intersects(&domains[i].cpus, &served))
			ps_cpuset_add(&valid, domains[i].index);
	if (asked->type == PS_DOMAIN_CPU ? ps_cpuset_intersects(&served, &asked->cpus)
	                                 : ps_cpuset_has(&valid, asked->index))
		return ps_fail(builder->error, PS_BAD_QUALIFIER, "%s has no unit there", sum->family);
	ps_cpuset_format(asked->type == PS_DOMAIN_CPU ? &served : &valid, choices, sizeof choices);
	return ps_fail(builder->error, PS_BAD_QUALIFIER, "%s has no unit there; %s= takes %s", sum->family,
	               ps_domain_type_name(asked->type), choices);
}

int ps_uncore_add(struct ps_builder *builder, const char *family, ps_encoder *encoder, const void *argument)
{
	const struct sum sum = {builder, family, encoder, argument, builder->plan.count};
	struct ps_pmu *pmu = NULL;

	for (size_t i = 0; i < ps_machine_pmu_count(builder->machine); i++)
		if (ps_machine_pmu_is_in(builder->machine, i, family) &&
		    (ps_machine_pmu(builder->machine, i, &pmu, builder->error) || add_pmu(&sum, pmu)))
			return (int)builder->error->cause;
	if (builder->plan.count > sum.first_counter)
		return PS_OK;
	if (pmu && builder->qualifiers.domain)
		return refuse_empty_domain(&sum);
	return ps_fail(builder->error, PS_NO_PMU, "this machine has no %s units", family);
}
