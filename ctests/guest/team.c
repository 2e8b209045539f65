/* SPDX-License-Identifier: BSD-3-Clause */
#include "team.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

struct team *team;

static bool has_amd_controllers(void)
{
	static atomic_int known;

	if (!known)
		known = pmu_has("amd_umc_0", "") ? 1 : -1;
	return known > 0;
}

long long memory_bytes(long long work)
{
	const long long channels = MEMORY_CHANNELS * (MEMORY_CHANNELS + 1) / 2; /* the sum of their weights */

	return work * 64 * (has_amd_controllers() ? channels * (rate_of(0x10a) + rate_of(0x20a)) : 3 * 4);
}

const char *unit_event(int nth, const char *qualifiers)
{
	static _Thread_local char name[96];

	snprintf(name, sizeof name, "%s::event=%d:cpu=0%s",
	         has_amd_controllers() ? "amd_umc_0" : "uncore_imc_0", 0x20 + nth, qualifiers);
	return name;
}

long long unit_count(int nth, long long work)
{
	return work * (has_amd_controllers() ? rate_of(0x20U + (unsigned)nth) : 1);
}

bool unit_has_free_counters(int count)
{
	struct perf_event_attr attr = {.type = pmu_type(has_amd_controllers() ? "amd_umc_0" : "uncore_imc_0"),
	                               .config = 0x40,
	                               .pinned = 1,
	                               .disabled = 1};
	int fds[UNIT_COUNTERS] = {open_rival(attr, -1, 0, -1)};
	long long value;

	attr.pinned = attr.disabled = 0;
	for (int i = 1; i < count; i++)
		fds[i] = open_rival(attr, -1, 0, fds[0]);
	CHECK(!ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0));

	bool runs = read(fds[0], &value, sizeof value) > 0;
	while (count--)
		close(fds[count]);
	return runs;
}

static void form_team(int count)
{
	pthread_barrierattr_t shared;

	team = mmap(NULL, sizeof *team, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(team != MAP_FAILED);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	CHECK(!pthread_barrier_init(&team->barrier, &shared, (unsigned)count));
}

void meet(void)
{
	pthread_barrier_wait(&team->barrier);
}

struct member {
	void (*run)(int);
	int number;
};

static void play(void *member)
{
	((struct member *)member)->run(((struct member *)member)->number);
}

static void *play_in_thread(void *member)
{
	play(member);
	return NULL;
}

void run_threads(int count, void (*run)(int))
{
	struct member members[THREADS];
	pthread_t threads[THREADS];

	form_team(count);
	for (int i = 0; i < count; i++) {
		members[i] = (struct member){run, i};
		CHECK(!pthread_create(&threads[i], NULL, play_in_thread, &members[i]));
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

void run_processes(int count, void (*run)(int))
{
	pid_t children[THREADS];

	form_team(count);
	for (int i = 0; i < count; i++)
		children[i] = fork_child(play, &(struct member){run, i});
	for (int i = 0; i < count; i++)
		join_child(children[i]);
}

long long team_sum(int column)
{
	long long sum = 0;

	for (int i = 0; i < THREADS; i++)
		sum += team->values[i][column];
	return sum;
}

int team_nonzero(int column)
{
	int count = 0;

	for (int i = 0; i < THREADS; i++)
		count += team->values[i][column] != 0;
	return count;
}

long long fewest_calls_in_a_read(int set)
{
	unsigned long long id = strtoull(first_line(TRACING "/events/raw_syscalls/sys_enter/id"), NULL, 10);
	int fd = open_rival((struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = id}, 0, -1, -1);
	long long fewest = LLONG_MAX, before, after, value;

	/* A read that follows a pause makes sure that the unit is alive, and the emulator makes pauses. */
	for (int i = 0; i < 100; i++) {
		CHECK_EQ(read(fd, &before, sizeof before), sizeof before);
		OK(PAPI_read(set, &value));
		CHECK_EQ(read(fd, &after, sizeof after), sizeof after);
		if (after - before - 1 < fewest)
			fewest = after - before - 1;
	}
	close(fd);
	return fewest;
}
