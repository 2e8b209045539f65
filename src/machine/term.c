/* SPDX-License-Identifier: BSD-3-Clause */
/* Format terms: where in an encoding each of a PMU's named fields lies. */
#include "machine/private.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_TERMS = 64 /* in one list */
};

struct field {
	size_t word;
	uint64_t bits;
};

struct setting {
	const char *term, *value; /* NULL stands for 1 */
};

static const char *const word_names[PS_CONFIG_WORDS] = {"config", "config1", "config2", "config3", "config4"};

static bool find_word(const char *name, size_t *word)
{
	for (*word = 0; *word < PS_CONFIG_WORDS; ++*word)
		if (ps_compare_caseless(name, word_names[*word]) == 0)
			return true;
	return false;
}

/* "config:0-7,32-35" */
static bool parse_field(char *text, struct field *field)
{
	char *colon = strchr(text, ':');

	if (!colon)
		return false;
	*colon = '\0';
	field->bits = 0;
	for (const char *next = colon + 1;; next++) {
		unsigned low;
		unsigned high;

		if (!ps_take_range(&next, 64, &low, &high))
			return false;
		field->bits |= (UINT64_MAX << low) & (UINT64_MAX >> (63 - high));
		if (*next != ',')
			return !*next && find_word(text, &field->word);
	}
}

static int load_field(const char *folder, const char *term, void **out, struct ps_error *error)
{
	char path[PS_MAX_PATH];
	char text[256];
	struct field field;

	snprintf(path, sizeof path, "format/%s", term);
	int result = ps_file_read(folder, path, text, sizeof text);
	if (result)
		return ps_file_fail(error, result, folder, path);
	if (!parse_field(text, &field))
		return ps_file_malformed(error, folder, path,
		                         "a word and its bits, such as config:0-7,32-35");
	*out = malloc(sizeof field);
	if (!*out)
		return ps_fail_memory(error);
	memcpy(*out, &field, sizeof field);
	return PS_OK;
}

static int refuse_term(const struct ps_pmu *pmu, const char *term, struct ps_error *error)
{
	const struct ps_names *names = &pmu->files->terms.names;

	ps_fail(error, PS_BAD_QUALIFIER, "%s has no term named %.64s; it has ", pmu->name, term);
	for (size_t i = 0; i < names->count; i++)
		ps_fail(error, PS_BAD_QUALIFIER, "%s%s, ", error->text, names->names[i]);
	return ps_fail(error, PS_BAD_QUALIFIER, "%sconfig, config1, ...", error->text);
}

static int find_field(struct ps_pmu *pmu, const char *term, struct field *field, struct ps_error *error)
{
	struct ps_folder *terms = &pmu->files->terms;
	size_t index;
	int cause = ps_folder_open(terms, pmu->files->folder, "format", error);

	*field = (struct field){0, UINT64_MAX};
	if (cause)
		return cause;
	if (!ps_folder_find(terms, term, &index))
		return find_word(term, &field->word) ? PS_OK : refuse_term(pmu, term, error);
	if (!terms->parsed[index])
		cause = load_field(pmu->files->folder, terms->names.names[index], &terms->parsed[index],
		                   error);
	if (!cause)
		*field = *(const struct field *)terms->parsed[index];
	return cause;
}

bool ps_pmu_has_term(const struct ps_pmu *pmu, const char *term)
{
	struct ps_folder *terms = &pmu->files->terms;
	struct ps_error error;
	size_t index;

	return !ps_folder_open(terms, pmu->files->folder, "format", &error) &&
	       ps_folder_find(terms, term, &index);
}

/* The value's low bits go to the lowest of `bits`. */
static uint64_t spread(uint64_t value, uint64_t bits)
{
	uint64_t result = 0;

	for (; value; value >>= 1, bits &= bits - 1)
		if (value & 1)
			result |= bits & -bits;
	return result;
}

int ps_pmu_set_term(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *term, uint64_t value,
                    struct ps_error *error)
{
	struct field field;
	int cause = find_field(pmu, term, &field, error);

	if (cause)
		return cause;
	uint64_t most = UINT64_MAX >> (64 - __builtin_popcountll(field.bits));
	if (value > most)
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "%s=0x%" PRIx64 " is too large for %s: the most is 0x%" PRIx64, term, value,
		               pmu->name, most);
	encoding->config[field.word] =
	        (encoding->config[field.word] & ~field.bits) | spread(value, field.bits);
	return PS_OK;
}

/* "term[=value],...", cut up. */
struct list {
	struct setting settings[MAX_TERMS];
	size_t count;
	char text[];
};

static bool cut_up(struct list *list)
{
	char *rest = *list->text ? list->text : NULL;

	for (list->count = 0; rest;) {
		char *value = strsep(&rest, ",");
		char *term = ps_trim(strsep(&value, "="));

		if (!*term || list->count == MAX_TERMS)
			return false;
		list->settings[list->count++] = (struct setting){term, value ? ps_trim(value) : NULL};
	}
	return true;
}

/* For the caller to free. NULL after a failure. */
static struct list *split(const char *terms, struct ps_error *error)
{
	size_t size = strlen(terms) + 1;
	struct list *list = malloc(sizeof *list + size);

	if (!list) {
		ps_fail_memory(error);
		return NULL;
	}
	memcpy(list->text, terms, size);
	if (size <= PS_MAX_TEXT && cut_up(list))
		return list;
	free(list);
	ps_fail(error, PS_INVALID, "\"%.64s\" is not a list of up to %d terms, such as event=0x3c,edge",
	        terms, MAX_TERMS);
	return NULL;
}

static bool is_open(const struct setting *setting)
{
	return setting->value && strcmp(setting->value, "?") == 0;
}

static int apply(struct ps_pmu *pmu, struct ps_encoding *encoding, const struct setting *setting,
                 struct ps_error *error)
{
	struct field field;
	uint64_t value = 1;

	if (is_open(setting))
		return find_field(pmu, setting->term, &field, error);
	if (setting->value && !ps_parse_number(setting->value, &value))
		return ps_fail(error, PS_BAD_QUALIFIER,
		               "%.64s takes a number of up to 64 bits, not \"%.64s\"", setting->term,
		               setting->value);
	return ps_pmu_set_term(pmu, encoding, setting->term, value, error);
}

static bool is_set_later(const struct list *list, size_t index)
{
	for (size_t i = index + 1; i < list->count; i++)
		if (ps_compare_caseless(list->settings[i].term, list->settings[index].term) == 0)
			return true;
	return false;
}

static int check_complete(const struct ps_pmu *pmu, const struct list *list, struct ps_error *error)
{
	int cause = PS_OK;

	for (size_t i = 0; i < list->count; i++) {
		if (!is_open(&list->settings[i]) || is_set_later(list, i))
			continue;
		if (!cause)
			ps_fail(error, PS_INCOMPLETE, "this event of %s needs a parameter; add ", pmu->name);
		cause = ps_fail(error, PS_INCOMPLETE, "%s:%s=N", error->text, list->settings[i].term);
	}
	return cause;
}

int ps_pmu_set_terms(struct ps_pmu *pmu, struct ps_encoding *encoding, const char *terms,
                     struct ps_error *error)
{
	struct ps_encoding result = *encoding;
	struct list *list = split(terms, error);
	int cause = PS_OK;

	if (!list)
		return (int)error->cause;
	for (size_t i = 0; !cause && i < list->count; i++)
		cause = apply(pmu, &result, &list->settings[i], error);
	if (!cause) {
		*encoding = result;
		cause = check_complete(pmu, list, error);
	}
	free(list);
	return cause;
}

static int check_setting(struct ps_pmu *pmu, const struct list *list, size_t index, struct ps_error *error)
{
	const struct setting *setting = &list->settings[index];
	struct ps_encoding ignored = {0};
	struct field field;

	if (find_field(pmu, setting->term, &field, error) || apply(pmu, &ignored, setting, error))
		return (int)error->cause;
	if (!setting->value && __builtin_popcountll(field.bits) > 1)
		return ps_fail(error, PS_BAD_QUALIFIER, "%s needs a value, as in %s=0x1", setting->term,
		               setting->term);
	if (is_set_later(list, index))
		return ps_fail(error, PS_BAD_QUALIFIER, "%s stands twice", setting->term);
	return PS_OK;
}

int ps_pmu_check_terms(struct ps_pmu *pmu, const char *terms, struct ps_error *error)
{
	struct list *list = split(terms, error);
	int cause = PS_OK;

	if (!list)
		return (int)error->cause;
	for (size_t i = 0; !cause && i < list->count; i++)
		cause = check_setting(pmu, list, i, error);
	free(list);
	return cause;
}
