/* SPDX-License-Identifier: BSD-3-Clause */
#include "worker.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void serve(void *argument)
{
	const struct worker *worker = argument;
	int end = worker->ends[1];
	pid_t id = (pid_t)syscall(SYS_gettid);

	for (long amount; read(end, &amount, sizeof amount) == sizeof amount && amount > 0;) {
		worker->work(amount);
		CHECK_EQ(write(end, &id, sizeof id), sizeof id);
	}
}

static void *serve_in_thread(void *worker)
{
	serve(worker);
	return NULL;
}

void order(struct worker *worker, long amount)
{
	CHECK_EQ(write(worker->ends[0], &amount, sizeof amount), sizeof amount);
	if (amount > 0)
		CHECK_EQ(read(worker->ends[0], &worker->id, sizeof worker->id), sizeof worker->id);
}

static void connect_to(struct worker *worker, void (*work)(long amount))
{
	worker->work = work;
	CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, worker->ends), 0);
}

void start_worker_on(struct worker *worker, void (*work)(long amount))
{
	connect_to(worker, work);
	fork_child(serve, worker);
	order(worker, 1);
}

void start_worker(struct worker *worker)
{
	start_worker_on(worker, touch_pages);
}

pthread_t start_worker_thread(struct worker *worker)
{
	pthread_t thread;

	connect_to(worker, touch_pages);
	CHECK_EQ(pthread_create(&thread, NULL, serve_in_thread, worker), 0);
	order(worker, 1);
	return thread;
}

void end_worker(struct worker *worker)
{
	order(worker, 0);
	join_child(worker->id);
}

long long count_both(int set, struct worker *worker)
{
	long long count = 0;
	OK(PAPI_start(set));
	order(worker, 3000);
	touch_pages(1000);
	OK(PAPI_stop(set, &count));
	return count;
}
