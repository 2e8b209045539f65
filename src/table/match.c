/* SPDX-License-Identifier: BSD-3-Clause */
/* Which cores a table is for: "VENDOR [FAMILY [MODELS]] [stepping STEPPINGS] [pmu NAME]". */
#include "table/file.h"
#include "table/scan.h"

static const char *const vendors[] = {"genuineintel", "arm",          "authenticamd", "power",
                                      "hygongenuine", "centaurhauls", "shanghai"};

/* A model says more than a stepping and a PMU's name together. */
enum {
	BY_ANY = 1,
	BY_DETAIL = 1,
	BY_IDENTITY = 3
};

struct verdict {
	bool holds;
	int closeness;
};

static void judge(struct verdict *verdict, bool holds, int worth)
{
	verdict->holds = verdict->holds && holds;
	verdict->closeness += worth;
}

static const char *scan_vendor(const char **at)
{
	for (size_t i = 0; i < PS_COUNT(vendors); i++)
		if (ps_scan_keyword(at, vendors[i]))
			return vendors[i];
	return NULL;
}

bool ps_table_list_holds(const char **at, uint64_t value)
{
	bool found = false;

	do {
		uint64_t first = 0, last = 0;
		if (!ps_scan_range(at, &first, &last)) {
			*at = NULL;
			return false;
		}
		found = found || (first <= value && value <= last);
	} while (ps_scan_char(at, ','));
	return found;
}

static bool scan_list(const char **at, unsigned value, int worth, struct verdict *verdict)
{
	const char *end = *at;
	bool found = ps_table_list_holds(&end, value);

	if (!end)
		return false;
	*at = end;
	judge(verdict, found, worth);
	return true;
}

/* These return NULL, or what should stand at the cursor. */
static const char *scan_identity(const char **at, const struct ps_identity *identity, struct verdict *verdict)
{
	const char *vendor = scan_vendor(at);

	if (!vendor)
		return "GenuineIntel, AuthenticAMD, HygonGenuine, CentaurHauls, Shanghai, arm, power or any";
	judge(verdict, ps_compare_caseless(vendor, identity->vendor) == 0, BY_IDENTITY);
	if (ps_is_digit(ps_scan_peek(at)) && !scan_list(at, identity->family, BY_IDENTITY, verdict))
		return "a family, such as 6 or 0x19";
	if (ps_is_digit(ps_scan_peek(at)) && !scan_list(at, identity->model, BY_IDENTITY, verdict))
		return "models, such as 0x8f,0x10-0x1f";
	return NULL;
}

static const char *scan_details(const char **at, const struct ps_pmu *core, struct verdict *verdict)
{
	char name[PS_TABLE_MAX_WORD + 1];

	while (ps_scan_peek(at)) {
		if (ps_scan_keyword(at, "stepping")) {
			if (!scan_list(at, core->identity.stepping, BY_DETAIL, verdict))
				return "steppings, such as 0-4";
		} else if (ps_scan_keyword(at, "pmu")) {
			if (!ps_scan_name(at, name, sizeof name))
				return "a PMU's name";
			judge(verdict, ps_compare_caseless(name, core->name) == 0, BY_DETAIL);
		} else {
			return "\"stepping\", \"pmu\" or the end of the line";
		}
	}
	return NULL;
}

static const char *scan_match(const char **at, const struct ps_pmu *core, struct verdict *verdict)
{
	static const struct ps_pmu unknown = {.name = ""};
	const char *missing = NULL;

	if (!core)
		core = &unknown;
	*verdict = (struct verdict){true, BY_ANY};
	if (!ps_scan_keyword(at, "any"))
		missing = scan_identity(at, &core->identity, verdict);
	return missing ? missing : scan_details(at, core, verdict);
}

int ps_table_check_match(const char *match, struct ps_error *error)
{
	struct verdict verdict;
	const char *missing = scan_match(&match, NULL, &verdict);

	return missing ? ps_fail_expected(error, missing, match) : PS_OK;
}

/* Most lines are for another vendor, and every start of a program looks at them all. */
static bool may_match(const char *at, const struct ps_pmu *core)
{
	char first = ps_lower(ps_scan_peek(&at));

	return (core && first == ps_lower(core->identity.vendor[0])) ||
	       (first == 'a' && ps_scan_keyword(&at, "any"));
}

int ps_table_closeness(const char *const *matches, const struct ps_pmu *core)
{
	int best = 0;

	for (; *matches; matches++) {
		const char *at = *matches;
		struct verdict verdict;
		if (may_match(at, core) && !scan_match(&at, core, &verdict) && verdict.holds &&
		    verdict.closeness > best)
			best = verdict.closeness;
	}
	return best;
}
