/* SPDX-License-Identifier: BSD-3-Clause */
#include "natives.h"

#include <search.h>

#include "event/perf.h"
#include "event/suffix.h"
#include "papi_compat.h"

static int compare(const void *left, const void *right)
{
	const struct pmuscope_native *a = left, *b = right;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;

	int order = a->side != b->side ? (int)a->side - (int)b->side : ps_compare_caseless(a->name, b->name);

	/* Letter case matters only in perf's modifiers: cycles:H is not cycles:h. */
	return order ? order
	             : (int)ps_modifiers_count_capitals(a->name) - (int)ps_modifiers_count_capitals(b->name);
}

static struct pmuscope_native key_of(enum ps_side side, const char *name)
{
	return (struct pmuscope_native){.name = (char *)name, .hash = ps_hash_caseless(name), .side = side};
}

struct pmuscope_native *pmuscope_native_at(unsigned id)
{
	return id < pmuscope.native_count ? pmuscope.natives[id] : NULL;
}

struct pmuscope_native *pmuscope_native_named(enum ps_side side, const char *name)
{
	struct pmuscope_native key = key_of(side, name);
	struct pmuscope_native **found = tfind(&key, &pmuscope.natives_by_name, compare);

	return found ? *found : NULL;
}

static void free_native(struct pmuscope_native *native)
{
	free(native->name);
	free(native->stands_for);
	free(native);
}

static struct pmuscope_native *append(const struct pmuscope_native *model)
{
	enum ps_side side = model->side;
	const char *stands_for = model->stands_for;
	const papi_vector_t *vector =
	        side == PMUSCOPE_CAPABILITIES ? pmuscope.own_vector : &pmuscope.vectors[side];
	struct pmuscope_native **natives =
	        ps_make_room(pmuscope.natives, pmuscope.native_count, sizeof(struct pmuscope_native *));
	struct pmuscope_native *native = natives ? malloc(sizeof *native) : NULL;

	if (natives)
		pmuscope.natives = natives;
	if (!native)
		return NULL;
	*native = (struct pmuscope_native){.name = strdup(model->name),
	                                   .hash = model->hash,
	                                   .stands_for = stands_for ? strdup(stands_for) : NULL,
	                                   .side = side,
	                                   .id = (unsigned)pmuscope.native_count};

	int code = native->name && (native->stands_for || !stands_for) ? pmuscope_new_code(vector, native->id)
	                                                               : PAPI_ENOMEM;
	if (code < 0) {
		free_native(native);
		return NULL;
	}
	native->code = (unsigned)code;
	return natives[pmuscope.native_count++] = native;
}

struct pmuscope_native *pmuscope_native_intern(enum ps_side side, const char *name)
{
	struct pmuscope_native key = key_of(side, name);
	struct pmuscope_native **place = tsearch(&key, &pmuscope.natives_by_name, compare);

	if (!place || *place != &key)
		return place ? *place : NULL;

	struct pmuscope_native *native = append(&key);
	if (native)
		*place = native;
	else
		tdelete(&key, &pmuscope.natives_by_name, compare);
	return native;
}

struct pmuscope_native *pmuscope_native_copy(const struct pmuscope_native *original)
{
	struct pmuscope_native *copy = append(original);

	if (copy)
		copy->affinity_checked = original->affinity_checked;
	return copy;
}

static int plan_name(enum ps_side side, const char *name, struct ps_plan **plan, struct ps_error *error)
{
	struct ps_catalog *catalog;
	struct ps_meaning meaning;

	if (pmuscope_catalog(&catalog, error) || ps_catalog_resolve(catalog, side, name, &meaning, error))
		return (int)error->cause;
	*plan = meaning.plans[0]; /* which is all that a native's meaning holds */
	return PS_OK;
}

static int check_name(enum ps_side side, const char *name, struct ps_error *error)
{
	struct ps_plan *plan = NULL;
	int cause = plan_name(side, name, &plan, error);

	ps_plan_free(plan);
	return cause;
}

int pmuscope_native_plan(const struct pmuscope_native *native, int cpu, struct ps_plan **plan,
                         struct ps_error *error)
{
	const char *name = native->stands_for ? native->stands_for : native->name;
	char *placed;

	if (native->side != PS_SIDE_UNCORE || cpu < 0 || ps_has_domain(name))
		return plan_name(native->side, name, plan, error);
	if (asprintf(&placed, "%s:cpu=%d", name, cpu) < 0)
		return ps_fail_memory(error);

	int cause = plan_name(native->side, placed, plan, error);
	free(placed);
	return cause;
}

static bool is_bare(const char *name)
{
	return !strstr(name, "::");
}

/* The core offers a bare name to each component, and returns only the last refusal. An add returns ours. */
static bool waits_for_add(const char *name, int cause)
{
	return cause == PS_INCOMPLETE ||
	       (is_bare(name) && (cause == PS_NO_PERMISSION || cause == PS_NO_DESCRIPTOR));
}

/* An event that lacks only its unit mask gets a code, so that its masks can be listed. */
static int look_up(enum ps_side side, const char *name, struct pmuscope_native **out, struct ps_error *error)
{
	*out = pmuscope_native_named(side, name);
	if (*out)
		return PS_OK;

	int cause = check_name(side, name, error);
	if (cause && !waits_for_add(name, cause))
		return cause;
	*out = pmuscope_native_intern(side, name);
	if (!*out)
		return ps_fail_memory(error);
	(*out)->was_refused = cause != PS_OK;
	return PS_OK;
}

static void leave_native(void *native)
{
	(void)native;
}

void pmuscope_natives_forget(void)
{
	tdestroy(pmuscope.natives_by_name, leave_native);
	while (pmuscope.native_count)
		free_native(pmuscope.natives[--pmuscope.native_count]);
	free(pmuscope.natives);
	pmuscope.natives = pmuscope.natives_by_name = NULL;
}

/* The core offers PMU/TERMS/ to both sides. Only that PMU's has anything to say, unless it is disabled. */
static enum ps_side side_of(const char *name, enum ps_side asked)
{
	if (!pmuscope.catalog || !strchr(name, '/') || pmuscope.vectors[PS_SIDE_UNCORE].cmp_info.disabled)
		return asked;

	struct ps_machine *machine = ps_catalog_machine(pmuscope.catalog);
	size_t index = ps_perf_find_pmu(machine, name);
	return index < ps_machine_pmu_count(machine) && ps_machine_pmu_is_uncore(machine, index)
	               ? PS_SIDE_UNCORE
	               : PS_SIDE_CORE;
}

int pmuscope_name_to_code(enum ps_side side, const char *name, unsigned *code)
{
	struct pmuscope_native *native;
	struct ps_error error;

	pmuscope_lock();
	int cause = side_of(name, side) == side ? look_up(side, name, &native, &error) : PS_UNCLAIMED;
	pmuscope_unlock();

	if (!cause)
		return pmuscope_answer(native->code, code);
	if (cause == PS_UNCLAIMED || (side == PS_SIDE_UNCORE && is_bare(name) && !strchr(name, '/') &&
	                              (cause == PS_NO_EVENT || cause == PS_INVALID)))
		return PAPI_ENOEVNT; /* the other side explains it */
	return pmuscope_refuse(&error);
}

int pmuscope_code_to_name(unsigned id, char *name, int size)
{
	pmuscope_lock();
	const struct pmuscope_native *native = pmuscope_native_at(id);
	int length = native ? snprintf(name, (size_t)size, "%s", native->name) : 0;
	pmuscope_unlock();

	if (!native)
		return PAPI_ENOEVNT;
	return length < size ? PAPI_OK : PAPI_EBUF;
}

/* A listed event passes, as in stock: a program may ask before it enumerates the unit masks. */
int pmuscope_query(unsigned id, unsigned code)
{
	struct ps_error error;
	int cause = PS_OK;

	pmuscope_lock();
	const struct pmuscope_native *native = pmuscope_native_at(id);
	if (native && native->code == code && native->was_refused && !native->entry)
		cause = check_name(native->side, native->name, &error);
	pmuscope_unlock();
	return cause ? pmuscope_refuse(&error) : PAPI_OK;
}
