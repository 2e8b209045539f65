/* SPDX-License-Identifier: BSD-3-Clause */
/* An event as a listing shows it. */
#ifndef PS_EVENT_ENTRY_H
#define PS_EVENT_ENTRY_H

#include <stdbool.h>
#include <stddef.h>

/* Ends the description of such an event. */
#define PS_NEEDS_MULTIPLEXING " Needs multiplexing here: its counters do not fit at once."

/* Who names an event. */
enum ps_origin {
	PS_ORIGIN_PORTABLE,
	PS_ORIGIN_KERNEL,
	PS_ORIGIN_VENDOR,
	PS_ORIGIN_LIST, /* a vendor, in a list that was imported */
	PS_ORIGINS
};

/* A unit mask, parameter or qualifier. */
struct ps_entry_option {
	const char *suffix; /* without its colon: "REPLACEMENT", "u=0", "package=0" */
	const char *description;
};

struct ps_entry {
	const char *name; /* has its ":pmu=" if only some core types count it */
	const char *description;
	const char *units;
	const struct ps_entry_option *options; /* unit masks and required parameters first */
	size_t option_count;
	enum ps_origin origin;
	bool needs_multiplexing; /* its counters do not fit at once */
};

#endif
