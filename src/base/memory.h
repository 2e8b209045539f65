/* SPDX-License-Identifier: BSD-3-Clause */
/* Arenas, growing arrays and lists of strings. Without memory, a pointer comes back NULL. */
#ifndef PS_BASE_MEMORY_H
#define PS_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Memory that is freed all at once. NULL is the empty arena. */
struct ps_arena;

void *ps_arena_allocate(struct ps_arena **arena, size_t size); /* zeroed */
char *ps_arena_copy(struct ps_arena **arena, const char *text, size_t length);
char *ps_arena_string(struct ps_arena **arena, const char *string);
void ps_arena_free(struct ps_arena *arena);

/* The array, moved if it had to grow for one more item. On failure it stays as it was. */
void *ps_make_room(void *array, size_t count, size_t item_size);

/* Starts zeroed, and owns its strings. */
struct ps_names {
	char **names;
	size_t count;
};

/* Appends a copy. False without memory. */
bool ps_names_add(struct ps_names *names, const char *name);
bool ps_names_have(const struct ps_names *names, const char *name);
void ps_names_sort(struct ps_names *names, int (*compare)(const void *, const void *));
void ps_names_free(struct ps_names *names);

/* Mixes bytes into a hash, so that each bit of it depends on them all. */
uint64_t ps_hash(uint64_t hash, const void *bytes, size_t size);

#endif
