/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Each function works around one fault or gap in PAPI's core, and names the core's function and the versions
 * that have it. None runs under PMUSCOPE_BACKEND=stock, except to give a capability its code.
 */
#include "papi_compat.h"

#include <stdatomic.h>

#include "natives.h"

/* A member that a later PAPI adds to one of these would have to be kept in step below. */
_Static_assert(sizeof(EventSetOverflowInfo_t) == 2 * sizeof(int) + 5 * sizeof(void *), "overflow list");
_Static_assert(sizeof(EventSetProfileInfo_t) == 2 * sizeof(int) + 5 * sizeof(void *), "profile list");
_Static_assert(sizeof(DynamicArray_t) == 4 * sizeof(int) + sizeof(void *), "table of event sets");
_Static_assert(sizeof(NativeInfo_t) == 4 * sizeof(int) + sizeof(void *), "list of natives");
_Static_assert(PAPI_MAX_USER_EVENTS == PS_MAX_USER_EVENTS, "room for a user's events");
_Static_assert(PAPI_EVENTS_IN_DERIVED_EVENT == PS_CSV_MAX_OPERANDS, "operands of a derived event");

static struct pmuscope_changes *const changes = &pmuscope.changes;

/* Its place in the core's list, or that of the NULL at the end. */
static papi_vector_t **place_of(const char *name)
{
	papi_vector_t **place = _papi_hwd;

	while (*place && strcmp((*place)->cmp_info.name, name) != 0)
		place++;
	return place;
}

/*
 * _papi_hwi_init_global, 7.0 to 7.3: only the components named perf_event and perf_event_uncore serve presets
 * and bare names. It initialises them after all others, so ours can still take their places.
 */
static void replace_component(enum ps_side side)
{
	papi_vector_t *ours = &pmuscope.vectors[side], **place = place_of(ours->cmp_info.name);

	/* A positive value is PAPI_disable_component's; a negative one is left from stock's last run. */
	if (!*place || (*place)->cmp_info.disabled > 0)
		return;
	changes->places[side] = place;
	changes->stock[side] = *place;
	*place = ours;
	_papi_hwi_innoculate_vector(ours);
}

static int know_no_name(const char *name, unsigned *code)
{
	(void)name;
	(void)code;
	return PAPI_ENOEVNT;
}

/*
 * _papi_hwi_native_name_to_code, 7.0 to 7.3: it returns the last component's refusal. That is sysdetect,
 * which has no events, so each misspelt name would be "not supported".
 */
static void mend_sysdetect(void)
{
	changes->sysdetect = *place_of("sysdetect");
	if (!changes->sysdetect)
		return;
	changes->sysdetect_name_to_code = changes->sysdetect->ntv_name_to_code;
	changes->sysdetect->ntv_name_to_code = know_no_name;
}

/* expand_dynamic_array, 7.0 to 7.3: it moves the table of sets while threads read it with no lock. */
static void make_room_for_sets(void)
{
	enum {
		ROOM = 4096
	};
	DynamicArray_t *map = &_papi_hwi_system_info.global_eventset_map;
	EventSetInfo_t **slots = map->fullSlots ? NULL : papi_calloc(ROOM, sizeof(EventSetInfo_t *));

	if (!slots)
		return;
	papi_free(map->dataSlotArray);
	map->dataSlotArray = slots;
	map->totalSlots = map->availSlots = ROOM;
}

/*
 * _papi_hwi_cleanup_all_presets, 7.0 to 7.3: it frees the presets' strings and leaves their counts. From 7.2
 * num_all_presets also grows with each initialisation, after which no preset is found by its name.
 */
static void clear_presets(void)
{
	for (int i = 0; i < PAPI_MAX_PRESET_EVENTS; i++) {
		hwi_presets_t *preset = &_papi_hwi_presets[i];
		bool is_saved = changes->presets[i].long_descr;

		*preset = (hwi_presets_t){
		        .symbol = preset->symbol,
		        .short_descr = is_saved ? changes->presets[i].short_descr : preset->short_descr,
		        .long_descr = is_saved ? changes->presets[i].long_descr : preset->long_descr,
		        .event_type = preset->event_type};
	}
	user_defined_events_count = 0;
#if HAS_COMPONENT_PRESETS
	num_all_presets = 0;
#endif
}

void pmuscope_take_over(void)
{
	clear_presets();
	for (enum ps_side side = 0; side < PS_SIDES; side++)
		replace_component(side);
	mend_sysdetect();
	make_room_for_sets();
}

/* PAPI_library_init, 7.0 to 7.3: a forked child initialises with no shutdown, so nothing is freed. */
void pmuscope_hand_back(bool is_shutdown)
{
	if (!is_shutdown)
		_papi_hwi_cleanup_all_presets();
	clear_presets();
	for (enum ps_side side = 0; side < PS_SIDES; side++)
		if (changes->places[side])
			*changes->places[side] = changes->stock[side];
	if (changes->sysdetect)
		changes->sysdetect->ntv_name_to_code = changes->sysdetect_name_to_code;
	*changes = (struct pmuscope_changes){0};
}

/*
 * _papi_load_preset_table, 7.0 to 7.3: the only way in to the tables of presets and of a user's events takes
 * 96% of stock's initialisation, and in 7.2 writes out of bounds. The next two stand in for it.
 */
hwi_presets_t *pmuscope_preset_entry(int index, const struct ps_definition *definition)
{
	hwi_presets_t *preset = &_papi_hwi_presets[index];

	if (!definition)
		return preset;
	changes->presets[index].short_descr = preset->short_descr;
	changes->presets[index].long_descr = preset->long_descr;
	if (definition->short_description)
		preset->short_descr = (char *)definition->short_description;
	if (definition->long_description)
		preset->long_descr = (char *)definition->long_description;
	return preset;
}

hwi_presets_t *pmuscope_new_user_event(unsigned *code)
{
	*code = (unsigned)PAPI_UE_MASK | (unsigned)user_defined_events_count;
	return memset(&user_defined_events[user_defined_events_count++], 0, sizeof *user_defined_events);
}

/* _linux_get_cpu_info, 7.0 to 7.3: it takes the name from /proc/cpuinfo, which has none on Arm. */
void pmuscope_name_processor(const char *title)
{
	if (!_papi_hwi_system_info.hw_info.model_string[0])
		SET_TEXT(_papi_hwi_system_info.hw_info.model_string, title);
}

/* _papi_hwi_find_native_event, 7.0 to 7.3: it searches by name with no lock, so it is given no name. */
int pmuscope_new_code(const papi_vector_t *component, unsigned id)
{
	_papi_hwi_set_papi_event_code((unsigned)-1, -1);
	return _papi_hwi_native_to_eventcode(component->cmp_info.CmpIdx, (int)id, -1, NULL);
}

/* _papi_hwi_native_to_eventcode, 7.0 to 7.3: it searches again, unless the thread's state holds the code. */
int pmuscope_answer(unsigned code, unsigned *answer)
{
	_papi_hwi_set_papi_event_code(code, 1);
	*answer = code;
	return PAPI_OK;
}

/*
 * remove_native_events, 7.0 to 7.3: it closes the gap in its list without ni_papi_code, and does not remap
 * the positions. So an event keeps its position for as long as it is in a set.
 */
void pmuscope_restore_codes(NativeInfo_t *list, int count, const struct pmuscope_native *const *natives,
                            bool *listed)
{
	for (int i = 0; i < count; i++)
		if (list[i].ni_position >= 0) {
			listed[list[i].ni_position] = true;
			list[i].ni_papi_code = (int)natives[list[i].ni_position]->code;
		}
}

static EventSetInfo_t **running_sets(const EventSetInfo_t *owner)
{
	return owner->state & PAPI_CPU_ATTACHED ? owner->CpuInfo->running_eventset
	                                        : owner->master->running_eventset;
}

void pmuscope_unlist(EventSetInfo_t *owner)
{
	EventSetInfo_t **running = &running_sets(owner)[owner->CmpIdx];

	if (*running == owner)
		*running = NULL;
}

/* PAPI_start, 7.0 to 7.3: it marks the set before it asks us, and a handler's PAPI_stop may undo half of
 * that. */
void pmuscope_mark_running(EventSetInfo_t *owner)
{
	owner->state = (owner->state & ~PAPI_STOPPED) | PAPI_RUNNING;
	if ((owner->state & (PAPI_ATTACHED | PAPI_CPU_ATTACHED)) != PAPI_ATTACHED)
		running_sets(owner)[owner->CmpIdx] = owner;
}

/* PAPI_stop, 7.0 to 7.3: it returns early when its read fails, and takes the set for running ever after. */
void pmuscope_mark_stopped(EventSetInfo_t *owner)
{
	if (!(owner->state & PAPI_RUNNING))
		return;
	if (pmuscope_is_polled(owner)) {
		_papi_hwi_stop_timer(_papi_os_info.itimer_num, _papi_os_info.itimer_sig);
		_papi_hwi_stop_signal(_papi_os_info.itimer_sig);
	}
	pmuscope_unlist(owner);
	owner->state = (owner->state & ~PAPI_RUNNING) | PAPI_STOPPED;
}

/* PAPI_stop, 7.0 to 7.3: its own way to these few stores costs a third as much as the rest of a region. */
void pmuscope_end_plain_stop(struct pmuscope_eventset *eventset, long long *values)
{
	EventSetInfo_t *owner = eventset->owner;

	for (int i = 0; i < owner->NumberOfEvents; i++) {
		owner->sw_stop[i] = eventset->values[i];
		if (values)
			values[i] = eventset->values[i];
	}
	atomic_signal_fence(memory_order_seq_cst);
	owner->master->running_eventset[owner->CmpIdx] = NULL;
	owner->state = PAPI_STOPPED;
	atomic_signal_fence(memory_order_seq_cst);
	eventset->is_stopping = false;
}

/* PAPI_read, 7.0 to 7.3: for a stopped set it repeats these values, and only PAPI_reset tells us of their
 * end. */
enum {
	NO_VALUE = -1
};

void pmuscope_mark_failed(struct pmuscope_eventset *eventset, int code)
{
	eventset->failure = code;
	for (int i = 0; i < eventset->owner->NumberOfEvents; i++)
		eventset->owner->sw_stop[i] = NO_VALUE;
	pmuscope_mark_stopped(eventset->owner);
}

int pmuscope_lasting_failure(const struct pmuscope_eventset *eventset)
{
	const EventSetInfo_t *owner = eventset->owner;

	return eventset->failure && owner->NumberOfEvents && owner->sw_stop[0] == NO_VALUE ? eventset->failure
	                                                                                   : PAPI_OK;
}

int pmuscope_return(int code)
{
	return _papi_hwi_errno = code;
}

/*
 * PAPI_unregister_thread, 7.0 to 7.3: it means to remove the thread's sets, but finds none if thread ids are
 * wider than an int. They would go on pointing at the thread's record.
 */
__attribute__((no_sanitize_thread)) /* which does not see the core take its lock */
void pmuscope_remove_sets_of(const ThreadInfo_t *thread)
{
	DynamicArray_t *map = &_papi_hwi_system_info.global_eventset_map;

	_papi_hwi_lock(INTERNAL_LOCK);
	for (int i = 0, left = map->fullSlots; left && i < map->totalSlots; i++) {
		EventSetInfo_t *owner = map->dataSlotArray[i];

		left -= owner != NULL;
		if (!owner || owner->master != thread)
			continue;
		map->dataSlotArray[i] = NULL;
		map->availSlots++;
		map->fullSlots--;
		_papi_hwi_free_EventSet(owner);
	}
	_papi_hwi_unlock(INTERNAL_LOCK);
}

/* _papi_hwi_remove_event, 7.0 to 7.3: it does not renumber these lists when an earlier event leaves. */
void pmuscope_renumber_overflows(EventSetInfo_t *owner)
{
	for (int i = 0; i < owner->overflow.event_counter; i++)
		owner->overflow.EventIndex[i] =
		        _papi_hwi_lookup_EventCodeIndex(owner, (unsigned)owner->overflow.EventCode[i]);
	for (int i = 0; i < owner->profile.event_counter; i++)
		owner->profile.EventIndex[i] =
		        _papi_hwi_lookup_EventCodeIndex(owner, (unsigned)owner->profile.EventCode[i]);
}

/* PAPI_start, 7.0 to 7.3: counts begin at 0 again, but its timer waits for the last run's deadlines. */
void pmuscope_reset_deadlines(EventSetInfo_t *owner)
{
	for (int i = 0; i < owner->overflow.event_counter; i++)
		owner->overflow.deadline[i] = owner->overflow.threshold[i];
}

#define CLOSE_GAP(array, at, count)                                                                          \
	memmove(&(array)[at], &(array)[(at) + 1], (size_t)((count) - (at)) * sizeof(array)[0])

/* PAPI_overflow, 7.0 to 7.3: it lists an overflow before it asks us, and leaves it there if we refuse. */
void pmuscope_forget_overflow(EventSetInfo_t *owner, int at)
{
	EventSetOverflowInfo_t *list = &owner->overflow;
	int count = --list->event_counter;

	CLOSE_GAP(list->deadline, at, count);
	CLOSE_GAP(list->threshold, at, count);
	CLOSE_GAP(list->EventIndex, at, count);
	CLOSE_GAP(list->EventCode, at, count);
	list->flags = count ? list->flags | PAPI_OVERFLOW_HARDWARE : 0;
	if (!count)
		owner->state &= ~PAPI_OVERFLOWING;
}

static bool overflows(const EventSetInfo_t *owner, int index)
{
	for (int i = 0; i < owner->overflow.event_counter; i++)
		if (owner->EventInfoArray[owner->overflow.EventIndex[i]].pos[0] ==
		    owner->EventInfoArray[index].pos[0])
			return true;
	return false;
}

/* PAPI_cleanup_eventset, 7.0 to 7.3: it ends the overflows first, and then fails on their profiles. */
void pmuscope_forget_orphan_profiles(EventSetInfo_t *owner)
{
	EventSetProfileInfo_t *list = &owner->profile;

	for (int at = list->event_counter - 1; at >= 0; at--) {
		if (overflows(owner, list->EventIndex[at]))
			continue;

		int count = --list->event_counter;
		CLOSE_GAP(list->prof, at, count); /* NOLINT(bugprone-sizeof-expression): it holds pointers */
		CLOSE_GAP(list->count, at, count);
		CLOSE_GAP(list->threshold, at, count);
		CLOSE_GAP(list->EventIndex, at, count);
		CLOSE_GAP(list->EventCode, at, count);
		if (!count) {
			owner->state &= ~PAPI_PROFILING;
			list->flags = 0;
		}
	}
}

/*
 * PAPI_event_name_to_code, from 7.2: each look-up of a preset rewrites that preset with no lock, and for an
 * unknown name a place outside the table. The linker sends those two steps here first; it can do so only for
 * the shared library. They have nothing to do for a preset without qualifiers, which all of ours are.
 */
#if HAS_COMPONENT_PRESETS && defined(PMUSCOPE_WRAP)
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names */
int __real_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset);
int __wrap_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset);
int __real_construct_qualified_event(hwi_presets_t *preset);
int __wrap_construct_qualified_event(hwi_presets_t *preset);

/* The core calls the two in turn, and passes on only the second's error. */
static _Thread_local int verdict;

static bool is_in_a_table(const hwi_presets_t *preset)
{
	for (int i = 0; i < papi_num_components; i++) {
		const hwi_presets_t *table = _papi_hwi_comp_presets[i];

		if (table && preset >= table && preset < table + _papi_hwi_max_presets[i])
			return true;
	}
	return false;
}

static bool is_left_to_core(const hwi_presets_t *preset)
{
	return pmuscope.settings.stock || (is_in_a_table(preset) && preset->num_quals);
}

int __wrap_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset)
{
	if (is_left_to_core(preset))
		return __real_overwrite_qualifiers(preset, name, is_preset);
	if (is_in_a_table(preset))
		verdict = strchr(name, ':') ? PAPI_EATTR : PAPI_OK; /* qualifiers go on concept:: names */
	else
		verdict = PAPI_ENOEVNT;
	return PAPI_OK;
}

int __wrap_construct_qualified_event(hwi_presets_t *preset)
{
	return is_left_to_core(preset) ? __real_construct_qualified_event(preset) : verdict;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */
#endif
