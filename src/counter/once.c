/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/once.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/lockfile.h"
#include "kernel/syscall.h"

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

	return rival && !ps_is_self(&rival->holder->thread);
}

static int take(struct ps_claims *claims, struct ps_claim *claim, struct ps_error *error)
{
	bool is_ours = false;

	if (!is_another_threads(claim) && ps_lockfile_try(claim->key, &is_ours, error))
		return (int)error->cause;
	if (!is_ours)
		return PS_OK;
	if (ps_lockfile_open(error))
		return (int)error->cause;
	claim->holder = claims;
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

/* The kernel drops that list before pthread_join() returns, and the thread's id only later. */
static bool has_ended(const struct ps_claims *claims)
{
	long list = ps_sys_robust_list(claims->thread.tid);

	return list == -ESRCH || (!list && claims->robust_list > 0);
}

/* The high-level API never stops a thread's set, so a holder would otherwise outlast its thread. */
static void depose_ended(const struct ps_claims *claims)
{
	const struct ps_claims *living = NULL;

	for (size_t i = 0; i < claims->count; i++)
		for (const struct ps_claim *rival;
		     (rival = find_held(claims->claims[i].key)) && rival->holder != living;) {
			struct ps_claims *holder = rival->holder;

			if (has_ended(holder)) {
				holder->are_lost = true;
				ps_once_give_up(holder);
			} else {
				living = holder;
			}
		}
}

int ps_once_claim(struct ps_claims *claims, struct ps_error *error)
{
	size_t i = 0;
	int cause = PS_OK;

	claims->are_lost = false;
	claims->thread = *ps_self();
	depose_ended(claims);
	while (i < claims->count && is_another_threads(&claims->claims[i]))
		i++;
	if (i == claims->count)
		return PS_OK;
	if (begin_turn(claims, error))
		return (int)error->cause;
	claims->robust_list = ps_sys_robust_list(claims->thread.tid);
	for (; !cause && i < claims->count; i++)
		cause = take(claims, &claims->claims[i], error);
	end_turn(claims);
	return cause;
}

static void give_up(struct ps_claim *claim)
{
	struct ps_claim **link = list_for(claim->key);

	while (*link != claim)
		link = &(*link)->next_held;
	*link = claim->next_held;
	claim->holder = NULL;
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
