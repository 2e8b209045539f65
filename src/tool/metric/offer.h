/* SPDX-License-Identifier: BSD-3-Clause */
/* Which metrics this user can have on this machine, and from which events. */
#ifndef PS_TOOL_METRIC_OFFER_H
#define PS_TOOL_METRIC_OFFER_H

#include "tool/metric/formula.h"
#include "tool/tool.h"

struct tool_input {
	char *name;                /* as PAPI takes it */
	char *key;                 /* see tool_event_key() */
	struct ps_meaning meaning; /* has no plans if it is refused */
	char *refusal;
};

struct tool_offer {
	const struct tool_call *call;
	bool is_for_papi; /* only what any thread can count through PAPI's high-level API */
	struct tool_metrics *metrics;
	struct tool_binder binder; /* whose formulas have indices of these inputs */
	struct tool_input *inputs;
	size_t input_count;
	const struct tool_formula **chosen;
	size_t chosen_count;
};

/* Set the first two members first. Returns the verb's status, and tool_offer_close() is due in any case. */
int tool_offer_open(struct tool_offer *offer);
void tool_offer_close(struct tool_offer *offer);

/* The index of an event, which becomes an input if it is new. */
size_t tool_offer_input(struct tool_offer *offer, const char *event);

/* Chooses a metric or those of a group, each once. The second takes their names, separated by commas. */
void tool_offer_choose(struct tool_offer *offer, const struct tool_metric *metric);
int tool_offer_choose_named(struct tool_offer *offer, const char *list);

/* Whether a chosen metric takes that event. */
bool tool_offer_uses(const struct tool_offer *offer, const char *event);

bool tool_input_is_shared(const struct tool_input *input);

enum tool_fit {
	TOOL_DOES_NOT_FIT,
	TOOL_FITS,
	TOOL_FITS_IN_PARTS, /* see ps_plan_in_parts() */
};

/* Whether the inputs that are marked can all count at once. */
enum tool_fit tool_offer_fit(const struct tool_offer *offer, const bool *marks);

/* The plan as it is counted, for the caller to free: in parts if that is asked for and it has any. */
struct ps_plan *tool_plan_copy(const struct ps_plan *plan, bool in_parts);

#endif
