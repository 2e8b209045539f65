/* SPDX-License-Identifier: BSD-3-Clause */
/* Really doing what each capability promises, by bare system calls, with none of the engine's code. */
#ifndef PS_CTESTS_DEEDS_H
#define PS_CTESTS_DEEDS_H

#include <stdbool.h>
#include <stddef.h>

enum {
	MAX_CORE_PMUS = 8
};

struct core {
	char name[64];
	unsigned type;
	unsigned long long cycles; /* the raw code */
	int cpu;                   /* one of its own that this process may use */
};

/* Skips the case if a core type is out of this process's reach. */
int find_cores(struct core cores[MAX_CORE_PMUS]);

/* The number that follows the prefix in the first file that matches, or the fallback. */
long long number_in(const char *pattern, const char *prefix, long long fallback);
bool exists(const char *pattern);

bool counts_faults(void);
bool counts_kernel_faults(void);
bool counts_whole_cpu(void);
bool counts_tracepoint(void);
bool counts_child_in_group(void);
bool counts_shared_unit(void);
bool reset_keeps_times(void);
bool samples_faults(void);
bool samples_chosen_fields(void);
bool maps_ring(size_t bytes);

/* The size past which the kernel refuses a byte of the attribute that is not 0. 0 if it does not say. */
long long attribute_size(void);

bool counts_cycles(const struct core *core);
bool counts_generic_cycles(const struct core *core);
bool counts_top_down(const struct core *core);
bool counts_in_64_bits(const struct core *core);
bool samples_cycles(const struct core *core);
bool samples_precisely(const struct core *core);
bool samples_branches(const struct core *core);
bool reads_in_user_space(const struct core *core);

enum group_fate {
	REFUSED,
	NEVER_RUNS,
	RUNS,
};

/* Of that many cycles events, opened behind a disabled leader. */
enum group_fate fate_of_group(const struct core *core, int size);

#endif
