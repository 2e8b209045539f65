/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/launch.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/file.h"

/* Fields of /proc/PID/stat. */
enum {
	PARENT_FIELD = 4,
	START_FIELD = 22
};

/*
 * Each may run inside a later one, whose variables it leaves set. Slurm's are last: under an mpiexec they
 * are those of its proxy or of the batch script.
 */
static const struct launcher {
	const char *rank, *local_rank, *size;
	const char *id;        /* of one launch */
	bool needs_local_rank; /* as others set its rank too */
} launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE",
         false},
        {"PMI_ID", "MPI_LOCALRANKID", NULL, NULL, true}, /* Hydra with -pmi-port */
        {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE", NULL, true},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE", NULL, false},
        {"MVP_COMM_WORLD_RANK", "MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_SIZE", NULL, false},
        {"FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_SIZE", "FLUX_JOB_ID", false},
        {"PALS_RANKID", "PALS_LOCAL_RANKID", NULL, "PALS_APID", false},
        {"PMIX_RANK", NULL, NULL, "PMIX_NAMESPACE", false},
        {"PMI_RANK", NULL, "PMI_SIZE", NULL, false},
        {"PMI_ID", NULL, NULL, NULL, false},
        {"ALPS_APP_PE", NULL, NULL, "ALPS_APP_ID", false},
        {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID", false},
};

static const struct launcher *const slurm = &launchers[PS_COUNT(launchers) - 1];

static const char *const scheduler_ids[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};

static const char *text_of(const char *variable)
{
	const char *text = variable ? getenv(variable) : NULL;

	return text && *text ? text : NULL;
}

static long number_of(const char *variable)
{
	const char *text = text_of(variable);
	uint64_t number;

	return text && ps_take_digits(&text, 10, &number) && !*text && number <= INT_MAX ? (long)number : -1;
}

static uint64_t status_field(pid_t pid, int field)
{
	char path[32], text[1024];
	uint64_t value;

	snprintf(path, sizeof path, "proc/%d/stat", (int)pid);

	/* The second field is a name, which may hold anything. */
	const char *at = ps_file_read_start("", path, text, sizeof text) ? NULL : strrchr(text, ')');
	for (int passed = 2; at && passed < field; passed++)
		at = strchr(at + 1, ' ');
	return at && (at++, ps_take_digits(&at, 10, &value)) ? value : 0;
}

static pid_t parent_of(pid_t pid)
{
	return (pid_t)status_field(pid, PARENT_FIELD);
}

uint64_t ps_process_start(pid_t pid)
{
	return status_field(pid, START_FIELD);
}

/* Whether the process was started with the value that the variable has here. */
static bool was_given(pid_t pid, const char *variable)
{
	size_t length = strlen(variable), size = 0;
	char path[32], *entry = NULL;
	bool found = false;

	snprintf(path, sizeof path, "/proc/%d/environ", (int)pid);

	FILE *entries = fopen(path, "rce");
	if (!entries)
		return false;
	while (!found && getdelim(&entry, &size, '\0', entries) > 0)
		found = !strncmp(entry, variable, length) && entry[length] == '=' &&
		        !strcmp(entry + length + 1, text_of(variable));
	free(entry);
	fclose(entries);
	return found;
}

/* How many wrappers around this process have its rank too. */
static unsigned count_wrappers(const struct launcher *launcher)
{
	unsigned count = 0;

	for (pid_t pid = getppid(); was_given(pid, launcher->rank); pid = parent_of(pid))
		count++;
	return count;
}

/* A batch script's shell has the variables of a first task too, but no ordinary step. */
static bool has_rank(const struct launcher *launcher)
{
	long rank = number_of(launcher->rank);

	return rank > 0 ||
	       (!rank && (launcher != slurm || !text_of("SLURM_JOB_ID") || number_of(slurm->id) >= 0));
}

/* Of those that have set a local rank, the nearest in the tree of processes. Else the first that has a rank.
 */
static const struct launcher *find_innermost(void)
{
	const struct launcher *innermost = NULL;
	unsigned least = UINT_MAX;

	for (const struct launcher *launcher = launchers; launcher != slurm; launcher++) {
		unsigned wrappers = has_rank(launcher) && number_of(launcher->local_rank) >= 0
		                            ? count_wrappers(launcher)
		                            : UINT_MAX;

		if (wrappers < least) {
			least = wrappers;
			innermost = launcher;
		}
	}
	for (const struct launcher *launcher = launchers; !innermost && launcher <= slurm; launcher++)
		if (has_rank(launcher) && !launcher->needs_local_rank)
			innermost = launcher;
	return innermost;
}

/* With a plugin for PMI, srun gives its rank under a second name, and its local rank only under its own. */
static const struct launcher *find_launcher(void)
{
	const struct launcher *launcher = find_innermost();

	if (launcher && number_of(launcher->local_rank) < 0 && number_of(slurm->id) >= 0 &&
	    number_of(slurm->rank) == number_of(launcher->rank) &&
	    count_wrappers(slurm) == count_wrappers(launcher))
		return slurm;
	return launcher;
}

static void find_ancestors(struct ps_launch *launch, const struct launcher *launcher)
{
	launch->launcher = getppid();
	while (was_given(launch->launcher, launcher->rank) &&
	       (launch->local_rank < 0 || was_given(launch->launcher, launcher->local_rank))) {
		launch->eldest = launch->launcher;
		launch->launcher = parent_of(launch->eldest);
	}
	if (launch->launcher == 1) /* a container's own init */
		launch->launcher = 0;
}

static bool is_hydras_proxy(pid_t pid)
{
	char path[32], name[32];

	snprintf(path, sizeof path, "proc/%d/comm", (int)pid);
	return !ps_file_read_start("", path, name, sizeof name) && strstr(name, "pmi_proxy");
}

/* Hydra gives no id, and a container's runtime or a wrapper may hide its variables from the walk above. */
static void find_proxy(struct ps_launch *launch)
{
	for (pid_t child = getpid(), pid = getppid(); pid; child = pid, pid = parent_of(pid))
		if (is_hydras_proxy(pid)) {
			launch->eldest = child;
			launch->launcher = pid;
			return;
		}
}

static void add_id(struct ps_launch *launch, const char *id)
{
	if (!launch->job)
		launch->job = id;
	if (id)
		launch->key = ps_hash(launch->key, id, strlen(id) + 1);
}

/* Launches without an id go by the process group of their launcher, and other jobs by their own. */
static void identify(struct ps_launch *launch, const struct launcher *launcher)
{
	const char *id = launcher ? text_of(launcher->id) : NULL;
	bool is_slurms = !launcher || launcher == slurm;

	for (size_t i = 0; i < PS_COUNT(scheduler_ids); i++)
		add_id(launch, text_of(scheduler_ids[i]));
	add_id(launch, id);
	launch->id = id;
	/* Flux is a scheduler too, and often runs many jobs inside one of another's. */
	if (id && ps_text_after(launcher->id, "FLUX_"))
		launch->job = id;
	if (id || (launch->job && is_slurms))
		return;

	/* With the launcher outside their PID namespaces, ranks have only the job and its size in common. */
	if (launcher && !launch->launcher && launch->size != 1) {
		launch->key = ps_hash(launch->key, &launch->size, sizeof launch->size);
		return;
	}

	pid_t group = getpgid(launch->launcher);
	struct stat space = {0}; /* containers that share /dev/shm number their processes alike */

	stat("/proc/self/ns/pid", &space);
	launch->key = ps_hash(ps_hash(launch->key, &group, sizeof group), &space.st_ino, sizeof space.st_ino);
}

int ps_launch_find(struct ps_launch *launch, struct ps_error *error)
{
	int failure = ps_file_spare();

	if (failure)
		return ps_fail_errno(error, -failure, "find", "the job's launcher");

	const struct launcher *launcher = find_launcher();

	*launch = (struct ps_launch){.rank = -1, .local_rank = -1, .size = -1, .eldest = getpid()};
	if (launcher) {
		launch->rank = number_of(launcher->rank);
		launch->local_rank = number_of(launcher->local_rank);
		launch->size = number_of(launcher->size);
		find_ancestors(launch, launcher);
	}
	if (!launcher || !text_of(launcher->id))
		find_proxy(launch);
	identify(launch, launcher);
	return PS_OK;
}
