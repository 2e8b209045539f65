/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A kernel's answers that sysfs does not show, as a snapshot keeps them. Each line is a question, a colon and
 * a number in hexadecimal. The question is an encoding, or those of a group joined by " + ", and the number
 * its errno; or it is "libpfm4 NAME", and the number 1.
 */
#ifndef PS_PROBE_RECORD_H
#define PS_PROBE_RECORD_H

#include "machine/counter.h"

#define PS_RECORD_FILE "refusals"

/* A record is its text, for the caller to free. Loading gives NULL if the folder has none. */
int ps_record_new(char **record, struct ps_error *error);
int ps_record_load(char **record, const char *folder, struct ps_error *error);

/* These accept NULL for a record. What was not noted is 0, or false. */
void ps_record_note(char *record, const struct ps_counter *counters, size_t count, int errnum);
int ps_record_errno(const char *record, const struct ps_counter *counters, size_t count);
void ps_record_note_libpfm4(char *record, const char *pmu);
bool ps_record_has_libpfm4(const char *record, const char *pmu);

#endif
