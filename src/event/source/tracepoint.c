/* SPDX-License-Identifier: BSD-3-Clause */
/* perf::SYSTEM:NAME, as libpfm4 spells a tracepoint. They are too many to list. */
#include "event/builder.h"

static int add(struct ps_builder *builder)
{
	struct ps_name *name = &builder->name;
	struct ps_field *field = ps_name_next_own(name, NULL);
	struct ps_pmu *pmu;
	uint64_t id;

	if (!field || field->value)
		return ps_fail(builder->error, PS_NO_EVENT, "perf has no event %.128s", name->event);
	field->kind = PS_FIELD_READ;
	if (ps_machine_tracepoint(builder->machine, name->event, field->key, &id, builder->error) ||
	    ps_builder_expect_no_fields(builder) ||
	    ps_machine_find_pmu(builder->machine, "tracepoint", &pmu, builder->error))
		return (int)builder->error->cause;

	struct ps_encoded encoded = ps_encoded_on(pmu);

	encoded.counter.encoding.config[0] = id;
	encoded.is_trusted = true; /* its number proves it, and closing one takes tens of milliseconds */
	name->prefix = "perf";
	ps_text_format(&builder->description, "The tracepoint %s:%s", name->event, field->key);
	return ps_builder_add(builder, &encoded, NULL);
}

static int plan(struct ps_builder *builder, void *state)
{
	(void)state;
	if (ps_builder_claims(builder, "perf"))
		return add(builder);
	if (builder->side != PS_SIDE_CORE || builder->name.prefix)
		return PS_UNCLAIMED;

	/* Any mistyped name with a unit mask looks like a tracepoint, so it must be found to be one. */
	struct ps_field *field = ps_name_next_own(&builder->name, NULL);
	int cause = add(builder);

	if (cause != PS_NO_PERMISSION && (!ps_is_lack(cause) || cause == PS_BAD_QUALIFIER))
		return cause;
	if (field)
		field->kind = PS_FIELD_OPEN;
	return PS_UNCLAIMED;
}

const struct ps_source ps_tracepoint_source = {.origin = PS_ORIGIN_KERNEL, .plan = plan};
