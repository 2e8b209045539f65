/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The component that PAPI is configured with. The core initialises it before perf_event and
 * perf_event_uncore, which lets it put our own two in their places. Its events are the capabilities.
 */
#include "capabilities.h"
#include "control.h"
#include "pmuscope-version.h"
#include "presets.h"
#include "slots.h"

/* Where ours stand, and what they replaced. */
static struct displaced {
	papi_vector_t **place, *stock;
} displaced[PS_SIDES];

static bool is_open;

/* Its place in the core's list, or that of the NULL at the end. */
static papi_vector_t **place_of(const char *name)
{
	papi_vector_t **place = _papi_hwd;

	while (*place && strcmp((*place)->cmp_info.name, name) != 0)
		place++;
	return place;
}

static int know_no_name(const char *name, unsigned *code)
{
	(void)name;
	(void)code;
	return PAPI_ENOEVNT;
}

/* sysdetect has no events and is asked last, so its "not supported" would be the answer to each misspelt
 * name. */
static void mend_sysdetect(void)
{
	papi_vector_t *sysdetect = *place_of("sysdetect");

	if (sysdetect)
		sysdetect->ntv_name_to_code = know_no_name;
}

/* The core moves its table of event sets when it grows, under threads that read it with no lock. */
static void make_room_for_sets(void)
{
	enum {
		ROOM = 4096
	};
	DynamicArray_t *map = &_papi_hwi_system_info.global_eventset_map;
	EventSetInfo_t **slots = map->fullSlots ? NULL : papi_calloc(ROOM, sizeof(EventSetInfo_t *));

	if (!slots)
		return;
	papi_free(map->dataSlotArray);
	map->dataSlotArray = slots;
	map->totalSlots = map->availSlots = ROOM;
}

static void take_over(enum ps_side side)
{
	papi_vector_t **place = place_of(pmuscope_slot_name(side));

	/* A positive value is PAPI_disable_component's; a negative one is stock's own, from an earlier run.
	 */
	if (!*place || (*place)->cmp_info.disabled > 0)
		return;
	displaced[side] = (struct displaced){place, *place};
	*place = pmuscope_slot_new(side);
}

static void hand_back(void)
{
	for (enum ps_side side = 0; side < PS_SIDES; side++) {
		if (displaced[side].place)
			*displaced[side].place = displaced[side].stock;
		displaced[side].place = NULL;
	}
	memset(_pmuscope_vector.cmp_info.pmu_names, 0, sizeof _pmuscope_vector.cmp_info.pmu_names);
	pmuscope_controls_free();
	pmuscope_capabilities_close();
	pmuscope_backend_close();
	is_open = false;
}

static int init_component(int index)
{
	PAPI_component_info_t *info = &_pmuscope_vector.cmp_info;

	/* A forked child initialises with no shutdown. The core keeps the parent's event codes, so we do too.
	 */
	if (is_open) {
		hand_back();
		_papi_hwi_cleanup_all_presets();
	}
	is_open = true;
	pmuscope_presets_clear();
	pmuscope_backend_open();
	for (enum ps_side side = 0; side < PS_SIDES && !pmuscope_settings()->stock; side++)
		take_over(side);
	mend_sysdetect();
	make_room_for_sets();

	info->CmpIdx = index;
	info->initialized = 1;
	pmuscope_describe_versions(info);
	pmuscope_capabilities_serve(&_pmuscope_vector);
	return PAPI_OK;
}

static int shutdown_component(void)
{
	hand_back();
	pmuscope_natives_forget();
	return PAPI_OK;
}

papi_vector_t _pmuscope_vector = {
        .cmp_info = {.name = "pmuscope",
                     .short_name = "pmuscope",
                     .description = "Capabilities of this machine, by pmuscope " PMUSCOPE_VERSION,
                     .num_cntrs = PMUSCOPE_MAX_CAPABILITIES,
                     .num_mpx_cntrs = PMUSCOPE_MAX_CAPABILITIES,
                     .default_domain = PAPI_DOM_USER,
                     .available_domains = PAPI_DOM_USER,
                     .default_granularity = PAPI_GRN_THR,
                     .available_granularities = PAPI_GRN_THR},
        .size = {.context = 1,
                 .control_state = sizeof(struct pmuscope_capability_set),
                 .reg_value = 1,
                 .reg_alloc = 1},
        .init_component = init_component,
        .shutdown_component = shutdown_component,
        .shutdown_thread = pmuscope_leave_thread,
};
