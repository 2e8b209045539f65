/* SPDX-License-Identifier: BSD-3-Clause */
/* Chains of pointers or jumps through memory, in an order that no prefetcher of strides can follow. */
#include <sys/mman.h>
#include <sys/param.h>

#include "tool/selftest/loops.h"
#include "tool/selftest/system.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum {
	BEYOND_TLB = 1 << 14,           /* pages */
	BEYOND_DECODED_CACHE = 1 << 15, /* jumps */
};

const char *selftest_map(struct selftest_work *work, size_t size, bool huge)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return "there is not enough memory";
	madvise(memory, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE); /* fails only where there are none */
	work->memory = memory;
	work->size = size;
	return NULL;
}

void selftest_release(struct selftest_work *work)
{
	if (work->memory)
		munmap(work->memory, work->size);
	*work = (struct selftest_work){0};
}

#ifdef SELFTEST_HAS_LOOPS
static const char unknown_size[] = "the kernel does not tell the size of that cache";
static const char too_close[] = "that cache is not much larger than the one before it";

/* A link sits at another line in each stride, so that links a page apart do not all share a cache set. */
static char **link_at(const struct selftest_work *work, size_t stride, size_t line, size_t index)
{
	return (void *)(work->memory + index * stride + index % (stride / line) * line);
}

/* Huge pages keep page walks out of a cache's counts, and would keep them out of the TLB's. */
static const char *map(struct selftest_work *work, size_t size, bool huge)
{
	return size > selftest_room("") ? "it would take more than half of the memory left to this job"
	                                : selftest_map(work, size, huge);
}

/* One cycle through all the links, by Sattolo's shuffle. */
static const char *chain(struct selftest_work *work, size_t size, size_t stride, size_t line)
{
	const char *refusal = map(work, size, stride == line);
	size_t count = size / stride;
	uint64_t state = 1;

	if (refusal)
		return refusal;
	for (size_t i = 0; i < count; i++)
		*link_at(work, stride, line, i) = (char *)link_at(work, stride, line, i);
	for (size_t i = count; i > 1; i--) {
		state = state * SELFTEST_FACTOR + 1;

		char **last = link_at(work, stride, line, i - 1), *next = *last;
		char **other = link_at(work, stride, line, (state >> 32) % (i - 1));
		*last = *other;
		*other = next;
	}
	work->cursor = work->memory;
	return NULL;
}

/* At most half of one cache, and several times the one before it. */
static const char *between(struct selftest_work *work, size_t inner, size_t outer, size_t line)
{
	if (!inner || !outer)
		return unknown_size;
	if (outer / 2 < 4 * inner)
		return too_close;
	return chain(work, MIN(outer / 2, 16 * inner), line, line);
}

const char *selftest_in_level1(struct selftest_work *work, const struct selftest_caches *caches)
{
	return chain(work, 8 * KIB, caches->line, caches->line);
}

const char *selftest_in_level2(struct selftest_work *work, const struct selftest_caches *caches)
{
	return between(work, caches->level1, caches->level2, caches->line);
}

const char *selftest_in_level3(struct selftest_work *work, const struct selftest_caches *caches)
{
	return between(work, caches->level2, caches->level3, caches->line);
}

/* The least size allows for a system-level cache that the kernel does not list. */
const char *selftest_in_memory(struct selftest_work *work, const struct selftest_caches *caches)
{
	return chain(work, MAX(256 * MIB, 4 * (caches->level2 + caches->level3)), caches->line, caches->line);
}

/* Some TLBs join neighbouring small pages into one entry, hence the least size. */
const char *selftest_across_pages(struct selftest_work *work, const struct selftest_caches *caches)
{
	return chain(work, MAX(256 * MIB, BEYOND_TLB * selftest_page_size()), selftest_page_size(),
	             caches->line);
}

/* Turns each pointer into a jump, and the one that closes the cycle into a return. */
static const char *chain_of_code(struct selftest_work *work, size_t count, size_t stride, size_t line)
{
	if (count * stride > SELFTEST_REACH)
		return "a jump cannot reach across so many pages of this size";

	const char *refusal = chain(work, count * stride, stride, line);
	if (refusal)
		return refusal;
	for (size_t i = 0; i < count; i++) {
		char **link = link_at(work, stride, line, i);

		selftest_write_jump((char *)link, *link == work->memory ? NULL : *link);
	}
	__builtin___clear_cache(work->memory, work->memory + work->size);
	work->jumps = count;
	return mprotect(work->memory, work->size, PROT_READ | PROT_EXEC) ? "generated code may not run here"
	                                                                 : NULL;
}

const char *selftest_code_lines(struct selftest_work *work, const struct selftest_caches *caches)
{
	return chain_of_code(work, BEYOND_DECODED_CACHE, caches->line, caches->line);
}

const char *selftest_code_pages(struct selftest_work *work, const struct selftest_caches *caches)
{
	return chain_of_code(work, BEYOND_TLB, selftest_page_size(), caches->line);
}
#endif
