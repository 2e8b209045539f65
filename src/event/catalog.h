/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * All that can be named on one machine. The library and the command learn what a name means only from here.
 * A catalog reads and probes on demand and remembers the answers, so callers with several threads hold a lock
 * around every call.
 */
#ifndef PS_EVENT_CATALOG_H
#define PS_EVENT_CATALOG_H

#include "base/settings.h"
#include "event/entry.h"
#include "event/meaning.h"
#include "probe/prober.h"
#include "table/tables.h"

struct ps_catalog;

int ps_catalog_open(struct ps_catalog **out, const struct ps_settings *settings, struct ps_error *error);
void ps_catalog_close(struct ps_catalog *catalog);
struct ps_machine *ps_catalog_machine(const struct ps_catalog *catalog);
struct ps_prober *ps_catalog_prober(const struct ps_catalog *catalog);
struct ps_tables *ps_catalog_tables(const struct ps_catalog *catalog);

/* PS_OK if this user can count on that side's hardware; else why not. Reads no topology. */
int ps_catalog_access(struct ps_catalog *catalog, enum ps_side side, struct ps_error *error);

/*
 * Resolves a native name of one side or, with PS_ANY_SIDE, any name as PAPI would: a preset, a user's event,
 * or a native with or without its component. Each encoding in doubt has been tried. A preset is also known to
 * fit, and to count wherever the process may run; for other names that is the set's business.
 * With PS_INCOMPLETE the text lists the choices. After a failure there is nothing to free.
 */
int ps_catalog_resolve(struct ps_catalog *catalog, enum ps_side side, const char *name,
                       struct ps_meaning *out, struct ps_error *error);

/* A native name, in libpfm4's terms, for just that counter of a thread. False if there is none. */
bool ps_catalog_name_counter(struct ps_catalog *catalog, const struct ps_counter *counter, size_t longest,
                             struct ps_text *name);

/* The names in PAPI_USER_EVENTS_FILE that resolve, in its order. Fails if either CSV file cannot be read. */
int ps_catalog_user_events(struct ps_catalog *catalog, const struct ps_names **names, struct ps_error *error);

/* What may stand before "::", most needed first and as far as there is room. Reads no topology. */
int ps_catalog_prefixes(struct ps_catalog *catalog, enum ps_side side, const char **names, size_t room,
                        size_t *count, struct ps_error *error);

/*
 * The natives that this user can count here, alone or with a listed unit mask or parameter: once per family,
 * and no tracepoints. The catalog owns the list, and makes it once.
 */
int ps_catalog_list(struct ps_catalog *catalog, enum ps_side side, const struct ps_entry **entries,
                    size_t *count, struct ps_error *error);

/* Reads this machine's event lists whole, and counts their events. A listing leaves them out if that fails.
 */
int ps_catalog_check_lists(struct ps_catalog *catalog, size_t *count, struct ps_error *error);

/* Reports whatever in a site's tables and the user's CSV files does not take effect on this machine. */
void ps_catalog_review(struct ps_catalog *catalog, const struct ps_reporter *reporter);

#endif
