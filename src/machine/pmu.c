/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMU's folder and its named events. Format terms are in term.c. */
#include "machine/private.h"
#include "machine/scale.h"
#include "machine/text.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum side {
	SCALE,
	UNIT,
	SNAPSHOT,
	PER_PACKAGE,
	SIDES
};

enum {
	MAX_SIDE_TEXT = 128
};

static const char *const side_suffixes[SIDES] = {".scale", ".unit", ".snapshot", ".per-pkg"};

/* An event, with room for its texts. */
struct stored_event {
	struct ps_pmu_event event;
	char sides[SIDES][MAX_SIDE_TEXT];
	char terms[];
};

static int read_type(struct ps_pmu *pmu, struct ps_error *error)
{
	const char *folder = pmu->files->folder;
	char text[32];
	uint64_t type;

	if (strcmp(pmu->name, "software") == 0) { /* it serves even where sysfs is hidden */
		pmu->type = PERF_TYPE_SOFTWARE;
		return PS_OK;
	}
	int result = ps_file_read(folder, "type", text, sizeof text);
	if (result)
		return ps_file_fail(error, result, folder, "type");
	if (!ps_parse_number(text, &type) || type > UINT32_MAX)
		return ps_file_malformed(error, folder, "type", "a number");
	pmu->type = (uint32_t)type;
	return PS_OK;
}

int ps_pmu_create(struct ps_pmu **out, const char *root, const struct ps_slot *slot, enum ps_pmu_kind kind,
                  struct ps_error *error)
{
	struct ps_pmu *pmu = calloc(1, sizeof *pmu);
	struct ps_pmu_files *files = calloc(1, sizeof *files);

	if (!pmu || !files || asprintf(&files->folder, "%s/" PS_PMU_FOLDER "/%s", root, slot->name) < 0) {
		free(files);
		free(pmu);
		return ps_fail_memory(error);
	}
	files->root = root;
	files->row = slot->row;
	pmu->files = files;
	pmu->name = slot->name;
	pmu->family = slot->family;
	pmu->kind = kind;
	pmu->refuses_exclusion = kind == PS_PMU_SHARED || (slot->row && slot->row->refuses_exclusion);

	int cause = read_type(pmu, error);
	if (cause)
		ps_pmu_free(pmu);
	else
		*out = pmu;
	return cause;
}

static void free_listing(struct ps_listing *listing)
{
	for (size_t i = 0; listing->parsed && i < listing->names.count; i++)
		free(listing->parsed[i]);
	free(listing->parsed);
	ps_names_free(&listing->names);
}

void ps_pmu_free(struct ps_pmu *pmu)
{
	if (!pmu)
		return;
	free_listing(&pmu->files->events);
	free_listing(&pmu->files->terms);
	ps_names_free(&pmu->files->side_files);
	free(pmu->files->units);
	free(pmu->files->folder);
	free(pmu->files);
	free(pmu);
}

static int by_letters(const void *a, const void *b)
{
	return ps_compare_caseless(*(const char *const *)a, *(const char *const *)b);
}

static int by_letters_then_case(const void *a, const void *b)
{
	int order = by_letters(a, b);

	return order ? order : strcmp(*(const char *const *)a, *(const char *const *)b);
}

static char **search(const struct ps_names *names, const char *name,
                     int (*compare)(const void *, const void *))
{
	return names->count ? bsearch(&name, names->names, names->count, sizeof name, compare) : NULL;
}

static bool is_side_file(const char *name)
{
	const char *suffix = strrchr(name, '.');

	for (int side = 0; suffix && side < SIDES; side++)
		if (strcmp(suffix, side_suffixes[side]) == 0)
			return true;
	return false;
}

/* Moves the side files out of the names. Returns 0 or -errno. */
static int set_side_files_apart(struct ps_names *names, struct ps_names *side_files)
{
	size_t kept = 0;
	int result = 0;

	ps_names_free(side_files);
	for (size_t i = 0; i < names->count; i++) {
		char *name = names->names[i];

		if (!is_side_file(name)) {
			names->names[kept++] = name;
			continue;
		}
		if (!result)
			result = ps_names_add(side_files, name);
		free(name);
	}
	names->count = kept;
	return result;
}

int ps_listing_open(struct ps_pmu *pmu, struct ps_listing *listing, struct ps_error *error)
{
	struct ps_pmu_files *files = pmu->files;
	const char *path = listing == &files->events ? "events" : "format";

	if (listing->parsed)
		return PS_OK;
	ps_names_free(&listing->names);
	int result = ps_file_list(files->folder, path, &listing->names);
	ps_names_sort(&listing->names, by_letters_then_case);
	if (!result && listing == &files->events)
		result = set_side_files_apart(&listing->names, &files->side_files);
	if (result && !ps_file_absent(result))
		return ps_file_fail(error, result, files->folder, path);
	listing->parsed = calloc(listing->names.count + 1, sizeof *listing->parsed);
	return listing->parsed ? PS_OK : ps_fail_memory(error);
}

bool ps_listing_find(const struct ps_listing *listing, const char *name, size_t *index)
{
	char **found = search(&listing->names, name, by_letters_then_case);

	if (!found)
		found = search(&listing->names, name, by_letters);
	*index = found ? (size_t)(found - listing->names.names) : 0;
	return found;
}

static int list(struct ps_pmu *pmu, struct ps_listing *listing, const char *const **names, size_t *count,
                struct ps_error *error)
{
	int cause = ps_listing_open(pmu, listing, error);

	*names = (const char *const *)listing->names.names;
	*count = cause ? 0 : listing->names.count;
	return cause;
}

int ps_pmu_event_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error)
{
	return list(pmu, &pmu->files->events, names, count, error);
}

int ps_pmu_term_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error)
{
	return list(pmu, &pmu->files->terms, names, count, error);
}

/* The text stays as it was if the event has no such file. */
static int read_side_file(const struct ps_pmu_files *files, const char *event, enum side side, char *text,
                          struct ps_error *error)
{
	char path[PS_MAX_PATH];

	if (!files->side_files.count)
		return PS_OK;
	snprintf(path, sizeof path, "events/%s%s", event, side_suffixes[side]);
	if (!search(&files->side_files, path + strlen("events/"), by_letters_then_case))
		return PS_OK;
	int result = ps_file_read(files->folder, path, text, MAX_SIDE_TEXT);
	if (result)
		return ps_file_fail(error, result, files->folder, path);
	if (side >= SNAPSHOT && !*text) /* being there is enough */
		*text = '1';
	for (; *text; text++)
		if (*text < ' ' || *text > '~')
			return ps_file_malformed(error, files->folder, path, "one line of plain text");
	return PS_OK;
}

static int read_side_files(const struct ps_pmu_files *files, struct stored_event *stored,
                           struct ps_error *error)
{
	struct ps_pmu_event *event = &stored->event;
	struct ps_scale scale;

	stored->sides[SCALE][0] = '1';
	stored->sides[SNAPSHOT][0] = stored->sides[PER_PACKAGE][0] = '0';
	for (enum side side = 0; side < SIDES; side++) {
		int cause = read_side_file(files, event->name, side, stored->sides[side], error);
		if (cause)
			return cause;
	}
	if (!ps_scale_parse(&scale, stored->sides[SCALE], stored->sides[UNIT]))
		return ps_fail(error, PS_INVALID,
		               "%s/events/%s.scale is malformed: it should hold a positive number that is a "
		               "fraction of 63-bit integers",
		               files->folder, event->name);
	event->numerator = scale.numerator;
	event->denominator = scale.denominator;
	event->units = scale.units;
	event->is_level = stored->sides[SNAPSHOT][0] != '0';
	event->per_package = stored->sides[PER_PACKAGE][0] != '0';
	return PS_OK;
}

static int read_terms(struct ps_pmu *pmu, const char *name, char terms[PS_MAX_TEXT], struct ps_error *error)
{
	const char *folder = pmu->files->folder;
	struct ps_encoding trial = {0};
	char path[PS_MAX_PATH];

	snprintf(path, sizeof path, "events/%s", name);
	int result = ps_file_read(folder, path, terms, PS_MAX_TEXT);
	if (result)
		return ps_file_fail(error, result, folder, path);
	if (!*terms)
		return ps_file_malformed(error, folder, path, "terms such as event=0x3c");
	int cause = ps_pmu_set_terms(pmu, &trial, terms, error);
	if (cause == PS_INVALID || cause == PS_BAD_QUALIFIER)
		return ps_fail(error, PS_INVALID, "%s/%s is malformed: %s", folder, path, error->text);
	return cause == PS_INCOMPLETE ? PS_OK : cause;
}

static int load_event(struct ps_pmu *pmu, const char *name, void **out, struct ps_error *error)
{
	char terms[PS_MAX_TEXT];
	int cause = read_terms(pmu, name, terms, error);

	if (cause)
		return cause;
	size_t size = strlen(terms) + 1;
	struct stored_event *stored = calloc(1, sizeof *stored + size);
	if (!stored)
		return ps_fail_memory(error);
	stored->event.name = name;
	stored->event.terms = memcpy(stored->terms, terms, size);
	cause = read_side_files(pmu->files, stored, error);
	if (cause)
		free(stored);
	else
		*out = stored;
	return cause;
}

int ps_pmu_event(struct ps_pmu *pmu, const char *name, const struct ps_pmu_event **out,
                 struct ps_error *error)
{
	struct ps_listing *events = &pmu->files->events;
	size_t index;
	int cause = ps_listing_open(pmu, events, error);

	if (cause)
		return cause;
	if (!ps_listing_find(events, name, &index))
		return ps_fail_joined(error, PS_NO_EVENT, pmu->name, " has no event named ", name);
	if (!events->parsed[index])
		cause = load_event(pmu, events->names.names[index], &events->parsed[index], error);
	if (!cause)
		*out = events->parsed[index];
	return cause;
}

bool ps_pmu_attribute(struct ps_pmu *pmu, const char *file, char *text, size_t size)
{
	return size && ps_file_read(pmu->files->folder, file, text, size) == 0;
}
