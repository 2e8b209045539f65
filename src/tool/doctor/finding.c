/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/doctor/finding.h"

#include "tool/text.h"

struct tool_finding tool_finding(enum tool_verdict verdict, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct tool_finding finding = {.verdict = verdict, .text = tool_vformat(format, arguments)};
	va_end(arguments);
	return finding;
}

struct tool_finding tool_with_remedy(struct tool_finding finding, const char *remedy)
{
	finding.remedy = tool_format("%s", remedy);
	return finding;
}
