/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The harness of every test in C. It needs only libc, so it cross-compiles and runs in a bare guest. It
 * supplies main():
 *
 *     program            run every case, each in a process of its own
 *     program NAME...    run the cases that match these shell patterns
 *     program --list     name the cases
 *
 * With --ordinary-user as the first argument, root runs them as nobody. A case fails if it runs for
 * longer than PMUSCOPE_CASE_SECONDS, which is 600 by default.
 *
 * The exit status is 1 if a case failed, 77 if all were skipped, and otherwise 0.
 */
#ifndef PS_CTESTS_HARNESS_H
#define PS_CTESTS_HARNESS_H

#include <stdbool.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

struct test_case {
	const char *name;
	void (*run)(void);
	struct test_case *next;
};

void test_register(struct test_case *test);

/* Defines a case. It starts in a fresh process, and passes by returning. */
#define TEST(name)                                                                                           \
	static void test_##name(void);                                                                       \
	__attribute__((constructor)) static void register_##name(void)                                       \
	{                                                                                                    \
		static struct test_case test = {#name, test_##name, 0};                                      \
		test_register(&test);                                                                        \
	}                                                                                                    \
	static void test_##name(void)

/* Defines what ends each case of the program, and may still fail it. A program has at most one. */
#define AFTER_EACH void after_each(void)
AFTER_EACH;

/* These end the calling process, from any thread. */
__attribute__((format(printf, 1, 2))) _Noreturn void skip(const char *reason, ...);
__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line, const char *format,
                                                             ...);

/* Says what this thread is working on, for the message of a check that fails later. */
__attribute__((format(printf, 1, 2))) void context(const char *format, ...);

/* Prints a measured figure with the case's result. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s does not hold", #condition))
#define CHECK_EQ(got, expected) check_equal(__FILE__, __LINE__, #got, (long long)(got), (long long)(expected))
#define CHECK_RANGE(got, low, high)                                                                          \
	check_range(__FILE__, __LINE__, #got, (long long)(got), (long long)(low), (long long)(high))
#define CHECK_NEAR(got, expected, percent) check_near(__FILE__, __LINE__, #got, got, expected, percent)
#define CHECK_TEXT(got, expected) check_text(__FILE__, __LINE__, #got, got, expected)
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, #text, text, part)

void check_equal(const char *file, int line, const char *what, long long got, long long expected);
void check_range(const char *file, int line, const char *what, long long got, long long low, long long high);
void check_near(const char *file, int line, const char *what, long long got, long long expected,
                double percent);
void check_text(const char *file, int line, const char *what, const char *got, const char *expected);
void check_contains(const char *file, int line, const char *what, const char *text, const char *part);

/* A new, empty folder. It is removed with the case, unless that fails. */
const char *scratch_folder(void);
const char *enter_scratch_folder(void); /* which also becomes the working directory */
void remove_scratch_folders(void);

void write_file(const char *path, const char *text); /* makes the folders above it too */
void remove_tree(const char *path);

/*
 * Compares names, separated by spaces, with those below the line "[HEADING]" of a file, in any order. Notes
 * each that only one side has, and returns how many there are. A list that the file lacks is empty.
 */
int differences_from_list(const char *path, const char *heading, const char *names);

/* Gives up root, if this process has it. */
void become_ordinary_user(void);

#endif
