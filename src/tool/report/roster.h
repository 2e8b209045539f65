/* SPDX-License-Identifier: BSD-3-Clause */
/* Which documents make up the job. The first one decides what the job is, and each rank is taken once. */
#ifndef PS_TOOL_REPORT_ROSTER_H
#define PS_TOOL_REPORT_ROSTER_H

#include "tool/report/document.h"
#include "tool/report/remarks.h"

struct report_member {
	long rank;
	const char *file;
	double intervals_end; /* 0 if it has none */
	bool has_total, has_several;
};

/* The first of some documents, and how many there were. */
struct report_oddity {
	const char *file;
	size_t count;
};

/* A time of the calendar, and whose it is. */
struct report_moment {
	const char *file;
	double time;
};

/* Starts zeroed. */
struct report_roster {
	enum report_source source; /* REPORT_FOREIGN until the first document */
	const char *first_file, *job, *launch, *target, *command, *processor;
	long size; /* how many ranks the job had, or -1 */
	bool has_ranks, names_hosts;

	struct report_member *members;
	size_t member_count;
	json_t *index;      /* of the members, by rank; or by host, where there are no ranks */
	json_t *totals;     /* the members' indices with the hashes of their totals, as keys */
	json_t *other_runs; /* folders, as keys */
	json_t *targets;    /* the rank that counts each process or cgroup that stat was pointed at */
	json_t *hosts;      /* as keys */
	struct report_oddity other_command, other_processor, failed, shares_rank;
	struct report_moment first_end, last_start;
	struct ps_arena *arena;
};

/* False, and a problem, if it is another job's or a repeat. The file's name must outlast the roster. */
bool report_roster_admit(struct report_roster *roster, const struct report_document *document,
                         const char *file, struct report_remarks *remarks);

/* The roster's copy of the name of an admitted total's host, or NULL. */
const char *report_roster_host(struct report_roster *roster, const struct report_document *document);

/* PAPI appends to a rank's file, and records no time at which a process ran. */
bool report_roster_may_hold_runs(const struct report_roster *roster);

/* After the last document: who is missing, and what was odd. */
void report_roster_review(struct report_roster *roster, struct report_remarks *remarks);

void report_roster_free(struct report_roster *roster);

#endif
