/* SPDX-License-Identifier: BSD-3-Clause */
/* Which libraries a program gets. Only the dynamic loader knows its own rules, so we ask it. */
#ifndef PS_TOOL_DOCTOR_LOADER_H
#define PS_TOOL_DOCTOR_LOADER_H

#include <stddef.h>

#include "tool/doctor/program.h"

struct tool_start {
	const char *program; /* NULL for any that asks for the soname */
	const char *soname;
	enum tool_privilege privilege;
	const char *first_folder; /* of LD_LIBRARY_PATH, or NULL */
};

/* In the order of loading. */
struct tool_libraries {
	struct tool_library {
		char *name;
		char *path; /* NULL if the loader finds none */
	} * items;
	size_t count;
};

/* False if the loader could not be asked. The caller frees the libraries either way. */
bool tool_ask_loader(struct tool_libraries *libraries, const struct tool_start *start);
void tool_libraries_free(struct tool_libraries *libraries);

#define tool_each_library(library, libraries)                                                                \
	for (const struct tool_library *library = (libraries)->items;                                        \
	     library && library < (libraries)->items + (libraries)->count; library++)

#endif
