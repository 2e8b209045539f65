/* SPDX-License-Identifier: BSD-3-Clause */
/* One thread on each CPU of a set, which work in rounds. The caller is the first of them. */
#ifndef PS_TOOL_SELFTEST_TEAM_H
#define PS_TOOL_SELFTEST_TEAM_H

#include "base/error.h"
#include "machine/cpuset.h"

struct selftest_team;

/*
 * Every member takes steps until the time is up and all have taken the least number. So fast cores do not
 * wait for slow ones, and a round lasts about as long on any machine.
 */
struct selftest_task {
	/* Returns the work that it did. A member's steps are numbered on from one round to the next. */
	uint64_t (*step)(const void *context, size_t member, uint64_t number);
	const void *context;
	uint64_t least_steps;
	double seconds;
};

struct selftest_round {
	double work, seconds;
	double cpu_share; /* of that time, in which the average member had its CPU */
};

/* The caller stays on the first CPU until it ends the team, and may then run on all of them. */
int selftest_team_start(struct selftest_team **out, const struct ps_cpuset *cpus, struct ps_error *error);
void selftest_team_end(struct selftest_team *team);

struct selftest_round selftest_team_run(struct selftest_team *team, const struct selftest_task *task);

#endif
