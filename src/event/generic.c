/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/generic.h"

#include <linux/perf_event.h>
#include <string.h>

#include "event/generic_names.h"
#include "event/probe.h"
#include "event/sysfs.h"

enum {
	PMU_TYPE_SHIFT = 32, /* where a generic event's config names its PMU */
	FIRST_ZEN = 0x17,
};

static bool is_vendor(const struct ps_pmu *core, const char *vendor)
{
	return !strcmp(core->identity.vendor, vendor);
}

static int fail_lacking(const struct ps_pmu *core, const struct ps_generic *generic, struct ps_error *error)
{
	return ps_fail_joined(error, PS_NO_EVENT, core->name, " does not count ", generic->name);
}

/* The kernel lists a PMU's equivalent of a generic event exactly where it has one. */
static int encode_by_name(struct ps_pmu *core, const struct ps_generic *generic, struct ps_native *native,
                          struct ps_error *error)
{
	const char *names = is_vendor(core, "arm") ? generic->arm_names : generic->other_names;
	char name[32];

	while (ps_next_word(&names, name, sizeof name)) {
		int cause = ps_sysfs_encode(core, name, "", native, error);

		native->is_trusted = true;
		if (cause != PS_NO_EVENT)
			return cause;
	}
	return fail_lacking(core, generic, error);
}

/* What sysfs says of a generic event. It is silent on x86's cache events. */
static int check_listed(struct ps_pmu *core, const struct ps_generic *generic, struct ps_error *error)
{
	bool is_universal =
	        generic->type == PERF_TYPE_HARDWARE && generic->config <= PERF_COUNT_HW_INSTRUCTIONS;
	bool is_unknown = generic->type == PERF_TYPE_HW_CACHE && !is_vendor(core, "arm");
	struct ps_native named;

	return is_universal || is_unknown ? PS_OK : encode_by_name(core, generic, &named, error);
}

static struct ps_native generic_on(const struct ps_pmu *core, uint32_t type, uint64_t config, bool names_pmu)
{
	struct ps_native native = ps_native_on(core);

	native.term.encoding.type = type;
	native.term.encoding.config[0] = config | (names_pmu ? (uint64_t)core->type << PMU_TYPE_SHIFT : 0);
	return native;
}

/* Before Linux 5.13 no PMU can be named in the config. Cycles show that; a cache event would ignore the name.
 */
static int check_extended_type(struct ps_catalog *catalog, const struct ps_pmu *core, struct ps_error *error)
{
	struct ps_native cycles = generic_on(core, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, true);

	if (is_vendor(core, "arm"))
		return PS_NO_EVENT; /* only since 6.6, and the architectural numbers work on all */
	return ps_probe_term(catalog, &cycles.term, NULL, error);
}

/* Left to itself the kernel would put a generic event on one core type of several, and say nothing. */
static int encode(struct ps_catalog *catalog, struct ps_pmu *core, const struct ps_generic *generic,
                  struct ps_native *native, struct ps_error *error)
{
	bool is_hybrid = ps_machine_is_hybrid(catalog->machine);

	if (ps_probe_core(catalog, core, error))
		return (int)error->cause;

	int cause = is_hybrid ? check_extended_type(catalog, core, error) : PS_OK;

	if (cause)
		return cause == PS_NO_EVENT ? encode_by_name(core, generic, native, error) : cause;
	*native = generic_on(core, generic->type, generic->config, is_hybrid);
	if (ps_machine_is_described(catalog->machine) && !catalog->journal)
		return check_listed(core, generic, error);
	cause = ps_probe_term(catalog, &native->term, NULL, error);
	return cause == PS_NO_EVENT ? fail_lacking(core, generic, error) : cause;
}

/* Until Linux 6.9 every Zen got the first Zen's codes for these, which open and count something else. */
static bool is_false_stall(const struct ps_pmu *core, const struct ps_generic *generic)
{
	return generic->type == PERF_TYPE_HARDWARE &&
	       (generic->config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
	        generic->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND) &&
	       is_vendor(core, "AuthenticAMD") && core->identity.family >= FIRST_ZEN;
}

int ps_generic_encode(struct ps_catalog *catalog, struct ps_pmu *core, const char *name,
                      struct ps_native *native, struct ps_error *error)
{
	struct ps_generic generic;
	struct ps_name parsed;

	if (ps_name_begin(&parsed, name, error) || ps_name_split(&parsed, ":", error))
		return (int)error->cause;
	if (!parsed.event || ps_generic_find(&parsed, &generic, error) || ps_name_next_own(&parsed, NULL) ||
	    generic.type == PERF_TYPE_SOFTWARE)
		return ps_fail(error, PS_NO_EVENT, "perf::%s is no generic hardware event", name);
	if (is_false_stall(core, &generic))
		return ps_fail(error, PS_NO_EVENT, "the kernel's %s is not reliable on Zen", generic.name);
	/* Arm's driver goes by the same list, so there is no need to ask it. */
	if (is_vendor(core, "arm") && check_listed(core, &generic, error))
		return (int)error->cause;
	return encode(catalog, core, &generic, native, error);
}

static int add_hardware(struct ps_draft *draft, struct ps_pmu *core, void *generic)
{
	struct ps_native native;

	if (encode(draft->catalog, core, generic, &native, draft->error))
		return (int)draft->error->cause;
	return ps_draft_add(draft, &native, NULL);
}

static int add_software(struct ps_draft *draft, const struct ps_generic *generic)
{
	struct ps_native native = ps_native_on(ps_machine_software(draft->machine));

	native.term.encoding.config[0] = generic->config;
	if (generic->config == PERF_COUNT_SW_CPU_CLOCK || generic->config == PERF_COUNT_SW_TASK_CLOCK)
		native.units = "ns";
	return ps_draft_add(draft, &native, NULL);
}

/* libpfm4 has these under perf:: where sysfs lists them. */
static bool is_top_down(const struct ps_name *name)
{
	return name->prefix &&
	       (!ps_compare_caseless(name->event, "slots") || ps_text_after(name->event, "topdown-"));
}

int ps_generic_plan(struct ps_draft *draft)
{
	struct ps_name *name = &draft->name;
	struct ps_generic generic;
	int cause = ps_generic_find(name, &generic, draft->error);

	if (cause == PS_NO_EVENT)
		return is_top_down(name) ? ps_draft_cores(draft, ps_sysfs_add, NULL) : PS_ELSEWHERE;
	if (cause || ps_draft_expect_no_fields(draft))
		return (int)draft->error->cause;
	name->prefix = "perf";
	memcpy(name->text + (name->event - name->text), generic.name,
	       strlen(generic.name)); /* its letter case */
	ps_text_add(&draft->description, generic.description);
	if (generic.type == PERF_TYPE_SOFTWARE)
		return add_software(draft, &generic);
	return ps_draft_cores(draft, add_hardware, &generic);
}

static int add_raw(struct ps_draft *draft, struct ps_pmu *core, void *code)
{
	struct ps_native native = ps_native_on(core);

	native.term.encoding.config[0] = *(uint64_t *)code;
	return ps_draft_add(draft, &native, NULL);
}

int ps_raw_plan(struct ps_draft *draft)
{
	const char *digits = ps_text_after(draft->name.event, "r");
	uint64_t code;

	if (!digits || !ps_take_digits(&digits, 16, &code) || *digits)
		return PS_ELSEWHERE;
	if (ps_draft_expect_no_fields(draft))
		return (int)draft->error->cause;
	draft->name.prefix = "perf_raw";
	ps_text_format(&draft->description, "The raw event 0x%llx", (unsigned long long)code);
	return ps_draft_cores(draft, add_raw, &code);
}

int ps_tracepoint_plan(struct ps_draft *draft)
{
	struct ps_name *name = &draft->name;
	struct ps_field *field = ps_name_next_own(name, NULL);
	struct ps_pmu *pmu;
	uint64_t id;

	if (!field || field->value)
		return PS_ELSEWHERE;
	field->kind = PS_FIELD_READ;
	if (ps_machine_tracepoint(draft->machine, name->event, field->key, &id, draft->error) ||
	    ps_draft_expect_no_fields(draft) ||
	    ps_machine_find_pmu(draft->machine, "tracepoint", &pmu, draft->error))
		return (int)draft->error->cause;

	struct ps_native native = ps_native_on(pmu);

	native.term.encoding.config[0] = id;
	native.is_trusted = true; /* its number proves it, and closing one takes tens of milliseconds */
	name->prefix = "perf";
	ps_text_format(&draft->description, "The tracepoint %s:%s", name->event, field->key);
	return ps_draft_add(draft, &native, NULL);
}
