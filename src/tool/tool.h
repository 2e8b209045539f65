/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The frame of the pmuscope command. A verb gathers its answer as a JSON document and then prints either
 * that or a text made from it, so the two cannot disagree. Running out of memory ends the command.
 */
#ifndef PS_TOOL_TOOL_H
#define PS_TOOL_TOOL_H

#include <jansson.h>
#include <time.h>

#include "event/catalog.h"
#include "probe/capability.h"

enum {
	TOOL_OK,
	TOOL_FAILED, /* or the answer is no */
	TOOL_MISUSED,
	TOOL_WRAPPER_FAILED =
	        125, /* as env and timeout have it, to leave the other statuses to the command */
};

#define TOOL_DOMAIN_TYPES "package, die, node, l3, cluster, core or cpu"

struct tool_option {
	const char *name;
	char letter;          /* or 0 */
	const char *argument; /* as the help names it; NULL for a flag */
	const char *help;
};

struct tool_given {
	const char *name, *value;
};

/* One run of a verb. */
struct tool_call {
	const struct tool_verb *verb;
	bool json;
	struct tool_given *options; /* in order, ended by a NULL name; a flag's value is "" */
	char **operands;            /* ended by NULL */

	struct ps_settings settings;
	struct ps_catalog *catalog;
	struct ps_machine *machine;
	struct ps_prober *prober;
	struct ps_capabilities *capabilities;
};

struct tool_verb {
	const char *name;
	const char *operands; /* as the help shows them */
	const char *summary;
	const char *details;
	const struct tool_option *options; /* besides --json and --help; ended by a NULL name, or NULL */
	int least, most;                   /* operands */
	bool counts;                       /* is refused on a described machine */
	bool needs_no_machine;             /* its call has only the settings */
	bool wraps;                        /* its operands are a command, whose exit status it passes on */
	int (*run)(struct tool_call *call);
};

extern const struct tool_verb tool_caps, tool_doctor, tool_topology, tool_list, tool_explain, tool_stat,
        tool_report, tool_selftest, tool_snapshot, tool_import;

/* The last value given for an option, or NULL. */
const char *tool_option(const struct tool_call *call, const char *name);

bool tool_can(const struct tool_call *call, const char *capability);

/* Whether the machine shows a sign of a hypervisor. */
bool tool_is_virtual(const struct tool_call *call);

/* The processor's model, or else its core types or its architecture. */
json_t *tool_json_processor(const struct tool_call *call);

/* Binds this thread to those CPUs, or to one. */
bool tool_move_within(const struct ps_cpuset *cpus);
bool tool_move_to(int cpu);

/* In seconds. The second is CLOCK_MONOTONIC. */
double tool_clock(clockid_t clock);
double tool_now(void);

/* These explain on standard error, and return the verb's exit status. */
int tool_fail(const struct tool_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
int tool_misused(const struct tool_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
