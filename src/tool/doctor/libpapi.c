/* SPDX-License-Identifier: BSD-3-Clause */
/* Which PAPI a program gets, and how it gets ours. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pmuscope-version.h"
#include "tool/doctor/finding.h"
#include "tool/doctor/loader.h"
#include "tool/text.h"

/* A text that only our libpapi holds. */
#define OUR_MARK "PMUSCOPE_BACKEND"

static bool is_ours(const char *path)
{
	return path && tool_file_holds(path, OUR_MARK);
}

/* Each minor version of PAPI has its own. */
static char *our_soname(void)
{
	const char *version = PMUSCOPE_PAPI_VERSION, *minor = strchr(version, '.') + 1;

	return tool_format("libpapi.so.%.*s", (int)(minor - version + (int)strcspn(minor, ".")), version);
}

/* Beside this command if it has been moved along with it, and else where it was installed. */
static char *our_folder(const char *soname)
{
	char *self = realpath("/proc/self/exe", NULL), *folder = NULL;

	if (self) {
		int length = (int)(strrchr(self, '/') - self);
		char *library = tool_format("%.*s/../lib/%s", length, self, soname);

		if (is_ours(library)) {
			*strrchr(library, '/') = '\0';
			folder = realpath(library, NULL);
		}
		free(library);
		free(self);
	}
	return folder ? folder : tool_format("%s", PMUSCOPE_LIBDIR);
}

/* By a text that every libpapi holds. It is put together here so that this command does not. */
static bool holds_papi(const char *path)
{
	char *mark = tool_format("PAPI_%s", "ALLOW_STOLEN");
	bool holds = path && tool_file_holds(path, mark);

	free(mark);
	return holds;
}

static bool begins_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_libpapi(const struct tool_library *library)
{
	return begins_with(library->name, "libpapi.so");
}

/* The first one serves. But behind a preloaded one, the program may need another version, which it breaks. */
static const struct tool_library *libpapi_among(const struct tool_libraries *libraries, const char *soname)
{
	const struct tool_library *first = NULL;

	tool_each_library (library, libraries) {
		if (is_libpapi(library) && first && !begins_with(library->name, soname))
			return library;
		if (is_libpapi(library) && !first)
			first = library;
	}
	return first;
}

/* The program, or a library by another name, with our PAPI or with another linked in. NULL if none has. */
static const char *holder_of_papi(const char *program, const struct tool_libraries *libraries, bool ours)
{
	if (holds_papi(program) && is_ours(program) == ours)
		return program;
	tool_each_library (library, libraries)
		if (!is_libpapi(library) && holds_papi(library->path) && is_ours(library->path) == ours)
			return library->path;
	return NULL;
}

static const char *path_of(const struct tool_libraries *libraries, const char *name)
{
	tool_each_library (library, libraries)
		if (!strcmp(library->name, name))
			return library->path;
	return NULL;
}

static struct tool_finding with_setting(struct tool_finding finding, const char *remedy, const char *variable,
                                        const char *value)
{
	const char *before = getenv(variable);
	char *quoted = tool_quoted(value);

	finding.remedy = tool_format("%s", remedy);
	finding.command = tool_format("export %s=%s", variable, quoted);
	if (before && *before) /* an empty entry would stand for the current folder */
		tool_append(&finding.command, ":$%s", variable);
	free(quoted);
	return finding;
}

static bool obeys_library_path(struct tool_start start, const char *folder)
{
	struct tool_libraries libraries;

	start.first_folder = folder;
	tool_ask_loader(&libraries, &start);

	const struct tool_library *libpapi = libpapi_among(&libraries, start.soname);
	bool obeys = libpapi && is_ours(libpapi->path);
	tool_libraries_free(&libraries);
	return obeys;
}

static void add_folder(char **search_path, const char *folder, int length)
{
	char *list = tool_format(":%s:", *search_path), *entry = tool_format(":%.*s:", length, folder);

	if (length && !strstr(list, entry))
		tool_append(search_path, ":%.*s", length, folder);
	free(entry);
	free(list);
}

/* Our folder, those of the libraries that it gets only without its privilege, and its own. */
static char *needed_search_path(struct tool_start start, const char *folder)
{
	char *path = tool_format("%s", folder), *own = tool_search_path_of(start.program);
	struct tool_libraries privileged, ordinary;

	tool_ask_loader(&privileged, &start);
	start.privilege = TOOL_ORDINARY;
	tool_ask_loader(&ordinary, &start);
	tool_each_library (library, &ordinary) {
		const char *found = path_of(&privileged, library->name);

		if (!library->path || is_libpapi(library) || (found && !strcmp(found, library->path)))
			continue;

		char *real = realpath(library->path, NULL);
		if (real)
			add_folder(&path, real, (int)(strrchr(real, '/') - real));
		free(real);
	}
	for (char *rest = own, *entry; (entry = strsep(&rest, ":"));)
		add_folder(&path, entry, (int)strlen(entry));
	tool_libraries_free(&ordinary);
	tool_libraries_free(&privileged);
	free(own);
	return path;
}

/*
 * To write to a file takes its capabilities away. A tool's library would look for libpapi by a search path of
 * its own, unless the program has loaded it first. getcap does not follow a link.
 */
static struct tool_finding with_new_rpath(struct tool_finding finding, const struct tool_start *start,
                                          const char *folder)
{
	char *needed = needed_search_path(*start, folder), *path = tool_quoted(needed),
	     *real = realpath(start->program, NULL), *program = tool_quoted(real ? real : start->program);
	bool has_capabilities = start->privilege == TOOL_HAS_CAPABILITIES;

	finding.remedy = tool_format("It %s, so for users who gain by that, the loader ignores "
	                             "LD_LIBRARY_PATH, LD_PRELOAD and $ORIGIN. "
	                             "If only root can write to these folders, as root name them in it:",
	                             has_capabilities ? "has file capabilities" : "is set-ID");
	if (has_capabilities)
		tool_append(&finding.command, "rights=$(getcap %s) && ", program);
	tool_append(&finding.command, "patchelf --force-rpath --set-rpath %s %s", path, program);
	if (!tool_file_holds(start->program, start->soname))
		tool_append(&finding.command, " && patchelf --add-needed %s %s", start->soname, program);
	if (has_capabilities)
		tool_append(&finding.command, " && setcap \"${rights#%s }\" %s", program, program);
	free(program);
	free(real);
	free(path);
	free(needed);
	return finding;
}

static struct tool_finding with_way_to_ours(struct tool_finding finding, const char *wanted,
                                            const struct tool_start *start)
{
	const char *soname = start->soname;

	if (!begins_with(wanted, soname)) {
		finding.remedy = tool_format(
		        "It needs %s, and this pmuscope is %s, which must not be preloaded into it. "
		        "Link it again, or build pmuscope with the source of that PAPI.",
		        wanted, soname);
		return finding;
	}

	char *folder = our_folder(soname), *ours = tool_format("%s/%s", folder, soname);

	if (!is_ours(ours))
		finding.remedy = tool_format("Ours is not installed in %s; run 'make install'.", folder);
	else if (start->privilege)
		finding = with_new_rpath(finding, start, folder);
	else if (obeys_library_path(*start, folder))
		finding = with_setting(finding, "Put ours first:", "LD_LIBRARY_PATH", folder);
	else
		finding = with_setting(
		        finding,
		        "An RPATH or LD_PRELOAD outranks LD_LIBRARY_PATH, so preload ours. Do it "
		        "only in this job, as it breaks programs of another PAPI version:",
		        "LD_PRELOAD", ours);
	free(ours);
	free(folder);
	return finding;
}

static struct tool_finding find_linked_in(const char *file, const char *soname)
{
	char *folder = our_folder(soname);
	struct tool_finding finding = with_setting(
	        tool_finding(TOOL_PROBLEM, "%s has another PAPI linked in.", file),
	        "Link it again, without a -L or a path that names the other, after:", "LIBRARY_PATH", folder);

	free(folder);
	return finding;
}

static struct tool_finding find_missing(const struct tool_start *start, const char *name)
{
	struct tool_finding finding =
	        tool_finding(TOOL_PROBLEM, "%s cannot start, as it finds no %s.", start->program, name);
	struct tool_start ordinary = {start->program, start->soname, TOOL_ORDINARY, NULL};
	struct tool_libraries libraries;

	tool_ask_loader(&libraries, &ordinary);

	const struct tool_library *libpapi = libpapi_among(&libraries, start->soname);
	if (libpapi && path_of(&libraries, name))
		finding = with_way_to_ours(finding, libpapi->name, start);
	else
		finding = tool_with_remedy(finding, "Ask again with the modules that it runs with.");
	tool_libraries_free(&libraries);
	return finding;
}

static struct tool_finding judge_program(const struct tool_start *start,
                                         const struct tool_libraries *libraries)
{
	const struct tool_library *libpapi = libpapi_among(libraries, start->soname);
	const char *program = start->program, *holder = holder_of_papi(program, libraries, false);

	if (holder)
		return find_linked_in(holder, start->soname);
	if (libpapi && !is_ours(libpapi->path))
		return with_way_to_ours(
		        libpapi->path ? tool_finding(TOOL_PROBLEM, "%s loads another libpapi, %s.", program,
		                                     libpapi->path)
		                      : tool_finding(TOOL_PROBLEM, "%s finds no %s.", program, libpapi->name),
		        libpapi->name, start);
	tool_each_library (library, libraries)
		if (!library->path)
			return find_missing(start, library->name);
	if (libpapi)
		return tool_finding(
		        TOOL_FINE, "%s loads our libpapi, %s.%s", program, libpapi->path,
		        start->privilege ? " It is privileged, so it ignores the PMUSCOPE_ variables." : "");
	holder = holder_of_papi(program, libraries, true);
	if (holder)
		return tool_finding(TOOL_FINE, "%s has PAPI with pmuscope linked in.", holder);
	return tool_finding(TOOL_NOTE, "%s is not linked with PAPI, though it may load it later.", program);
}

static struct tool_finding judge_any(const struct tool_start *start, const struct tool_libraries *libraries)
{
	const struct tool_library *libpapi = libpapi_among(libraries, start->soname);

	if (!libpapi)
		return with_way_to_ours(
		        tool_finding(TOOL_NOTE, "A program without a RUNPATH finds no %s.", start->soname),
		        start->soname, start);
	if (is_ours(libpapi->path))
		return tool_finding(TOOL_FINE, "A program loads our libpapi, %s.", libpapi->path);
	return with_way_to_ours(
	        tool_finding(TOOL_WARNING, "A program loads another libpapi, %s.", libpapi->path),
	        libpapi->name, start);
}

static bool is_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* As a shell would find it, or else in the current folder. */
static char *find_program(const char *name)
{
	for (const char *path = strchr(name, '/') ? NULL : getenv("PATH"); path && *path;) {
		int length = (int)strcspn(path, ":");
		char *candidate = tool_format("%.*s/%s", length, path, name);

		if (length && is_file(candidate) && !access(candidate, X_OK))
			return candidate;
		free(candidate);
		path += length + (path[length] == ':');
	}
	return tool_format("%s", name);
}

struct tool_finding tool_check_libpapi(const struct tool_call *call)
{
	char *soname = our_soname(), *program = call->operands[0] ? find_program(call->operands[0]) : NULL;
	struct tool_start start = {program, soname, program ? tool_privilege_of(program) : TOOL_ORDINARY,
	                           NULL};
	struct tool_libraries libraries = {0};
	char *defect = program ? tool_why_unloadable(program) : NULL;
	struct tool_finding finding;

	if (program && access(program, R_OK))
		finding = tool_finding(TOOL_PROBLEM, "Cannot read %s: %s.", program, strerror(errno));
	else if (program && tool_is_script(program))
		finding = tool_finding(TOOL_NOTE, "%s is a script; name the program that it runs.", program);
	else if (program && !tool_is_native(program))
		finding = tool_finding(TOOL_PROBLEM, "%s is not a program of this machine.", program);
	else if (defect)
		finding = tool_finding(TOOL_PROBLEM, "%s cannot start, as %s.", program, defect);
	else if (!tool_ask_loader(&libraries, &start))
		finding = tool_finding(TOOL_NOTE, "Cannot run %s, to see which libpapi is loaded.",
		                       program ? "ldd" : "the dynamic loader");
	else
		finding = program ? judge_program(&start, &libraries) : judge_any(&start, &libraries);
	tool_libraries_free(&libraries);
	free(defect);
	free(program);
	free(soname);
	return finding;
}
