/* SPDX-License-Identifier: BSD-3-Clause */
/* A copy of the files that describe a machine, for ps_machine_open() to take as its root. */
#ifndef PS_MACHINE_SNAPSHOT_H
#define PS_MACHINE_SNAPSHOT_H

#include "machine/machine.h"

/* The file that holds "format N". Raise N when an older release would misread a newer snapshot. */
#define PS_SNAPSHOT_FILE "pmuscope-snapshot"

enum {
	PS_SNAPSHOT_FORMAT = 1
};

/*
 * The folder must be new or empty. Only files and lines that are named in snapshot.c are copied, so no host
 * name or serial number is. Tracepoints are left out. What a failure leaves behind is refused as a root.
 */
int ps_machine_snapshot(struct ps_machine *machine, const char *folder, struct ps_error *error);

#endif
