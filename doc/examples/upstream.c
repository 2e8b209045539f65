/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Shows the faults of PAPI's core that upstream.md reports. It needs only PAPI and software events.
 *
 *     cc -D_GNU_SOURCE upstream.c -lpapi -pthread -o upstream && ./upstream [FAULT]
 *
 * Each fault gets a process, and a line that ends in "shows", "absent" or "untried".
 */
#include <papi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAULTS "perf::PAGE-FAULTS"
#define CLOCK "perf::TASK-CLOCK"

enum {
	ABSENT,
	SHOWS,
	UNTRIED
};

static void need(int status)
{
	if (status != PAPI_OK)
		_exit(UNTRIED);
}

static void initialise(void)
{
	need(PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT);
	need(PAPI_thread_init(pthread_self));
}

static int code_of(const char *name)
{
	int code;

	need(PAPI_event_name_to_code(name, &code));
	return code;
}

/* The second event may be NULL. */
static int set_of(const char *first, const char *second)
{
	int set = PAPI_NULL;

	need(PAPI_create_eventset(&set));
	need(PAPI_add_named_event(set, first));
	need(second ? PAPI_add_named_event(set, second) : PAPI_OK);
	return set;
}

static void touch_pages(size_t count)
{
	size_t size = (size_t)getpagesize();
	char *pages = mmap(NULL, count * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		pages[i * size] = 1;
	munmap(pages, count * size);
}

static void *in_thread(void *(*work)(void *))
{
	pthread_t thread;
	void *result;

	need(pthread_create(&thread, NULL, work, NULL));
	pthread_join(thread, &result);
	return result;
}

static volatile long long signals; /* for the set's first event */

static void on_overflow(int set, void *address, long long vector, void *context)
{
	int index = -1;

	(void)address, (void)context;
	PAPI_get_overflow_event_index(set, vector, &index, &(int){1});
	signals += index == 0;
}

static void define_event(const char *formula)
{
	static char path[32];
	int fd = memfd_create("events", 0);

	if (!fork()) {
		initialise();
		for (char *const *pmu = PAPI_get_component_info(0)->pmu_names; *pmu; pmu++)
			dprintf(fd, "CPU,%s\n", *pmu);
		_exit(0);
	}
	wait(NULL);
	dprintf(fd, "EVENT,MINE,DERIVED_INFIX,%s,%s,perf::MAJOR-FAULTS\n", formula, FAULTS);
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	setenv("PAPI_USER_EVENTS_FILE", path, 1);
}

static bool misspelt(void)
{
	initialise();
	return PAPI_event_name_to_code("NO_SUCH_EVENT", &(int){0}) != PAPI_ENOEVNT;
}

static bool strtok_loop(void)
{
	char names[] = "PAPI_TOT_INS,PAPI_TOT_CYC", *place;

	initialise();
	place = strtok(names, ",");
	PAPI_event_name_to_code(place, &(int){0});
	return strtok(NULL, ",") != names + sizeof "PAPI_TOT_INS";
}

static bool reinitialise(void)
{
	int code;

	initialise();
	code_of("PAPI_TOT_INS");
	PAPI_shutdown();
	initialise();
	return PAPI_event_name_to_code("PAPI_TOT_INS", &code) != PAPI_OK || code != PAPI_TOT_INS;
}

static void *look_up(void *unused)
{
	code_of(FAULTS);
	return unused;
}

static bool new_thread(void)
{
	initialise();
	return in_thread(look_up);
}

static int left_set;

static void *leave_a_set(void *unused)
{
	need(PAPI_register_thread());
	left_set = set_of(FAULTS, NULL);
	need(PAPI_unregister_thread());
	return unused;
}

static bool unregister(void)
{
	initialise();
	in_thread(leave_a_set);
	return PAPI_state(left_set, &(int){0}) != PAPI_ENOEVST;
}

static bool removal(void)
{
	long long count = 0;

	initialise();

	int set = set_of(CLOCK, FAULTS);
	need(PAPI_overflow(set, code_of(FAULTS), 100, 0, on_overflow));
	need(PAPI_remove_named_event(set, CLOCK));
	if (PAPI_start(set) != PAPI_OK)
		return true;
	touch_pages(1000);
	PAPI_stop(set, &count);
	return count < 1000 || signals < 10;
}

/* The second region's first signal should come long before the count at which the first region ended. */
static bool deadlines(void)
{
	long long counts[2];

	initialise();

	int set = set_of(CLOCK, NULL);
	need(PAPI_overflow(set, code_of(CLOCK), 20000000, PAPI_OVERFLOW_FORCE_SW, on_overflow));
	alarm(120);
	for (int region = 0; region < 2; region++) {
		signals = 0;
		need(PAPI_start(set));
		while (signals < (region ? 1 : 40))
			continue;
		need(PAPI_stop(set, &counts[region]));
	}
	return counts[1] > counts[0] / 2;
}

static bool failed_stop(void)
{
	int state;

	initialise();

	int set = set_of(FAULTS, NULL);
	need(PAPI_start(set));
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	need(PAPI_stop(set, &(long long){0}) == PAPI_OK);
	need(PAPI_state(set, &state));
	return state & PAPI_RUNNING;
}

static bool accumulate(void)
{
	long long sum = 0, all = 0;

	initialise();

	int set = set_of(CLOCK, NULL);
	need(PAPI_start(set));

	long long began = PAPI_get_virt_nsec();
	for (int i = 0; i < 100000; i++)
		need(PAPI_accum(set, &sum));
	all = PAPI_get_virt_nsec() - began;
	return sum < all * 9 / 10;
}

static long long count_mine(int *status)
{
	long long count = 0;

	initialise();

	int set = set_of("MINE", NULL);
	need(PAPI_start(set));
	touch_pages(1000);
	*status = PAPI_stop(set, &count);
	return count;
}

static bool user_event(void)
{
	int status;

	define_event("N0+N1");
	return count_mine(&status) < 1000;
}

static bool infix(void)
{
	int status;

	define_event("N0-N0-N0+N1");
	return count_mine(&status) > 0;
}

static bool division(void)
{
	int status;

	define_event("N0/(N1-N1)");
	count_mine(&status);
	return status == PAPI_OK;
}

static const struct fault {
	const char *name;
	bool (*shows)(void);
} faults[] = {
        {"misspelt", misspelt},     {"strtok", strtok_loop},    {"reinitialise", reinitialise},
        {"user-event", user_event}, {"new-thread", new_thread}, {"unregister", unregister},
        {"removal", removal},       {"deadlines", deadlines},   {"failed-stop", failed_stop},
        {"accumulate", accumulate}, {"infix", infix},           {"division", division},
};

int main(int argc, char **argv)
{
	for (const struct fault *fault = faults; fault < faults + sizeof faults / sizeof *faults; fault++) {
		int status;

		if (argc > 1 && strcmp(argv[1], fault->name) != 0)
			continue;
		if (!fork())
			_exit(fault->shows());
		wait(&status);
		if (WIFSIGNALED(status))
			printf("%s: signal %d, so it shows\n", fault->name, WTERMSIG(status));
		else
			printf("%s: %s\n", fault->name,
			       (const char *[]){"absent", "shows", "untried"}[WEXITSTATUS(status) % 3]);
		fflush(stdout);
	}
	return 0;
}
