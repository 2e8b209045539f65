/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping the engine's set in step with the core's list of events and with the program's options. */
#include "eventset.h"

#include <sched.h>

#include "papi_compat.h"

static void lock_eventsets(void)
{
	pthread_mutex_lock(&pmuscope.eventsets_lock);
}

static void unlock_eventsets(void)
{
	pthread_mutex_unlock(&pmuscope.eventsets_lock);
}

static struct pmuscope_eventsets *list_for(const hwd_context_t *home)
{
	uint64_t hash = (uintptr_t)home * UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */

	return &pmuscope.eventsets[(hash >> 32) % PS_COUNT(pmuscope.eventsets)];
}

static void release(struct pmuscope_eventset *eventset)
{
	struct ps_set *set = eventset->set;

	if (!set)
		return;
	lock_eventsets();
	LIST_REMOVE(eventset, links);
	unlock_eventsets();
	eventset->set = NULL;
	ps_set_free(set);
}

void pmuscope_eventsets_free(void)
{
	for (size_t i = 0; i < PS_COUNT(pmuscope.eventsets); i++)
		while (!LIST_EMPTY(&pmuscope.eventsets[i]))
			release(LIST_FIRST(&pmuscope.eventsets[i]));
}

static void move_home(struct pmuscope_eventset *eventset, const hwd_context_t *home)
{
	if (eventset->home == home)
		return;
	lock_eventsets();
	eventset->home = home;
	LIST_REMOVE(eventset, links);
	LIST_INSERT_HEAD(list_for(home), eventset, links);
	unlock_eventsets();
}

static struct pmuscope_eventset *eventset_at(const hwd_context_t *home)
{
	lock_eventsets();
	struct pmuscope_eventset *eventset = LIST_FIRST(list_for(home));
	while (eventset && eventset->home != home)
		eventset = LIST_NEXT(eventset, links);
	unlock_eventsets();
	return eventset;
}

int pmuscope_leave_thread(hwd_context_t *context)
{
	for (struct pmuscope_eventset *eventset; (eventset = eventset_at(context));)
		release(eventset);
	return PAPI_OK;
}

static unsigned privilege_of(int domain)
{
	return (domain & PAPI_DOM_USER ? PS_USER : 0U) | (domain & PAPI_DOM_KERNEL ? PS_KERNEL : 0U) |
	       (domain & PAPI_DOM_SUPERVISOR ? PS_HYPERVISOR : 0U);
}

/* Uncore events have no target but their domain, which an attached CPU selects by name. */
static void aim(struct ps_set_options *options, enum ps_side side, const struct pmuscope_target *target)
{
	if (side == PS_SIDE_UNCORE)
		return;
	options->pid = target->system && !target->thread ? -1 : target->thread;
	options->cpu = options->pid < 0 && target->cpu < 0 ? sched_getcpu() : target->cpu;
}

int pmuscope_eventset_init(struct pmuscope_eventset *eventset, enum ps_side side)
{
	const PAPI_component_info_t *info = &pmuscope.vectors[side].cmp_info;
	struct ps_set_options options = {.cpu = -1,
	                                 .privilege = privilege_of(info->default_domain),
	                                 .partial = pmuscope.settings.partial,
	                                 .keep = pmuscope.settings.keep};
	struct ps_catalog *catalog;
	struct ps_error error;

	eventset->side = side;
	eventset->target =
	        (struct pmuscope_target){.cpu = -1, .system = info->default_granularity == PAPI_GRN_SYS};
	aim(&options, side, &eventset->target);
	if (pmuscope_catalog(&catalog, &error) ||
	    ps_set_new(&eventset->set, ps_catalog_machine(catalog), &options, &error))
		return pmuscope_refuse(&error);
	lock_eventsets();
	LIST_INSERT_HEAD(list_for(NULL), eventset, links);
	unlock_eventsets();
	return PAPI_OK;
}

static int fill(struct pmuscope_eventset *eventset, size_t position, const struct pmuscope_native *native,
                struct ps_error *error)
{
	struct ps_plan *plan;

	if (ps_prober_check_counting(ps_catalog_prober(pmuscope.catalog), error))
		return (int)error->cause;
	pmuscope_lock();
	int cause = pmuscope_native_plan(native, eventset->target.cpu, &plan, error);
	pmuscope_unlock();
	if (cause)
		return cause;
	eventset->is_uncore[position] = plan->counters->unit != NULL;
	return ps_set_add(eventset->set, position, plan, native->affinity_checked, error);
}

static int add(struct pmuscope_eventset *eventset, NativeInfo_t *event)
{
	struct ps_error error;
	size_t position = 0;

	pmuscope_lock();
	const struct pmuscope_native *native = pmuscope_native_at((unsigned)event->ni_event);
	pmuscope_unlock();
	if (!native)
		return PAPI_ENOEVNT;
	while (eventset->natives[position]) /* the core allows no more events than there are positions */
		position++;
	if (fill(eventset, position, native, &error))
		return pmuscope_refuse(&error);
	eventset->natives[position] = native;
	if (position >= eventset->positions)
		eventset->positions = position + 1;
	event->ni_position = (int)position;
	return PAPI_OK;
}

static void remove_unlisted(struct pmuscope_eventset *eventset, NativeInfo_t *list, int count)
{
	bool listed[PMUSCOPE_MAX_EVENTS], leaves[PMUSCOPE_MAX_EVENTS], any_leaves = false;

	memset(listed, 0, eventset->positions);
	pmuscope_restore_codes(list, count, eventset->natives, listed);
	for (size_t position = 0; position < eventset->positions; position++) {
		any_leaves |= leaves[position] = eventset->natives[position] && !listed[position];
		if (leaves[position])
			eventset->natives[position] = NULL;
	}
	if (any_leaves)
		ps_set_remove(eventset->set, leaves, eventset->positions);
}

/* With an unchanged list it must do nothing: PAPI_start calls it, also from a signal handler. */
int pmuscope_eventset_update(hwd_control_state_t *state, NativeInfo_t *list, int count,
                             hwd_context_t *context)
{
	struct pmuscope_eventset *eventset = state;
	int result = PAPI_OK;

	if (!list) {
		release(eventset);
		return PAPI_OK;
	}
	if (!eventset->set)
		return count ? PAPI_ENOMEM : PAPI_OK;
	eventset->order = PMUSCOPE_CHANGED;
	remove_unlisted(eventset, list, count);
	for (NativeInfo_t *event = list; !result && event < list + count; event++)
		if (event->ni_position < 0) {
			move_home(eventset, context);
			result = add(eventset, event);
		}
	return result;
}

static int configure(struct pmuscope_eventset *eventset, const struct ps_set_options *options)
{
	struct ps_error error;

	return ps_set_configure(eventset->set, options, &error) ? pmuscope_refuse(&error) : PAPI_OK;
}

int pmuscope_eventset_set_domain(hwd_control_state_t *state, int domain)
{
	struct pmuscope_eventset *eventset = state;

	if (!eventset->set) /* the core ORs this result with the reason */
		return PAPI_OK;

	struct ps_set_options options = *ps_set_options(eventset->set);
	options.privilege = privilege_of(domain);
	return configure(eventset, &options);
}

/* Plans the events anew, in a new set, so that a failure leaves the old one whole. */
static int replan(struct pmuscope_eventset *eventset)
{
	struct ps_set *old = eventset->set;
	struct ps_catalog *catalog;
	struct ps_error error;

	if (pmuscope_catalog(&catalog, &error) ||
	    ps_set_new(&eventset->set, ps_catalog_machine(catalog), ps_set_options(old), &error))
		return pmuscope_refuse(&error);
	for (size_t position = 0; position < eventset->positions; position++)
		if (eventset->natives[position] &&
		    fill(eventset, position, eventset->natives[position], &error)) {
			ps_set_free(eventset->set);
			eventset->set = old;
			return pmuscope_refuse(&error);
		}
	ps_set_free(old);
	return PAPI_OK;
}

static int retarget(struct pmuscope_eventset *eventset, const struct pmuscope_target *target)
{
	struct ps_set_options options = *ps_set_options(eventset->set);
	struct pmuscope_target before = eventset->target;

	eventset->target = *target;
	aim(&options, eventset->side, target);

	int result = eventset->side == PS_SIDE_UNCORE && target->cpu != before.cpu
	                     ? replan(eventset)
	                     : configure(eventset, &options);
	if (result)
		eventset->target = before;
	else if (target->thread || target->cpu >= 0) /* the core now files it under its target */
		move_home(eventset, NULL);
	return result;
}

/* The core would neither call the handler of such a set, nor clean it up. */
static int refuse_attachment(void)
{
	struct ps_error error;

	ps_fail_plainly(&error, PS_INVALID, "a set cannot both overflow and be attached");
	return pmuscope_refuse(&error);
}

static int set_option(EventSetInfo_t *owner, int code, const _papi_int_option_t *option)
{
	struct pmuscope_eventset *eventset = owner->ctl_state;

	if (!eventset->set)
		return PAPI_ENOMEM;
	if (owner->state & PAPI_RUNNING) /* the core does not check this for a granularity */
		return PAPI_EISRUN;
	if ((code == PAPI_ATTACH || code == PAPI_CPU_ATTACH) && (owner->state & PAPI_OVERFLOWING))
		return refuse_attachment();

	struct ps_set_options options = *ps_set_options(eventset->set);
	struct pmuscope_target target = eventset->target;
	switch (code) {
	case PAPI_DOMAIN:
		return pmuscope_eventset_set_domain(eventset, option->domain.domain);
	case PAPI_MULTIPLEX:
		options.multiplexed = true;
		return configure(eventset, &options);
	case PAPI_INHERIT:
		options.inherit = option->inherit.inherit != PAPI_INHERIT_NONE;
		return configure(eventset, &options);
	case PAPI_GRANUL:
		target.system = option->granularity.granularity == PAPI_GRN_SYS;
		break;
	case PAPI_CPU_ATTACH:
		if (option->cpu.cpu_num >= PS_MAX_CPUS)
			return PAPI_EINVAL;
		target.cpu = (int)option->cpu.cpu_num;
		break;
	default:
		if (option->attach.tid > INT32_MAX)
			return PAPI_EINVAL;
		target.thread = code == PAPI_ATTACH ? (pid_t)option->attach.tid : 0;
	}
	return retarget(eventset, &target);
}

int pmuscope_eventset_option(hwd_context_t *context, int code, _papi_int_option_t *option)
{
	(void)context;
	switch (code) {
	case PAPI_DOMAIN:
		return set_option(option->domain.ESI, code, option);
	case PAPI_MULTIPLEX:
		return set_option(option->multiplex.ESI, code, option);
	case PAPI_INHERIT:
		return set_option(option->inherit.ESI, code, option);
	case PAPI_GRANUL:
		return set_option(option->granularity.ESI, code, option);
	case PAPI_CPU_ATTACH:
		return set_option(option->cpu.ESI, code, option);
	case PAPI_ATTACH:
	case PAPI_DETACH:
		return set_option(option->attach.ESI, code, option);
	case PAPI_DEF_ITIMER:
	case PAPI_DEF_ITIMER_NS:
		return PAPI_OK; /* the core's own timer */
	default:
		return PAPI_ENOSUPP;
	}
}
