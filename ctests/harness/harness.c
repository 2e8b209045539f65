/* SPDX-License-Identifier: BSD-3-Clause */
#include "harness.h"

#include <fnmatch.h>
#include <grp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	EXIT_SKIP = 77,
	NOBODY = 65534,
	SECONDS_PER_CASE = 600
};
enum outcome {
	PASSED,
	FAILED,
	SKIPPED,
	OUTCOMES
};

static struct test_case *tests;
static _Thread_local char current_context[256];

void test_register(struct test_case *test)
{
	struct test_case **end = &tests;
	while (*end)
		end = &(*end)->next;
	*end = test;
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
	vprintf(format, arguments);
	putchar('\n');
	fflush(stdout);
}

void note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	printf("    ");
	print_line(format, arguments);
	va_end(arguments);
}

void context(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(current_context, sizeof current_context, format, arguments);
	va_end(arguments);
}

void skip(const char *reason, ...)
{
	va_list arguments;
	va_start(arguments, reason);
	printf("    skipped: ");
	print_line(reason, arguments);
	va_end(arguments);
	remove_scratch_folders();
	_exit(EXIT_SKIP);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	printf("    %s:%d: %s%s", file, line, current_context, *current_context ? ": " : "");
	print_line(format, arguments);
	va_end(arguments);
	_exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, long long got, long long expected)
{
	if (got != expected)
		fail_at(file, line, "%s: expected %lld, got %lld", what, expected, got);
}

void check_range(const char *file, int line, const char *what, long long got, long long low, long long high)
{
	if (got < low || got > high)
		fail_at(file, line, "%s: expected %lld to %lld, got %lld", what, low, high, got);
}

void check_near(const char *file, int line, const char *what, long long got, long long expected,
                double percent)
{
	long long margin = (long long)((double)llabs(expected) * percent / 100);
	if (got < expected - margin || got > expected + margin)
		fail_at(file, line, "%s: expected %lld within %g%%, got %lld", what, expected, percent, got);
}

void check_text(const char *file, int line, const char *what, const char *got, const char *expected)
{
	if (strcmp(got, expected) != 0)
		fail_at(file, line, "%s: expected \"%s\", got \"%s\"", what, expected, got);
}

void check_contains(const char *file, int line, const char *what, const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_at(file, line, "%s: expected \"%s\" in it, got \"%s\"", what, part, text);
}

void become_ordinary_user(void)
{
	if (geteuid() != 0)
		return;
	if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
		skip("root cannot become another user here");
	prctl(PR_SET_DUMPABLE, 1); /* or /proc/self stays root's */
}

__attribute__((weak)) void after_each(void)
{
}

static long seconds_per_case(void)
{
	const char *given = getenv("PMUSCOPE_CASE_SECONDS");
	long seconds = given ? strtol(given, NULL, 10) : SECONDS_PER_CASE;

	if (seconds <= 0)
		FAIL("PMUSCOPE_CASE_SECONDS is no positive number");
	return seconds;
}

/* The parent keeps the time, because PAPI has its own uses for a process's timers. */
static int wait_for_case(pid_t child, const sigset_t *child_ended)
{
	const struct timespec limit = {.tv_sec = seconds_per_case()};
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigtimedwait(child_ended, NULL, &limit) < 0) {
			note("still running after %ld seconds", (long)limit.tv_sec);
			kill(child, SIGKILL);
		}
	return status;
}

static enum outcome run_case(const struct test_case *test)
{
	sigset_t child_ended;
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);

	fflush(stdout);
	pid_t child = fork();
	if (child < 0)
		FAIL("cannot fork");
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
		test->run();
		after_each();
		remove_scratch_folders();
		exit(EXIT_SUCCESS); /* not _exit, so that a leak checker has its say */
	}

	int status = wait_for_case(child, &child_ended);
	if (WIFSIGNALED(status)) {
		note("ended by a signal: %s", strsignal(WTERMSIG(status)));
		return FAILED;
	}
	if (WEXITSTATUS(status) == EXIT_SKIP)
		return SKIPPED;
	return WEXITSTATUS(status) == EXIT_SUCCESS ? PASSED : FAILED;
}

static int run_matching(const char *pattern, int totals[OUTCOMES])
{
	static const char *const labels[OUTCOMES] = {"pass", "FAIL", "skip"};
	int matches = 0;

	for (const struct test_case *test = tests; test; test = test->next) {
		if (fnmatch(pattern, test->name, 0) != 0)
			continue;
		enum outcome outcome = run_case(test);
		printf("%s %s\n", labels[outcome], test->name);
		totals[outcome]++;
		matches++;
	}
	return matches;
}

int main(int argc, char **argv)
{
	int totals[OUTCOMES] = {0};

	if (argc == 2 && strcmp(argv[1], "--list") == 0) {
		for (const struct test_case *test = tests; test; test = test->next)
			puts(test->name);
		return EXIT_SUCCESS;
	}
	if (argc > 1 && strcmp(argv[1], "--ordinary-user") == 0) {
		become_ordinary_user();
		argc--, argv++;
	}
	if (argc == 1)
		run_matching("*", totals);
	for (int i = 1; i < argc; i++)
		if (run_matching(argv[i], totals) == 0) {
			printf("FAIL %s: no such case; --list names them\n", argv[i]);
			totals[FAILED]++;
		}

	printf("%d passed, %d failed, %d skipped\n", totals[PASSED], totals[FAILED], totals[SKIPPED]);
	if (totals[FAILED])
		return EXIT_FAILURE;
	return totals[PASSED] ? EXIT_SUCCESS : EXIT_SKIP;
}
