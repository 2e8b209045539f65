/* SPDX-License-Identifier: BSD-3-Clause */
/* A plan while it is being made. Each kind of name adds its terms here. */
#ifndef PS_EVENT_DRAFT_H
#define PS_EVENT_DRAFT_H

#include "event/qualifier.h"
#include "event/state.h"

/* One event on one PMU. Its value is the raw count times numerator over denominator. */
struct ps_native {
	struct ps_term term;
	int64_t numerator, denominator;
	const char *units;
	bool is_level;
	bool is_trusted;              /* known to open wherever its PMU does, so it is not tried */
	enum ps_domain_type once_per; /* the units of one such domain all report the same count */
};

struct ps_draft {
	struct ps_catalog *catalog;
	struct ps_machine *machine;
	struct ps_error *error;
	struct ps_name name;
	bool names_pmu; /* its prefix is a PMU's */
	struct ps_qualifiers qualifiers;
	struct ps_plan plan; /* without its texts */
	struct ps_text description, approximation;
};

/* An event with an empty config, the PMU's type, and the privilege that the PMU requires. */
struct ps_native ps_native_on(const struct ps_pmu *pmu);
int ps_native_weigh(struct ps_native *native, int64_t weight, int64_t divisor, struct ps_error *error);

/* Whether a cause says only that a PMU lacks the event as it was named, so that another may be tried. */
bool ps_is_lack(int cause);

void ps_draft_begin(struct ps_draft *draft, struct ps_catalog *catalog, struct ps_error *error);

/* Unless the cause is a failure, applies the qualifiers and makes a plan for the caller to free. */
int ps_draft_end(struct ps_draft *draft, int cause, struct ps_plan **out);

/* Drops the terms from that one on. */
void ps_draft_rewind(struct ps_draft *draft, size_t count);

/* Adds a term as it is. */
int ps_draft_append(struct ps_draft *draft, const struct ps_native *native);

/* Adds an event that follows a thread, if the kernel has it, with whatever else the kernel needs for it. */
int ps_draft_add(struct ps_draft *draft, const struct ps_native *native, const struct ps_native *leader);

enum {
	PS_ELSEWHERE = -1 /* from an adder: the name does not speak of this core type */
};

typedef int ps_core_adder(struct ps_draft *draft, struct ps_pmu *core, void *context);

/* Has the adder add each core type's terms, and records the coverage. Fails if none has any. */
int ps_draft_cores(struct ps_draft *draft, ps_core_adder *adder, void *context);

/* Brings the terms of each PMU and unit together, in the order that they had. */
int ps_draft_gather(struct ps_draft *draft);

/* Fails if the name has a field that is not a common qualifier. */
int ps_draft_expect_no_fields(struct ps_draft *draft);

/* Adds to a description what follows from the terms. */
void ps_describe_terms(const struct ps_plan *plan, struct ps_text *text);

#endif
