/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/report/event.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "machine/family.h"
#include "table/concept.h"
#include "tool/name.h"
#include "tool/text.h"

/* PAPI's components that give every process the node's count, or a device's. */
#define SHARED_COMPONENTS                                                                                    \
	"perf_event_uncore rapl powercap powercap_ppc sensors_ppc coretemp lmsensors net infiniband lustre " \
	"nvml rocm_smi amd_smi pcp stealtime libmsr micpower host_micpower mx emon"

static bool is_uncore_family(const char *pmu)
{
	const struct ps_family_row *family = ps_family_of(pmu);

	return family && family->kind == PS_PMU_UNCORE;
}

/* A family as the kernel names it, one of its units, or one of libpfm4's uncore PMUs. */
static bool has_uncore_pmu(const char *name)
{
	static const char *const libpfm4s[] = {"_unc", "rapl", "_l3", "_df", "_llc", "_dmc", "_ccpi"};
	size_t length = strcspn(name, ":/");

	if (name[length] != '/' && strncmp(name + length, "::", 2) != 0)
		return false;

	char *pmu = tool_format("%.*s", (int)length, name), *unit = tool_format("%s_0", pmu);
	ps_to_lower(pmu);
	ps_to_lower(unit);

	bool is_uncore = is_uncore_family(pmu) || is_uncore_family(unit);
	for (size_t i = 0; i < PS_COUNT(libpfm4s); i++)
		is_uncore |= strstr(pmu, libpfm4s[i]) != NULL;
	free(unit);
	free(pmu);
	return is_uncore;
}

bool report_names_shared(const char *name, const char *component)
{
	const struct ps_concept *portable = tool_concept_of(name);

	if (portable)
		return portable->is_uncore;
	if (component)
		return ps_has_word(SHARED_COMPONENTS, component) || report_once_in(name) >= 0;
	return has_uncore_pmu(name);
}

int report_once_in(const char *name)
{
	for (const char *at = name; (at = strcasestr(at, ":once"));) {
		uint64_t value;

		at += strlen(":once");
		if (!*at || *at == ':')
			return 1;

		const char *number = at + 1;
		if ((*at == '=' || *at == '@') && ps_take_number(&number, &value))
			return value != 0;
	}
	return -1;
}

static const char *find_local(const char *name)
{
	const char *value = strcasestr(name, "=local");

	return value ? value : strcasestr(name, "@local");
}

bool report_names_local(const char *name)
{
	return find_local(name);
}

char *report_without_local(const char *name)
{
	const char *value = find_local(name),
	           *key = value ? memrchr(name, ':', (size_t)(value - name)) : NULL;

	return key ? tool_format("%.*s%s", (int)(key - name), name, value + strlen("=local"))
	           : tool_format("%s", name);
}

const char *report_units_of(const char *name)
{
	const struct ps_concept *portable = tool_concept_of(name);

	if (portable)
		return portable->units;
	return strcasestr(name, "task-clock") || strcasestr(name, "cpu-clock") ? "ns" : "";
}
