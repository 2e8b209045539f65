/* SPDX-License-Identifier: BSD-3-Clause */
/* What stat is to count: the events that were named, and those of the groups' metrics. */
#ifndef PS_TOOL_STAT_REQUEST_H
#define PS_TOOL_STAT_REQUEST_H

#include "tool/metric/offer.h"

struct tool_request {
	char *event, *label;
	size_t bundle;    /* events with the same number take their turns together; 0 for none */
	bool in_parts;    /* see ps_plan_in_parts() */
	bool is_optional; /* it is left out if it cannot be counted */
	bool is_hidden;   /* it repeats another, for the metrics of its bundle */
	size_t input;     /* in the offer, if there are metrics */
};

struct tool_requests {
	struct tool_offer offer;
	struct tool_request *at;
	size_t count;
	size_t *bundles; /* of each chosen metric */
};

/* From the options. Returns the verb's status, and tool_requests_free() is due in any case. */
int tool_requests_read(struct tool_requests *requests, const struct tool_call *call, json_t *notes);
void tool_requests_free(struct tool_requests *requests);

/* The index of the request that gives a chosen metric one of its inputs. */
size_t tool_request_for(const struct tool_requests *requests, size_t metric, size_t input);

#endif
