/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/memory.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
	BLOCK_BYTES = 4096,
	FIRST_CAPACITY = 4
};

/* The newest block. */
struct ps_arena {
	struct ps_arena *older;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

void *ps_arena_allocate(struct ps_arena **arena, size_t size)
{
	struct ps_arena *block = *arena;

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!block || block->size - block->used < size) {
		size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;

		block = calloc(1, sizeof *block + room);
		if (!block)
			return NULL;
		block->size = room;
		block->older = *arena;
		*arena = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

char *ps_arena_copy(struct ps_arena **arena, const char *text, size_t length)
{
	char *copy = ps_arena_allocate(arena, length + 1);

	return copy ? memcpy(copy, text, length) : NULL;
}

char *ps_arena_string(struct ps_arena **arena, const char *string)
{
	return ps_arena_copy(arena, string, strlen(string));
}

void ps_arena_free(struct ps_arena *arena)
{
	while (arena) {
		struct ps_arena *older = arena->older;

		free(arena);
		arena = older;
	}
}

/* The capacity is not stored: it is the count, rounded up to a power of two. */
void *ps_make_room(void *array, size_t count, size_t item_size)
{
	if (!array)
		return malloc(FIRST_CAPACITY * item_size);
	if (count < FIRST_CAPACITY || (count & (count - 1)))
		return array;
	return reallocarray(array, 2 * count, item_size);
}

bool ps_names_add(struct ps_names *names, const char *name)
{
	char **grown = ps_make_room(names->names, names->count, sizeof *grown);

	if (!grown)
		return false;
	names->names = grown;
	grown[names->count] = strdup(name);
	return grown[names->count] && ++names->count;
}

bool ps_names_have(const struct ps_names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strcmp(names->names[i], name))
			return true;
	return false;
}

void ps_names_sort(struct ps_names *names, int (*compare)(const void *, const void *))
{
	if (names->count)
		qsort(names->names, names->count, sizeof *names->names, compare);
}

void ps_names_free(struct ps_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->names[i]);
	free(names->names);
	*names = (struct ps_names){0};
}

uint64_t ps_hash(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		hash = (hash + ((const unsigned char *)bytes)[i] + 1) *
		       UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */
		hash ^= hash >> 32;
	}
	return hash;
}
