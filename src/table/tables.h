/* SPDX-License-Identifier: BSD-3-Clause */
/* Hardware knowledge: the built-in tables and a site's own. doc/tables.md gives the format. */
#ifndef PS_TABLE_TABLES_H
#define PS_TABLE_TABLES_H

#include "machine/machine.h"
#include "table/concept.h"

/* Where a formula comes from, in order of precedence. */
enum ps_rank {
	PS_RANK_SITE,
	PS_RANK_CSV_FILE, /* PAPI_CSV_EVENT_FILE */
	PS_RANK_CORE,     /* our table for this core or uncore family */
	PS_RANK_PAPI,     /* PAPI's own table */
	PS_RANK_ARCHITECTURE,
	PS_RANK_GENERIC,
};

struct ps_operand {
	int64_t weight;
	const char *label;  /* the vendor's name for the event */
	const char *family; /* of uncore units; NULL on the core PMU */
	/*
	 * "event=0x51,umask=0x1"; or a name in the PMU's events/, perhaps with further terms after a comma,
	 * which comes in that event's own units; or a generic event, "perf::INSTRUCTIONS".
	 */
	const char *terms;
	const char *leader; /* the terms of an event that must lead its group, or NULL */
	bool is_restricted; /* to some of the general counters */
	bool is_sites;      /* a site wrote its event, which may then be a name in the event lists too */
};

/* The sum of the weighted operands, over the divisor. */
struct ps_formula {
	enum ps_rank rank;
	const char *table;
	const struct ps_operand *operands;
	size_t count;
	int64_t divisor;
	const char *approximation; /* how it differs from the definition; NULL if it is exact */
	const char *unavailable;   /* instead of operands: why there is none. This ends the search */

	/* Where a site wrote it, or else one of its events. NULL if it is built in or only inherited. */
	const char *site_path;
	int site_line;
	int closeness; /* of its table's match */
};

/* What the tables know of one core type besides formulas. */
struct ps_core_facts {
	const char *table;      /* the built-in table for this very core, or NULL */
	const char *title;      /* "Intel Sapphire Rapids", or NULL */
	const char *libpfm4;    /* libpfm4's names for its PMU, separated by spaces, or NULL */
	const char *restricted; /* the codes that only some general counters can count, or NULL */
	int counters;           /* general-purpose ones; 0 if unknown */
};

struct ps_tables;

/*
 * Reads the site's folder (or NULL) whole, and of the built-in tables only those that match the core PMUs;
 * the uncore units' wait for their first use. A mistake is reported as "FILE:LINE: cause".
 */
int ps_tables_open(struct ps_tables **out, struct ps_machine *machine, const char *site,
                   struct ps_error *error);
void ps_tables_close(struct ps_tables *tables);

bool ps_tables_have_site(const struct ps_tables *tables);

/* Reports each file in the site's folder that looks like a table and is not read as one. */
void ps_tables_report_strays(const char *site, const struct ps_reporter *reporter);

const struct ps_core_facts *ps_tables_facts(const struct ps_tables *tables, const struct ps_pmu *core);

/* Whether the facts have a code, unit mask << 8 | event, as restricted: whole, or by its event. */
bool ps_facts_restrict(const struct ps_core_facts *facts, unsigned code);

struct ps_formulas {
	const struct ps_formula *at;
	size_t count;
};

/*
 * The candidates for a concept on a core PMU (NULL: on uncore units), best first. The first whose events
 * exist on the machine serves. The tables own the result.
 */
int ps_tables_formulas(struct ps_tables *tables, const struct ps_pmu *core, const struct ps_concept *concept,
                       struct ps_formulas *out, struct ps_error *error);

#endif
