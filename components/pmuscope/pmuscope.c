/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The component that PAPI is configured with. The core initialises it before perf_event and
 * perf_event_uncore, which lets it put our own two in their places. Its events are the capabilities.
 */
#include "capabilities.h"
#include "eventset.h"
#include "papi_compat.h"
#include "pmuscope-version.h"
#include "presets.h"
#include "probe/capability.h"
#include "vectors.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): PAPI names it */
extern papi_vector_t _pmuscope_vector;

static void close_state(bool is_shutdown)
{
	if (!pmuscope.settings.stock)
		pmuscope_hand_back(is_shutdown);
	memset(_pmuscope_vector.cmp_info.pmu_names, 0, sizeof _pmuscope_vector.cmp_info.pmu_names);
	pmuscope_eventsets_free();
	pmuscope_formulas_free();
	ps_capabilities_free(pmuscope.capabilities);
	ps_catalog_close(pmuscope.catalog);
	pmuscope.capabilities = NULL;
	pmuscope.catalog = NULL;
	pmuscope.is_open = false;
}

static int init_component(int index)
{
	PAPI_component_info_t *info = &_pmuscope_vector.cmp_info;

	if (pmuscope.is_open) /* a forked child initialises with no shutdown */
		close_state(false);
	pmuscope.is_open = true;
	pmuscope.own_vector = &_pmuscope_vector;
	ps_settings_from_environment(&pmuscope.settings, &pmuscope.failure);
	if (!pmuscope.settings.stock) {
		pmuscope_vectors_reset();
		pmuscope_take_over();
	}
	info->CmpIdx = index;
	info->initialized = 1;
	pmuscope_describe_versions(info);
	pmuscope_capabilities_serve(&_pmuscope_vector);
	return PAPI_OK;
}

static int shutdown_component(void)
{
	close_state(true);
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
