/* SPDX-License-Identifier: BSD-3-Clause */
#include "vectors.h"

#include "event/source/pfm.h"
#include "listing.h"
#include "overflow.h"
#include "papi_compat.h"
#include "pmuscope-version.h"
#include "presets.h"

#define ALL_DOMAINS (PAPI_DOM_USER | PAPI_DOM_KERNEL | PAPI_DOM_SUPERVISOR)

/*
 * The core passes a "pmu::" name on only to components that list that pmu, and each list is short. A large
 * server has more uncore units, so the rest go into the list of our own component, which hands such names
 * over.
 */
static int publish_prefixes(struct ps_catalog *catalog, enum ps_side side, struct ps_error *error)
{
	const char *names[2 * PAPI_PMU_MAX];
	size_t count = 0;
	int cause = ps_catalog_prefixes(
	        catalog, side, names, side == PS_SIDE_UNCORE ? PS_COUNT(names) : PAPI_PMU_MAX, &count, error);

	for (size_t i = 0; i < count; i++) {
		papi_vector_t *vector = i < PAPI_PMU_MAX ? &pmuscope.vectors[side] : pmuscope.own_vector;

		vector->cmp_info.pmu_names[i % PAPI_PMU_MAX] = (char *)names[i];
	}
	return cause;
}

static int open_side(enum ps_side side, int index, struct ps_catalog **catalog, struct ps_error *error)
{
	PAPI_component_info_t *info = &pmuscope.vectors[side].cmp_info;

	info->CmpIdx = index;
	pmuscope_describe_versions(info);

	int cause = pmuscope_catalog(catalog, error);
	if (!cause && side == PS_SIDE_UNCORE)
		cause = ps_catalog_access(*catalog, side, error);
	return cause ? cause : publish_prefixes(*catalog, side, error);
}

static int finish_side(enum ps_side side)
{
	pmuscope.vectors[side].cmp_info.initialized = 1;
	return PAPI_OK;
}

/* A listing tries each event on the kernel, which is too slow for every start-up. So its size is a bound. */
enum {
	PORTABLE_EVENTS = 512,       /* concepts, generic events, and those of the kernel's other PMUs */
	EVENTS_PER_CORE_TYPE = 4096, /* Cascade Lake's list has the most, over 2,300 */
	EVENTS_PER_UNCORE_PMU = 1024,
	MOST_UNCORE_EVENTS = 16384
};

enum {
	SOFTWARE_EVENTS = 12,
	INTEL_FIXED_COUNTERS = 2 /* besides that of cycles, which the prober finds */
};

static int counters_of(struct ps_catalog *catalog, struct ps_pmu *core)
{
	struct ps_error ignored;
	int counters = ps_prober_counters(ps_catalog_prober(catalog), core);

	if (!counters && !ps_prober_check_core(ps_catalog_prober(catalog), core, &ignored))
		counters = ps_tables_facts(ps_catalog_tables(catalog), core)->counters;
	if (!counters || core->identity.maker != PS_INTEL)
		return counters;

	const char *const *names;
	size_t count = 0;
	counters += INTEL_FIXED_COUNTERS;
	if (ps_pmu_has_event(core, "slots") && !ps_pmu_event_names(core, &names, &count, &ignored))
		while (count--)
			counters += !strcmp(names[count], "slots") || ps_text_after(names[count], "topdown-");
	return counters;
}

/* The most hardware events that any core type counts at once. */
static int count_counters(struct ps_catalog *catalog)
{
	const struct ps_machine *machine = ps_catalog_machine(catalog);
	int most = 0;

	for (size_t i = 0; i < ps_machine_core_count(machine); i++) {
		int counters = counters_of(catalog, ps_machine_core(machine, i));

		most = counters > most ? counters : most;
	}
	return most;
}

static void describe_core(struct ps_catalog *catalog, PAPI_component_info_t *info)
{
	struct ps_machine *machine = ps_catalog_machine(catalog);
	const PAPI_hw_info_t *hardware = &_papi_hwi_system_info.hw_info;
	bool is_x86 = hardware->vendor == PAPI_VENDOR_INTEL || hardware->vendor == PAPI_VENDOR_AMD;
	struct ps_error error;
	char level[16];

	int counters = count_counters(catalog);
	info->num_cntrs = counters + SOFTWARE_EVENTS;
	info->num_native_events =
	        PORTABLE_EVENTS + EVENTS_PER_CORE_TYPE * (int)ps_machine_core_count(machine);
	info->hardware_intr_sig = PMUSCOPE_SIGNAL;
	info->fast_real_timer = is_x86;
	if (ps_prober_check_kernel(ps_catalog_prober(catalog), &error) == PS_NO_PERMISSION) {
		info->available_domains &= ~PAPI_DOM_KERNEL; /* the core then refuses it without asking us */
		pmuscope_explain("PAPI_DOM_KERNEL is unavailable: it takes kernel.perf_event_paranoid of 1 "
		                 "or less, or CAP_PERFMON");
	}
	if (!counters)
		return;

	struct ps_pmu *core = ps_machine_core(machine, 0);
	const char *title = ps_tables_facts(ps_catalog_tables(catalog), core)->title;

	info->fast_counter_read =
	        /* only root can read x86's setting */
	        is_x86 ? ps_prober_rdpmc(ps_catalog_prober(catalog), core) > 0
	               : ps_machine_policy(machine)->rdpmc && !(core->quirks & PS_QUIRK_HYBRID_USER_READ);
	info->precise_intr =
	        is_x86 && ps_pmu_attribute(core, "caps/max_precise", level, sizeof level) && level[0] != '0';
	if (title)
		pmuscope_name_processor(title);
}

/* PAPI_enum_event() asks the owner of the lowest native code, so that must exist even if no preset does. */
static int claim_first_code(struct ps_error *error)
{
	return pmuscope_native_intern(PS_SIDE_CORE, "perf::TASK-CLOCK") ? PS_OK : ps_fail_memory(error);
}

static int init_core(int index)
{
	PAPI_component_info_t *info = &pmuscope.vectors[PS_SIDE_CORE].cmp_info;
	struct ps_catalog *catalog;
	struct ps_error error;

	if (open_side(PS_SIDE_CORE, index, &catalog, &error) || ps_pfm_start_for_program(&error))
		return pmuscope_disable(info, &error);
	describe_core(catalog, info);
	if (ps_prober_check_counters(ps_catalog_prober(catalog), &error) ||
	    pmuscope_presets_fill(catalog, info, &error) || claim_first_code(&error))
		return pmuscope_disable(info, &error);
	return finish_side(PS_SIDE_CORE);
}

static int init_uncore(int index)
{
	PAPI_component_info_t *info = &pmuscope.vectors[PS_SIDE_UNCORE].cmp_info;
	struct ps_catalog *catalog;
	struct ps_error error;

	if (open_side(PS_SIDE_UNCORE, index, &catalog, &error))
		return pmuscope_disable(info, &error);

	struct ps_machine *machine = ps_catalog_machine(catalog);
	for (size_t i = 0; i < ps_machine_pmu_count(machine) && info->num_native_events < MOST_UNCORE_EVENTS;
	     i++)
		info->num_native_events += ps_machine_pmu_is_uncore(machine, i) ? EVENTS_PER_UNCORE_PMU : 0;
	info->num_cntrs = PMUSCOPE_MAX_EVENTS; /* no file gives a unit's counters */
	return finish_side(PS_SIDE_UNCORE);
}

static int adopt_set(EventSetInfo_t *owner)
{
	((struct pmuscope_eventset *)owner->ctl_state)->owner = owner;
	return PAPI_OK;
}

static int refuse_write(hwd_context_t *context, hwd_control_state_t *state, long long *values)
{
	(void)context;
	(void)state;
	(void)values;
	return PAPI_ENOSUPP;
}

static int shut_down(void)
{
	return PAPI_OK; /* pmuscope's own component comes later, and frees all that the three share */
}

static int init_core_set(hwd_control_state_t *state)
{
	return pmuscope_eventset_init(state, PS_SIDE_CORE);
}

static int init_uncore_set(hwd_control_state_t *state)
{
	return pmuscope_eventset_init(state, PS_SIDE_UNCORE);
}

static int core_name_to_code(const char *name, unsigned *code)
{
	return pmuscope_name_to_code(PS_SIDE_CORE, name, code);
}

static int uncore_name_to_code(const char *name, unsigned *code)
{
	return pmuscope_name_to_code(PS_SIDE_UNCORE, name, code);
}

static int enumerate_core(unsigned *id, int modifier)
{
	return pmuscope_enumerate(PS_SIDE_CORE, id, modifier);
}

static int enumerate_uncore(unsigned *id, int modifier)
{
	return pmuscope_enumerate(PS_SIDE_UNCORE, id, modifier);
}

static const struct side {
	const char *name, *short_name, *description;
	int domain, granularities;
	int (*init_component)(int);
	int (*init_control_state)(hwd_control_state_t *);
	int (*name_to_code)(const char *, unsigned *);
	int (*enumerate)(unsigned *, int);
} sides[PS_SIDES] = {
        {"perf_event", "perf", "CPU counters of every core type, by pmuscope " PMUSCOPE_VERSION,
         PAPI_DOM_USER, PAPI_GRN_THR | PAPI_GRN_SYS, init_core, init_core_set, core_name_to_code,
         enumerate_core},
        {"perf_event_uncore", "peu", "Uncore units per topology domain, by pmuscope " PMUSCOPE_VERSION,
         PAPI_DOM_ALL, PAPI_GRN_SYS, init_uncore, init_uncore_set, uncore_name_to_code, enumerate_uncore},
};

static void describe_vector(PAPI_component_info_t *info, enum ps_side side)
{
	bool per_thread = side == PS_SIDE_CORE;

	SET_TEXT(info->name, sides[side].name);
	SET_TEXT(info->short_name, sides[side].short_name);
	SET_TEXT(info->description, sides[side].description);
	info->num_mpx_cntrs = PMUSCOPE_MAX_EVENTS;

	info->default_domain = sides[side].domain;
	info->available_domains = ALL_DOMAINS;
	info->default_granularity = per_thread ? PAPI_GRN_THR : PAPI_GRN_SYS;
	info->available_granularities = sides[side].granularities;
	info->kernel_multiplex = info->cntr_umasks = info->cpu = 1;
	info->hardware_intr = info->attach = info->attach_must_ptrace = info->inherit = per_thread;
}

static void reset_vector(enum ps_side side)
{
	pmuscope.vectors[side] = (papi_vector_t){
	        .size = {.context = 1,
	                 .control_state = sizeof(struct pmuscope_eventset),
	                 .reg_value = 1,
	                 .reg_alloc = 1},
	        .init_component = sides[side].init_component,
	        .shutdown_component = shut_down,
	        .shutdown_thread = pmuscope_leave_thread,
	        .init_control_state = sides[side].init_control_state,
	        .allocate_registers = adopt_set,
	        .update_control_state = pmuscope_eventset_update,
	        .set_domain = pmuscope_eventset_set_domain,
	        .ctl = pmuscope_eventset_option,
	        .start = pmuscope_start,
	        .read = pmuscope_read,
	        .reset = pmuscope_reset,
	        .stop = pmuscope_stop,
	        .write = refuse_write,
	        .set_overflow = pmuscope_set_overflow,
	        .dispatch_timer = pmuscope_dispatch,
	        .ntv_name_to_code = sides[side].name_to_code,
	        .ntv_enum_events = sides[side].enumerate,
	        .ntv_code_to_name = pmuscope_code_to_name,
	        .ntv_code_to_info = pmuscope_code_to_info,
	};
	describe_vector(&pmuscope.vectors[side].cmp_info, side);
}

void pmuscope_vectors_reset(void)
{
	for (enum ps_side side = 0; side < PS_SIDES; side++)
		reset_vector(side);
}
