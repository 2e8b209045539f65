/* SPDX-License-Identifier: BSD-3-Clause */
/* Which libpapi a program gets. Only the dynamic loader knows its own rules, so we ask it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmuscope-version.h"
#include "tool/doctor/finding.h"
#include "tool/doctor/program.h"
#include "tool/text.h"

/* A text that only our libpapi holds. */
#define OUR_MARK "PMUSCOPE_BACKEND"

struct library {
	char *soname; /* NULL if none is loaded */
	char *path;   /* NULL if the loader finds none */
};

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

		if (tool_file_holds(library, OUR_MARK)) {
			*strrchr(library, '/') = '\0';
			folder = realpath(library, NULL);
		}
		free(library);
		free(self);
	}
	return folder ? folder : tool_format("%s", PMUSCOPE_LIBDIR);
}

/* Reads "SONAME => PATH (ADDRESS)", "SONAME => not found", or "PATH (ADDRESS)" for one that is preloaded. */
static struct library read_line(char *line)
{
	char *name = line + strspn(line, " \t"), *address = strstr(name, " (0x"),
	     *arrow = strstr(name, " => ");
	char *path = arrow ? arrow + strlen(" => ") : name;

	if (address)
		*address = '\0';
	if (arrow)
		*arrow = '\0';
	if (strrchr(name, '/'))
		name = strrchr(name, '/') + 1;
	if (strncmp(name, "libpapi.so", strlen("libpapi.so")) != 0)
		return (struct library){0};
	return (struct library){tool_format("%s", name), address ? tool_format("%s", path) : NULL};
}

struct question {
	const char *program; /* NULL for any that asks for our soname */
	const char *soname;
	enum tool_privilege privilege;
	const char *first_folder; /* of LD_LIBRARY_PATH, or NULL */
};

/* ldd runs the loader as for an ordinary program, and does not follow a link for $ORIGIN. */
static _Noreturn void list_libraries(const struct question *question)
{
	const char *program = question->program ? realpath(question->program, NULL) : NULL,
	           *soname = question->soname, *folders = getenv("LD_LIBRARY_PATH");

	if (question->first_folder)
		setenv("LD_LIBRARY_PATH",
		       tool_format("%s%s%s", question->first_folder, folders ? ":" : "",
		                   folders ? folders : ""),
		       1);
	if (question->privilege) {
		unsetenv("LD_LIBRARY_PATH");
		unsetenv("LD_PRELOAD");
	}
	if (program) {
		execlp("ldd", "ldd", "--", program, (char *)NULL);
	} else {
		char *preloaded = getenv("LD_PRELOAD");

		setenv("LD_PRELOAD", tool_format("%s:%s", preloaded ? preloaded : "", soname), 1);
		setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
		execl("/proc/self/exe", "pmuscope", "--version", (char *)NULL);
	}
	_exit(127);
}

/* False if the loader could not be asked. */
static bool ask_loader(struct library *library, const struct question *question)
{
	char *line = NULL;
	size_t size = 0;
	int ends[2], status;

	if (pipe2(ends, O_CLOEXEC))
		return false;

	pid_t child = fork();
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		list_libraries(question);
	}
	close(ends[1]);

	FILE *listing = tool_need(fdopen(ends[0], "r"));
	while (getline(&line, &size, listing) > 0)
		if (!library->soname)
			*library = read_line(line);
	free(line);
	fclose(listing);
	return child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) && WEXITSTATUS(status) != 127;
}

static struct tool_finding with_setting(struct tool_finding finding, const char *remedy, const char *variable,
                                        const char *value)
{
	char *quoted = tool_quoted(value);

	finding.remedy = tool_format("%s", remedy);
	finding.command = tool_format("export %s=%s%s%s", variable, quoted, getenv(variable) ? ":$" : "",
	                              getenv(variable) ? variable : "");
	free(quoted);
	return finding;
}

static void forget(struct library *library)
{
	free(library->path);
	free(library->soname);
}

static bool is_ours(const struct library *library)
{
	return library->path && tool_file_holds(library->path, OUR_MARK);
}

static bool obeys_library_path(struct question question, const char *folder)
{
	struct library library = {0};

	question.first_folder = folder;

	bool obeys = ask_loader(&library, &question) && is_ours(&library);
	forget(&library);
	return obeys;
}

/* To write to a file takes its capabilities away. */
static struct tool_finding with_new_rpath(struct tool_finding finding, const struct question *question,
                                          const char *folder)
{
	char *old = tool_search_path_of(question->program),
	     *new = tool_format("%s%s%s", folder, *old ? ":" : "", old), *path = tool_quoted(new),
	     *program = tool_quoted(question->program);
	bool has_capabilities = question->privilege == TOOL_HAS_CAPABILITIES;

	finding.remedy = tool_format("It %s, so the loader ignores LD_LIBRARY_PATH, LD_PRELOAD and $ORIGIN. "
	                             "As root, write our folder into it:",
	                             has_capabilities ? "has file capabilities" : "is set-ID");
	if (has_capabilities)
		tool_append(&finding.command, "rights=$(getcap %s) && ", program);
	tool_append(&finding.command, "patchelf --force-rpath --set-rpath %s %s", path, program);
	if (has_capabilities)
		tool_append(&finding.command, " && setcap \"${rights##* }\" %s", program);
	free(program);
	free(path);
	free(new);
	free(old);
	return finding;
}

static struct tool_finding with_way_to_ours(struct tool_finding finding, const char *wanted,
                                            const struct question *question)
{
	const char *soname = question->soname;

	if (strncmp(wanted, soname, strlen(soname)) != 0) {
		finding.remedy =
		        tool_format("It needs %s, and this pmuscope is %s. Link it again, or build pmuscope "
		                    "with the source of that PAPI.",
		                    wanted, soname);
		return finding;
	}

	char *folder = our_folder(soname), *ours = tool_format("%s/%s", folder, soname);

	if (!tool_file_holds(ours, OUR_MARK))
		finding.remedy = tool_format("Ours is not installed in %s; run 'make install'.", folder);
	else if (question->privilege)
		finding = with_new_rpath(finding, question, folder);
	else if (obeys_library_path(*question, folder))
		finding = with_setting(finding, "Put ours first:", "LD_LIBRARY_PATH", folder);
	else
		finding = with_setting(finding,
		                       "An RPATH or LD_PRELOAD outranks LD_LIBRARY_PATH, so preload ours:",
		                       "LD_PRELOAD", ours);
	free(ours);
	free(folder);
	return finding;
}

/* Whether the loader found the library below the program's folder, and its search path does not name that. */
static bool is_by_origin(const char *program, const char *library)
{
	char *home = tool_need(realpath(program, NULL)), *path = tool_search_path_of(program),
	     *list = tool_format(":%s:", path),
	     *folder = tool_format(":%.*s:", (int)(strrchr(library, '/') - library), library);
	bool is_by = strstr(path, "ORIGIN") &&
	             !strncmp(library, home, (size_t)(strrchr(home, '/') + 1 - home)) &&
	             !strstr(list, folder);

	free(folder);
	free(list);
	free(path);
	free(home);
	return is_by;
}

/* By a text that every libpapi holds. It is put together here so that this command does not. */
static bool holds_papi(const char *path)
{
	char *mark = tool_format("PAPI_%s", "ALLOW_STOLEN");
	bool holds = tool_file_holds(path, mark);

	free(mark);
	return holds;
}

static struct tool_finding judge_static(const char *program, const char *soname)
{
	if (!holds_papi(program))
		return tool_finding(TOOL_NOTE, "%s is not linked with PAPI, though it may load it later.",
		                    program);
	if (tool_file_holds(program, OUR_MARK))
		return tool_finding(TOOL_FINE, "%s has PAPI with pmuscope linked in.", program);

	char *folder = our_folder(soname);
	struct tool_finding finding = with_setting(
	        tool_finding(TOOL_PROBLEM, "%s has another PAPI linked in.", program),
	        "Link it again, without a -L or a path that names the other, after:", "LIBRARY_PATH", folder);
	free(folder);
	return finding;
}

static struct tool_finding judge(const struct question *question, const struct library *library)
{
	const char *program = question->program, *who = program ? program : "A program",
	           *wanted = library->soname ? library->soname : question->soname;

	if (program && !library->soname)
		return judge_static(program, question->soname);
	if (program && question->privilege && library->path && is_by_origin(program, library->path))
		return with_way_to_ours(
		        tool_finding(TOOL_PROBLEM, "%s looks for %s through $ORIGIN.", who, wanted), wanted,
		        question);
	if (is_ours(library))
		return tool_finding(TOOL_FINE, "%s loads our libpapi, %s.%s", who, library->path,
		                    question->privilege
		                            ? " It is privileged, so it ignores the PMUSCOPE_ variables."
		                            : "");
	if (library->path)
		return with_way_to_ours(tool_finding(program ? TOOL_PROBLEM : TOOL_WARNING,
		                                     "%s loads another libpapi, %s.", who, library->path),
		                        wanted, question);
	return with_way_to_ours(tool_finding(program ? TOOL_PROBLEM : TOOL_NOTE, "%s%s finds no %s.", who,
	                                     program ? "" : " without a RUNPATH", wanted),
	                        wanted, question);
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
	struct question question = {program, soname, program ? tool_privilege_of(program) : TOOL_ORDINARY,
	                            NULL};
	struct library library = {0};
	struct tool_finding finding;

	if (program && access(program, R_OK))
		finding = tool_finding(TOOL_PROBLEM, "Cannot read %s: %s.", program, strerror(errno));
	else if (program && !is_file(program))
		finding = tool_finding(TOOL_PROBLEM, "%s is not a program.", program);
	else if (!ask_loader(&library, &question))
		finding = tool_finding(TOOL_NOTE, "Cannot run %s, to see which libpapi is loaded.",
		                       program ? "ldd" : "the dynamic loader");
	else
		finding = judge(&question, &library);
	forget(&library);
	free(program);
	free(soname);
	return finding;
}
