/* SPDX-License-Identifier: BSD-3-Clause */
/* The environment's variables. */
#ifndef PS_BASE_SETTINGS_H
#define PS_BASE_SETTINGS_H

#include <stdbool.h>

#include "base/error.h"

struct ps_settings {
	/* Each may be NULL. */
	const char *sysroot;
	const char *tables, *lists;          /* from their variables, or else the installation's folders */
	const char *preset_file, *user_file; /* PAPI_CSV_EVENT_FILE, PAPI_USER_EVENTS_FILE */

	bool names_lists; /* so that the folder must hold some */
	bool verbose, partial, keep, stock;
};

/* The installation's folder of tables, which need not exist. */
extern const char ps_default_tables[];

/* A mistake in one variable does not keep the others from being read. */
int ps_settings_from_environment(struct ps_settings *settings, struct ps_error *error);

#endif
