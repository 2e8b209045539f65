/* SPDX-License-Identifier: BSD-3-Clause */
/* What an event counted in one place. */
#ifndef PS_TOOL_STAT_TALLY_H
#define PS_TOOL_STAT_TALLY_H

#include "tool/stat/session.h"

/* Zeroed, it stands for the mean of all the runs. */
struct tool_span {
	bool is_interval; /* the last */
	size_t run;       /* from 1 */
};

struct tool_tally {
	long long value;
	double share;       /* of the time, in which it had a counter; negative if nothing ran there */
	const char *reason; /* why it is not counted, or NULL */
	bool is_partial;    /* the value holds for the work that kept its counters */
	bool is_ceded;      /* some of it, by :once, to another process */
};

struct tool_tally tool_tally(const struct tool_session *session, size_t index, struct tool_place place,
                             struct tool_span span);

double tool_seconds(const struct tool_session *session, struct tool_span span);

#endif
