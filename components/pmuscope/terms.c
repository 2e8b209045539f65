/* SPDX-License-Identifier: BSD-3-Clause */
#include "terms.h"

#include "natives.h"

enum {
	LONGEST_NAME = sizeof((PAPI_event_info_t *)0)->name[0] - 1
};

struct terms {
	const struct pmuscope_native *natives[PAPI_MAX_INFO_TERMS];
	int64_t weights[PAPI_MAX_INFO_TERMS], divisor;
	size_t count;
};

/* The core's arithmetic begins with a term that is added. */
static bool add_term(struct terms *terms, const char *name, int64_t weight)
{
	const struct pmuscope_native *native = pmuscope_native_intern(PS_SIDE_CORE, name);
	size_t at = terms->count;

	if (!native || terms->count == PAPI_MAX_INFO_TERMS)
		return false;
	for (terms->count++; at && weight > 0 && terms->weights[at - 1] < 0; at--) {
		terms->natives[at] = terms->natives[at - 1];
		terms->weights[at] = terms->weights[at - 1];
	}
	terms->natives[at] = native;
	terms->weights[at] = weight;
	return true;
}

static bool find_counters(const struct ps_plan *plan, struct terms *terms)
{
	struct ps_text name;

	*terms = (struct terms){.divisor = plan->divisor};
	for (const struct ps_counter *counter = plan->counters; counter < plan->counters + plan->count;
	     counter++)
		if (!counter->weight ||
		    !ps_catalog_name_counter(pmuscope.catalog, counter, LONGEST_NAME, &name) ||
		    !add_term(terms, name.data, counter->weight))
			return false;
	return terms->count && terms->weights[0] > 0;
}

static bool find_shares(const struct ps_plan *plan, struct terms *terms)
{
	struct ps_text name;

	*terms = (struct terms){.divisor = 1};
	for (size_t i = 0; i < plan->count; i += ps_counters_together(&plan->counters[i], plan->count - i)) {
		ps_text_clear(&name);
		ps_text_format(&name, "%s:pmu=%s", plan->name, plan->counters[i].pmu->name);
		if (!add_term(terms, name.data, 1))
			return false;
	}
	return terms->count > 1;
}

static const char *derivation_of(const struct terms *terms)
{
	if (terms->divisor != 1 || terms->weights[0] != 1)
		return NULL;
	if (terms->count == 1)
		return "NOT_DERIVED";
	for (size_t i = 1; i < terms->count; i++)
		if (terms->weights[i] != terms->weights[1] || llabs(terms->weights[i]) != 1)
			return NULL;
	return terms->weights[1] > 0 ? "DERIVED_ADD" : "DERIVED_SUB";
}

static void write_postfix(const struct terms *terms, struct ps_text *postfix)
{
	for (size_t i = 0; i < terms->count; i++) {
		ps_text_format(postfix, "N%zu|", i);
		if (llabs(terms->weights[i]) != 1)
			ps_text_format(postfix, "%lld|*|", llabs(terms->weights[i]));
		if (i)
			ps_text_add(postfix, terms->weights[i] > 0 ? "+|" : "-|");
	}
	if (terms->divisor != 1)
		ps_text_format(postfix, "%lld|/|", (long long)terms->divisor);
}

static void write_terms(const struct terms *terms, PAPI_event_info_t *info)
{
	const char *derivation = derivation_of(terms);
	struct ps_text postfix;

	ps_text_clear(&postfix);
	if (!derivation)
		write_postfix(terms, &postfix);
	SET_TEXT(info->postfix, postfix.data);
	SET_TEXT(info->derived, derivation ? derivation : "DERIVED_POSTFIX");
	info->count = (unsigned)terms->count;
	for (size_t i = 0; i < terms->count; i++) {
		info->code[i] = terms->natives[i]->code;
		SET_TEXT(info->name[i], terms->natives[i]->name);
	}
}

/* One counter on each of several core types stays one native, so that tools sample it. */
static void describe(const struct ps_plan *plan, PAPI_event_info_t *info)
{
	bool is_derived = ps_plan_is_derived(plan);
	bool has_one_pmu = ps_counters_together(plan->counters, plan->count) == plan->count;
	struct terms terms;

	if (has_one_pmu ? find_counters(plan, &terms) : is_derived && find_shares(plan, &terms))
		write_terms(&terms, info);
	else if (is_derived)
		SET_TEXT(info->derived, "DERIVED_ADD");
}

void pmuscope_describe_terms(PAPI_event_info_t *info)
{
	struct ps_plan *plan;
	struct ps_error ignored; /* the one native is a true description too */

	if (info->count != 1 || info->postfix[0])
		return;
	pmuscope_lock();

	const struct pmuscope_native *native = pmuscope_native_named(PS_SIDE_CORE, info->name[0]);
	if (native && native->code == info->code[0] && !pmuscope_native_plan(native, -1, &plan, &ignored)) {
		describe(plan, info);
		ps_plan_free(plan);
	}
	pmuscope_unlock();
}
