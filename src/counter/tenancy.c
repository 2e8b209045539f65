/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/tenancy.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "counter/run.h"
#include "kernel/self.h"

enum {
	CACHE_LINE = 128
};

struct ps_tenancy {
	_Alignas(CACHE_LINE) _Atomic(struct ps_layout *) kept;
	atomic_int evictors; /* threads that may be using the layout that they took from `kept` */
	pid_t thread;
	int holders;
	struct ps_tenancy *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ps_tenancy *tenancies;
static atomic_int visitors;

/* The parent's counters are not the child's to switch off. */
static void forget_parent(void)
{
	pthread_mutex_init(&lock, NULL);
	tenancies = NULL;
	visitors = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_parent);
}

struct ps_tenancy *ps_tenancy_hold(void)
{
	pid_t self = ps_self();

	pthread_mutex_lock(&lock);
	struct ps_tenancy *tenancy = tenancies;
	while (tenancy && tenancy->thread != self)
		tenancy = tenancy->next;
	if (!tenancy && (tenancy = aligned_alloc(CACHE_LINE, sizeof *tenancy))) {
		*tenancy = (struct ps_tenancy){.thread = self, .next = tenancies};
		tenancies = tenancy;
	}
	if (tenancy)
		tenancy->holders++;
	pthread_mutex_unlock(&lock);
	return tenancy;
}

void ps_tenancy_drop(struct ps_tenancy *tenancy)
{
	if (!tenancy)
		return;
	pthread_mutex_lock(&lock);
	if (!--tenancy->holders) {
		struct ps_tenancy **link = &tenancies;

		while (*link && *link != tenancy)
			link = &(*link)->next;
		if (*link)
			*link = tenancy->next;
		free(tenancy);
	}
	pthread_mutex_unlock(&lock);
}

static void give_up(const struct ps_layout *layout)
{
	struct ps_error ignored; /* a set that then finds no free counter says so itself */

	if (layout)
		ps_run_disable(layout, PS_ALL_GROUPS, &ignored);
}

static void replace(struct ps_tenancy *tenancy, struct ps_layout *layout)
{
	tenancy->evictors++;
	give_up(atomic_exchange(&tenancy->kept, layout));
	tenancy->evictors--;
}

void ps_tenancy_evict(struct ps_tenancy *tenancy)
{
	if (tenancy->kept)
		replace(tenancy, NULL);
}

void ps_tenancy_keep(struct ps_tenancy *tenancy, struct ps_layout *layout)
{
	struct ps_layout *nothing = NULL;

	if (!atomic_compare_exchange_strong(&tenancy->kept, &nothing, layout))
		replace(tenancy, layout);
	/* A visitor counts itself before it evicts, so one of us sees the other. */
	if (visitors)
		ps_tenancy_evict(tenancy);
}

bool ps_tenancy_reclaim(struct ps_tenancy *tenancy, struct ps_layout *layout)
{
	if (atomic_compare_exchange_strong(&tenancy->kept, &layout, NULL))
		return true;
	while (tenancy->evictors)
		sched_yield();
	return false;
}

void ps_tenancy_begin_visit(void)
{
	visitors++;
	pthread_mutex_lock(&lock);
	for (struct ps_tenancy *tenancy = tenancies; tenancy; tenancy = tenancy->next)
		ps_tenancy_evict(tenancy);
	pthread_mutex_unlock(&lock);
}

void ps_tenancy_end_visit(void)
{
	visitors--;
}
