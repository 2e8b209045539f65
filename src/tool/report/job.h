/* SPDX-License-Identifier: BSD-3-Clause */
/* A job, as its files are read. */
#ifndef PS_TOOL_REPORT_JOB_H
#define PS_TOOL_REPORT_JOB_H

#include "tool/report/roster.h"
#include "tool/report/sums.h"
#include "tool/report/timeline.h"

struct report_job {
	size_t given_nodes; /* by the user, or 0 */
	struct report_remarks remarks;
	struct report_roster roster;
	struct report_columns columns;
	struct report_sums sums;
	struct report_timeline timeline;
	json_t *metric_names; /* of stat's files, as keys */
	json_t *ceilings;     /* selftest's, with its file, processor, warning and reason; or NULL */
};

struct report_job *report_job_new(const struct tool_metrics *metrics, size_t given_nodes);
void report_job_free(struct report_job *job);

/* The name must outlast the job. */
void report_job_read(struct report_job *job, FILE *stream, const char *file);

/* Whether a stream starts like a file that a job is read from. */
bool report_holds_counts(FILE *stream);

/* The processes that have a :once count, of which a node has one. 0 if that is not known. */
size_t report_holder_count(const struct report_job *job);

/* From the hosts' names, --nodes, or those. 0 if nothing tells. */
size_t report_node_count(const struct report_job *job);

/* After the last file: the report, as doc/formats.md describes it. */
json_t *report_job_json(struct report_job *job);

#endif
