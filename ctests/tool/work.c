/* SPDX-License-Identifier: BSD-3-Clause */
/* Known work for "pmuscope stat" to count. It borrows the harness, which does each job in a child process. */
#include "../papi/support.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

TEST(nothing)
{
}

TEST(pages)
{
	touch_pages(5000);
}

static void *touch_and_name(void *thousands)
{
	char name[16];

	snprintf(name, sizeof name, "toucher-%d", *(int *)thousands);
	prctl(PR_SET_NAME, name);
	touch_pages(1000 * *(int *)thousands);
	return NULL;
}

/* They touch 1,000, 2,000 and 3,000 pages. */
TEST(threads)
{
	int thousands[] = {1, 2, 3};
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, touch_and_name, &thousands[i]), 0);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

/* For the Arm guest with two clusters, which would count the work that a new process leaves elsewhere. */
static void settle_on_cpu_0(void)
{
	pin_to_cpu(0);
	sleep_ms(200);
}

TEST(migrate_only)
{
	settle_on_cpu_0();
	move_to_cpu(2);
}

TEST(migrate)
{
	settle_on_cpu_0();
	run_instructions(1000000);
	move_to_cpu(2);
	run_instructions(3000000);
}
