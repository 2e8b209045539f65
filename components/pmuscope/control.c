/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping the engine's set in step with the core's list of events and with the program's options. */
#include "control.h"

#include <pthread.h>
#include <sched.h>

/* Not the catalog's lock: the core frees sets while it holds a lock that we take under that one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmuscope_control *controls;

static void lock_controls(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_controls(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(lock_controls, unlock_controls, unlock_controls);
}

static void enlist(struct pmuscope_control *control)
{
	lock_controls();
	control->next = controls;
	control->link = &controls;
	if (controls)
		controls->link = &control->next;
	controls = control;
	unlock_controls();
}

static void release(struct pmuscope_control *control)
{
	if (!control->set)
		return;
	lock_controls();
	*control->link = control->next;
	if (control->next)
		control->next->link = control->link;
	unlock_controls();
	control->counting = false;
	ps_set_free(control->set);
	control->set = NULL;
}

void pmuscope_controls_free(void)
{
	while (controls)
		release(controls);
}

static void move_home(struct pmuscope_control *control, const hwd_context_t *home)
{
	if (control->home == home)
		return;
	lock_controls();
	control->home = home;
	unlock_controls();
}

static struct pmuscope_control *control_at(const hwd_context_t *home)
{
	lock_controls();
	struct pmuscope_control *control = controls;
	while (control && control->home != home)
		control = control->next;
	unlock_controls();
	return control;
}

int pmuscope_leave_thread(hwd_context_t *context)
{
	for (struct pmuscope_control *control; (control = control_at(context));)
		release(control);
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

/* The core's software multiplexer makes its sets with its timer's signal blocked; nothing else marks them. */
static bool is_for_multiplexer(void)
{
	sigset_t blocked;

	return !pthread_sigmask(SIG_BLOCK, NULL, &blocked) &&
	       sigismember(&blocked, _papi_os_info.itimer_sig) > 0;
}

int pmuscope_control_init(struct pmuscope_control *control, enum ps_side side)
{
	const PAPI_component_info_t *info = &pmuscope_slots[side].cmp_info;
	struct ps_set_options options = {.cpu = -1,
	                                 .privilege = privilege_of(info->default_domain),
	                                 .partial = pmuscope_settings()->partial,
	                                 .release = pmuscope_settings()->release || is_for_multiplexer()};
	struct ps_catalog *catalog;
	struct ps_error error;

	control->side = side;
	control->target =
	        (struct pmuscope_target){.cpu = -1, .system = info->default_granularity == PAPI_GRN_SYS};
	aim(&options, side, &control->target);
	if (pmuscope_catalog(&catalog, &error) ||
	    ps_set_new(&control->set, ps_catalog_machine(catalog), &options, &error))
		return pmuscope_refuse(&error);
	enlist(control);
	return PAPI_OK;
}

static int fill(struct pmuscope_control *control, size_t position, const struct pmuscope_native *native,
                struct ps_error *error)
{
	struct ps_plan *plan;

	pmuscope_lock();
	int cause = pmuscope_native_plan(native, control->target.cpu, &plan, error);
	pmuscope_unlock();
	if (cause)
		return cause;
	control->is_shared[position] = plan->terms->unit != NULL;
	return ps_set_add(control->set, position, plan, native->vouched, error);
}

static int add(struct pmuscope_control *control, NativeInfo_t *event)
{
	struct ps_error error;
	size_t position = 0;

	pmuscope_lock();
	const struct pmuscope_native *native = pmuscope_native_at((unsigned)event->ni_event);
	pmuscope_unlock();
	if (!native)
		return PAPI_ENOEVNT;
	if (native->is_padding) {
		control->natives[PMUSCOPE_PADDING] = native;
		event->ni_position = PMUSCOPE_PADDING;
		return PAPI_OK;
	}
	while (control->natives[position]) /* the core allows no more events than there are positions */
		position++;
	if (fill(control, position, native, &error))
		return pmuscope_refuse(&error);
	control->natives[position] = native;
	if (position >= control->positions)
		control->positions = position + 1;
	event->ni_position = (int)position;
	return PAPI_OK;
}

static void remove_unlisted(struct pmuscope_control *control, NativeInfo_t *list, int count)
{
	bool listed[PMUSCOPE_POSITIONS];

	memset(listed, 0, control->positions);
	for (NativeInfo_t *event = list; event < list + count; event++)
		if (event->ni_position >= 0) {
			listed[event->ni_position] = true;
			/* The core forgets this field when it closes the gap that a removal leaves. */
			event->ni_papi_code = (int)control->natives[event->ni_position]->code;
		}
	for (size_t position = 0; position < control->positions; position++)
		if (control->natives[position] && !listed[position]) {
			ps_set_remove(control->set, position);
			control->natives[position] = NULL;
		}
}

/* With an unchanged list it does nothing, as it must: the software multiplexer calls it from a signal
 * handler. */
int pmuscope_control_update(hwd_control_state_t *state, NativeInfo_t *list, int count, hwd_context_t *context)
{
	struct pmuscope_control *control = state;
	int result = PAPI_OK;

	if (!list) {
		release(control);
		return PAPI_OK;
	}
	if (!control->set)
		return count ? PAPI_ENOMEM : PAPI_OK;
	move_home(control, context);
	remove_unlisted(control, list, count);
	for (NativeInfo_t *event = list; !result && event < list + count; event++)
		if (event->ni_position < 0)
			result = add(control, event);
	return result;
}

static int configure(struct pmuscope_control *control, const struct ps_set_options *options)
{
	struct ps_error error;

	return ps_set_configure(control->set, options, &error) ? pmuscope_refuse(&error) : PAPI_OK;
}

int pmuscope_control_set_domain(hwd_control_state_t *state, int domain)
{
	struct pmuscope_control *control = state;

	if (!control->set) /* the core ORs this result with the reason */
		return PAPI_OK;

	struct ps_set_options options = *ps_set_options(control->set);
	options.privilege = privilege_of(domain);
	return configure(control, &options);
}

/* Plans the events anew, in a new set, so that a failure leaves the old one whole. */
static int replan(struct pmuscope_control *control)
{
	struct ps_set *old = control->set;
	struct ps_catalog *catalog;
	struct ps_error error;

	if (pmuscope_catalog(&catalog, &error) ||
	    ps_set_new(&control->set, ps_catalog_machine(catalog), ps_set_options(old), &error))
		return pmuscope_refuse(&error);
	for (size_t position = 0; position < control->positions; position++)
		if (control->natives[position] &&
		    fill(control, position, control->natives[position], &error)) {
			ps_set_free(control->set);
			control->set = old;
			return pmuscope_refuse(&error);
		}
	ps_set_free(old);
	return PAPI_OK;
}

static int retarget(struct pmuscope_control *control, const struct pmuscope_target *target)
{
	struct ps_set_options options = *ps_set_options(control->set);
	struct pmuscope_target before = control->target;

	control->target = *target;
	aim(&options, control->side, target);

	int result = control->side == PS_SIDE_UNCORE && target->cpu != before.cpu
	                     ? replan(control)
	                     : configure(control, &options);
	if (result)
		control->target = before;
	else if (target->thread || target->cpu >= 0) /* the core now files it under its target */
		move_home(control, NULL);
	return result;
}

static int set_option(EventSetInfo_t *owner, int code, const _papi_int_option_t *option)
{
	struct pmuscope_control *control = owner->ctl_state;

	if (!control->set)
		return PAPI_ENOMEM;
	if (owner->state & PAPI_RUNNING) /* the core does not check this for a granularity */
		return PAPI_EISRUN;

	struct ps_set_options options = *ps_set_options(control->set);
	struct pmuscope_target target = control->target;
	switch (code) {
	case PAPI_DOMAIN:
		return pmuscope_control_set_domain(control, option->domain.domain);
	case PAPI_MULTIPLEX:
		options.multiplexed = true;
		return configure(control, &options);
	case PAPI_INHERIT:
		options.inherit = option->inherit.inherit != PAPI_INHERIT_NONE;
		return configure(control, &options);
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
	return retarget(control, &target);
}

int pmuscope_control_option(hwd_context_t *context, int code, _papi_int_option_t *option)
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
