/* SPDX-License-Identifier: BSD-3-Clause */
/* What report looks for in stat's reasons and notes. Stored files hold these words, so they never change. */
#ifndef PS_TOOL_PHRASES_H
#define PS_TOOL_PHRASES_H

/* In the reason of a row that is no gap in the job's total. */
#define TOOL_COUNTS_FOR_THE_JOB "counts this shared event for the job"

/* In notes that hold for one rank, but not for the sum of all. */
#define TOOL_ANOTHER_PROCESS "another of the job's processes"
#define TOOL_FIRST_RANKS_REPORT "the report of its first rank"

#endif
