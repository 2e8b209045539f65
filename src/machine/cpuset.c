/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/cpuset.h"

#include "base/text.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
	WORDS = PS_MAX_CPUS / 64
};

bool ps_cpuset_parse(struct ps_cpuset *set, const char *list)
{
	*set = (struct ps_cpuset){0};
	if (!*list)
		return true;
	for (;; list++) {
		unsigned low;
		unsigned high;

		if (!ps_take_range(&list, PS_MAX_CPUS, &low, &high))
			return false;
		for (unsigned cpu = low; cpu <= high; cpu++)
			ps_cpuset_add(set, (int)cpu);
		if (*list != ',')
			return !*list;
	}
}

bool ps_cpuset_parse_mask(struct ps_cpuset *set, const char *mask)
{
	size_t halves = 1;

	*set = (struct ps_cpuset){0};
	for (const char *comma = strchr(mask, ','); comma; comma = strchr(comma + 1, ','))
		halves++;
	if (halves > 2 * WORDS)
		return false;
	for (; halves--; mask++) {
		uint64_t bits;

		if (!ps_take_digits(&mask, 16, &bits) || bits > UINT32_MAX || *mask != (halves ? ',' : '\0'))
			return false;
		set->words[halves / 2] |= bits << (halves % 2 * 32);
	}
	return true;
}

/* Cuts at a comma, so that no number is shown in part. */
static void mark_cut(char *list, size_t size)
{
	if (size < sizeof "...") {
		list[0] = '\0';
		return;
	}
	char *comma = memrchr(list, ',', size - sizeof "...");
	memcpy(comma ? comma + 1 : list, "...", sizeof "...");
}

void ps_cpuset_format(const struct ps_cpuset *set, char *list, size_t size)
{
	size_t length = 0;

	if (!size)
		return;
	list[0] = '\0';
	for (int low = ps_cpuset_next(set, -1); low >= 0 && length < size;) {
		const char *comma = length ? "," : "";
		int high = low;

		while (ps_cpuset_has(set, high + 1))
			high++;
		if (high == low)
			length += (size_t)snprintf(list + length, size - length, "%s%d", comma, low);
		else
			length += (size_t)snprintf(list + length, size - length, "%s%d-%d", comma, low, high);
		low = ps_cpuset_next(set, high);
	}
	if (length >= size)
		mark_cut(list, size);
}

int ps_cpuset_affinity(struct ps_cpuset *set, pid_t tid)
{
	_Static_assert(sizeof(long) == sizeof *set->words || __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	               "the kernel's mask must have the layout of ours");

	return sched_getaffinity(tid, sizeof set->words, (cpu_set_t *)set->words) ? -errno : 0;
}

void ps_cpuset_add(struct ps_cpuset *set, int cpu)
{
	if (cpu >= 0 && cpu < PS_MAX_CPUS)
		set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

void ps_cpuset_unite(struct ps_cpuset *set, const struct ps_cpuset *other)
{
	for (int i = 0; i < WORDS; i++)
		set->words[i] |= other->words[i];
}

void ps_cpuset_intersect(struct ps_cpuset *set, const struct ps_cpuset *other)
{
	for (int i = 0; i < WORDS; i++)
		set->words[i] &= other->words[i];
}

bool ps_cpuset_equal(const struct ps_cpuset *a, const struct ps_cpuset *b)
{
	return memcmp(a->words, b->words, sizeof a->words) == 0;
}

bool ps_cpuset_has(const struct ps_cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < PS_MAX_CPUS && (set->words[cpu / 64] >> (cpu % 64) & 1);
}

bool ps_cpuset_within(const struct ps_cpuset *inner, const struct ps_cpuset *outer)
{
	for (int i = 0; i < WORDS; i++)
		if (inner->words[i] & ~outer->words[i])
			return false;
	return true;
}

bool ps_cpuset_intersects(const struct ps_cpuset *a, const struct ps_cpuset *b)
{
	for (int i = 0; i < WORDS; i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

int ps_cpuset_count(const struct ps_cpuset *set)
{
	int count = 0;

	for (int i = 0; i < WORDS; i++)
		if (set->words[i])
			count += __builtin_popcountll(set->words[i]);
	return count;
}

int ps_cpuset_next(const struct ps_cpuset *set, int after)
{
	if (after >= PS_MAX_CPUS - 1)
		return -1;
	int from = after < 0 ? 0 : after + 1;
	uint64_t wanted = UINT64_MAX << (from % 64);

	for (int i = from / 64; i < WORDS; i++, wanted = UINT64_MAX)
		if (set->words[i] & wanted)
			return i * 64 + __builtin_ctzll(set->words[i] & wanted);
	return -1;
}
