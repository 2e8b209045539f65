/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What stock PAPI can do on the x86 guest's processor, pmuscope can. In each case a child tries things with
 * PMUSCOPE_BACKEND=stock, and the parent repeats those that worked. stock.list has the exceptions.
 */
#ifndef PS_CTESTS_STOCK_H
#define PS_CTESTS_STOCK_H

#include "x86.h"

#include <stddef.h>

extern int faults;

/* Goes on, so that one run names them all. */
#define FAULT(...) (note(__VA_ARGS__), faults++)

/* Zeroed, for what the child finds. */
void *shared_memory(size_t size);

/* Runs that part with stock in a child, and then initialises pmuscope. */
void begin_with_stock(void (*part)(void));

bool is_excused(const char *kind, const char *name);
bool is_withheld(int preset);
void check_all_needed(const char *kind); /* that each such exception has excused something */

/* Without "PAPI_". It lasts until the next call. */
const char *name_of(int preset);

#endif
