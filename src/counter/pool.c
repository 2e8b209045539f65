/* SPDX-License-Identifier: BSD-3-Clause */
#include "counter/pool.h"

#include <sys/mman.h>

#include "base/memory.h"
#include "counter/use.h"

/* One of the kernel's groups. It is mapped, because a start may not call malloc(). */
struct ps_lender {
	struct ps_group group;
	struct ps_lender *next;
	unsigned loans, running; /* the members that point here, and those of them that have started */
	bool is_dead;            /* it serves only those that are running */
	unsigned users[PS_MOST_SOLE];
	struct ps_member members[PS_MOST_SOLE];
};

static struct ps_lender *lenders[256];

static struct ps_lender **list_for(const struct ps_unit *unit)
{
	return &lenders[ps_hash(0, (const void *)&unit, sizeof(uintptr_t)) % PS_COUNT(lenders)];
}

#define each_member(member, group)                                                                           \
	for (struct ps_member *member = (group)->members; member != (group)->members + (group)->size;        \
	     member++)

/*
 * The kernel reads some uncore groups on the caller's CPU if that is in their package, and so would read
 * another die's registers. It does not if a software event is among the members.
 */
static bool needs_dummy(const struct ps_unit *unit)
{
	return unit->scope == PS_DOMAIN_DIE;
}

static size_t index_in(const struct ps_lender *lender, const struct ps_member *member)
{
	return ps_group_find(&lender->group, &member->encoding, &member->sampling);
}

/* A leader counts for as long as any member of its group is in use. */
static bool is_counting(const struct ps_lender *lender, size_t index)
{
	return index < lender->group.size && (index ? lender->users[index] : lender->running);
}

static void destroy(struct ps_lender *lender)
{
	struct ps_lender **link = list_for(lender->group.unit);

	while (*link != lender)
		link = &(*link)->next;
	*link = lender->next;
	ps_group_close(&lender->group);
	munmap(lender, sizeof *lender);
}

static void lend(struct ps_member *member, struct ps_lender *lender)
{
	struct ps_loan *loan = &member->loan;
	struct ps_lender *before = loan->lender;

	loan->is_missing = false;
	if (lender == before)
		return;
	loan->lender = lender;
	if (lender) {
		lender->loans++;
		loan->fd = lender->members->fd;
		loan->id = lender->members->id;
		loan->reading_size = lender->group.reading_size;
		loan->index = index_in(lender, member);
	}
	if (before && !--before->loans)
		destroy(before);
}

/* A group that takes turns has one pair of times, so its counters must all be of one lender. */
static bool can_serve(const struct ps_lender *lender, const struct ps_group *group)
{
	if (lender->group.unit != group->unit || lender->is_dead || !lender->running)
		return false;
	if (group->request.pinned)
		return lender->group.request.pinned;
	each_member (member, group)
		if (member->loan.is_missing && !is_counting(lender, index_in(lender, member)))
			return false;
	return true;
}

static void borrow_running(struct ps_group *group, struct ps_lender *lender)
{
	each_member (member, group)
		if (member->loan.is_missing && is_counting(lender, index_in(lender, member)))
			lend(member, lender);
}

/* Whether it is disabled, and has the missing counters and no others. */
static bool is_spare_for(const struct ps_lender *lender, const struct ps_group *group, size_t missing)
{
	if (lender->group.unit != group->unit || lender->is_dead || lender->running ||
	    lender->group.request.pinned != group->request.pinned ||
	    lender->group.size != missing + needs_dummy(group->unit))
		return false;
	each_member (member, group)
		missing -= member->loan.is_missing && index_in(lender, member) < lender->group.size;
	return !missing;
}

static void enlist(struct ps_lender *lender, const struct ps_encoding *encoding)
{
	lender->members[lender->group.size++] = (struct ps_member){.encoding = *encoding, .fd = -1};
	lender->group.value_count++;
}

static struct ps_lender *open_missing(const struct ps_group *group, struct ps_error *error)
{
	struct ps_lender *lender =
	        mmap(NULL, sizeof *lender, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (lender == MAP_FAILED) {
		ps_fail_memory(error);
		return NULL;
	}
	lender->group = (struct ps_group){.members = lender->members,
	                                  .pmu = group->pmu,
	                                  .unit = group->unit,
	                                  .request = group->request,
	                                  .machine = group->machine};
	each_member (member, group)
		if (member->loan.is_missing)
			enlist(lender, &member->encoding);
	if (needs_dummy(group->unit))
		enlist(lender, &ps_dummy);
	lender->next = *list_for(group->unit);
	atomic_thread_fence(memory_order_release); /* another thread's fork may see it at once */
	*list_for(group->unit) = lender;
	if (!ps_group_reopen(&lender->group, error))
		return lender;
	destroy(lender);
	return NULL;
}

static int borrow_missing(struct ps_group *group, struct ps_error *error)
{
	struct ps_lender *lender = *list_for(group->unit);
	size_t missing = 0;

	each_member (member, group)
		missing += member->loan.is_missing;
	if (!missing)
		return PS_OK;
	while (lender && !is_spare_for(lender, group, missing))
		lender = lender->next;
	if (!lender && !(lender = open_missing(group, error)))
		return (int)error->cause;
	each_member (member, group)
		if (member->loan.is_missing)
			lend(member, lender);
	return PS_OK;
}

int ps_pool_borrow(struct ps_group *group, struct ps_error *error)
{
	each_member (member, group) {
		member->loan.is_missing = member->loan.is_wanted;
		if (!member->loan.is_wanted)
			lend(member, NULL);
	}
	for (struct ps_lender *lender = *list_for(group->unit); lender; lender = lender->next)
		if (can_serve(lender, group))
			borrow_running(group, lender);
	return borrow_missing(group, error);
}

void ps_pool_return(struct ps_group *group)
{
	each_member (member, group)
		lend(member, NULL);
}

static bool is_alive(struct ps_lender *lender)
{
	union ps_sole_reading now;
	struct ps_error ignored;

	return ps_group_check_descriptor(&lender->group) &&
	       !ps_group_read(&lender->group, &now.reading, &ignored) &&
	       !ps_group_check_alive(&lender->group, &now.reading, &ignored);
}

void ps_pool_discard(struct ps_group *group)
{
	each_member (member, group) {
		struct ps_lender *lender = member->loan.lender;

		if (lender && !lender->is_dead)
			lender->is_dead = !lender->running || !is_alive(lender);
	}
	ps_pool_return(group);
}

int ps_pool_start(struct ps_group *group, struct ps_error *error)
{
	int result = 0;

	each_member (member, group) {
		struct ps_loan *loan = &member->loan;
		struct ps_lender *lender = loan->lender;

		if (!lender)
			continue;
		loan->has_started = loan->is_first = true;
		for (const struct ps_member *earlier = group->members; earlier != member; earlier++)
			loan->is_first &= earlier->loan.lender != lender;
		loan->last_enabled = INT64_MAX; /* so the first read makes sure that it is alive */
		lender->users[loan->index]++;
		if (!lender->running++ && (result = ps_group_enable(&lender->group)))
			return ps_group_fail_switch(&lender->group, result, error);
	}
	return PS_OK;
}

/*
 * A member that nobody uses gives up its counter. It stays off while its group runs, because taking one again
 * could fail the whole group.
 */
static void retire(const struct ps_lender *lender, size_t index)
{
	const struct ps_member *member = &lender->members[index];

	if (lender->running && index && !lender->users[index] && ps_is_counter(member->fd, member->id))
		ps_sys_ioctl(member->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void ps_pool_stop(struct ps_group *group)
{
	each_member (member, group) {
		struct ps_lender *lender = member->loan.lender;

		if (!member->loan.has_started)
			continue;
		lender->users[member->loan.index]--;
		if (!--lender->running)
			lender->is_dead |= !ps_group_release(&lender->group);
	}
	each_member (member, group)
		if (member->loan.has_started) {
			member->loan.has_started = false;
			retire(member->loan.lender, member->loan.index);
		}
}

/* Goes by the loan alone: a stop and a start in another thread may have freed its lender. */
PS_ASIDE int check_lender(const struct ps_group *group, const struct ps_loan *loan, ssize_t result,
                          struct ps_reading *all, struct ps_error *error)
{
	struct ps_member leader = {.fd = loan->fd, .id = loan->id};
	struct ps_group lender = {.members = &leader,
	                          .size = 1,
	                          .reading_size = loan->reading_size,
	                          .pmu = group->pmu,
	                          .unit = group->unit};

	return ps_group_has_read(&lender, all, result) ? ps_group_check_alive(&lender, all, error)
	                                               : ps_group_fail_read(&lender, result, error);
}

int ps_pool_read(struct ps_group *group, struct ps_reading *reading, uint64_t elapsed, struct ps_error *error)
{
	union ps_sole_reading room;
	struct ps_reading *all = &room.reading;

	each_member (first, group) {
		struct ps_loan *loan = &first->loan;

		if (!loan->is_first || !loan->lender)
			continue;

		ssize_t result = ps_sys_read(loan->fd, &all->size, loan->reading_size);
		if (ps_unlikely(result != (ssize_t)loan->reading_size || all->counts->id != loan->id ||
		                !ps_has_kept_up(all, loan->last_enabled, elapsed)) &&
		    check_lender(group, loan, result, all, error))
			return (int)error->cause;
		loan->last_enabled = all->times.enabled;
		reading->times = all->times;
		for (size_t i = 0; i < group->size; i++)
			if (group->members[i].loan.lender == loan->lender)
				reading->counts[i].value = all->counts[group->members[i].loan.index].value;
	}
	return PS_OK;
}

bool ps_pool_is_open(const struct ps_group *group)
{
	each_member (member, group)
		if (member->loan.lender)
			return ps_is_counter(member->loan.fd, member->loan.id);
	return true;
}

void ps_pool_forget(void)
{
	for (size_t i = 0; i < PS_COUNT(lenders); i++)
		while (lenders[i])
			destroy(lenders[i]);
}
