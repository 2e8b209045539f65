/* SPDX-License-Identifier: BSD-3-Clause */
/* The files that the operands stand for. */
#ifndef PS_TOOL_REPORT_FILES_H
#define PS_TOOL_REPORT_FILES_H

#include "tool/report/job.h"

/*
 * Reads each operand, or the files in it, into the job. The report's own file is passed over; its path may be
 * NULL. The names that the job holds are added to *paths, which must outlast it.
 */
void report_read_operands(struct report_job *job, char *const *operands, const char *output,
                          struct ps_names *paths);

/* Why a report must not be written there, or NULL. */
const char *report_guard_output(const char *output, char *const *operands);

#endif
