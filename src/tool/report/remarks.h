/* SPDX-License-Identifier: BSD-3-Clause */
/* What a report says besides its numbers: problems with the files, and notes on what it assumed. */
#ifndef PS_TOOL_REPORT_REMARKS_H
#define PS_TOOL_REPORT_REMARKS_H

#include <jansson.h>
#include <stdbool.h>

enum report_problem {
	/* The job lacks a part. */
	REPORT_MISSING,
	REPORT_CUT_OFF,
	REPORT_DAMAGED,
	REPORT_UNREADABLE,
	/* Something was left out that does not belong to it. */
	REPORT_REPEATED,
	REPORT_OTHER_JOB,
	REPORT_NOT_COUNTS,
};

struct report_remarks {
	json_t *problems, *notes;
	json_t *index; /* of the problems, by kind and file */
	bool is_incomplete;
	const json_t *first_fault; /* the first problem that is more than a foreign file, or NULL */
};

void report_remarks_begin(struct report_remarks *remarks);
void report_remarks_end(struct report_remarks *remarks);

/* The text follows the file's name, which may be NULL. Of one kind in one file, all but the first are
 * counted. */
void report_problem(struct report_remarks *remarks, enum report_problem kind, const char *file,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Adds a note that is not there yet. */
void report_note(struct report_remarks *remarks, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

/* A problem as one sentence, for the caller to free. */
char *report_problem_text(const json_t *problem);

#endif
