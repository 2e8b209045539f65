/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Locks between a user's processes on one node: each is a byte of one empty file in /dev/shm, chosen by a
 * key. They are POSIX record locks, so the kernel frees them when their process dies, and a child has none.
 * The file is open only while it is in use. The caller keeps other threads out. Safe in a signal handler.
 */
#ifndef PS_KERNEL_LOCKFILE_H
#define PS_KERNEL_LOCKFILE_H
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* These nest. The last close frees every lock. */
int ps_lockfile_open(struct ps_error *error);
void ps_lockfile_close(void);

/* Another process's lock is no failure. */
int ps_lockfile_try(uint64_t key, bool *is_ours, struct ps_error *error);

/* False if the lock was not to be had in that time. */
bool ps_lockfile_await(uint64_t key, unsigned milliseconds);

void ps_lockfile_unlock(uint64_t key);

#endif
