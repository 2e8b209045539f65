/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/selftest/team.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "tool/text.h"
#include "tool/tool.h"

struct member {
	struct selftest_team *team;
	pthread_t thread;
	uint64_t steps;
	double work, end, cpu_seconds; /* of the last round */
};

struct selftest_team {
	struct ps_cpuset cpus;
	pthread_mutex_t starting; /* held until the barrier has been made for the threads that started */
	pthread_barrier_t barrier;
	const struct selftest_task *task; /* NULL ends the threads */
	double deadline;
	atomic_size_t behind; /* members that have yet to take the least steps */
	size_t count;
	struct member members[];
};

static void work(struct member *member)
{
	struct selftest_team *team = member->team;
	const struct selftest_task *task = team->task;
	size_t index = (size_t)(member - team->members);
	double cpu_start = tool_clock(CLOCK_THREAD_CPUTIME_ID);
	uint64_t steps = 0, done = 0;

	do {
		done += task->step(task->context, index, member->steps + steps);
		if (++steps == MAX(task->least_steps, 1))
			team->behind--;
	} while (team->behind || tool_now() < team->deadline);
	member->cpu_seconds = tool_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_start;
	member->end = tool_now();
	member->steps += steps;
	member->work = (double)done;
}

/* False if the team ends instead. */
static bool join_round(struct member *member)
{
	pthread_barrier_wait(&member->team->barrier);
	if (!member->team->task)
		return false;
	work(member);
	pthread_barrier_wait(&member->team->barrier);
	return true;
}

static void *serve(void *argument)
{
	struct member *member = argument;

	pthread_mutex_lock(&member->team->starting);
	pthread_mutex_unlock(&member->team->starting);
	while (join_round(member))
		continue;
	return NULL;
}

static int move_to(int cpu, struct ps_error *error)
{
	return tool_move_to(cpu)
	               ? PS_OK
	               : ps_fail(error, PS_SYSTEM, "cannot run on CPU %d: %s", cpu, strerror(errno));
}

/* A thread inherits its creator's CPU. */
static int start_member(struct selftest_team *team, int cpu, struct ps_error *error)
{
	struct member *member = &team->members[team->count];

	if (move_to(cpu, error))
		return (int)error->cause;
	member->team = team;

	int errnum = pthread_create(&member->thread, NULL, serve, member);
	if (errnum)
		return ps_fail(error, PS_SYSTEM, "cannot start a thread for CPU %d: %s", cpu,
		               strerror(errnum));
	team->count++;
	return PS_OK;
}

int selftest_team_start(struct selftest_team **out, const struct ps_cpuset *cpus, struct ps_error *error)
{
	struct selftest_team *team =
	        tool_need(calloc(1, sizeof *team + (size_t)ps_cpuset_count(cpus) * sizeof *team->members));
	int first = ps_cpuset_next(cpus, -1), cause = PS_OK;

	team->cpus = *cpus;
	team->members[team->count++].team = team;
	pthread_mutex_init(&team->starting, NULL);
	pthread_mutex_lock(&team->starting);
	for (int cpu = first; !cause && (cpu = ps_cpuset_next(cpus, cpu)) >= 0;)
		cause = start_member(team, cpu, error);
	pthread_barrier_init(&team->barrier, NULL, (unsigned)team->count);
	pthread_mutex_unlock(&team->starting);
	if (cause || move_to(first, error)) {
		selftest_team_end(team);
		return (int)error->cause;
	}
	*out = team;
	return PS_OK;
}

void selftest_team_end(struct selftest_team *team)
{
	team->task = NULL;
	join_round(team->members);
	for (size_t i = 1; i < team->count; i++)
		pthread_join(team->members[i].thread, NULL);
	pthread_barrier_destroy(&team->barrier);
	pthread_mutex_destroy(&team->starting);
	tool_move_within(&team->cpus);
	free(team);
}

struct selftest_round selftest_team_run(struct selftest_team *team, const struct selftest_task *task)
{
	struct selftest_round round = {0};
	double start = tool_now(), cpu_seconds = 0;

	team->task = task;
	team->deadline = start + task->seconds;
	team->behind = team->count;
	join_round(team->members);
	for (size_t i = 0; i < team->count; i++) {
		round.work += team->members[i].work;
		round.seconds = MAX(round.seconds, team->members[i].end - start);
		cpu_seconds += team->members[i].cpu_seconds;
	}
	round.cpu_share = MIN(1, cpu_seconds / (double)team->count / round.seconds);
	return round;
}
