/* SPDX-License-Identifier: BSD-3-Clause */
/* The two components that stand in for perf_event and perf_event_uncore. */
#ifndef PMUSCOPE_VECTORS_H
#define PMUSCOPE_VECTORS_H

/* Makes both ready for the core to initialise. */
void pmuscope_vectors_reset(void);

#endif
