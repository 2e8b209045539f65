/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/latecomer.h"

#include "machine/private.h"

bool ps_machine_may_gain_domains(const struct ps_machine *machine)
{
	struct ps_cpuset present;
	struct ps_error ignored;
	bool found;

	return ps_read_cpus(machine->root, PS_CPU_FOLDER "/present", &present, &found, &ignored) ||
	       !ps_cpuset_within(&present, &machine->topology->online);
}

int ps_machine_latecomers(const struct ps_machine *machine, struct ps_cpuset *cpus, struct ps_error *error)
{
	int cause = ps_read_online(machine->root, cpus, error);

	for (size_t i = 0; i < PS_COUNT(cpus->words); i++)
		cpus->words[i] &= ~machine->topology->online.words[i];
	return cause;
}

/* Whether the CPU's domain of that type holds any of `cpus`. */
static int meets(const struct ps_machine *machine, int cpu, enum ps_domain_type type,
                 const struct ps_cpuset *cpus, bool *answer, struct ps_error *error)
{
	struct ps_cpuset siblings;
	int cause = ps_read_siblings(machine->root, type, cpu, &siblings, error);

	*answer = !cause && ps_cpuset_intersects(&siblings, cpus);
	return cause;
}

int ps_counter_check_latecomers(const struct ps_counter *counter, const struct ps_machine *machine,
                                const struct ps_cpuset *latecomers, struct ps_error *error)
{
	/* While there is one package, a unit of each package cannot be told from one of the system. */
	enum ps_domain_type scope =
	        counter->unit->scope == PS_DOMAIN_SYSTEM ? PS_DOMAIN_PACKAGE : counter->unit->scope;
	const struct ps_domain *asked = counter->summed_over;

	ps_cpuset_each (cpu, latecomers) {
		bool is_known, is_asked = true;

		if (meets(machine, cpu, scope, &machine->topology->online, &is_known, error) ||
		    (!is_known && asked && meets(machine, cpu, asked->type, &asked->cpus, &is_asked, error)))
			return (int)error->cause;
		if (!is_known && is_asked)
			return ps_fail_joined(
			        error, PS_LOST, "the sum is partial: it lacks a ", ps_domain_type_name(scope),
			        " that has come online; shut PAPI down and initialise it again");
	}
	return PS_OK;
}
