/* SPDX-License-Identifier: BSD-3-Clause */
/* A signal handler comes in at each instruction of a call, by x86's trap flag and by breakpoints. */
#include "support.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

enum {
	TRAP_FLAG = 0x100,
	BREAKPOINT = 0xcc,
	MOST_PLACES = 4096,
	WORK = 40,  /* in each region */
	IDLE = 100, /* between two */
};

enum call {
	START,
	READ,
	RESET,
	ACCUMULATE,
	STOP,
	CALLS
};

enum kind {
	ONE_GROUP,
	MULTIPLEXED,
	TWO_NAMES,
	HARDWARE
};

static int set;
static bool is_hardware;
static enum call stepped;
static void (*action)(void);
static off_t place;             /* of the breakpoint, or of the step */
static unsigned char displaced; /* by the breakpoint */
static bool has_breakpoint;
static int memory;
static volatile bool has_acted;
static sigjmp_buf way_out;

static void do_work(long amount)
{
	is_hardware ? run_instructions(amount) : touch_pages(amount);
}

static bool is_about(const long long *counts, long long expected)
{
	long long most = expected + (is_hardware ? 0 : WORK / 2) /* for code and stack that are new */;

	return counts[0] >= expected && counts[0] <= most && counts[1] >= expected && counts[1] <= most;
}

static void check_either(const long long *counts, long long one, long long other)
{
	if (!is_about(counts, one) && !is_about(counts, other))
		FAIL("the counts are %lld and %lld, for %lld or %lld", counts[0], counts[1], one, other);
}

static void set_breakpoint(bool is_set)
{
	if (is_set)
		CHECK_EQ(pread(memory, &displaced, 1, place), 1);
	CHECK_EQ(pwrite(memory, is_set ? &(unsigned char){BREAKPOINT} : &displaced, 1, place), 1);
	has_breakpoint = is_set;
}

#if defined(__x86_64__)
static void on_step(int signal, siginfo_t *info, void *interrupted)
{
	greg_t *address = &((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP];

	(void)signal, (void)info;
	if (has_breakpoint) {
		set_breakpoint(false);
		--*address;
	}
	place = *address;
	has_acted = true;
	action();
}

__attribute__((noinline)) static void trace(bool is_on)
{
	__builtin_ia32_writeeflags_u64((__builtin_ia32_readeflags_u64() & ~(unsigned long long)TRAP_FLAG) |
	                               (is_on ? TRAP_FLAG : 0));
}
#else
static void on_step(int signal, siginfo_t *info, void *interrupted)
{
	(void)signal, (void)info, (void)interrupted;
}

static void trace(bool is_on)
{
	(void)is_on;
	skip("only x86 lets a program step itself");
}
#endif

static int make(enum call call, long long *counts)
{
	switch (call) {
	case START:
		return PAPI_start(set);
	case READ:
		return PAPI_read(set, counts);
	case RESET:
		return PAPI_reset(set);
	case ACCUMULATE:
		return PAPI_accum(set, counts);
	default:
		return PAPI_stop(set, counts);
	}
}

static void check_region(void)
{
	long long counts[2];

	do_work(IDLE);
	OK(PAPI_start(set));
	do_work(WORK);
	OK(PAPI_stop(set, counts));
	check_either(counts, WORK, WORK);
}

static void begin(enum kind kind)
{
	if (is_sanitized())
		skip("a sanitizer's own code cannot be entered by a handler");
	init_papi();
	is_hardware = kind == HARDWARE;
	set = is_hardware ? SET_OF("PAPI_TOT_INS", "perf::INSTRUCTIONS:mg=1:mh=1")
	                  : SET_OF("perf::PAGE-FAULTS",
	                           kind == TWO_NAMES ? "perf::FAULTS" : "perf::MINOR-FAULTS");
	if (kind == MULTIPLEXED) {
		OK(PAPI_multiplex_init());
		OK(PAPI_set_multiplex(set));
	}
	CHECK_EQ(sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO},
	                   NULL),
	         0);
	for (enum call call = START; call < CALLS; call++) /* the dynamic linker's steps are of no interest */
		OK(make(call, (long long[2]){0}));
	check_region();
}

/* Up to the call, the set has counted WORK, in its last region or in this one. */
static void approach(enum call call)
{
	stepped = call;
	has_acted = false;
	do_work(IDLE);
	if (call != START) {
		OK(PAPI_start(set));
		do_work(WORK);
	}
}

static bool was_zero;

/* Once a handler has seen that the call has reset the counts, the old ones never come back. */
static void read_in_handler(void)
{
	long long counts[2];
	bool resets = stepped != READ && stepped != STOP;

	OK(PAPI_read(set, counts));
	check_either(counts, was_zero ? 0 : WORK, resets ? 0 : WORK);
	was_zero = counts[0] < WORK;
}

static void read_at_every_step(enum kind kind)
{
	begin(kind);
	action = read_in_handler;
	for (enum call call = START; call < CALLS; call++) {
		long long counts[2] = {0};

		context("call %d", call);
		approach(call);

		was_zero = false;
		trace(true);
		int status = make(call, counts);
		trace(false);
		OK(status);
		CHECK(has_acted);
		check_either(counts, call == START || call == RESET ? 0 : WORK, -IDLE);
		if (call != STOP) {
			do_work(IDLE);
			OK(PAPI_stop(set, counts));
			check_either(counts, call == READ ? WORK + IDLE : IDLE, -IDLE);
		}
		check_region();
	}
}

TEST_BOTH_MODES(reads_of_one_group)
{
	read_at_every_step(ONE_GROUP);
}

TEST_BOTH_MODES(reads_of_two_names_for_one_counter)
{
	read_at_every_step(TWO_NAMES);
}

TEST_BOTH_MODES(reads_of_a_multiplexed_set)
{
	read_at_every_step(MULTIPLEXED);
}

/* Only the guest's PMU, which counts the work that it is told of, leaves the handler's instructions out. */
TEST_BOTH_MODES(hardware_reads)
{
	if (access("/proc/testpmu", W_OK))
		skip("this takes the x86 guest's PMU");
	read_at_every_step(HARDWARE);
}

static void accumulate_in_handler(void)
{
	long long counts[2] = {0};

	OK(PAPI_accum(set, counts));
	check_either(counts, WORK, 0);
}

static void stop_in_handler(void)
{
	long long counts[2];
	int status = PAPI_stop(set, counts);

	if (status == PAPI_OK)
		check_either(counts, WORK, stepped == READ || stepped == STOP ? WORK : 0);
	else
		CHECK_PAPI(status, PAPI_ENOTRUN);
}

static void restart_in_handler(void)
{
	stop_in_handler();

	int status = PAPI_start(set);
	CHECK(status == PAPI_OK || status == PAPI_EISRUN);
}

static void jump_out(void)
{
	siglongjmp(way_out, 1);
}

/* Whatever has happened, a set that says that it runs counts, or fails its stop; and the next region is
 * right. */
static void check_aftermath(void)
{
	long long counts[2];

	if (is_running(set)) {
		do_work(IDLE);
		if (PAPI_stop(set, counts) == PAPI_OK) {
			bool had_stopped = stepped == STOP && (is_about(counts, WORK) || is_about(counts, 0));

			if (!had_stopped)
				check_either(counts, IDLE, WORK + IDLE);
		}
	}
	CHECK(!is_running(set));
	check_region();
}

static off_t places[MOST_PLACES];
static int place_count;

static void note_place(void)
{
	for (int i = 0; i < place_count; i++)
		if (places[i] == place)
			return;
	CHECK(place_count < MOST_PLACES);
	places[place_count++] = place;
}

static void find_places(enum call call)
{
	action = note_place;
	place_count = 0;
	approach(call);
	trace(true);
	int status = make(call, (long long[2]){0});
	trace(false);
	OK(status);
	check_aftermath();
}

static void act_at(enum call call, off_t where)
{
	long long counts[2] = {0};

	approach(call);
	if (!sigsetjmp(way_out, true)) {
		place = where;
		set_breakpoint(true);
		int status = make(call, counts);
		if (has_breakpoint)
			set_breakpoint(false);
		if (status == PAPI_OK)
			check_either(counts, WORK, 0);
		else
			CHECK(status == PAPI_ENOTRUN || status == PAPI_EISRUN);
	}
	check_aftermath();
}

static void act_at_each_step(enum kind kind)
{
	static void (*const actions[])(void) = {accumulate_in_handler, stop_in_handler, restart_in_handler,
	                                        jump_out};
	int hits = 0;

	begin(kind);
	memory = open("/proc/self/mem", O_RDWR);
	for (enum call call = START; call < CALLS; call++) {
		find_places(call);
		for (int i = 0; i < LENGTH(actions) * place_count; i++) {
			context("call %d, place %d, action %d", call, i / LENGTH(actions),
			        i % LENGTH(actions));
			action = actions[i % LENGTH(actions)];
			act_at(call, places[i / LENGTH(actions)]);
			hits += has_acted;
		}
	}
	note("%d places", hits / LENGTH(actions));
	CHECK(hits > 500);
}

TEST_BOTH_MODES(changes_to_one_group)
{
	act_at_each_step(ONE_GROUP);
}

TEST(changes_to_a_multiplexed_set)
{
	act_at_each_step(MULTIPLEXED);
}

TEST_BOTH_MODES(changes_to_two_names_for_one_counter)
{
	act_at_each_step(TWO_NAMES);
}
