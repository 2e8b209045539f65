/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that loads PAPI with dlopen(), and unloads it without tidying up. */
#include "../harness/harness.h"

#include <dlfcn.h>
#include <papi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(function, ...) (__extension__(__typeof__(&(function))) dlsym(library, #function))(__VA_ARGS__)

static volatile sig_atomic_t overflows;

static void on_overflow(int set, void *address, long long vector, void *signal_context)
{
	(void)set, (void)address, (void)vector, (void)signal_context;
	overflows++;
}

TEST(signals_and_forks_outlast_dlclose)
{
	void *library = dlopen("papi/stage/lib/libpapi.so", RTLD_NOW) /* of the build tree */;
	int set = PAPI_NULL, code = 0, status = 0;

	CHECK(library);
	CHECK_EQ(CALL(PAPI_library_init, PAPI_VER_CURRENT), PAPI_VER_CURRENT);
	CHECK_EQ(CALL(PAPI_create_eventset, &set), PAPI_OK);
	if (CALL(PAPI_add_named_event, set, "perf::TASK-CLOCK") == PAPI_EPERM)
		skip("the kernel lets this user count nothing");
	CHECK_EQ(CALL(PAPI_event_name_to_code, "perf::TASK-CLOCK", &code), PAPI_OK);
	CHECK_EQ(CALL(PAPI_overflow, set, code, 1000000, 0, on_overflow), PAPI_OK);
	CHECK_EQ(CALL(PAPI_start, set), PAPI_OK);

	CHECK_EQ(dlclose(library), 0);
	for (overflows = 0; overflows < 10;)
		continue;

	pid_t child = fork();
	if (!child)
		_exit(EXIT_SUCCESS);
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}
