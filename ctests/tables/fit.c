/* SPDX-License-Identifier: BSD-3-Clause */
/* Every built-in table loads, and each formula fits its core's counters while the NMI watchdog runs. */
#include "../harness/harness.h"
#include "table/store.h"

#include <stdlib.h>
#include <string.h>

static struct ps_store store;
static struct ps_error error;

/* Whether the events can all be placed on the free counters. */
static bool place(const struct ps_table_event *const *events, size_t count, uint64_t free_counters)
{
	if (count == 0)
		return true;
	if (events[0]->constraint == PS_ON_FIXED)
		return place(events + 1, count - 1, free_counters);

	int width = events[0]->constraint == PS_ON_PAIR ? 2 : 1;
	for (int first = 0; first < 64; first += width) {
		uint64_t taken = (uint64_t)(width == 2 ? 3 : 1) << first;
		if ((taken & free_counters & events[0]->counters) == taken &&
		    place(events + 1, count - 1, free_counters & ~taken))
			return true;
	}
	return false;
}

/* The watchdog has a general counter on AMD. Elsewhere it has that of cycles, so ours take a general one. */
static uint64_t free_counters(const struct ps_table *table)
{
	const struct ps_table *owner = table;

	while (owner->parent && !owner->counters)
		owner = owner->parent;
	if (!owner->counters)
		return 0;

	uint64_t all = UINT64_MAX >> (64 - owner->counters);
	return strncmp(table->name, "amd-", strlen("amd-")) == 0 ? all - 1 : all;
}

struct group {
	const struct ps_table_event *events[2 * PS_MAX_OPERANDS];
	size_t count;
};

static void join(struct group *group, const struct ps_table_event *event)
{
	for (size_t i = 0; i < group->count; i++)
		if (strcmp(group->events[i]->terms, event->terms) == 0)
			return;
	CHECK(group->count < PS_COUNT(group->events));
	group->events[group->count++] = event;
}

/* False, with the group as it was, for a formula that is never offered, or not without Intel's metrics. */
static bool join_formula(struct group *group, const struct ps_table *table, const struct ps_formula *formula,
                         bool has_metrics)
{
	struct group larger = *group;

	for (size_t i = 0; i < formula->count; i++) {
		const struct ps_table_event *event = ps_table_event(table, formula->operands[i].label);

		if (!event->terms || (!has_metrics && event->constraint == PS_ON_FIXED))
			return false;
		join(&larger, event);
		if (event->leader)
			join(&larger, ps_table_event(table, event->leader));
	}
	*group = larger;
	return !formula->unavailable;
}

static bool fits(const struct ps_table *table, const struct ps_formula *formula, uint64_t counters)
{
	struct group group = {0};

	join_formula(&group, table, formula, true);
	return place(group.events, group.count, counters);
}

static const char *first_misfit(const struct ps_table *table, uint64_t counters)
{
	for (size_t i = 0; i < ps_concept_count; i++) {
		const struct ps_table *owner = NULL;
		for (const struct ps_table_rule *rule = ps_table_rules(table, &ps_concepts[i], &owner); rule;
		     rule = rule->next)
			if (!fits(table, &rule->formula, counters))
				return ps_concepts[i].name;
	}
	return NULL;
}

static void load_all(void)
{
	for (size_t i = 0; i < ps_built_in_count; i++) {
		struct ps_table *table = NULL;
		if (ps_store_built_in(&store, ps_built_ins[i].name, &table, &error) ||
		    (table->matches[0] && ps_table_check_labels(table, &error)))
			FAIL("%s", error.text);
	}
}

AFTER_EACH
{
	ps_store_clear(&store);
}

TEST(the_index_repeats_each_header)
{
	load_all();
	for (const struct ps_built_in *file = ps_built_ins; file < ps_built_ins + ps_built_in_count; file++) {
		struct ps_table *table = NULL;
		size_t i = 0;

		CHECK_EQ(ps_store_built_in(&store, file->name, &table, &error), PS_OK);
		CHECK_EQ(file->is_uncore, table->is_uncore);
		for (; table->matches[i]; i++)
			CHECK_TEXT(file->matches[i], table->matches[i] + 1);
		CHECK(!file->matches[i]);
	}
}

TEST(the_build_leaves_nothing_to_tidy)
{
	load_all();
	for (size_t i = 0; i < ps_built_in_count; i++) {
		char *text = strdup(ps_built_ins[i].text);
		int line = 0;

		CHECK_EQ(ps_table_tidy(text, strlen(text), &line, &error), PS_OK);
		CHECK_TEXT(text, ps_built_ins[i].text);
		free(text);
	}
}

TEST(every_formula_fits)
{
	load_all();
	for (const struct ps_table *table = store.first; table; table = table->next) {
		if (table->is_uncore || !table->matches[0])
			continue;

		/* A fallback cannot know its core, and makes do with four. */
		uint64_t counters = table->rank == PS_RANK_CORE ? free_counters(table) : 0xf;
		const char *misfit = first_misfit(table, counters);
		if (misfit)
			FAIL("%s of %s does not fit", misfit, table->name);
	}
}

static bool join_concept(struct group *group, const struct ps_table *table, const char *concept,
                         bool has_metrics)
{
	const struct ps_table *owner = NULL;
	const struct ps_table_rule *rule = ps_table_rules(table, ps_concept_named(concept), &owner);

	while (rule && !join_formula(group, table, &rule->formula, has_metrics))
		rule = rule->next;
	return rule;
}

TEST(top_down_level_1_fits_in_one_set)
{
	static const char *const parts[] = {"SLOTS_RETIRING", "SLOTS_BAD_SPEC", "SLOTS_FRONTEND",
	                                    "SLOTS_BACKEND"};
	size_t seen = 0;

	load_all();
	for (const struct ps_table *table = store.first; table; table = table->next) {
		for (int has_metrics = 0; table->matches[0] && has_metrics <= 1; has_metrics++) {
			struct group group = {0};
			bool has_slots = join_concept(&group, table, "SLOTS", has_metrics);

			context("%s, %s metrics", table->name, has_metrics ? "with" : "without");
			for (size_t i = 0; i < PS_COUNT(parts); i++)
				CHECK_EQ(join_concept(&group, table, parts[i], has_metrics), has_slots);
			CHECK(place(group.events, group.count, free_counters(table)));
			seen += has_slots && has_metrics;
		}
	}
	note("%zu tables", seen);
	CHECK(seen > 0);
}

/* A site's formula or a raw code with the same encoding is judged by the list alone. */
TEST(the_list_of_restricted_codes_has_each_restricted_event)
{
	size_t seen = 0;

	load_all();
	for (const struct ps_table *table = store.first; table; table = table->next) {
		struct ps_core_facts facts = {0};

		for (const struct ps_table *owner = table; owner && !facts.restricted; owner = owner->parent)
			facts.restricted = owner->restricted;
		for (const struct ps_table *owner = table; owner && table->matches[0] && facts.restricted;
		     owner = owner->parent)
			for (size_t i = 0; i < owner->event_count; i++) {
				const struct ps_table_event *event =
				        ps_table_event(table, owner->events[i].label);
				const char *mask = event->terms ? strstr(event->terms, "umask=") : NULL;

				if (!mask || event->counters == UINT64_MAX)
					continue;
				context("%s of %s", event->label, table->name);
				CHECK(ps_facts_restrict(
				        &facts,
				        (unsigned)(strtoul(mask + strlen("umask="), NULL, 0) << 8 |
				                   strtoul(event->terms + strlen("event="), NULL, 0))));
				seen++;
			}
	}
	CHECK(seen > 0);
}

/* The kernel gives this one event two counters, whatever a table says. */
TEST(zen_flops_are_declared_paired)
{
	size_t seen = 0;

	load_all();
	for (const struct ps_table *table = store.first; table; table = table->next) {
		for (size_t i = 0;
		     strncmp(table->name, "amd-", strlen("amd-")) == 0 && i < table->event_count; i++) {
			const struct ps_table_event *event = &table->events[i];
			bool is_flops = event->terms &&
			                strncmp(event->terms, "event=0x03,", strlen("event=0x03,")) == 0;

			CHECK_EQ(event->constraint == PS_ON_PAIR, is_flops);
			seen += is_flops;
		}
	}
	CHECK(seen > 0);
}

TEST(misfits_are_found)
{
	static const char text[] =
	        "format 1\nevent A event=1 on pair\nevent B event=2 on pair\nevent C event=3 on 0-2\n"
	        "FP_OPS = A + B + C\n";
	struct ps_table *table = NULL;

	load_all();
	CHECK_EQ(ps_table_parse(&table, "t", text, strlen(text), false, &error), PS_OK);
	CHECK_EQ(ps_table_index_labels(table, &error), PS_OK);
	CHECK(!first_misfit(table, 0x3e));
	CHECK_TEXT(first_misfit(table, 0x1e), "FP_OPS");  /* too few */
	CHECK_TEXT(first_misfit(table, 0xf8), "FP_OPS");  /* none for C */
	CHECK_TEXT(first_misfit(table, 0x157), "FP_OPS"); /* one pair */
	ps_table_free(table);
}
