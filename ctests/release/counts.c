/* SPDX-License-Identifier: BSD-3-Clause */
/* What an installation must do: serve PAPI's first component from pmuscope, and count a known number of
 * faults. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGES = 1000,
	STRAY_FAULTS = 30,
	SKIPPED = 77
};

static void check(int status, const char *action)
{
	if (status >= PAPI_OK)
		return;
	printf("cannot %s: error %d\n", action, status);
	exit(status == PAPI_EPERM ? SKIPPED : EXIT_FAILURE);
}

static void touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory == MAP_FAILED ? PAPI_ENOMEM : PAPI_OK, "map memory");
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
}

int main(void)
{
	int set = PAPI_NULL, code;
	long long faults;

	check(PAPI_library_init(PAPI_VER_CURRENT), "initialise PAPI");
	check(PAPI_event_name_to_code("pmuscope:::BACKEND=pmuscope", &code), "find that pmuscope serves");
	check(PAPI_create_eventset(&set), "create an event set");
	check(PAPI_add_named_event(set, "perf::PAGE-FAULTS"), "add perf::PAGE-FAULTS");
	check(PAPI_start(set), "start");
	touch_pages();
	check(PAPI_stop(set, &faults), "stop");

	printf("%lld faults for %d pages\n", faults, PAGES);
	return faults >= PAGES && faults <= PAGES + STRAY_FAULTS ? EXIT_SUCCESS : EXIT_FAILURE;
}
