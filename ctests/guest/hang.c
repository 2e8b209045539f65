/* SPDX-License-Identifier: BSD-3-Clause */
/* Cases that never end, for the script "hangs". */
#include "../harness/harness.h"

#include <unistd.h>

TEST(spinning)
{
	for (volatile bool always = true; always;)
		continue;
}

TEST(sleeping)
{
	for (;;)
		pause();
}
