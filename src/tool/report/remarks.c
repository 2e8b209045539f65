/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/remarks.h"

#include <stdlib.h>

#include "tool/text.h"

static const char *const kinds[] = {
        [REPORT_MISSING] = "missing",       [REPORT_CUT_OFF] = "cut off",   [REPORT_DAMAGED] = "damaged",
        [REPORT_UNREADABLE] = "unreadable", [REPORT_REPEATED] = "repeated", [REPORT_OTHER_JOB] = "other job",
        [REPORT_NOT_COUNTS] = "foreign",
};

void report_remarks_begin(struct report_remarks *remarks)
{
	*remarks = (struct report_remarks){
	        .problems = json_array(), .notes = json_array(), .index = json_object()};
}

void report_remarks_end(struct report_remarks *remarks)
{
	json_decref(remarks->problems);
	json_decref(remarks->notes);
	json_decref(remarks->index);
}

void report_problem(struct report_remarks *remarks, enum report_problem kind, const char *file,
                    const char *format, ...)
{
	char *key = tool_format("%d %s", kind, file ? file : "");
	json_t *problem = json_object_get(remarks->index, key);
	va_list arguments;

	if (!problem) {
		va_start(arguments, format);
		problem = json_pack("{ss so so}", "kind", kinds[kind], "file", tool_json_text(file), "text",
		                    tool_json_take(tool_vformat(format, arguments)));
		va_end(arguments);
		json_array_append(remarks->problems, problem);
		json_object_set_new_nocheck(remarks->index, key, problem);
	}
	json_object_set_new(problem, "times", json_integer(tool_number_at(problem, "times") + 1));
	remarks->is_incomplete |= kind < REPORT_REPEATED;
	if (!remarks->first_fault && kind != REPORT_NOT_COUNTS)
		remarks->first_fault = problem;
	free(key);
}

void report_note(struct report_remarks *remarks, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *note = tool_vformat(format, arguments);
	va_end(arguments);
	tool_json_add_once(remarks->notes, note);
	free(note);
}

char *report_problem_text(const json_t *problem)
{
	const char *file = tool_text_at(problem, "file");
	char *text = tool_format("%s%s%s", file, *file ? " " : "", tool_text_at(problem, "text"));

	if (tool_number_at(problem, "times") > 1)
		tool_append(&text, " (and %lld more like it)", tool_number_at(problem, "times") - 1);
	return text;
}
