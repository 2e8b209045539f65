/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Apple's driver refuses a core event that would count guests too, and so does x86's while a guest has the
 * PMU. No emulated machine does, so this program's syscall() adds that rule to the x86 guest's driver.
 */
#include "x86.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static int core_events;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc uses a reserved one */
long syscall(long number, ...)
{
	long (*next)(long, ...);
	void *arguments[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < LENGTH(arguments); i++)
		arguments[i] = va_arg(list, void *);
	va_end(list);

	const struct perf_event_attr *attr = arguments[0];
	if (number == SYS_perf_event_open &&
	    (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	     attr->type == PERF_TYPE_RAW)) {
		core_events++;
		if (!attr->exclude_guest) {
			errno = EOPNOTSUPP;
			return -1;
		}
	}
	*(void **)&next = dlsym(RTLD_NEXT, "syscall");
	return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
	            arguments[5]);
}

AFTER_EACH
{
	CHECK(core_events > 0);
}

static void check_instructions(int set)
{
	ADD(set, "PAPI_TOT_INS");
	OK(PAPI_start(set));
	work(123);
	CHECK_EQ(stop_first(set), 123);
}

TEST(the_counters_are_found)
{
	init_papi();
	CHECK(PAPI_get_component_info(0)->num_cntrs >= 6 + SOFTWARE_EVENTS);
}

TEST(a_set_counts_beside_the_watchdog)
{
	start_watchdog();
	init_verbose();
	check_instructions(empty_set(0));
}

TEST(an_inherited_set_counts)
{
	init_verbose();
	check_instructions(inheriting_set());
}
