/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An exec leaves a record of the new name and then one of each mapping of code. Where the kernel takes the
 * counters off, it records an exit in between. An inherited event has a ring only if it is bound to a CPU, so
 * there is one for each, and their records are merged by time.
 */
#include "tool/stat/execs.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "kernel/syscall.h"
#include "machine/topology.h"
#include "tool/text.h"

enum {
	RING_BYTES = 32 << 10, /* about 50 execs */
	WAKE_BYTES = 2 << 10,
	LONGEST_RECORD = PATH_MAX + 128,
	NAME_OFFSET = sizeof(struct perf_event_header) + 2 * sizeof(uint32_t),
};

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
};

/* What PERF_SAMPLE_TID and PERF_SAMPLE_TIME put at the end of each record. */
struct stamp {
	uint32_t pid, tid;
	uint64_t time;
};

struct record {
	struct stamp stamp;
	uint32_t type;
	char name[16];
};

struct records {
	struct record *at;
	size_t count;
};

struct tool_execs {
	struct ring *rings;
	int *recorders; /* the other threads', which write into those rings */
	size_t ring_count, recorder_count;
	int epoll;
	int stop_fd; /* an eventfd that ends the reader */
	pthread_t reader;
	bool has_reader;

	pthread_mutex_t lock;
	struct records waiting;  /* taken from the rings, and not yet judged */
	struct records unmapped; /* execs that have mapped no code so far */
	uint64_t latest, unsure_until;
	struct tool_exec_findings findings;
};

static size_t ring_pages(void)
{
	return (size_t)MAX(RING_BYTES / getpagesize(), 1);
}

static void append(struct records *records, const struct record *record)
{
	records->at = tool_need(ps_make_room(records->at, records->count, sizeof *record));
	records->at[records->count++] = *record;
}

static void copy_out(const struct perf_event_mmap_page *page, uint64_t from, void *to, size_t size)
{
	const char *data = (const char *)page + page->data_offset;

	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = data[(from + i) & (page->data_size - 1)];
}

/* Returns the record's size. */
static size_t take_record(struct tool_execs *execs, const struct perf_event_mmap_page *page, uint64_t at)
{
	struct perf_event_header header;
	struct record record = {0};

	copy_out(page, at, &header, sizeof header);
	copy_out(page, at + header.size - sizeof record.stamp, &record.stamp, sizeof record.stamp);
	record.type = header.type;
	execs->latest = MAX(execs->latest, record.stamp.time);

	bool is_exec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
	if (is_exec)
		copy_out(page, at + NAME_OFFSET, record.name, sizeof record.name - 1);
	if (is_exec || header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_EXIT)
		append(&execs->waiting, &record);
	return header.size;
}

/* Returns whether the ring was so full that it may have dropped a record. */
static bool empty_ring(struct tool_execs *execs, struct perf_event_mmap_page *page)
{
	uint64_t tail = page->data_tail, head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = tail; at < head;)
		at += take_record(execs, page, at);
	__atomic_store_n(&page->data_tail, head, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&page->data_head, __ATOMIC_SEQ_CST) - tail + LONGEST_RECORD > page->data_size;
}

static bool empty_rings(struct tool_execs *execs)
{
	bool was_full = false;

	for (size_t i = 0; i < execs->ring_count; i++)
		was_full |= empty_ring(execs, execs->rings[i].page);
	return was_full;
}

static void judge(struct tool_execs *execs, const struct record *record)
{
	struct records *unmapped = &execs->unmapped;

	for (size_t i = 0; i < unmapped->count; i++) {
		if (unmapped->at[i].stamp.tid != record->stamp.tid)
			continue;
		if (record->type == PERF_RECORD_EXIT && !*execs->findings.escaped)
			memcpy(execs->findings.escaped, unmapped->at[i].name, sizeof record->name);
		unmapped->at[i] = unmapped->at[--unmapped->count];
		break;
	}
	if (record->type == PERF_RECORD_COMM && record->stamp.time > execs->unsure_until)
		append(unmapped, record);
}

static int by_time(const void *first, const void *second)
{
	uint64_t a = ((const struct record *)first)->stamp.time,
	         b = ((const struct record *)second)->stamp.time;

	return (a > b) - (a < b);
}

static void judge_until(struct tool_execs *execs, uint64_t time)
{
	struct records *waiting = &execs->waiting;
	size_t kept = 0;

	if (waiting->count)
		qsort(waiting->at, waiting->count, sizeof *waiting->at, by_time);
	for (size_t i = 0; i < waiting->count; i++)
		if (waiting->at[i].stamp.time <= time)
			judge(execs, &waiting->at[i]);
		else
			waiting->at[kept++] = waiting->at[i];
	waiting->count = kept;
}

/* An exec whose mappings were dropped would pass for one that had none, so none of that time is judged. */
static void allow_for_gap(struct tool_execs *execs)
{
	while (empty_rings(execs))
		continue;
	execs->unsure_until = execs->latest;
	execs->unmapped.count = 0;
	execs->findings.has_gaps = true;
}

/* The second round finds what a thread had written to a ring that the first had already passed. */
struct tool_exec_findings tool_execs_findings(struct tool_execs *execs)
{
	pthread_mutex_lock(&execs->lock);

	bool was_full = empty_rings(execs);
	uint64_t complete_until = execs->latest;

	if (empty_rings(execs) || was_full)
		allow_for_gap(execs);
	judge_until(execs, complete_until);

	struct tool_exec_findings findings = execs->findings;
	pthread_mutex_unlock(&execs->lock);
	return findings;
}

static void *keep_reading(void *argument)
{
	struct tool_execs *execs = argument;
	struct epoll_event event = {.data.fd = -1};

	while (event.data.fd != execs->stop_fd &&
	       (epoll_wait(execs->epoll, &event, 1, -1) >= 0 || errno == EINTR))
		tool_execs_findings(execs);
	return NULL;
}

/* These return 0 or -errno. */
static int start_reader(struct tool_execs *execs)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int errnum = pthread_create(&execs->reader, NULL, keep_reading, execs);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	execs->has_reader = !errnum;
	return -errnum;
}

static int open_recorder(pid_t pid, int cpu)
{
	struct perf_event_attr attr = {.size = sizeof attr,
	                               .type = PERF_TYPE_SOFTWARE,
	                               .config = PERF_COUNT_SW_DUMMY,
	                               .inherit = 1,
	                               .exclude_kernel = 1,
	                               .exclude_hv = 1,
	                               .comm = 1,
	                               .comm_exec = 1,
	                               .mmap = 1,
	                               .task = 1,
	                               .sample_id_all = 1,
	                               .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
	                               .use_clockid = 1,
	                               .clockid = CLOCK_MONOTONIC,
	                               .watermark = 1,
	                               .wakeup_watermark = WAKE_BYTES};

	return ps_sys_open(&attr, pid, cpu, -1);
}

/* By edge, as a ring stays ready once its process has ended. */
static int await(const struct tool_execs *execs, int fd)
{
	struct epoll_event wanted = {.events = EPOLLIN | EPOLLET, .data.fd = fd};

	return epoll_ctl(execs->epoll, EPOLL_CTL_ADD, fd, &wanted) ? -errno : 0;
}

static int add_ring(struct tool_execs *execs, int fd)
{
	void *page;
	int result = ps_sys_map(fd, ring_pages(), &page);

	if (result) {
		ps_sys_close(fd);
		return result;
	}
	execs->rings = tool_need(ps_make_room(execs->rings, execs->ring_count, sizeof *execs->rings));
	execs->rings[execs->ring_count++] = (struct ring){fd, page};
	return await(execs, fd);
}

static int join_ring(struct tool_execs *execs, int fd, const struct ring *ring)
{
	execs->recorders = tool_need(ps_make_room(execs->recorders, execs->recorder_count, sizeof fd));
	execs->recorders[execs->recorder_count++] = fd;
	return ps_sys_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fd);
}

static int watch_cpu(struct tool_execs *execs, const pid_t *threads, size_t count, int cpu)
{
	size_t own = execs->ring_count;
	int result = 0;

	for (size_t i = 0; !result && i < count; i++) {
		int fd = open_recorder(threads[i], cpu);

		if (fd < 0)
			result = fd == -ESRCH ? 0 : fd;
		else
			result = own == execs->ring_count ? add_ring(execs, fd)
			                                  : join_ring(execs, fd, &execs->rings[own]);
	}
	return result;
}

static int start(struct tool_execs *execs, const pid_t *threads, size_t count, const struct ps_cpuset *cpus)
{
	if ((execs->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    (execs->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0 || await(execs, execs->stop_fd))
		return -errno;
	ps_cpuset_each (cpu, cpus) {
		int result = watch_cpu(execs, threads, count, cpu);

		if (result)
			return result;
	}
	return start_reader(execs);
}

static int fail_to_start(struct ps_error *error, int errnum)
{
	if (errnum == EPERM)
		return ps_fail_plainly(
		        error, PS_NO_MEMORY,
		        "no memory can be locked; raise ulimit -l or kernel.perf_event_mlock_kb");
	return ps_fail_errno(error, errnum, "follow", "its execs");
}

int tool_execs_open(struct tool_execs **out, struct ps_machine *machine, const pid_t *threads, size_t count,
                    struct ps_error *error)
{
	const struct ps_domain *system;
	size_t systems;

	if (ps_machine_domains(machine, PS_DOMAIN_SYSTEM, &system, &systems, error))
		return (int)error->cause;

	struct tool_execs *execs = tool_need(malloc(sizeof *execs));
	*execs = (struct tool_execs){.epoll = -1, .stop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

	int result = systems ? start(execs, threads, count, &system->cpus) : -ENODEV;
	if (result) {
		tool_execs_close(execs);
		return fail_to_start(error, -result);
	}
	*out = execs;
	return PS_OK;
}

void tool_execs_close(struct tool_execs *execs)
{
	if (!execs)
		return;
	if (execs->has_reader) {
		eventfd_write(execs->stop_fd, 1);
		pthread_join(execs->reader, NULL);
	}
	for (size_t i = 0; i < execs->recorder_count; i++)
		ps_sys_close(execs->recorders[i]);
	for (size_t i = 0; i < execs->ring_count; i++) {
		ps_sys_unmap(execs->rings[i].page, ring_pages());
		ps_sys_close(execs->rings[i].fd);
	}
	if (execs->stop_fd >= 0)
		close(execs->stop_fd);
	if (execs->epoll >= 0)
		close(execs->epoll);
	free(execs->unmapped.at);
	free(execs->waiting.at);
	free(execs->recorders);
	free(execs->rings);
	free(execs);
}
