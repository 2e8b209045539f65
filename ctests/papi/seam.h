/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands between the engine and the kernel, by the linker's --wrap, to count calls and to make them fail. */
#ifndef PS_CTESTS_SEAM_H
#define PS_CTESTS_SEAM_H

#include <linux/perf_event.h>

enum call {
	OPEN,
	CLOSE,
	READ,
	IOCTL,
	IDENTIFY, /* the ioctl that tells whose descriptor it is */
	MAP,
	UNMAP,
	NOTIFY,
	CALLS
};

extern struct seam {
	int calls[CALLS];
	int mappings;
	int hazards; /* calls that a signal handler must not make */
	/*
	 * Asked before each call that can fail. It returns 0 to let the call through, an errno, or for a read
	 * END_OF_FILE. attr is NULL but for an open.
	 */
	int (*interfere)(enum call call, const struct perf_event_attr *attr);
} seam;

enum {
	END_OF_FILE = -1
};

/* The calls of all kinds since the last time. seam.calls starts again from zero. */
int take_calls(void);

#endif
