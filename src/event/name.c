/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/name.h"

#include <string.h>

/* Parts of a name become parts of a path, and of a list of terms. */
int ps_name_check(const char *text, const char *allowed, struct ps_error *error)
{
	if (strnlen(text, PS_MAX_NAME + 1) > PS_MAX_NAME)
		return ps_fail(error, PS_INVALID, "an event name has at most %d bytes", PS_MAX_NAME);
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if ((*c > '/' && *c <= '~') || strchr(allowed, *c))
			continue;
		if (*c <= ' ' || *c > '~')
			return ps_fail(error, PS_INVALID, "an event name cannot hold the byte 0x%02x", *c);
		if (*c == ',' || *c == '/')
			return ps_fail(error, PS_INVALID,
			               "a name is one event, and holds '%c' only as in PMU/TERM=VALUE,.../",
			               *c);
	}
	return PS_OK;
}

int ps_name_begin(struct ps_name *name, const char *text, struct ps_error *error)
{
	if (ps_name_check(text, "", error))
		return PS_INVALID;
	memcpy(name->text, text, strlen(text) + 1);
	name->prefix = name->event = NULL;
	name->rest = name->text;
	name->count = 0;

	char *colon = strchr(name->text, ':');

	if (colon && colon > name->text && colon[1] == ':') {
		*colon = '\0';
		name->prefix = name->text;
		name->rest = colon + 2;
	}
	return PS_OK;
}

static int add_field(struct ps_name *name, char *part, struct ps_error *error)
{
	const char *key = strsep(&part, "=@"); /* the high-level API takes the first = for its own */
	const char *value = part;

	if (!*key || (value && (!*value || strchr(value, '='))))
		return ps_fail(error, PS_INVALID, "a qualifier is written KEY or KEY=VALUE");
	if (!value && !strcmp(key, "H"))
		key = "mh"; /* perf's H is the host, and its h the hypervisor */
	for (size_t i = 0; i < name->count; i++) {
		const struct ps_field *earlier = &name->fields[i];

		if (ps_compare_caseless(earlier->key, key) != 0 || !earlier->value != !value)
			continue;
		if (value && ps_compare_caseless(earlier->value, value) != 0)
			return ps_fail(error, PS_BAD_QUALIFIER, "%.64s has two values", key);
		return PS_OK;
	}
	if (name->count == PS_MAX_FIELDS)
		return ps_fail(error, PS_INVALID, "an event name has at most %d unit masks and qualifiers",
		               PS_MAX_FIELDS);
	name->fields[name->count++] = (struct ps_field){key, value, PS_FIELD_OPEN};
	return PS_OK;
}

int ps_name_split(struct ps_name *name, const char *separators, struct ps_error *error)
{
	for (char *part; (part = strsep(&name->rest, separators));) {
		if (!*part)
			return ps_fail(error, PS_INVALID,
			               "a part of the name is empty; write [PMU::]EVENT[:QUALIFIER]...");
		if (!name->event && !name->count && !strchr(part, '='))
			name->event = part;
		else if (add_field(name, part, error))
			return (int)error->cause;
	}
	return PS_OK;
}

int ps_name_split_event(struct ps_name *name, struct ps_error *error)
{
	name->rest = name->text + (name->event - name->text);
	strsep(&name->rest, ".");
	return ps_name_split(name, ".", error);
}

struct ps_field *ps_name_next_own(struct ps_name *name, struct ps_field *after)
{
	for (struct ps_field *field = after ? after + 1 : name->fields; field < name->fields + name->count;
	     field++)
		if (field->kind != PS_FIELD_READ)
			return field;
	return NULL;
}

void ps_field_write(const struct ps_field *field, struct ps_text *text)
{
	ps_text_add(text, field->key);
	if (field->value) {
		ps_text_add(text, "=");
		ps_text_add(text, field->value);
	}
}

void ps_name_write(const struct ps_name *name, struct ps_text *text)
{
	ps_text_clear(text);
	if (name->prefix) {
		ps_text_add(text, name->prefix);
		ps_text_add(text, "::");
	}
	if (name->event)
		ps_text_add(text, name->event);
	for (size_t i = 0; i < name->count; i++) {
		if (i || name->event)
			ps_text_add(text, ":");
		ps_field_write(&name->fields[i], text);
	}
}
