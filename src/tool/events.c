/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/events.h"

#include <stdlib.h>
#include <string.h>

#include "event/perf.h"
#include "tool/text.h"

#define SPACES " \t\r\n"

/* In a label, which reaches to the next event, a slash is only a character. */
static char *take_event(const char **list, bool is_in_group)
{
	const char *at = *list + strspn(*list, SPACES), *terms_end = at;
	char *event = tool_need(calloc(strlen(at) + 1, 1));
	size_t length = 0, kept = 0;
	bool is_label = false;

	for (; *at && (at < terms_end || (*at != ',' && (*at != '}' || !is_in_group))); at++) {
		bool is_escaped = at[0] == '\\' && at[1];

		is_label |= at >= terms_end && ps_text_after(at, TOOL_LABEL_QUALIFIER);
		if (*at == '/' && at >= terms_end && !is_label && strchr(at + 1, '/'))
			terms_end = strchr(at + 1, '/') + 1;
		at += is_escaped;
		event[length++] = *at;
		kept = is_escaped || !strchr(SPACES, *at) ? length : kept;
	}
	event[kept] = '\0';
	*list = at;
	return event;
}

/* Our label goes before perf's. */
static void add_event(struct ps_names *events, const char *event, const char *modifiers)
{
	const char *ours = strstr(event, TOOL_LABEL_QUALIFIER);
	char *name = tool_format("%.*s", (int)(ours ? (size_t)(ours - event) : strlen(event)), event);
	size_t length;
	const char *perfs = ours ? NULL : ps_perf_label(event, &length);

	if (*name)
		tool_append(&name, "%s", modifiers);
	if (ours)
		tool_append(&name, "%s", ours);
	if (perfs && length)
		tool_append(&name, TOOL_LABEL_QUALIFIER "%.*s", (int)length, perfs);
	tool_add_name(events, name);
	free(name);
}

/* Comes after the opening brace. */
static const char *take_group(const char **list, struct ps_names *events)
{
	struct ps_names members = {0};
	const char *mistake = NULL;

	do {
		char *member = take_event(list, true);

		if (*member == '{')
			mistake = "a group cannot hold another";
		tool_add_name(&members, member);
		free(member);
	} while (**list == ',' && ++*list);
	if (**list)
		++*list;
	else
		mistake = "a group lacks its '}'";

	char *modifiers = take_event(list, false);
	if (!mistake && ((*modifiers && *modifiers != ':') || strstr(modifiers, TOOL_LABEL_QUALIFIER)))
		mistake = "only modifiers can follow a group, as in {cycles,instructions}:u";
	for (size_t i = 0; i < members.count; i++)
		add_event(events, members.names[i], modifiers);
	free(modifiers);
	ps_names_free(&members);
	return mistake;
}

const char *tool_split_events(const char *list, struct ps_names *events)
{
	const char *mistake = NULL;

	do {
		list += strspn(list, SPACES);

		/* perf lets a group have a name, which it shows only in samples. */
		size_t name = strspn(list, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
		if (list[name] == '{') {
			list += name + 1;
			mistake = take_group(&list, events);
			continue;
		}

		char *event = take_event(&list, false);
		add_event(events, event, "");
		free(event);
	} while (!mistake && *list++);
	return mistake;
}
