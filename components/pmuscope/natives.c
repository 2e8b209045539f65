/* SPDX-License-Identifier: BSD-3-Clause */
#include "natives.h"

#include <search.h>

#include "event/text.h"

static struct pmuscope_native **natives;
static size_t count;
static void *by_name;

static int compare(const void *left, const void *right)
{
	const struct pmuscope_native *a = left, *b = right;

	return a->side != b->side ? (int)a->side - (int)b->side : strcasecmp(a->name, b->name);
}

struct pmuscope_native *pmuscope_native_at(unsigned id)
{
	return id < count ? natives[id] : NULL;
}

struct pmuscope_native *pmuscope_native_find(enum ps_side side, const char *name)
{
	struct pmuscope_native key = {.name = (char *)name, .side = side};
	struct pmuscope_native **found = tfind(&key, &by_name, compare);

	return found ? *found : NULL;
}

static void free_native(struct pmuscope_native *native)
{
	free(native->name);
	free(native->meaning);
	free(native);
}

static bool make_room(void)
{
	struct pmuscope_native **grown = ps_make_room(natives, count, sizeof(struct pmuscope_native *));

	if (grown)
		natives = grown;
	return grown != NULL;
}

static struct pmuscope_native *append(enum ps_side side, const char *name, const char *meaning)
{
	struct pmuscope_native *native = make_room() ? malloc(sizeof *native) : NULL;

	if (!native)
		return NULL;
	*native = (struct pmuscope_native){.name = strdup(name),
	                                   .meaning = meaning ? strdup(meaning) : NULL,
	                                   .side = side,
	                                   .id = (unsigned)count};

	int code = native->name && (native->meaning || !meaning)
	                   ? pmuscope_new_code(&pmuscope_slots[side], native->id)
	                   : PAPI_ENOMEM;
	if (code < 0) {
		free_native(native);
		return NULL;
	}
	native->code = (unsigned)code;
	return natives[count++] = native;
}

struct pmuscope_native *pmuscope_native_intern(enum ps_side side, const char *name)
{
	struct pmuscope_native *native = pmuscope_native_find(side, name);

	if (native)
		return native;
	native = append(side, name, NULL);
	return native && tsearch(native, &by_name, compare) ? native : NULL;
}

struct pmuscope_native *pmuscope_native_copy(const struct pmuscope_native *original)
{
	struct pmuscope_native *copy = append(original->side, original->name, original->meaning);

	if (copy)
		copy->vouched = original->vouched;
	return copy;
}

static int plan_name(enum ps_side side, const char *name, struct ps_plan **plan, struct ps_error *error)
{
	struct ps_catalog *catalog;
	int cause = pmuscope_catalog(&catalog, error);

	return cause ? cause : ps_catalog_plan(catalog, side, name, plan, error);
}

static bool has_place(const char *name)
{
	enum ps_domain_type type;
	char qualifier[16];

	for (const char *colon = strchr(name, ':'); colon; colon = strchr(colon + 1, ':'))
		if (sscanf(colon, ":%15[^:=]", qualifier) == 1 && ps_domain_type_named(qualifier, &type))
			return true;
	return false;
}

int pmuscope_native_plan(const struct pmuscope_native *native, int cpu, struct ps_plan **plan,
                         struct ps_error *error)
{
	const char *name = native->meaning ? native->meaning : native->name;
	char placed[PS_MAX_NAME + sizeof ":cpu=2147483647"];

	if (native->side != PS_SIDE_UNCORE || cpu < 0 || has_place(name))
		return plan_name(native->side, name, plan, error);
	snprintf(placed, sizeof placed, "%s:cpu=%d", name, cpu);
	return plan_name(native->side, placed, plan, error);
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

int pmuscope_native_named(enum ps_side side, const char *name, struct pmuscope_native **out,
                          struct ps_error *error)
{
	struct ps_plan *plan = NULL;

	*out = pmuscope_native_find(side, name);
	if (*out)
		return PS_OK;

	int cause = plan_name(side, name, &plan, error);
	if (!cause)
		ps_plan_free(plan);
	else if (!waits_for_add(name, cause))
		return cause;
	*out = pmuscope_native_intern(side, name);
	return *out ? PS_OK : ps_fail_memory(error);
}

static void leave_native(void *native)
{
	(void)native;
}

void pmuscope_natives_forget(void)
{
	tdestroy(by_name, leave_native);
	while (count)
		free_native(natives[--count]);
	free(natives);
	natives = by_name = NULL;
}

int pmuscope_name_to_code(enum ps_side side, const char *name, unsigned *code)
{
	struct pmuscope_native *native;
	struct ps_error error;

	pmuscope_lock();
	int cause = pmuscope_native_named(side, name, &native, &error);
	pmuscope_unlock();

	if (!cause)
		return pmuscope_answer(native->code, code);
	if (side == PS_SIDE_UNCORE && is_bare(name) && (cause == PS_NO_EVENT || cause == PS_INVALID))
		return PAPI_ENOEVNT; /* the core side has explained it */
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
