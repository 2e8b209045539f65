/* SPDX-License-Identifier: BSD-3-Clause */
/* Known work for "pmuscope stat" to count. It borrows the harness, which does each job in a child process. */
#include "../papi/support.h"

TEST(nothing)
{
}

TEST(pages)
{
	touch_pages(5000);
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
