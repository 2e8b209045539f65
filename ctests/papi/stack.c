/* SPDX-License-Identifier: BSD-3-Clause */
/* A runtime's user-level threads have small stacks, and an add must fit on one. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
	STACK_BYTES = 16 << 10,
	GUARD_BYTES = 256 << 10, /* so that no frame can reach past it */
	PAINT = 0xa5,
};

static struct {
	const char *name;
	int status;
} job;

static void look_up_and_add(void)
{
	int set = PAPI_NULL, code;

	PAPI_event_name_to_code(job.name, &code);
	job.status = PAPI_create_eventset(&set);
	if (job.status == PAPI_OK)
		job.status = PAPI_add_named_event(set, job.name);
}

/* Returns how much of the stack it took. One byte too many is a SIGSEGV. */
static int run_on_small_stack(void (*function)(void))
{
	unsigned char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
	                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t caller, small;

	CHECK(guard != MAP_FAILED);
	CHECK_EQ(mprotect(guard, GUARD_BYTES, PROT_NONE), 0);
	CHECK_EQ(getcontext(&small), 0);
	small.uc_stack =
	        (stack_t){.ss_sp = memset(guard + GUARD_BYTES, PAINT, STACK_BYTES), .ss_size = STACK_BYTES};
	small.uc_link = &caller;
	makecontext(&small, function, 0);
	CHECK_EQ(swapcontext(&caller, &small), 0);

	int untouched = 0;
	while (guard[GUARD_BYTES + untouched] == PAINT)
		untouched++;
	return STACK_BYTES - untouched;
}

/* The answer must be the one that an ordinary stack gets. */
static void add_first(void *name)
{
	context("%s", (char *)name);
	job.name = name;

	int bytes = run_on_small_stack(look_up_and_add), status = job.status;
	look_up_and_add();
	CHECK_PAPI(status, job.status);
	note("%5d bytes: %s, %s", bytes, job.name, status ? "refused" : "added");
}

/* Each name is its process's first, since that one reads the files and starts libpfm4. Counts those added. */
static int add_each(const char *const *names)
{
	int added = 0;

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || !defined __OPTIMIZE__
	skip("frames are larger with a sanitizer, and without optimisation");
#elif defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
	skip("frames are larger with a sanitizer");
#endif
#endif
	init_papi();
	for (const char *const *name = names; *name; name++)
		join_child(fork_child(add_first, (void *)*name));
	for (const char *const *name = names; *name; name++) {
		job.name = *name;
		look_up_and_add();
		added += job.status == PAPI_OK;
	}
	return added;
}
#define ADD_EACH(...) add_each((const char *const[]){__VA_ARGS__, NULL})
#define ADD_SOME(...) (ADD_EACH(__VA_ARGS__) ? (void)0 : skip("this user can count none of these here"))

TEST(the_kernels_names)
{
	ADD_SOME("perf::PAGE-FAULTS", "task-clock:u", "faults:cpu=0", "msr::tsc", "software::config=2",
	         "perf::sched:sched_switch", "cycles", "perf::L1-DCACHE-LOADS", "r11", "cpu::instructions",
	         "cpu::event=0xc4:umask=1", "cpu::slots", "inst_retired");
}

TEST(libpfm4s_names)
{
	ADD_SOME("INST_RETIRED:ANY_P", "INST_RETIRED", "BR_INST_RETIRED", "RETIRED_INSTRUCTIONS",
	         "ix86arch::INSTRUCTION_RETIRED", "UNC_M_CAS_COUNT:RD:cpu=0",
	         "skx_unc_imc::UNC_M_CAS_COUNT:RD", "UNC_L3_REQUESTS:ALL:cpu=0");
}

TEST(perfs_spellings)
{
	ADD_SOME("software/config=2,name='faults'/u", "faults:uW", "msr/tsc/",
	         "cpu/INST_RETIRED.ANY_P,cmask=1/", "INST_RETIRED.ANY_P:c1", "imc/UNC_M_CAS_COUNT.RD/");
}

TEST(presets_and_concepts)
{
	ADD_SOME("PAPI_TOT_INS", "PAPI_L1_DCM", "PAPI_DP_OPS", "concept::L2_TCM", "concept::SLOTS");
}

TEST(uncore_names)
{
	ADD_SOME("concept::MEM_BYTES", "concept::ENERGY_PACKAGE:package=0", "uncore_imc::cas_count_read",
	         "uncore_imc::cas_count_read:die=local", "power::energy-pkg", "amd_l3::event=4:umask=0xff");
}

TEST(names_from_files)
{
	use_event_file("PAPI_CSV_EVENT_FILE",
	               "PRESET,PAPI_L1_ICM,DERIVED_INFIX,(N0+N1)*2,faults,minor-faults\n"
	               "PRESET,PAPI_L2_ICM,DERIVED_ADD,PAPI_L1_ICM,msr::tsc\n"
	               "PRESET,PAPI_L3_ICM,DERIVED_ADD,INST_RETIRED:ANY_P,concept::BR_INS\n"
	               "PRESET,PAPI_TLB_SD,DERIVED_PS,faults,minor-faults\n"
	               "EVENT,MINE,DERIVED_ADD,PAPI_L1_ICM,faults\n");
	setenv("PAPI_USER_EVENTS_FILE", "events.csv", 1);
	ADD_SOME("PAPI_L1_ICM", "PAPI_L2_ICM", "PAPI_L3_ICM", "PAPI_TLB_SD", "concept::TLB_SD", "MINE");
}

TEST(the_longest_chain_of_lines)
{
	char lines[4096] = "EVENT,E0,NOT_DERIVED,faults\n";

	for (int i = 1; i < 32; i++)
		sprintf(strchr(lines, '\0'), "EVENT,E%d,DERIVED_INFIX,N0+N1,E%d,faults\n", i, i - 1);
	sprintf(strchr(lines, '\0'), "PRESET,PAPI_L1_ICM,NOT_DERIVED,E31\n");
	use_event_file("PAPI_CSV_EVENT_FILE", lines);
	CHECK_EQ(ADD_EACH("PAPI_L1_ICM"), 1);
}

TEST(mistakes)
{
	int added = ADD_EACH("NO_SUCH_EVENT", "no_such::EVENT", "faults:pmu=none", "faults:core=0",
	                     "msr::colour=1", "INST_RETIRED:NO_SUCH_MASK", "concept::MEM_BYTES:core=0",
	                     "uncore_imc::colour=1");

	CHECK_EQ(added, 0);
}
