/* SPDX-License-Identifier: BSD-3-Clause */
/* Loops that keep a vector unit, or the memory behind it, as busy as it can be. */
#ifndef PS_TOOL_SELFTEST_VECTOR_H
#define PS_TOOL_SELFTEST_VECTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Independent sums, enough to fill every pipeline. The assembly repeats these numbers. */
#ifdef __aarch64__
#define SELFTEST_CHAINS 24
#else
#define SELFTEST_CHAINS 12
#endif

enum {
	SELFTEST_STEPS = 48,  /* multiply-adds in an iteration, shared among the chains */
	SELFTEST_BLOCK = 4,   /* vectors of each array in a block */
	SELFTEST_WIDEST = 256 /* bytes of a vector */
};

/* The vectors are the chains' sums and then a factor. A step is sum += sum * factor. */
typedef void selftest_arithmetic(void *vectors, uint64_t iterations);

/* Reads at least one block of both arrays. `sums` is one block. */
typedef void selftest_stream(double *a, double *b, double *sums, uint64_t blocks);

/* A stream writes only what it has just read, so its traffic is the same with write-allocate and without. */
enum selftest_stream_kind {
	SELFTEST_DOT,  /* sums += a * b */
	SELFTEST_ADD,  /* a += b */
	SELFTEST_SWAP, /* a and b change places */
	SELFTEST_STREAMS
};

struct selftest_vector {
	const char *name;
	size_t (*width)(void); /* in bytes; 0 if this processor lacks the unit */
	selftest_arithmetic *doubles, *singles;
	selftest_stream *streams[SELFTEST_STREAMS];
};

/* The architecture's units, widest first and ended by a NULL name; and what stands in for them elsewhere. */
extern const struct selftest_vector selftest_vectors[], selftest_plain_c;

const struct selftest_vector *selftest_widest(void);

/* These return how many operations they did. */
uint64_t selftest_compute_doubles(const struct selftest_vector *unit, uint64_t iterations);
uint64_t selftest_compute_singles(const struct selftest_vector *unit, uint64_t iterations);

#endif
