/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Measures what PAPI's calls cost with whichever libpapi it is loaded with, or what the system calls under
 * them cost, and prints one line of JSON. "compare" runs it.
 *
 *     cost papi|bare software|hardware EVENTS THREADS MILLISECONDS
 *
 * Costs are in nanoseconds of the thread's CPU time, which in the Arm guest are instructions.
 */
#include <limits.h>
#include <linux/perf_event.h>
#include <papi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	MOST_EVENTS = 64,
	MOST_THREADS = 64,
	BATCH = 25,
	LEAST_BATCHES = 5,
	READING_HEADER = 1,
	MOST_DESCRIPTORS = 1024
};
enum figure {
	START_STOP,
	READ,
	ACCUM,
	EMPTY_REGION,
	FIGURES
};

struct event {
	const char *name, *preset;
	unsigned type, config;
};

static const struct event software[] = {
        {"perf::TASK-CLOCK", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
        {"perf::PAGE-FAULTS", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
        {"perf::MINOR-FAULTS", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
        {"perf::MAJOR-FAULTS", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
        {"perf::CPU-CLOCK", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
};

static const struct event hardware[] = {
        {"perf::INSTRUCTIONS", "PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
        {"perf::CYCLES", "PAPI_TOT_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
};

struct meter {
	int handle; /* an event set, or a group's leader */
	long long values[READING_HEADER + MOST_EVENTS];
	long long figures[FIGURES];
};

typedef void operation(struct meter *meter);

struct interface {
	operation *open, *start, *stop, *start_stop, *read, *accum;
};

static struct {
	const struct interface *interface;
	bool hardware;
	int events, threads;
	long long nanoseconds;
	pthread_barrier_t together;
} run;

static inline void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "cost: cannot %s\n", what);
	exit(EXIT_FAILURE);
}

static int kinds_of_event(void)
{
	return run.hardware ? sizeof hardware / sizeof *hardware : sizeof software / sizeof *software;
}

static const struct event *nth_event(int nth)
{
	return (run.hardware ? hardware : software) + nth % kinds_of_event();
}

/* An event that comes up again gets qualifiers, or pmuscope would serve both with one counter. */
static void name_event(int nth, char *name, size_t size)
{
	static const char *const sides[] = {"", ":mg=0:mh=1", ":mg=1:mh=0"};
	static const char *const levels[] = {"", ":u=1", ":k=0", ":u=1:k=0", ":u"};
	const struct event *event = nth_event(nth);
	int variant = nth / kinds_of_event();

	snprintf(name, size, "%s%s%s", !variant && event->preset ? event->preset : event->name,
	         levels[variant % 5], sides[variant / 5 % 3]);
}

static void papi_open(struct meter *meter)
{
	char name[PAPI_MAX_STR_LEN];

	meter->handle = PAPI_NULL;
	require(PAPI_create_eventset(&meter->handle) == PAPI_OK, "create an event set");
	for (int i = 0; i < run.events; i++) {
		name_event(i, name, sizeof name);
		require(PAPI_add_named_event(meter->handle, name) == PAPI_OK, "add an event");
	}
}

static void papi_start(struct meter *meter)
{
	require(PAPI_start(meter->handle) == PAPI_OK, "start");
}

static void papi_stop(struct meter *meter)
{
	require(PAPI_stop(meter->handle, meter->values) == PAPI_OK, "stop");
}

static void papi_start_stop(struct meter *meter)
{
	papi_start(meter);
	papi_stop(meter);
}

static void papi_read(struct meter *meter)
{
	require(PAPI_read(meter->handle, meter->values) == PAPI_OK, "read");
}

static void papi_accum(struct meter *meter)
{
	require(PAPI_accum(meter->handle, meter->values) == PAPI_OK, "accumulate");
}

static void bare_open(struct meter *meter)
{
	meter->handle = -1;
	for (int i = 0; i < run.events; i++) {
		const struct event *event = nth_event(i);
		struct perf_event_attr attr = {.size = sizeof attr,
		                               .type = event->type,
		                               .config = event->config,
		                               .disabled = i == 0,
		                               .exclude_kernel = 1,
		                               .exclude_hv = 1,
		                               .read_format = PERF_FORMAT_GROUP};
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, meter->handle, 0UL);

		require(fd >= 0, "open an event");
		if (i == 0)
			meter->handle = fd;
	}
}

static void bare_start(struct meter *meter)
{
	require(ioctl(meter->handle, PERF_EVENT_IOC_ENABLE, 0) == 0, "enable the group");
}

static void bare_stop(struct meter *meter)
{
	require(ioctl(meter->handle, PERF_EVENT_IOC_DISABLE, 0) == 0, "disable the group");
}

static void bare_read(struct meter *meter)
{
	require(read(meter->handle, meter->values, sizeof meter->values) > 0, "read the group");
}

static void bare_start_stop(struct meter *meter)
{
	long long baseline = meter->values[READING_HEADER];

	bare_start(meter);
	bare_stop(meter);
	bare_read(meter);
	meter->values[0] = meter->values[READING_HEADER] - baseline;
}

static void nothing(struct meter *meter)
{
	(void)meter;
}

static const struct interface papi = {papi_open,       papi_start, papi_stop,
                                      papi_start_stop, papi_read,  papi_accum};

/* The fewest system calls that could do each job, if a stopped set is to hold no counter. */
static const struct interface bare = {bare_open,       bare_start, bare_stop,
                                      bare_start_stop, bare_read,  bare_read};

static long long cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Interrupts and other programs only ever add to a batch, so the quickest is the nearest to the truth. */
__attribute__((noinline)) static long long quickest_batch(operation *volatile operate, struct meter *meter,
                                                          long long nanoseconds)
{
	long long least = LLONG_MAX, end = cpu_time() + nanoseconds;

	for (int batches = 0; batches < LEAST_BATCHES || cpu_time() < end; batches++) {
		long long began = cpu_time();
		for (int i = 0; i < BATCH; i++)
			operate(meter);
		long long taken = cpu_time() - began;
		least = taken < least ? taken : least;
	}
	return least;
}

static long long cost_of(operation *operate, struct meter *meter)
{
	long long overhead = quickest_batch(nothing, meter, 0);

	pthread_barrier_wait(&run.together);
	return (quickest_batch(operate, meter, run.nanoseconds / run.threads) - overhead) / BATCH;
}

static long long empty_region(struct meter *meter)
{
	long long least = LLONG_MAX;

	for (int i = 0; i < BATCH * LEAST_BATCHES; i++) {
		run.interface->start_stop(meter);
		least = meter->values[0] < least ? meter->values[0] : least;
	}
	return least;
}

static void measure(struct meter *meter)
{
	meter->figures[START_STOP] = cost_of(run.interface->start_stop, meter);
	meter->figures[EMPTY_REGION] = empty_region(meter);
	run.interface->start(meter);
	meter->figures[READ] = cost_of(run.interface->read, meter);
	meter->figures[ACCUM] = cost_of(run.interface->accum, meter);
	run.interface->stop(meter);
}

static void *open_and_measure(void *meter)
{
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER; /* as stock's name lookup needs */

	pthread_mutex_lock(&one_at_a_time);
	require(run.interface == &bare || PAPI_register_thread() == PAPI_OK, "register a thread");
	run.interface->open(meter);
	pthread_mutex_unlock(&one_at_a_time);
	measure(meter);
	return NULL;
}

static unsigned long thread_id(void)
{
	return (unsigned long)pthread_self();
}

static void measure_in_threads(struct meter *meters)
{
	pthread_t threads[MOST_THREADS] = {0};

	pthread_barrier_init(&run.together, NULL, (unsigned)run.threads);
	if (run.threads > 1 && run.interface == &papi)
		require(PAPI_thread_init(thread_id) == PAPI_OK, "initialise threads");
	for (int i = 1; i < run.threads; i++)
		require(pthread_create(&threads[i], NULL, open_and_measure, &meters[i]) == 0,
		        "create a thread");
	measure(&meters[0]);
	for (int i = 1; i < run.threads; i++)
		pthread_join(threads[i], NULL);
}

static long long mean(const struct meter *meters, enum figure figure)
{
	long long sum = 0;
	for (int i = 0; i < run.threads; i++)
		sum += meters[i].figures[figure];
	return sum / run.threads;
}

static const char *library(void)
{
	if (run.interface == &bare)
		return "bare";
	return strstr(PAPI_get_component_info(0)->version, "pmuscope") ? "pmuscope" : "stock";
}

static int open_counters(void)
{
	int count = 0;
	__u64 id;

	for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
		count += ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0;
	return count;
}

static int number(const char *text, long most)
{
	char *end;
	long value = strtol(text, &end, 10);
	require(!*end && value >= 1 && value <= most, "use that number; events and threads go from 1 to 64");
	return (int)value;
}

static bool is_second(const char *word, const char *first, const char *second)
{
	require(strcmp(word, first) == 0 || strcmp(word, second) == 0, "make sense of the arguments");
	return strcmp(word, second) == 0;
}

int main(int argc, char **argv)
{
	static struct meter meters[MOST_THREADS];

	require(argc == 6, "run without: papi|bare software|hardware EVENTS THREADS MILLISECONDS");
	run.interface = is_second(argv[1], "papi", "bare") ? &bare : &papi;
	run.hardware = is_second(argv[2], "software", "hardware");
	run.events = number(argv[3], MOST_EVENTS);
	run.threads = number(argv[4], MOST_THREADS);
	run.nanoseconds = number(argv[5], INT_MAX) * 1000000LL;

	long long began = cpu_time();
	require(run.interface == &bare || PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT,
	        "initialise PAPI");
	run.interface->open(&meters[0]);
	long long setup = cpu_time() - began;
	require(open_counters() == run.events, "compare fairly: each event must have a counter of its own");

	measure_in_threads(meters);
	printf("{\"library\": \"%s\", \"setup\": %lld, \"start_stop\": %lld, \"read\": %lld, \"accum\": "
	       "%lld, "
	       "\"empty_region\": %lld}\n",
	       library(), setup, mean(meters, START_STOP), mean(meters, READ), mean(meters, ACCUM),
	       mean(meters, EMPTY_REGION));
	return EXIT_SUCCESS;
}
