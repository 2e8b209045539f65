/* SPDX-License-Identifier: BSD-3-Clause */
/* An event of a job's files, and what its name tells where no machine can be asked. */
#ifndef PS_TOOL_REPORT_EVENT_H
#define PS_TOOL_REPORT_EVENT_H

#include <stdbool.h>

#define REPORT_NO_SUM "it is a reading or a ratio, not a count, and has no sum"

/* A shared count is whole if its holder was there for this share of the time. */
#define REPORT_WHOLE_SHARE 0.9

enum report_sharing {
	REPORT_OWN,
	REPORT_ONCE,   /* shared, and each unit's count is with one of the job's threads */
	REPORT_COPIED, /* shared, and whoever has a count has all of its domain's */
};

struct report_event {
	const char *label, *name, *units;
	const char *spelling; /* as typed, or NULL; in a column, that by which metrics know it */
	const char *scope;    /* NULL if the file has none */
	enum report_sharing sharing;
	bool is_level, is_approximate;
	bool is_of_process; /* each thread has the whole process's count */
};

/* Whether a shared unit counts it. The component is PAPI's, or NULL. */
bool report_names_shared(const char *name, const char *component);

/* 1 for :once, 0 for :once=0, and -1 for neither. */
int report_once_in(const char *name);

/* Whether its domain depends on where the thread is. */
bool report_names_local(const char *name);

/* The name without such a domain. The caller frees it. */
char *report_without_local(const char *name);

const char *report_units_of(const char *name);

#endif
