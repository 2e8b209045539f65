/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a document, member by member. */
#ifndef PS_TOOL_REPORT_MEMBERS_H
#define PS_TOOL_REPORT_MEMBERS_H

#include "tool/report/document.h"

/* The scanner has the failure, if there is one. The document must be freed either way. */
void report_document_read(struct report_document *document, struct scanner *scanner);

/* The members that hold the counts: stat's, in counts.c, and PAPI's, in papi.c. */
void report_read_counts(struct report_document *document, struct scanner *scanner);
void report_finish_counts(struct report_document *document);
void report_read_definitions(struct report_document *document, struct scanner *scanner);
void report_read_threads(struct report_document *document, struct scanner *scanner);

#endif
