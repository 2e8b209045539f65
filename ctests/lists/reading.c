/* SPDX-License-Identifier: BSD-3-Clause */
/* What a look-up in the event lists costs, and what it makes of a damaged file. */
#include "../unit/event_support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "table/listfile.h"

static const char *folder;
static char list_path[PATH_MAX];
static int files_touched, lists_touched;
static long long bytes_read;

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, mode_t mode);
int __real_access(const char *path, int mode);
int __wrap_access(const char *path, int mode);
ssize_t __real_pread(int fd, void *buffer, size_t size, off_t offset);
ssize_t __wrap_pread(int fd, void *buffer, size_t size, off_t offset);

static void touch(const char *path)
{
	files_touched++;
	lists_touched += folder && ps_text_after(path, folder);
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	touch(path);
	return __real_open(path, flags, mode);
}

int __wrap_access(const char *path, int mode)
{
	touch(path);
	return __real_access(path, mode);
}

ssize_t __wrap_pread(int fd, void *buffer, size_t size, off_t offset)
{
	ssize_t length = __real_pread(fd, buffer, size, offset);

	bytes_read += length;
	return length;
}

static void put_row(FILE *file, const char *row)
{
	fprintf(file, "%s%08x\n", row, ps_listfile_checksum(row, strlen(row)));
}

/* The events are E00000.X and so on, each with its number as its code. Their rows differ in length. */
static void write_list(int count, int longest_description)
{
	char row[PS_LIST_MAX_ROW];

	folder = scratch_folder();
	snprintf(list_path, sizeof list_path, "%s/" PS_LIST_INDEX, folder);

	FILE *file = fopen(list_path, "w");
	fputs(PS_LIST_SIGNATURE "1\n", file);
	put_row(file, "sample\tGenuineIntel\t");
	fputs("end 1\n", file);
	fclose(file);
	snprintf(list_path, sizeof list_path, "%s/sample" PS_LIST_SUFFIX, folder);
	file = fopen(list_path, "w");
	fputs(PS_LIST_SIGNATURE "1\n", file);
	for (int i = 0; i < count; i++) {
		snprintf(row, sizeof row, "E%05d.X\t\t\tevent=0x51,ldlat=%d\tany\t%0*d\t", i, i,
		         i * 37 % longest_description, 0);
		put_row(file, row);
	}
	fprintf(file, "end %d\n", count);
	CHECK(!fclose(file));
}

static void reopen(const char *root, const char *lists)
{
	ps_plan_free(plan);
	plan = NULL;
	ps_catalog_close(catalog);
	CHECK_OK(ps_catalog_open(&catalog, &(struct ps_settings){.sysroot = root, .lists = lists}, &why));
}

static int plan_number(int number)
{
	char name[32];

	snprintf(name, sizeof name, "e%05d.x", number);
	context("%s", name);

	int cause = make_plan(name);
	if (!cause)
		CHECK_EQ(plan->counters->encoding.config[1], number);
	return cause;
}

TEST(every_row_is_found_and_no_other)
{
	const char *root = describe("intel");
	const int counts[] = {0, 1, 2, 3, 50, 1000};

	for (int i = 0; i < LENGTH(counts); i++) {
		write_list(counts[i], 1900);
		reopen(root, folder);
		for (int number = 0; number < counts[i]; number++)
			CHECK_OK(plan_number(number));
		CHECK_REFUSED(plan_number(counts[i]), PS_NO_EVENT, "no event is named");
		CHECK_NO_PLAN("A.X", PS_NO_EVENT, "no event is named");
		CHECK_NO_PLAN("E00000.W", PS_NO_EVENT, "no event is named");
	}
}

static long long thread_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Each is the first of its catalog, so it reads the index too. The time is the thread's own. */
TEST(a_look_up_in_10000_events_reads_little_and_takes_under_a_millisecond)
{
	enum {
		EVENTS = 10000,
		ROUNDS = 50
	};
	const char *root = describe("intel");
	long long nanoseconds = 0, most_bytes = 0;

	write_list(EVENTS, 400);
	for (int round = 0; round < ROUNDS; round++) {
		reopen(root, folder);
		CHECK_NO_PLAN("cpu::event=1:absent=1", PS_BAD_QUALIFIER, "absent");
		CHECK_NO_PLAN("absent::name", PS_NO_EVENT, "absent"); /* starts libpfm4 */
		bytes_read = 0;
		nanoseconds -= thread_nanoseconds();
		CHECK_OK(plan_number(round * (EVENTS - 1) / (ROUNDS - 1)));
		nanoseconds += thread_nanoseconds();
		most_bytes = bytes_read > most_bytes ? bytes_read : most_bytes;
	}
	note("%lld us, and at most %lld bytes of 2.4 MB", nanoseconds / ROUNDS / 1000, most_bytes);
	CHECK_RANGE(most_bytes, 1, 16 * 4096); /* the head, the tail and 11 halvings */
	CHECK_RANGE(nanoseconds / ROUNDS, 0, 1000000);
}

static int files_for_known_names(const char *root, const char *lists)
{
	const char *const names[] = {
	        "cycles:u", "page-faults",      "cpu::mem-loads",      "cpu::event=0x51",
	        "r151",     "concept::TOT_INS", "cpu/instructions/uk", "L1D.REPLACEMENT:c1"};
	int presets = 0;

	files_touched = 0;
	reopen(root, lists);
	for (size_t i = 0; i < ps_preset_count; i++)
		presets += !resolve(ps_presets[i], NULL);
	CHECK(presets > 10);
	for (int i = 0; i < LENGTH(names); i++)
		CHECK_OK(resolve(names[i], NULL));
	return files_touched;
}

/* No table knows model 250, so it takes PAPI's own formulas. Those with a refused event must not ask the
 * lists. */
static int refuse_branches(const struct perf_event_attr *attr, int group)
{
	(void)group;
	return (attr->config & 0xff) == 0xc4 ? ENOENT : 0;
}

TEST(presets_and_the_names_of_other_sources_open_no_list)
{
	const char *const roots[] = {describe("intel", "model=85"), describe("intel", "model=250")};

	write_list(10, 10);
	kernel.libpfm4 = "skx";
	kernel.judge = refuse_branches;
	files_for_known_names(roots[0], NULL); /* libpfm4 reads its own only once */
	for (int i = 0; i < LENGTH(roots); i++) {
		int without = files_for_known_names(roots[i], NULL);

		CHECK_EQ(files_for_known_names(roots[i], folder), without);
		CHECK_EQ(lists_touched, 0);
	}
	CHECK_OK(plan_number(1));
	CHECK(lists_touched > 0);
}

static void check_refused_or_right(const char *root, int events, bool may_pass)
{
	reopen(root, folder);
	for (int number = 0; number < events; number++)
		if (plan_number(number))
			CHECK_CONTAINS(why.text, list_path);
	if (!may_pass)
		CHECK(ps_catalog_check_lists(catalog, &(size_t){0}, &why) && strstr(why.text, list_path));
}

TEST(no_damaged_byte_changes_an_event)
{
	const char *root = describe("intel");
	char byte;

	write_list(3, 10);

	int fd = open(list_path, O_RDWR);
	for (off_t at = 0; pread(fd, &byte, 1, at) == 1; at++) {
		const char others[] = {(char)(byte ^ 1), '\0', byte == '\n' ? 'x' : '\n'};

		for (int i = 0; i < LENGTH(others); i++) {
			CHECK_EQ(pwrite(fd, &others[i], 1, at), 1);
			check_refused_or_right(root, 3,
			                       at + 1 == lseek(fd, 0, SEEK_END) || (byte == '0' && i == 2));
		}
		CHECK_EQ(pwrite(fd, &byte, 1, at), 1);
	}
	close(fd);
}

TEST(a_list_that_is_cut_off_anywhere_is_refused)
{
	const char *root = describe("intel");

	write_list(3, 10);

	int fd = open(list_path, O_RDWR);
	off_t size = lseek(fd, 0, SEEK_END);
	CHECK(!ftruncate(fd, --size)); /* the last line break may go */
	reopen(root, folder);
	CHECK_OK(plan_number(2));
	while (size) {
		CHECK(!ftruncate(fd, --size));
		reopen(root, folder);
		CHECK_REFUSED(plan_number(0), PS_NO_EVENT, list_path);
	}
	close(fd);
}

TEST(a_shortage_of_descriptors_is_not_taken_for_an_unknown_name)
{
	struct rlimit limit;

	write_list(3, 10);
	reopen(describe("intel"), folder);
	CHECK_OK(plan_number(0));
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});

	int cause = plan_number(1);
	setrlimit(RLIMIT_NOFILE, &limit);
	CHECK_EQ(cause, PS_NO_DESCRIPTOR);
	CHECK_OK(plan_number(1));
}
