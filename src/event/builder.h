/* SPDX-License-Identifier: BSD-3-Clause */
/* A plan while it is being made. The source of a name adds its counters here. */
#ifndef PS_EVENT_BUILDER_H
#define PS_EVENT_BUILDER_H

#include "event/qualifier.h"
#include "event/source.h"
#include "event/suffix.h"

/* One event on one PMU. Its value is the raw count times numerator over denominator. */
struct ps_encoded {
	struct ps_counter counter;
	int64_t numerator, denominator;
	const char *units;
	bool is_level;
	bool is_trusted; /* known to open wherever its PMU does, so it is not tried */
	enum {
		PS_COUNTERS_UNKNOWN, /* the core's list of restricted codes decides */
		PS_ANY_COUNTER,
		PS_SOME_COUNTERS,
	} counters;
	enum ps_domain_type once_per; /* the units of one such domain all report the same count */
};

struct ps_builder {
	struct ps_context *context;
	struct ps_machine *machine;
	struct ps_prober *prober;
	struct ps_error *error;

	enum ps_side side;
	struct ps_text text; /* the name in our syntax, less the suffixes that have been taken off */
	struct ps_suffixes suffixes;
	bool knows_fields; /* a source has, so a refusal is not for want of taking off a suffix */
	struct ps_name name;
	struct ps_pmu *pmu;  /* the first in sysfs that the prefix names, or NULL */
	bool names_pmu;      /* the prefix is a PMU's, in sysfs or in a vendor's list */
	bool is_operand;     /* of a preset's line in a CSV file, so such lines do not apply to it */
	bool is_last_resort; /* only such sources are asked */
	struct ps_qualifiers qualifiers;

	struct ps_plan plan; /* without its texts */
	struct ps_text description, approximation;
};

/* An event with an empty config, the PMU's type, and the privilege that the PMU requires. */
struct ps_encoded ps_encoded_on(const struct ps_pmu *pmu);
int ps_encoded_weigh(struct ps_encoded *encoded, int64_t weight, int64_t divisor, struct ps_error *error);

/* Encodes a name of the PMU's events/ (or NULL), with further "term=value,..." over it. */
int ps_encode_sysfs(struct ps_pmu *pmu, const char *event, const char *terms, struct ps_encoded *encoded,
                    struct ps_error *error);

/* Whether a cause says only that a PMU lacks the event as it was named, so that another may be tried. */
bool ps_is_lack(int cause);

/* NULL without memory, which the error then says. The caller ends it with one of the next two. */
struct ps_builder *ps_builder_begin(struct ps_context *context, enum ps_side side, struct ps_error *error);
void ps_builder_free(struct ps_builder *builder);

/* Forgets all that has been made of the name, but its text and suffixes. */
void ps_builder_reset(struct ps_builder *builder);

/* Unless the cause is a failure, applies the qualifiers and makes a plan for the caller to free. */
int ps_builder_end(struct ps_builder *builder, int cause, struct ps_plan **out);

/* Whether the name is on the core side with that prefix, in any case. It then gets that spelling. */
bool ps_builder_claims(struct ps_builder *builder, const char *prefix);

/* Drops the counters from that one on. */
void ps_builder_rewind(struct ps_builder *builder, size_t count);

/* Writes the name's suffixes into an event that a source has encoded. */
int ps_builder_amend(struct ps_builder *builder, struct ps_encoded *encoded);

/* Adds a counter as it is. */
int ps_builder_append(struct ps_builder *builder, const struct ps_encoded *encoded);

/* Adds an event that follows a thread, if the kernel has it, with whatever else the kernel needs for it. */
int ps_builder_add(struct ps_builder *builder, const struct ps_encoded *encoded,
                   const struct ps_encoded *leader);

/* Returns PS_UNCLAIMED if the name does not speak of this core type. */
typedef int ps_core_adder(struct ps_builder *builder, struct ps_pmu *core, void *argument);

/* Has the adder add each core type's counters, and records the coverage. Fails if none has any. */
int ps_builder_cores(struct ps_builder *builder, ps_core_adder *adder, void *argument);

/* Brings the counters of each PMU and unit together, in the order that they had. */
int ps_builder_gather(struct ps_builder *builder);

/* Fails if the name has a field that is not a common qualifier. */
int ps_builder_expect_no_fields(struct ps_builder *builder);

#endif
