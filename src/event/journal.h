/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The encodings that a kernel refused. Sysfs does not show them, so a snapshot keeps them in a file, and its
 * machine then has the same events as the real one. A line is an encoding and an errno, all in hexadecimal.
 */
#ifndef PS_EVENT_JOURNAL_H
#define PS_EVENT_JOURNAL_H

#include "event/catalog.h"

#define PS_JOURNAL_FILE "refusals"

/* Has a catalog of this machine note each refusal from now on. Call it before anything is probed. */
int ps_journal_begin(struct ps_catalog *catalog, struct ps_error *error);

/* Reads a described machine's file, if it has one. */
int ps_journal_load(struct ps_catalog *catalog, struct ps_error *error);

/* NULL unless one was begun or loaded. */
const char *ps_journal_text(const struct ps_catalog *catalog);

/* Both do nothing without a journal. The second returns the errno, or 0. */
void ps_journal_note(struct ps_catalog *catalog, const struct ps_encoding *encoding, int errnum);
int ps_journal_refusal(const struct ps_catalog *catalog, const struct ps_encoding *encoding);

#endif
