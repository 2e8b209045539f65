/* SPDX-License-Identifier: BSD-3-Clause */
/* OpenMP's threads, named by their number in the team, across several parallel regions. */
#include "support.h"

#ifdef _OPENMP
#include <omp.h>

enum {
	TEAM = 8
};

static unsigned long team_member(void)
{
	return (unsigned long)omp_get_thread_num();
}

TEST(each_member_counts_itself_across_regions)
{
	int sets[TEAM];
	long long counts[TEAM] = {0};
	init_papi();
	OK(PAPI_thread_init(team_member));
	omp_set_dynamic(0);

#pragma omp parallel num_threads(TEAM)
	{
		OK(PAPI_register_thread());
		sets[team_member()] = SET_OF("perf::PAGE-FAULTS");
		OK(PAPI_start(sets[team_member()]));
	}
#pragma omp parallel num_threads(TEAM)
	touch_pages(1000 * (1 + (long)team_member()));
#pragma omp parallel num_threads(TEAM)
	{
		OK(PAPI_stop(sets[team_member()], &counts[team_member()]));
		destroy_set(sets[team_member()]);
	}

	for (int i = 0; i < TEAM; i++)
		CHECK_FAULTS(counts[i], 1000LL * (1 + i));
	CHECK_EQ(open_counters(), 0);
	PAPI_shutdown();
}
#else
TEST(each_member_counts_itself_across_regions)
{
	skip("the compiler has no OpenMP");
}
#endif
