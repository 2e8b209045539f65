// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/*
 * The kinds of core. Restrictions are those of Intel's event lists, not of Linux's drivers; events
 * that can only be sampled are left out.
 */
#include <linux/string.h>

#include "pmuregs.h"

/* clang-format off */
#define LOW(code) {code, 0x0f}
#define END {0}

static const struct restriction sunny_cove[] = {
	{0xa3, 0xff, 0x04}, {0xa3, 0xff, 0x10}, {0xa3, 0xff, 0x14}, LOW(0xa3),
	LOW(0x03), LOW(0x07), LOW(0x08), LOW(0x24), LOW(0x28), LOW(0x32), LOW(0x48), LOW(0x49), LOW(0x4c),
	LOW(0x51), LOW(0x54), LOW(0x55), LOW(0x56), LOW(0x60), LOW(0x79), LOW(0x80), LOW(0x83), LOW(0x85),
	LOW(0x87), LOW(0xa8), LOW(0xab), LOW(0xb0), LOW(0xb7), LOW(0xbb), LOW(0xbd), LOW(0xd0), LOW(0xd1),
	LOW(0xd2), LOW(0xd3), LOW(0xd4), LOW(0xe6), LOW(0xef), LOW(0xf0), LOW(0xf1), LOW(0xf2), LOW(0xf4),
	END,
};

/* Redwood Cove's are the same. */
static const struct restriction golden_cove[] = {
	{0xa3, 0xff, 0x04}, {0xa3, 0xff, 0x10}, LOW(0xa3),
	{0xa4, 0x01, 0x04}, {0xa4, 0x01, 0x08},
	LOW(0x03), LOW(0x11), LOW(0x12), LOW(0x13), LOW(0x20), LOW(0x21), LOW(0x23), LOW(0x24), LOW(0x25),
	LOW(0x26), LOW(0x27), LOW(0x28), LOW(0x2a), LOW(0x2b), LOW(0x2c), LOW(0x2d), LOW(0x40), LOW(0x42),
	LOW(0x43), LOW(0x44), LOW(0x47), LOW(0x48), LOW(0x4c), LOW(0x51), LOW(0x54), LOW(0x60), LOW(0x61),
	LOW(0x75), LOW(0x76), LOW(0x79), LOW(0x80), LOW(0x83), LOW(0x87), LOW(0xd0), LOW(0xd1), LOW(0xd2),
	LOW(0xd3), LOW(0xd4),
	END,
};

static const struct restriction lion_cove[] = {
	{0x48, 0x04}, {0x75, 0x04},
	{0xa4, 0x01, 0x04}, {0xa4, 0x01, 0x08}, {0xa4, 0x08, 0x10},
	{0xb1, 0x08, 0x01},
	{0xd0, 0x3ff, 0x87},
	LOW(0x20), LOW(0xd0), LOW(0xd1), LOW(0xd2), LOW(0xd3), LOW(0xd4),
	END,
};

#define SUNNY_COVE .general = 8, .offcore = {0x1b7, 0x1bb}, .restrictions = sunny_cove
#define BIG .fixed = 0x0f, .metrics = true, .reference_tsc = true, .offcore = {0x12a, 0x12b}
#define LITTLE .reference_tsc = true, .offcore = {0x1b7, 0x2b7}

static const struct kind kinds[] = {
	{"knights", .version = 3, .general = 2, .fixed = 0x07, .fine_dram = true, .offcore = {0x1b7, 0x2b7}},
	{"haswell", .version = 3, .general = 4, .fixed = 0x07, .fine_dram = true, .offcore = {0x1b7, 0x1bb}},
	{"skylake", .version = 4, .general = 4, .fixed = 0x07, .fine_dram = true, .offcore = {0x1b7, 0x1bb}},
	{"sunny-cove", .version = 5, .fixed = 0x0f, .metrics = true, .fine_dram = true, SUNNY_COVE},
	/* As KVM shows it to a guest. */
	{"sunny-cove-vm", .version = 2, .fixed = 0x07, .fine_dram = true, SUNNY_COVE},
	/* The same with the counter of slots, but still no metrics. */
	{"sunny-cove-slots", .version = 2, .fixed = 0x0f, .fine_dram = true, SUNNY_COVE},
	{"golden-cove", .version = 5, .general = 8, BIG, .restrictions = golden_cove},
	{"lion-cove", .version = 6, .general = 10, BIG, .restrictions = lion_cove},
	{"gracemont", .version = 5, .general = 6, .fixed = 0x07, LITTLE},
	{"crestmont", .version = 5, .general = 8, .fixed = 0x07, .leaf_0x23 = true, LITTLE},
	{"skymont", .version = 6, .general = 8, .fixed = 0x77, .leaf_0x23 = true, LITTLE},
	{"zen", .amd = true, .version = 1, .general = 6},
	{"zen4", .amd = true, .version = 2, .general = 6},
	{},
};
/* clang-format on */

const struct kind *kind_named(const char *name)
{
	for (const struct kind *kind = kinds; name && kind->name; kind++)
		if (strcmp(kind->name, name) == 0)
			return kind;
	return NULL;
}
