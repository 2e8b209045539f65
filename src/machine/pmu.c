/* SPDX-License-Identifier: BSD-3-Clause */
/* A PMU's folder and its named events. Format terms are in term.c. */
#include "machine/private.h"
#include "machine/scale.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_ATTRIBUTE_TEXT = 128
};

/* An event, with room for its texts. */
struct stored_event {
	struct ps_pmu_event event;
	char attributes[PS_ATTRIBUTES][MAX_ATTRIBUTE_TEXT];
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

static size_t find_sure_group(const struct ps_pmu *pmu, const struct ps_family_row *row)
{
	char umask[64];
	bool is_wide = row->wide_umask && ps_pmu_attribute(pmu, "format/umask", umask, sizeof umask) &&
	               !strcmp(umask, row->wide_umask);

	return is_wide ? row->wide_sure_group : row->sure_group;
}

int ps_pmu_create(struct ps_pmu **out, const char *root, const struct ps_pmu_entry *entry,
                  enum ps_pmu_kind kind, struct ps_error *error)
{
	struct ps_pmu *pmu = calloc(1, sizeof *pmu);
	struct ps_pmu_files *files = calloc(1, sizeof *files);

	if (!pmu || !files || asprintf(&files->folder, "%s/" PS_PMU_FOLDER "/%s", root, entry->name) < 0) {
		free(files);
		free(pmu);
		return ps_fail_memory(error);
	}
	files->root = root;
	files->row = entry->row;
	pmu->files = files;
	pmu->name = entry->name;
	pmu->family = entry->family;
	pmu->kind = kind;
	pmu->refuses_exclusion = kind == PS_PMU_UNCORE || (entry->row && entry->row->refuses_exclusion);
	pmu->sure_group = entry->row ? find_sure_group(pmu, entry->row) : 0;
	pmu->may_lack_units = entry->row && entry->row->may_lack_units;

	int cause = read_type(pmu, error);
	if (cause)
		ps_pmu_free(pmu);
	else
		*out = pmu;
	return cause;
}

void ps_pmu_free(struct ps_pmu *pmu)
{
	if (!pmu)
		return;
	ps_folder_free(&pmu->files->events);
	ps_folder_free(&pmu->files->terms);
	free(pmu->files->units);
	free(pmu->files->folder);
	free(pmu->files);
	free(pmu);
}

static int list(struct ps_pmu *pmu, struct ps_folder *folder, const char *path, const char *const **names,
                size_t *count, struct ps_error *error)
{
	int cause = ps_folder_open(folder, pmu->files->folder, path, error);

	*names = (const char *const *)folder->names.names;
	*count = cause ? 0 : folder->names.count;
	return cause;
}

int ps_pmu_event_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error)
{
	return list(pmu, &pmu->files->events, "events", names, count, error);
}

int ps_pmu_term_names(struct ps_pmu *pmu, const char *const **names, size_t *count, struct ps_error *error)
{
	return list(pmu, &pmu->files->terms, "format", names, count, error);
}

/* The text stays as it was if the event has no such file. */
static int read_attribute(const struct ps_pmu_files *files, const char *event, enum ps_attribute attribute,
                          char *text, struct ps_error *error)
{
	char path[PS_MAX_PATH];

	if (!files->events.attributes.count)
		return PS_OK;
	snprintf(path, sizeof path, "events/%s%s", event, ps_attribute_suffixes[attribute]);
	if (!ps_folder_has_attribute(&files->events, path + strlen("events/")))
		return PS_OK;
	int result = ps_file_read(files->folder, path, text, MAX_ATTRIBUTE_TEXT);
	if (result)
		return ps_file_fail(error, result, files->folder, path);
	if (attribute >= PS_SNAPSHOT && !*text) /* being there is enough */
		*text = '1';
	for (; *text; text++)
		if (*text < ' ' || *text > '~')
			return ps_file_malformed(error, files->folder, path, "one line of plain text");
	return PS_OK;
}

static int read_attributes(const struct ps_pmu_files *files, struct stored_event *stored,
                           struct ps_error *error)
{
	struct ps_pmu_event *event = &stored->event;
	char(*texts)[MAX_ATTRIBUTE_TEXT] = stored->attributes;
	struct ps_scale scale;

	texts[PS_SCALE][0] = '1';
	texts[PS_SNAPSHOT][0] = texts[PS_PER_PACKAGE][0] = '0';
	for (enum ps_attribute attribute = 0; attribute < PS_ATTRIBUTES; attribute++) {
		int cause = read_attribute(files, event->name, attribute, texts[attribute], error);
		if (cause)
			return cause;
	}
	if (!ps_scale_parse(&scale, texts[PS_SCALE], texts[PS_UNIT]))
		return ps_fail(error, PS_INVALID,
		               "%s/events/%s.scale is malformed: it should hold a positive number that is a "
		               "fraction of 63-bit integers",
		               files->folder, event->name);
	event->numerator = scale.numerator;
	event->denominator = scale.denominator;
	event->units = scale.units;
	event->is_level = texts[PS_SNAPSHOT][0] != '0';
	event->per_package = texts[PS_PER_PACKAGE][0] != '0';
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

static int store_event(struct ps_pmu *pmu, const char *name, const char *terms, void **out,
                       struct ps_error *error)
{
	size_t size = strlen(terms) + 1;
	struct stored_event *stored = calloc(1, sizeof *stored + size);
	if (!stored)
		return ps_fail_memory(error);
	stored->event.name = name;
	stored->event.terms = memcpy(stored->terms, terms, size);

	int cause = read_attributes(pmu->files, stored, error);
	if (cause)
		free(stored);
	else
		*out = stored;
	return cause;
}

static int load_event(struct ps_pmu *pmu, const char *name, void **out, struct ps_error *error)
{
	char *terms = malloc(PS_MAX_TEXT);

	if (!terms)
		return ps_fail_memory(error);

	int cause = read_terms(pmu, name, terms, error);
	if (!cause)
		cause = store_event(pmu, name, terms, out, error);
	free(terms);
	return cause;
}

int ps_pmu_event(struct ps_pmu *pmu, const char *name, const struct ps_pmu_event **out,
                 struct ps_error *error)
{
	struct ps_folder *events = &pmu->files->events;
	size_t index;
	int cause = ps_folder_open(events, pmu->files->folder, "events", error);

	if (cause)
		return cause;
	if (!ps_folder_find(events, name, &index))
		return ps_fail_joined(error, PS_NO_EVENT, pmu->name, " has no event named ", name);
	if (!events->parsed[index])
		cause = load_event(pmu, events->names.names[index], &events->parsed[index], error);
	if (!cause)
		*out = events->parsed[index];
	return cause;
}

bool ps_pmu_has_event(const struct ps_pmu *pmu, const char *name)
{
	struct ps_folder *events = &pmu->files->events;
	struct ps_error error;
	size_t index;

	return ps_folder_open(events, pmu->files->folder, "events", &error) ||
	       ps_folder_find(events, name, &index);
}

int ps_pmu_encode(struct ps_pmu *pmu, const char *name, struct ps_encoding *encoding, struct ps_error *error)
{
	const struct ps_pmu_event *event = NULL;
	int cause = ps_pmu_event(pmu, name, &event, error);

	*encoding = (struct ps_encoding){.type = pmu->type};
	return event ? ps_pmu_set_terms(pmu, encoding, event->terms, error) : cause;
}

int ps_pmu_read(const struct ps_pmu *pmu, const char *file, char *text, size_t size)
{
	return ps_file_read(pmu->files->folder, file, text, size);
}

bool ps_pmu_attribute(const struct ps_pmu *pmu, const char *file, char *text, size_t size)
{
	return size && ps_pmu_read(pmu, file, text, size) == 0;
}
