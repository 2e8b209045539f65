/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/once.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/lockfile.h"
#include "kernel/self.h"

enum {
	TURN_PATIENCE_MS = 10000
};

/* Record locks tell only processes apart. Each claim here keeps the file of locks open. */
static struct ps_claim *held[64];

static struct ps_claim **list_for(uint64_t key)
{
	return &held[key % PS_COUNT(held)];
}

static const struct ps_claim *find_held(uint64_t key)
{
	const struct ps_claim *claim = *list_for(key);

	while (claim && claim->key != key)
		claim = claim->next_held;
	return claim;
}

int ps_once_check(struct ps_error *error)
{
	int cause = ps_lockfile_open(error);

	if (!cause)
		ps_lockfile_close();
	return cause;
}

static bool is_another_threads(const struct ps_claim *claim)
{
	const struct ps_claim *rival = find_held(claim->key);

	return rival && rival->holder != ps_self()->serial;
}

static int take(struct ps_claim *claim, struct ps_error *error)
{
	bool is_ours = false;

	if (!is_another_threads(claim) && ps_lockfile_try(claim->key, &is_ours, error))
		return (int)error->cause;
	if (!is_ours)
		return PS_OK;
	if (ps_lockfile_open(error))
		return (int)error->cause;
	claim->holder = ps_self()->serial;
	claim->next_held = *list_for(claim->key);
	*list_for(claim->key) = claim;
	return PS_OK;
}

/*
 * A job's processes take turns at this, so that one gets all the units of an event that they all ask for.
 * The sum is right without that too.
 */
static int begin_turn(const struct ps_claims *claims, struct ps_error *error)
{
	int cause = ps_lockfile_open(error);

	if (!cause)
		ps_lockfile_await(claims->job, TURN_PATIENCE_MS);
	return cause;
}

static void end_turn(const struct ps_claims *claims)
{
	ps_lockfile_unlock(claims->job);
	ps_lockfile_close();
}

int ps_once_claim(struct ps_claims *claims, struct ps_error *error)
{
	size_t i = 0;
	int cause = PS_OK;

	while (i < claims->count && is_another_threads(&claims->claims[i]))
		i++;
	if (i == claims->count)
		return PS_OK;
	if (begin_turn(claims, error))
		return (int)error->cause;
	for (; !cause && i < claims->count; i++)
		cause = take(&claims->claims[i], error);
	end_turn(claims);
	return cause;
}

static void give_up(struct ps_claim *claim)
{
	struct ps_claim **link = list_for(claim->key);

	while (*link != claim)
		link = &(*link)->next_held;
	*link = claim->next_held;
	claim->holder = 0;
	if (!find_held(claim->key))
		ps_lockfile_unlock(claim->key);
	ps_lockfile_close();
}

void ps_once_give_up(struct ps_claims *claims)
{
	struct ps_error ignored; /* the locks went with the descriptor */
	size_t i = 0;

	while (i < claims->count && !claims->claims[i].holder)
		i++;

	bool has_turn = i < claims->count && !begin_turn(claims, &ignored);
	for (; i < claims->count; i++)
		if (claims->claims[i].holder)
			give_up(&claims->claims[i]);
	if (has_turn)
		end_turn(claims);
}

void ps_once_forget(void)
{
	memset((void *)held, 0, sizeof held);
}
