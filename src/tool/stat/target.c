/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/stat/target.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <mntent.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "kernel/syscall.h"
#include "kernel/tasks.h"
#include "probe/trial.h"
#include "tool/stat/relay.h"
#include "tool/text.h"

enum {
	MAX_PIDS = 4096,
	POLL_MS = 10 /* only a parent is told when a process ends */
};

static bool is_thread(const struct ps_tasks *tasks, pid_t pid, size_t index)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task/%d", pid, tasks->ids[index]);
	return !access(path, F_OK) && ps_task_lives(tasks->ids[index]);
}

/* The first thread may end before the others. getpgid() works even with no descriptor left for /proc. */
static bool lives(pid_t pid)
{
	if (getpgid(pid) < 0 && errno == ESRCH)
		return false;

	struct ps_tasks tasks = {0};
	bool is_alive = ps_task_lives(pid);

	if (!is_alive)
		ps_tasks_list(&tasks, pid);
	for (size_t i = 0; !is_alive && i < tasks.count; i++)
		is_alive = is_thread(&tasks, pid, i);
	ps_tasks_free(&tasks);
	return is_alive;
}

static int add_pids(struct tool_target *target, const struct tool_call *call, const char *list)
{
	for (const char *at = list;; at++) {
		uint64_t pid;

		if (!ps_take_digits(&at, 10, &pid) || !pid || pid > INT_MAX || (*at && *at != ','))
			return tool_misused(
			        call, "--pid takes process ids, separated by commas, not '%.128s'", list);
		if (target->pid_count == MAX_PIDS)
			return tool_misused(call, "there are more than %d process ids", MAX_PIDS);
		if (!lives((pid_t)pid))
			return tool_fail(call, "there is no process %d", (int)pid);
		target->pids = tool_need(ps_make_room(target->pids, target->pid_count, sizeof *target->pids));
		target->pids[target->pid_count++] = (pid_t)pid;
		if (!*at)
			return TOOL_OK;
	}
}

/* The mount of the cgroup v1 hierarchy with the perf_event controller, or else of cgroup v2; or NULL. */
static char *cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *root = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
		if (strcmp(mount->mnt_type, "cgroup") ? !root && !strcmp(mount->mnt_type, "cgroup2")
		                                      : hasmntopt(mount, "perf_event") != NULL) {
			free(root);
			root = tool_format("%s", mount->mnt_dir);
		}
	if (mounts)
		endmntent(mounts);
	return root;
}

static bool is_cgroup_folder(const char *path)
{
	struct statfs system;

	return *path == '/' && !statfs(path, &system) &&
	       (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

static int open_folder(struct tool_target *target, const struct tool_call *call, const char *path)
{
	struct ps_request request = ps_trial_request;

	target->cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->cgroup < 0)
		return tool_fail(call, "cannot open the cgroup %s: %s", path, strerror(errno));
	target->cgroup_path = realpath(path, NULL);
	request.pid = PS_CGROUP(target->cgroup);
	request.cpu = sched_getcpu();

	int result = ps_trial_open(&ps_dummy, NULL, &request);
	if (result == -ENOENT || result == -EBADF)
		return tool_fail(call, "%s is no cgroup that has the perf_event controller", path);
	return TOOL_OK;
}

static int open_cgroup(struct tool_target *target, const struct tool_call *call, const char *name)
{
	char *root = cgroup_root();

	if (!root || !*name) {
		free(root);
		return *name ? tool_fail(call,
		                         "no hierarchy of cgroups with the perf_event controller is mounted")
		             : tool_misused(call, "--cgroup has an empty name");
	}

	char *path = is_cgroup_folder(name) ? tool_format("%s", name)
	                                    : tool_format("%s/%s", root, name + (*name == '/'));
	int status = open_folder(target, call, path);

	free(path);
	free(root);
	return status;
}

int tool_target_read(struct tool_target *target, const struct tool_call *call)
{
	static const char *const options[] = {
	        [TOOL_PROCESSES] = "pid", [TOOL_CGROUP] = "cgroup", [TOOL_ALL_CPUS] = "all"};
	int status = TOOL_OK;

	*target = (struct tool_target){.cgroup = -1};
	for (const struct tool_given *given = call->options; !status && given->name; given++)
		for (enum tool_target_kind kind = TOOL_PROCESSES; kind <= TOOL_ALL_CPUS; kind++) {
			if (strcmp(given->name, options[kind]) != 0)
				continue;
			if (target->kind && (target->kind != kind || kind == TOOL_CGROUP))
				return tool_misused(call, "choose one of --pid, --all and a single --cgroup");
			target->kind = kind;
			if (kind != TOOL_ALL_CPUS)
				status = (kind == TOOL_CGROUP ? open_cgroup : add_pids)(target, call,
				                                                        given->value);
		}
	return status;
}

void tool_target_free(struct tool_target *target)
{
	free(target->pids);
	free(target->cgroup_path);
	if (target->cgroup >= 0)
		close(target->cgroup);
}

/* Counts the threads that the run does not follow yet, and has the follower follow them unless NULL. */
static size_t find_new_threads(const struct tool_target *target, const struct tool_session *session,
                               struct tool_session *follower)
{
	size_t count = 0;

	for (size_t k = 0; k < target->pid_count; k++) {
		pid_t pid = target->pids[k];
		struct ps_tasks tasks;

		ps_tasks_list(&tasks, pid);
		for (size_t i = 0; i < tasks.count; i++) {
			if (tool_session_follows(session, tasks.ids[i]) || !is_thread(&tasks, pid, i))
				continue;
			count++;
			if (follower)
				tool_session_follow(follower, (struct ps_set_options){.pid = tasks.ids[i],
				                                                      .inherit = true});
		}
		ps_tasks_free(&tasks);
	}
	return count;
}

void tool_target_follow(const struct tool_target *target, struct tool_session *session)
{
	if (target->kind == TOOL_PROCESSES)
		find_new_threads(target, session, session);
	else
		tool_session_follow(session,
		                    (struct ps_set_options){.pid = target->kind == TOOL_CGROUP
		                                                           ? PS_CGROUP(target->cgroup)
		                                                           : -1});
}

bool tool_target_has_newcomers(const struct tool_target *target, const struct tool_session *session)
{
	return find_new_threads(target, session, NULL);
}

bool tool_target_has_ended(const struct tool_target *target)
{
	for (size_t i = 0; i < target->pid_count; i++)
		if (lives(target->pids[i]))
			return false;
	return target->pid_count;
}

bool tool_target_wait(const struct tool_target *target, double deadline)
{
	while (!tool_relay_was_told_to_end() && !tool_target_has_ended(target)) {
		double left = deadline > 0 ? 1000 * (deadline - tool_now()) : POLL_MS;

		if (left <= 0)
			return false;
		poll(NULL, 0, (int)ceil(fmin(left, POLL_MS)));
	}
	return true;
}
