/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/qualifier.h"

#include <inttypes.h>
#include <string.h>

#define ROW(key, example, least, most, description)                                                          \
	{                                                                                                    \
		key, least, most,                                                                            \
		{                                                                                            \
			key "=" #example, description                                                        \
		}                                                                                            \
	}

/* One that goes up to 1 is a switch, and may stand without a value. */
static const struct row {
	const char *key;
	uint64_t least, most;
	struct ps_entry_option option;
} rows[PS_QUALIFIERS] = {
        [PS_QUALIFIER_USER] = ROW("u", 1, 0, 1, "count in user mode"),
        [PS_QUALIFIER_KERNEL] = ROW("k", 0, 0, 1, "count in the kernel"),
        [PS_QUALIFIER_HYPERVISOR] = ROW("h", 0, 0, 1, "count in the hypervisor"),
        [PS_QUALIFIER_GUEST] = ROW("mg", 0, 0, 1, "count while a virtual machine runs"),
        [PS_QUALIFIER_HOST] = ROW("mh", 1, 0, 1, "count while the host runs"),
        [PS_QUALIFIER_PERIOD] = ROW("period", 1000000, 1, INT64_MAX,
                                    "accepted, with no effect; PAPI_overflow sets the period"),
        [PS_QUALIFIER_FREQUENCY] = ROW("freq", 100, 1, INT64_MAX, "accepted, with no effect"),
        [PS_QUALIFIER_PRECISE] = ROW("precise", 0, 0, 3, "how exact a sample's address is, from 0 to 3"),
        [PS_QUALIFIER_HARDWARE_SAMPLING] = ROW("hw_smpl", 0, 0, 1, "let the hardware record the samples"),
        [PS_QUALIFIER_EXCLUSIVE] = ROW("excl", 0, 0, 1, "share the PMU with no other group"),
        [PS_QUALIFIER_PINNED] = ROW("pinned", 0, 0, 1, "never take turns on the counters"),
        [PS_QUALIFIER_ONCE] =
                ROW("once", 1, 0, 1, "one thread of the job gets each unit's count, and the others 0"),
};

struct ps_entry_option ps_qualifier_option(enum ps_qualifier qualifier)
{
	return rows[qualifier].option;
}

static bool is_given(const struct ps_qualifiers *qualifiers, enum ps_qualifier qualifier)
{
	return qualifiers->given & 1U << qualifier;
}

static bool read_value(const struct row *row, const char *text, uint64_t *value)
{
	if (row->most > 1)
		return text && ps_parse_number(text, value) && *value >= row->least && *value <= row->most;
	*value = !text || strchr("1yYtT", *text);
	return !text || (!text[1] && (*value || strchr("0nNfF", *text)));
}

static int take_row(struct ps_qualifiers *qualifiers, enum ps_qualifier qualifier, struct ps_field *field,
                    struct ps_error *error)
{
	const struct row *row = &rows[qualifier];
	uint64_t value;

	if (!read_value(row, field->value, &value))
		return ps_fail(error, PS_BAD_QUALIFIER, "%s= takes a number from %" PRIu64 " to %" PRIu64,
		               row->key, row->least, row->most);
	if (is_given(qualifiers, qualifier) && qualifiers->values[qualifier] != value)
		return ps_fail(error, PS_BAD_QUALIFIER, "%s has two values", row->key);
	qualifiers->given |= 1U << qualifier;
	qualifiers->bare |= field->value ? 0 : 1U << qualifier;
	qualifiers->values[qualifier] = value;
	field->key = row->key;
	return PS_OK;
}

static int take_pmu(struct ps_qualifiers *qualifiers, struct ps_field *field, struct ps_machine *machine,
                    struct ps_error *error)
{
	struct ps_text choices;

	ps_text_clear(&choices);
	for (size_t i = 0; i < ps_machine_core_count(machine); i++) {
		const struct ps_pmu *core = ps_machine_core(machine, i);

		if (!ps_compare_caseless(core->name, field->value)) {
			qualifiers->core = core;
			field->key = "pmu";
			field->value = core->name;
			return PS_OK;
		}
		ps_text_join(&choices, ", ", core->name);
	}
	if (!choices.length)
		return ps_fail_plainly(error, PS_NO_PMU, "no hardware PMU");
	return ps_fail(error, PS_BAD_QUALIFIER, "no core PMU is named %.64s; pmu= takes %s", field->value,
	               choices.data);
}

/* CPUs go by the kernel's numbers, which may have gaps. */
static int find_cpu(struct ps_machine *machine, const char *value, const struct ps_domain **domain,
                    struct ps_error *error)
{
	const struct ps_domain *system;
	uint64_t cpu;
	size_t count;
	char online[128] = "";

	if (ps_machine_domains(machine, PS_DOMAIN_SYSTEM, &system, &count, error))
		return (int)error->cause;
	if (count && ps_parse_number(value, &cpu) && cpu < PS_MAX_CPUS &&
	    ps_cpuset_has(&system->cpus, (int)cpu))
		return ps_machine_domain_of(machine, PS_DOMAIN_CPU, (int)cpu, domain, error);
	if (count)
		ps_cpuset_format(&system->cpus, online, sizeof online);
	return ps_fail(error, PS_BAD_QUALIFIER, "no CPU %.32s is online; cpu= takes %s, or local", value,
	               online);
}

static int find_index(struct ps_machine *machine, enum ps_domain_type type, const char *value,
                      const struct ps_domain **domain, struct ps_error *error)
{
	const char *key = ps_domain_type_name(type);
	const struct ps_domain *domains;
	uint64_t index;
	size_t count;

	if (ps_machine_domains(machine, type, &domains, &count, error))
		return (int)error->cause;
	if (!count)
		return ps_fail(error, PS_BAD_QUALIFIER, "this machine has no %s domains", key);
	if (!ps_parse_number(value, &index) || index >= count)
		return ps_fail(error, PS_BAD_QUALIFIER, "there is no %s %.32s; %s= takes 0-%zu, or local",
		               key, value, key, count - 1);
	*domain = &domains[index];
	return PS_OK;
}

static int take_domain(struct ps_qualifiers *qualifiers, enum ps_domain_type type, struct ps_field *field,
                       const struct ps_prober *prober, struct ps_error *error)
{
	struct ps_machine *machine = ps_prober_machine(prober);
	int cpu;

	field->key = ps_domain_type_name(type);
	if (qualifiers->domain)
		return ps_fail(error, PS_BAD_QUALIFIER, "a name takes one domain, not both %s= and %s=",
		               ps_domain_type_name(qualifiers->domain->type), field->key);
	qualifiers->is_local = !ps_compare_caseless(field->value, "local");
	if (qualifiers->is_local)
		return ps_prober_current_cpu(prober, &cpu, error)
		               ? (int)error->cause
		               : ps_machine_domain_of(machine, type, cpu, &qualifiers->domain, error);
	if (type == PS_DOMAIN_CPU)
		return find_cpu(machine, field->value, &qualifiers->domain, error);
	return find_index(machine, type, field->value, &qualifiers->domain, error);
}

/* Without a value only a switch is common: CPU, CORE and PRECISE are unit masks of some events. */
static int take_field(struct ps_qualifiers *qualifiers, struct ps_field *field,
                      const struct ps_prober *prober, struct ps_error *error)
{
	enum ps_domain_type type;

	field->kind = PS_FIELD_READ;
	for (enum ps_qualifier i = 0; i < PS_QUALIFIERS; i++)
		if (!ps_compare_caseless(field->key, rows[i].key) && (field->value || rows[i].most == 1))
			return take_row(qualifiers, i, field, error);
	if (field->value && !ps_compare_caseless(field->key, "pmu"))
		return take_pmu(qualifiers, field, ps_prober_machine(prober), error);
	if (field->value && ps_domain_type_named(field->key, &type))
		return take_domain(qualifiers, type, field, prober, error);
	field->kind = PS_FIELD_OPEN;
	return PS_OK;
}

int ps_qualifiers_take(struct ps_qualifiers *qualifiers, struct ps_name *name, const struct ps_prober *prober,
                       struct ps_error *error)
{
	*qualifiers = (struct ps_qualifiers){0};
	for (size_t i = 0; i < name->count; i++)
		if (name->fields[i].kind == PS_FIELD_OPEN &&
		    take_field(qualifiers, &name->fields[i], prober, error))
			return (int)error->cause;
	if (is_given(qualifiers, PS_QUALIFIER_PERIOD) && is_given(qualifiers, PS_QUALIFIER_FREQUENCY))
		return ps_fail(error, PS_BAD_QUALIFIER, "a name takes period= or freq=, not both");
	return PS_OK;
}

bool ps_qualifiers_select(const struct ps_qualifiers *qualifiers, const struct ps_pmu *core)
{
	const struct ps_domain *domain = qualifiers->domain;

	if (qualifiers->core && qualifiers->core != core)
		return false;
	return !domain || ps_cpuset_intersects(&domain->cpus, &core->cpus);
}

/* Linux's x86 drivers ignore exclude_hv, and its software events happen in user mode or in the kernel. */
static bool has_hypervisor_level(const struct ps_pmu *pmu)
{
	const struct ps_identity *identity = &pmu->identity;
	bool is_x86 = *identity->vendor && identity->maker != PS_ARM && identity->maker != PS_POWER;

	return pmu->kind == PS_PMU_CORE && !is_x86;
}

/* The first three qualifiers have the bits of enum ps_privilege. A bare one excludes those not named. */
static int apply_privilege(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                           struct ps_error *error)
{
	struct ps_encoding *encoding = &counter->encoding;
	unsigned wanted = 0;

	for (enum ps_qualifier i = PS_QUALIFIER_USER; i <= PS_QUALIFIER_HYPERVISOR; i++)
		wanted |= qualifiers->values[i] ? 1U << i : 0;

	unsigned decided = qualifiers->bare & PS_ANY_PRIVILEGE ? PS_ANY_PRIVILEGE : qualifiers->given;
	unsigned excluded = decided & PS_ANY_PRIVILEGE & ~wanted;

	if (excluded == PS_ANY_PRIVILEGE)
		return ps_fail(error, PS_BAD_QUALIFIER, "u=0, k=0 and h=0 exclude every privilege level");
	if (excluded && encoding->always == PS_ANY_PRIVILEGE)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "%s counts at every privilege level, and can exclude none",
		               counter->pmu->family);
	if (excluded & encoding->always)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "the event happens only in the kernel, so it would count nothing without it");
	encoding->always |= wanted;
	encoding->never = (encoding->never & ~wanted) | excluded;
	if ((encoding->never & PS_USER) && (encoding->never & PS_KERNEL) &&
	    !has_hypervisor_level(counter->pmu))
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "%s has no hypervisor level, so it would count nothing without u or k",
		               counter->pmu->family);
	return PS_OK;
}

/* Naming one of the two sides implies the opposite for the other. */
static int apply_virtualisation(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                                struct ps_error *error)
{
	bool has_guest = is_given(qualifiers, PS_QUALIFIER_GUEST);
	bool has_host = is_given(qualifiers, PS_QUALIFIER_HOST);
	bool guest =
	        has_guest ? qualifiers->values[PS_QUALIFIER_GUEST] : !qualifiers->values[PS_QUALIFIER_HOST];
	bool host = has_host ? qualifiers->values[PS_QUALIFIER_HOST] : !guest;

	if (!has_guest && !has_host)
		return PS_OK;
	if (!guest && !host)
		return ps_fail(error, PS_BAD_QUALIFIER, "mg=0 and mh=0 exclude both the host and its guests");
	if (!(guest && host) && (counter->unit || counter->pmu->refuses_exclusion))
		return ps_fail(error, PS_BAD_QUALIFIER, "%s cannot tell the host from its guests",
		               counter->pmu->family);
	counter->encoding.flags &= ~(unsigned)(PS_EXCLUDE_GUEST | PS_EXCLUDE_HOST);
	counter->encoding.flags |= (guest ? 0U : PS_EXCLUDE_GUEST) | (host ? 0U : PS_EXCLUDE_HOST);
	return PS_OK;
}

/* period= and freq= have no effect: nobody reads those samples, and throttling would lose counts. */
static int apply_precision(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                           struct ps_error *error)
{
	const uint64_t *values = qualifiers->values;
	uint64_t precise = values[PS_QUALIFIER_PRECISE] ? values[PS_QUALIFIER_PRECISE]
	                                                : values[PS_QUALIFIER_HARDWARE_SAMPLING];

	if (precise && counter->pmu->kind != PS_PMU_CORE)
		return ps_fail(error, PS_BAD_QUALIFIER, "%s has no precise sampling", counter->pmu->family);
	if (precise)
		counter->encoding.precise = (unsigned)precise;
	return PS_OK;
}

/* An uncore unit has been chosen by its domain already. */
static int apply_domain(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                        struct ps_error *error)
{
	const struct ps_domain *domain = qualifiers->domain;

	if (qualifiers->core && qualifiers->core != counter->pmu)
		return ps_fail(error, PS_BAD_QUALIFIER, "pmu=%s does not apply to an event of %s",
		               qualifiers->core->name, counter->pmu->family);
	if (!domain || counter->unit)
		return PS_OK;
	if (domain->type != PS_DOMAIN_CPU)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "%s= applies to uncore units; this event follows a thread, and takes cpu=",
		               ps_domain_type_name(domain->type));
	counter->cpu = ps_cpuset_next(&domain->cpus, -1);
	return PS_OK;
}

int ps_qualifiers_apply(const struct ps_qualifiers *qualifiers, struct ps_counter *counter,
                        struct ps_error *error)
{
	if (apply_domain(qualifiers, counter, error) || apply_privilege(qualifiers, counter, error) ||
	    apply_virtualisation(qualifiers, counter, error) || apply_precision(qualifiers, counter, error))
		return (int)error->cause;
	counter->is_local = qualifiers->is_local;
	counter->once = qualifiers->values[PS_QUALIFIER_ONCE];
	if (counter->once && !counter->unit)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "once applies to shared units; this event follows a thread, and each has its "
		               "own count");
	counter->encoding.flags |= qualifiers->values[PS_QUALIFIER_EXCLUSIVE] ? PS_EXCLUSIVE : 0U;
	counter->encoding.flags |= qualifiers->values[PS_QUALIFIER_PINNED] ? PS_PINNED : 0U;
	return PS_OK;
}
