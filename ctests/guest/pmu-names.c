/* SPDX-License-Identifier: BSD-3-Clause */
/* Firmware decides what an Arm PMU is called. On the board with one CPU, sysfs is made to show each name. */
#include "arm.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct view {
	const char *name;
	bool presets[PAPI_MAX_PRESET_EVENTS];
};

static void look_at_presets(void *argument)
{
	struct view *view = argument;
	char path[128];

	context("%s", view->name);
	hide_directory(DEVICES);
	snprintf(path, sizeof path, DEVICES "/%s", view->name);
	CHECK_EQ(symlink("/sys/devices/armv8_pmuv3", path), 0);
	CHECK_EQ(symlink("/sys/devices/software", DEVICES "/software"), 0);

	init_papi();
	for (int i = 0; i < LENGTH(view->presets); i++)
		view->presets[i] = PAPI_query_event(PAPI_PRESET_MASK | i) == PAPI_OK;
	int set = SET_OF("PAPI_TOT_INS", "PAPI_TOT_CYC");
	OK(PAPI_start(set));
	run_instructions(10 * MILLION);
	CHECK_NEAR(stop_first(set), 10 * MILLION, 0.1);
}

TEST(the_same_presets_under_every_name)
{
	static const char *const names[] = {"armv8_pmuv3", "armv8_pmuv3_0", "armv8_cortex_a53"};
	struct view *views = mmap(NULL, LENGTH(names) * sizeof *views, PROT_READ | PROT_WRITE,
	                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(views != MAP_FAILED);
	for (int i = 0; i < LENGTH(names); i++) {
		views[i].name = names[i];
		join_child(fork_child(look_at_presets, &views[i]));
		for (int preset = 0; preset < PAPI_MAX_PRESET_EVENTS; preset++) {
			context("%s, preset %#x", names[i], (unsigned)preset);
			CHECK_EQ(views[i].presets[preset], views[0].presets[preset]);
		}
	}
}
