/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of the doctor verb share. */
#ifndef PS_TOOL_DOCTOR_FINDING_H
#define PS_TOOL_DOCTOR_FINDING_H

#include "tool/tool.h"

enum tool_verdict {
	TOOL_FINE,
	TOOL_NOTE,
	TOOL_WARNING, /* something cannot be counted, or costs more than it should */
	TOOL_PROBLEM, /* presets cannot be counted with pmuscope */
};

/* Owns its texts. The remedy and the command that carries it out may be NULL. */
struct tool_finding {
	enum tool_verdict verdict;
	char *text, *remedy, *command;
};

struct tool_finding tool_finding(enum tool_verdict verdict, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

struct tool_finding tool_with_remedy(struct tool_finding finding, const char *remedy);

/* A check that does not apply gives a finding with no text. These have files of their own. */
struct tool_finding tool_check_counting(const struct tool_call *call);
struct tool_finding tool_check_rivals(const struct tool_call *call);
struct tool_finding tool_check_driver(const struct tool_call *call);
struct tool_finding tool_check_sample_rate(const struct tool_call *call);
struct tool_finding tool_check_presets(const struct tool_call *call);
struct tool_finding tool_check_definitions(const struct tool_call *call);
struct tool_finding tool_check_lists(const struct tool_call *call);

/* Which libpapi the program named in the call gets, or else any program that asks for ours by name. */
struct tool_finding tool_check_libpapi(const struct tool_call *call);

#endif
