/* SPDX-License-Identifier: BSD-3-Clause */
/* Metrics bound to the events that give them. This needs no machine: events are known by their names. */
#ifndef PS_TOOL_METRIC_FORMULA_H
#define PS_TOOL_METRIC_FORMULA_H

#include <jansson.h>

#include "tool/metric/table.h"

enum {
	TOOL_STEP_SECONDS = 's' /* the elapsed time */
};

struct tool_step {
	char kind; /* that, or as in an expression */
	double number;
	size_t input;
};

/* One way to work a metric out, with the metrics and terms that it uses written out. */
struct tool_formula {
	const struct tool_metric *metric;
	const struct tool_rule *rule; /* NULL if there is no way */
	char *missing;                /* then why; else NULL */
	char *passed_over;            /* why the first rule does not serve, if a later one does; or NULL */
	const char *approximation;    /* how it differs from the definition, or NULL */
	char *qualifiers;             /* that its events have in common, such as ":u"; or "" */
	bool uses_seconds;
	bool is_contested; /* tables for different processors both give a way, so it has no value */
	size_t *inputs;    /* the indices of its events */
	struct tool_step *steps;
	size_t input_count, step_count;
};

/* Gives each metric the first of its rules whose events can be found. Set the first three members. */
struct tool_binder {
	const struct tool_metrics *metrics;
	/* Gives the index of "concept::NAME" or of what stood in braces; or returns why not, to be freed. */
	char *(*find)(void *context, const char *event, size_t *index);
	void *context;
	struct tool_formula *formulas;
};

/* The binder owns the result. */
const struct tool_formula *tool_bind(struct tool_binder *binder, const struct tool_metric *metric);
void tool_binder_end(struct tool_binder *binder);

struct tool_formulas {
	struct tool_formula *at;
	size_t count;
};

/*
 * Every metric that those events give, in the tables' order, once for each set of qualifiers. An event is
 * spelt in any way that PAPI or stat takes, and :once makes no difference.
 */
struct tool_formulas tool_formulas_over(const struct tool_metrics *metrics, const char *const *events,
                                        size_t count);
void tool_formulas_free(struct tool_formulas *formulas);

/* From the counts of all those events. False if one of its own is NAN, or if it divides by 0. */
bool tool_formula_value(const struct tool_formula *formula, const double *counts, double seconds,
                        double *value);

/*
 * The same from an array with a COUNT for each event, of which it reads name, value, reason, exact, estimated
 * and scope. Gives a METRIC: name, qualifiers, value?, units, exact, estimated, scope, reason?.
 */
json_t *tool_formula_json(const struct tool_formula *formula, const json_t *counts, double seconds);

/* Takes a METRIC's value away, and says why. */
void tool_metric_withdraw(json_t *metric, const char *reason);

/* The same for all spellings of one event, with its qualifiers but for :once. The caller frees it. */
char *tool_event_key(const char *event);

#endif
