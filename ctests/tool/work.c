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

/* For the Arm guest with two clusters. */
TEST(migrate_only)
{
	move_to_cpu(0);
	move_to_cpu(2);
}

TEST(migrate)
{
	move_to_cpu(0);
	run_instructions(1000000);
	move_to_cpu(2);
	run_instructions(3000000);
}
