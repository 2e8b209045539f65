/* SPDX-License-Identifier: BSD-3-Clause */
/* What a program's file says about how it is loaded. */
#ifndef PS_TOOL_DOCTOR_PROGRAM_H
#define PS_TOOL_DOCTOR_PROGRAM_H

#include <stdbool.h>

bool tool_file_holds(const char *path, const char *text);

bool tool_is_script(const char *path);

/* Whether it is an ELF file for the processor of this command. */
bool tool_is_native(const char *path);

/* Its RUNPATH or else its RPATH, or "". The caller frees it. */
char *tool_search_path_of(const char *program);

/* Or "". The caller frees it. */
char *tool_soname_of(const char *library);

/* What ldd passes over, for the caller to free; or NULL. */
char *tool_why_unloadable(const char *program);

enum tool_privilege {
	TOOL_ORDINARY,
	TOOL_HAS_CAPABILITIES,
	TOOL_IS_SET_ID,
};

/* For one that is not ordinary, the loader ignores LD_LIBRARY_PATH, LD_PRELOAD and $ORIGIN. */
enum tool_privilege tool_privilege_of(const char *program);

#endif
