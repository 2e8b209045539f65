/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/doctor/loader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/text.h"

/* Reads "NAME => PATH (ADDRESS)", "NAME => not found", or "PATH (ADDRESS)" for one that is preloaded. */
static void add_line(struct tool_libraries *libraries, char *line)
{
	char *name = line + strspn(line, "\t"), *address = strstr(name, " (0x"),
	     *arrow = strstr(name, " => ");
	char *path = arrow ? arrow + strlen(" => ") : name;

	if (name == line || (!address && !arrow))
		return;
	if (address)
		*address = '\0';
	if (arrow)
		*arrow = '\0';

	/* A library can be preloaded by any name. */
	char *soname = tool_soname_of(arrow ? "" : path);
	libraries->items =
	        tool_need(ps_make_room(libraries->items, libraries->count, sizeof *libraries->items));
	libraries->items[libraries->count++] =
	        (struct tool_library){tool_format("%s", *soname ? soname : basename(name)),
	                              address ? tool_format("%s", path) : NULL};
	free(soname);
}

static void put_first(const char *variable, const char *value)
{
	const char *rest = getenv(variable);

	setenv(variable, tool_format("%s%s%s", value, rest && *rest ? ":" : "", rest ? rest : ""), 1);
}

/*
 * ldd runs the loader as for an ordinary program, and takes $ORIGIN from the name that it is given. So a
 * link must be resolved, and a name in /proc leaves $ORIGIN as useless as it is to a privileged program.
 */
static _Noreturn void list_libraries(const struct tool_start *start)
{
	if (start->first_folder)
		put_first("LD_LIBRARY_PATH", start->first_folder);
	if (start->privilege) {
		unsetenv("LD_LIBRARY_PATH");
		unsetenv("LD_PRELOAD");
		execlp("ldd", "ldd", tool_format("/proc/self/fd/%d", open(start->program, O_RDONLY)),
		       (char *)NULL);
	} else if (start->program) {
		execlp("ldd", "ldd", realpath(start->program, NULL), (char *)NULL);
	} else {
		const char *preloaded = getenv("LD_PRELOAD");

		setenv("LD_PRELOAD", tool_format("%s:%s", preloaded ? preloaded : "", start->soname), 1);
		setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
		execl("/proc/self/exe", "pmuscope", "--version", (char *)NULL);
	}
	_exit(127);
}

bool tool_ask_loader(struct tool_libraries *libraries, const struct tool_start *start)
{
	char *line = NULL;
	size_t size = 0;
	int ends[2], status;

	*libraries = (struct tool_libraries){0};
	if (pipe2(ends, O_CLOEXEC))
		return false;

	pid_t child = fork();
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		list_libraries(start);
	}
	close(ends[1]);

	FILE *listing = tool_need(fdopen(ends[0], "r"));
	while (getline(&line, &size, listing) > 0)
		add_line(libraries, line);
	free(line);
	fclose(listing);
	return child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) && WEXITSTATUS(status) != 127;
}

void tool_libraries_free(struct tool_libraries *libraries)
{
	tool_each_library (library, libraries) {
		free(library->name);
		free(library->path);
	}
	free(libraries->items);
}
