/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/source.h"

#include <string.h>

#include "kernel/file.h"

static int check_cores(struct ps_context *context, struct ps_error *error)
{
	int cause = ps_fail_plainly(error, PS_NO_PMU, "no hardware PMU");

	for (size_t i = 0; cause == PS_NO_PMU && i < ps_machine_core_count(context->machine); i++)
		cause = ps_prober_check_core(context->prober, ps_machine_core(context->machine, i), error);
	return cause;
}

int ps_context_access(struct ps_context *context, enum ps_side side, struct ps_error *error)
{
	if (side == PS_SIDE_CORE)
		return check_cores(context, error);
	for (size_t i = 0; i < ps_machine_pmu_count(context->machine); i++)
		if (ps_machine_pmu_is_uncore(context->machine, i))
			return ps_prober_check_whole_cpus(context->prober, error);
	return ps_fail_plainly(error, PS_NO_PMU, "no uncore PMU");
}

/* Asks the sources about a CSV file's CPU lines. */
struct inquiry {
	struct ps_context *context;
	struct ps_error failure; /* after which no answer can be trusted */
};

static bool has_pmu(void *argument, const char *name)
{
	struct inquiry *inquiry = argument;

	ps_each_source (open, inquiry->context)
		if (!inquiry->failure.cause && open->source->has_pmu &&
		    open->source->has_pmu(open->state, name, &inquiry->failure))
			return true;
	return false;
}

static int read_csv(struct ps_context *context, struct ps_csv *csv, const char *path, struct ps_error *error)
{
	struct inquiry inquiry = {.context = context};
	int cause = ps_csv_read(csv, path, has_pmu, &inquiry, error);

	if (!inquiry.failure.cause)
		return cause;
	*error = inquiry.failure;
	return (int)error->cause;
}

/* PAPI's table has one formula for the whole machine, so it cannot serve several core types. */
static int read_papi_table(struct ps_context *context, struct ps_error *error)
{
	if (ps_machine_core_count(context->machine) != 1 ||
	    ps_tables_facts(context->tables, ps_machine_core(context->machine, 0))->table)
		return PS_OK;

	int cause = check_cores(context, error);
	if (cause)
		return ps_is_shortage(cause) ? cause : PS_OK;
	return read_csv(context, &context->preset_lines, NULL, error);
}

int ps_context_read_csv(struct ps_context *context, struct ps_error *error)
{
	const char *presets = context->settings.preset_file, *events = context->settings.user_file;

	if (context->has_read_csv)
		return PS_OK;
	if ((presets ? read_csv(context, &context->preset_lines, presets, error)
	             : read_papi_table(context, error)) ||
	    (events && read_csv(context, &context->user_lines, events, error)))
		return (int)error->cause;
	context->has_read_csv = true;
	return PS_OK;
}

void ps_prefixes_add(struct ps_prefixes *prefixes, const char *name)
{
	if (prefixes->count == prefixes->room)
		return;
	for (size_t i = prefixes->count; i--;)
		if (!strcmp(prefixes->names[i], name))
			return;
	prefixes->names[prefixes->count++] = name;
}
