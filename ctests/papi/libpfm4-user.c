/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that calls libpfm4, and leaves its initialisation to PAPI. */
#include "support.h"

#include <perfmon/pfmlib_perf_event.h>

TEST(libpfm4_is_ready_when_papi_is)
{
	struct perf_event_attr attr = {.size = sizeof attr};
	pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};

	CHECK_EQ(pfm_find_event("perf::PAGE-FAULTS"), PFM_ERR_NOINIT);
	CHECK_EQ(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	CHECK_EQ(pfm_get_os_event_encoding("perf::PAGE-FAULTS", PFM_PLM3, PFM_OS_PERF_EVENT, &request),
	         PFM_SUCCESS);
	CHECK_EQ(attr.config, PERF_COUNT_SW_PAGE_FAULTS);
}
