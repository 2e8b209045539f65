/* SPDX-License-Identifier: BSD-3-Clause */
/* Which libpapi a program gets. Only the dynamic loader knows its own rules, so we ask it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmuscope-version.h"
#include "tool/doctor/finding.h"
#include "tool/text.h"

/* A text that only our libpapi holds. */
#define OUR_MARK "PMUSCOPE_BACKEND"

struct library {
	char *soname; /* NULL if none is loaded */
	char *path;   /* NULL if the loader finds none */
};

static bool file_holds(const char *path, const char *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	bool holds = false;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status)) {
		size_t size = (size_t)status.st_size;
		void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (bytes != MAP_FAILED) {
			holds = memmem(bytes, size, text, strlen(text)) != NULL;
			munmap(bytes, size);
		}
	}
	close(fd);
	return holds;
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

		if (file_holds(library, OUR_MARK)) {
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

static _Noreturn void list_libraries(const char *program, const char *soname)
{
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
static bool ask_loader(struct library *library, const char *program, const char *soname)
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
		list_libraries(program, soname);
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

static bool is_first_in_path(const char *folder)
{
	const char *path = getenv("LD_LIBRARY_PATH");
	char *first = tool_format("%.*s", path ? (int)strcspn(path, ":") : 0, path ? path : "");
	char *real = realpath(first, NULL);
	bool is_first = real && !strcmp(real, folder);

	free(real);
	free(first);
	return is_first;
}

static struct tool_finding with_way_to_ours(struct tool_finding finding, const char *wanted,
                                            const char *soname)
{
	if (strncmp(wanted, soname, strlen(soname)) != 0) {
		finding.remedy =
		        tool_format("It needs %s, and this pmuscope is %s. Link it again, or build pmuscope "
		                    "with the source of that PAPI.",
		                    wanted, soname);
		return finding;
	}

	char *folder = our_folder(soname), *ours = tool_format("%s/%s", folder, soname);

	if (!file_holds(ours, OUR_MARK))
		finding.remedy = tool_format("Ours is not installed in %s; run 'make install'.", folder);
	else if (!is_first_in_path(folder))
		finding = with_setting(finding, "Put ours first:", "LD_LIBRARY_PATH", folder);
	else
		finding = with_setting(finding,
		                       "An RPATH or LD_PRELOAD outranks LD_LIBRARY_PATH, so preload ours:",
		                       "LD_PRELOAD", ours);
	free(ours);
	free(folder);
	return finding;
}

/* By a text that every libpapi holds. It is put together here so that this command does not. */
static bool holds_papi(const char *path)
{
	char *mark = tool_format("PAPI_%s", "ALLOW_STOLEN");
	bool holds = file_holds(path, mark);

	free(mark);
	return holds;
}

static struct tool_finding judge_static(const char *program)
{
	if (!holds_papi(program))
		return tool_finding(TOOL_NOTE, "%s is not linked with PAPI, though it may load it later.",
		                    program);
	if (file_holds(program, OUR_MARK))
		return tool_finding(TOOL_FINE, "%s has PAPI with pmuscope linked in.", program);

	struct tool_finding finding = tool_finding(TOOL_PROBLEM, "%s has another PAPI linked in.", program);
	finding.remedy = tool_format("Link it again, with our libpapi.");
	return finding;
}

static struct tool_finding judge(const char *program, const struct library *library, const char *soname)
{
	const char *who = program ? program : "A program",
	           *wanted = library->soname ? library->soname : soname;

	if (program && !library->soname)
		return judge_static(program);
	if (library->path && file_holds(library->path, OUR_MARK))
		return tool_finding(TOOL_FINE, "%s loads our libpapi, %s.", who, library->path);
	if (library->path)
		return with_way_to_ours(tool_finding(program ? TOOL_PROBLEM : TOOL_WARNING,
		                                     "%s loads another libpapi, %s.", who, library->path),
		                        wanted, soname);
	return with_way_to_ours(tool_finding(program ? TOOL_PROBLEM : TOOL_NOTE, "%s%s finds no %s.", who,
	                                     program ? "" : " without a RUNPATH", wanted),
	                        wanted, soname);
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
	struct library library = {0};
	struct tool_finding finding;

	if (program && access(program, R_OK))
		finding = tool_finding(TOOL_PROBLEM, "Cannot read %s: %s.", program, strerror(errno));
	else if (program && !is_file(program))
		finding = tool_finding(TOOL_PROBLEM, "%s is not a program.", program);
	else if (!ask_loader(&library, program, soname))
		finding = tool_finding(TOOL_NOTE, "Cannot run %s, to see which libpapi is loaded.",
		                       program ? "ldd" : "the dynamic loader");
	else
		finding = judge(program, &library, soname);
	free(library.path);
	free(library.soname);
	free(program);
	free(soname);
	return finding;
}
