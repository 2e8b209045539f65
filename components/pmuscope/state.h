/* SPDX-License-Identifier: BSD-3-Clause */
/* All that our three components keep between calls, and the way that a refusal reaches the user. */
#ifndef PMUSCOPE_STATE_H
#define PMUSCOPE_STATE_H

#include <pthread.h>
#include <sys/queue.h>

#include "event/catalog.h"
#include "papi_private.h"

/* The component named pmuscope, whose events are capabilities, is numbered after the catalog's two sides. */
#define PMUSCOPE_CAPABILITIES PS_SIDES

/* What papi_compat.c has changed in PAPI's core, to put it back. */
struct pmuscope_changes {
	papi_vector_t **places[PS_SIDES], *stock[PS_SIDES];
	papi_vector_t *sysdetect;
	int (*sysdetect_name_to_code)(const char *name, unsigned *code);
	struct {
		char *short_descr, *long_descr;
	} presets[PAPI_MAX_PRESET_EVENTS];
};

struct pmuscope_state {
	/* These change only while PAPI initialises or shuts down. */
	bool is_open;
	struct ps_settings settings;
	papi_vector_t vectors[PS_SIDES]; /* in the places of perf_event and perf_event_uncore */
	papi_vector_t *own_vector;
	struct pmuscope_changes changes;

	/* The presets and user's events that the core computes in doubles. */
	struct pmuscope_formula {
		unsigned code;
		struct ps_expression *expression;
	} * formulas;
	size_t formula_count;

	pthread_mutex_t lock;
	int cancellation; /* the state that its holder had */
	struct ps_catalog *catalog;
	struct ps_error failure; /* of the settings or the catalog, for every later call */
	struct ps_capabilities *capabilities;
	/* The core keeps a parent's event codes when its child initialises, so these last until shutdown. */
	struct pmuscope_native **natives;
	size_t native_count;
	void *natives_by_name;

	/* A second lock: the core frees sets under one of its own, which we take under the first. */
	pthread_mutex_t eventsets_lock;
	LIST_HEAD(pmuscope_eventsets, pmuscope_eventset) eventsets[1024]; /* by a hash of their homes */
};

/* A static link hides nothing, so the symbol has our prefix. */
extern struct pmuscope_state pmuscope __asm__("pmuscope_state") __attribute__((visibility("hidden")));

/* Its holder cannot be cancelled. */
void pmuscope_lock(void);
void pmuscope_unlock(void);

/* Opens it on first use. Needs the lock, once PAPI_library_init has returned. */
int pmuscope_catalog(struct ps_catalog **catalog, struct ps_error *error);

/* Writes a line to standard error if PMUSCOPE_VERBOSE is set. Safe in a signal handler. */
void pmuscope_explain(const char *text);

/* Explains a refusal, and returns PAPI's code for it. Safe in a signal handler. */
int pmuscope_refuse(const struct ps_error *error);

/* Marks a component as disabled by a refusal, and returns PAPI's code for it. */
int pmuscope_disable(PAPI_component_info_t *info, const struct ps_error *error);

/* Fills in our version, libpfm4's and the kernel's. */
void pmuscope_describe_versions(PAPI_component_info_t *info);

#endif
