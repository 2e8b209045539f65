/* SPDX-License-Identifier: BSD-3-Clause */
/* A source of native names, and what all of them work with. A new one is a file, and a line here. */
#ifndef PS_EVENT_SOURCE_H
#define PS_EVENT_SOURCE_H

#include "base/settings.h"
#include "event/entry.h"
#include "event/meaning.h"
#include "probe/prober.h"
#include "table/lists.h"
#include "table/tables.h"

struct ps_builder;
struct ps_listing;
struct ps_context;

/* A list of what may stand before "::". PAPI has room for few, so single units come after all families. */
struct ps_prefixes {
	const char **names;
	size_t count, room;
	enum ps_side side;
	bool wants_units;
};

/* Any function but plan may be NULL. */
struct ps_source {
	enum ps_origin origin;

	/* Makes the state that the others get, or NULL without memory. Reads nothing. */
	void *(*open)(struct ps_context *context);
	void (*close)(void *state);

	/* Adds the counters of the builder's name; or returns PS_UNCLAIMED, and the next source is asked. */
	int (*plan)(struct ps_builder *builder, void *state);

	/* The same for a name with no prefix on one core type, as each may find it in another source. */
	int (*add_bare)(struct ps_builder *builder, void *state, struct ps_pmu *core, const char **prefix);

	void (*list)(struct ps_listing *listing, void *state);
	int (*add_prefixes)(struct ps_context *context, void *state, struct ps_prefixes *prefixes,
	                    struct ps_error *error);

	/* Whether a CPU line of a CSV file with that name applies. Fills the error only if it cannot tell. */
	bool (*has_pmu)(void *state, const char *name, struct ps_error *error);

	/* Writes its name for a thread's counter, if it has one. The catalog checks that it leads back there.
	 */
	bool (*name_counter)(void *state, const struct ps_counter *counter, struct ps_text *name);

	/* It reads files, and so is asked only for a name that the others refuse, or know on some core types.
	 */
	bool is_last_resort;
};

/* The first that claims a name gives its meaning. */
/* clang-format off */
#define PS_SOURCES(each) \
	each(ps_concept_source) \
	each(ps_generic_source) \
	each(ps_libpfm4_source) \
	each(ps_sysfs_source) \
	each(ps_tracepoint_source) \
	each(ps_list_source)
/* clang-format on */

#define PS_DECLARE_SOURCE(source) extern const struct ps_source source;
PS_SOURCES(PS_DECLARE_SOURCE)

struct ps_open_source {
	const struct ps_source *source;
	void *state;
};

struct ps_context {
	struct ps_settings settings;
	struct ps_machine *machine;
	struct ps_prober *prober;
	struct ps_tables *tables;
	struct ps_lists *lists;
	const struct ps_open_source *sources; /* in the order that they are asked; ends with a NULL source */

	/* Valid after ps_context_read_csv(). */
	struct ps_csv preset_lines, user_lines;
	bool has_read_csv;
};

#define ps_each_source(open, context)                                                                        \
	for (const struct ps_open_source *open = (context)->sources; open->source; open++)

int ps_context_access(struct ps_context *context, enum ps_side side, struct ps_error *error);
int ps_context_read_csv(struct ps_context *context, struct ps_error *error);

/* The name must last as long as the context. */
void ps_prefixes_add(struct ps_prefixes *prefixes, const char *name);

#endif
