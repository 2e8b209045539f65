/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine/family.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

#define CORE_PMU(name, code)                                                                                 \
	{                                                                                                    \
		.pattern = (name), .kind = PS_PMU_CORE, .instance = PS_INSTANCE_NONE, .cycles = (code)       \
	}
#define TASK_PMU(name, refuses)                                                                              \
	{                                                                                                    \
		.pattern = (name), .kind = PS_PMU_TASK, .refuses_exclusion = (refuses)                       \
	}
#define OTHER_PMU(name)                                                                                      \
	{                                                                                                    \
		.pattern = (name), .kind = PS_PMU_OTHER                                                      \
	}
#define UNCORE(name, style) .pattern = (name), .kind = PS_PMU_UNCORE, .instance = PS_INSTANCE_##style

/* The driver checks that a group fits, or its counters run freely. */
#define ANY_GROUP .sure_group = SIZE_MAX
/* Older drivers check nothing, but each unit has this many counters. */
#define AMD_GROUP .sure_group = 4

/* The first row that matches holds. */
static const struct ps_family_row families[] = {
        /* Intel. A box is per die, which is the package on all but Cascade Lake-AP. ThunderX2 fits too. */
        {UNCORE("uncore_*", SUFFIX), .scopes = {PS_DOMAIN_DIE, PS_DOMAIN_PACKAGE}, ANY_GROUP,
         .may_lack_units = true},
        {UNCORE("power", NONE), .scopes = {PS_DOMAIN_DIE, PS_DOMAIN_PACKAGE}, ANY_GROUP},
        {UNCORE("cstate_core", NONE), .scopes = {PS_DOMAIN_CORE}, ANY_GROUP},
        {UNCORE("cstate_module", NONE), .scopes = {PS_DOMAIN_CLUSTER}, ANY_GROUP},
        {UNCORE("cstate_die", NONE), .scopes = {PS_DOMAIN_DIE}, ANY_GROUP},
        {UNCORE("cstate_pkg", NONE), .scopes = {PS_DOMAIN_DIE, PS_DOMAIN_PACKAGE}, ANY_GROUP},
        {UNCORE("dmar*", NUMBERS)},
        {UNCORE("i915*", NONE)},
        {UNCORE("xe_*", NONE)},

        /* AMD. Zen 1 has a data fabric on each die. */
        {UNCORE("amd_l3", NONE), .scopes = {PS_DOMAIN_L3}, .sure_group = 6},
        {UNCORE("amd_df", NONE), .scopes = {PS_DOMAIN_DIE, PS_DOMAIN_PACKAGE}, AMD_GROUP,
         .wide_umask = "config:8-15,24-27", .wide_sure_group = 16},
        {UNCORE("amd_umc_*", SUFFIX), .scopes = {PS_DOMAIN_PACKAGE}, AMD_GROUP},
        {UNCORE("amd_iommu*", SUFFIX)},
        {UNCORE("power_core", NONE), .scopes = {PS_DOMAIN_CORE}, ANY_GROUP},

        /* Arm. A HiSilicon "sccl" is a CPU die, which the kernel shows only as an L3 or a node. */
        {UNCORE("arm_cmn*", SUFFIX), .scopes = {PS_DOMAIN_PACKAGE}, .moves_anywhere = true, ANY_GROUP},
        {UNCORE("arm_dsu_*", SUFFIX), .scopes = {PS_DOMAIN_CLUSTER, PS_DOMAIN_L3, PS_DOMAIN_PACKAGE},
         ANY_GROUP},
        {UNCORE("arm_cspmu_*", NONE), ANY_GROUP}, /* unlike devices share this name */
        {UNCORE("arm_dmc620_*", ADDRESS)},
        {UNCORE("smmuv3_pmcg_*", ADDRESS)},
        {UNCORE("ali_drw_*", ADDRESS)},
        {UNCORE("dwc_rootport_*", ADDRESS)},
        {UNCORE("hisi_sccl*", NUMBERS), .scopes = {PS_DOMAIN_L3, PS_DOMAIN_NODE, PS_DOMAIN_PACKAGE},
         ANY_GROUP},
        {UNCORE("hisi_sicl*", NUMBERS)},
        {UNCORE("hisi_pcie*", NUMBERS)},
        {UNCORE("l2cache_*", SUFFIX), .scopes = {PS_DOMAIN_CLUSTER}},
        {UNCORE("l3cache_*", NUMBERS), .scopes = {PS_DOMAIN_PACKAGE}, .moves_anywhere = true},
        {UNCORE("nvidia_pcie_*", NUMBERS), .scopes = {PS_DOMAIN_PACKAGE}, ANY_GROUP},
        {UNCORE("nvidia_*", SUFFIX), .scopes = {PS_DOMAIN_PACKAGE}, ANY_GROUP},

        /* POWER. Each nest PMU names its events after itself, and so is a family of its own. */
        {UNCORE("nest_*", NONE), .scopes = {PS_DOMAIN_PACKAGE, PS_DOMAIN_NODE}, ANY_GROUP},
        {UNCORE("core_imc", NONE), .scopes = {PS_DOMAIN_CORE}, ANY_GROUP},
        {UNCORE("hv_24x7", NONE)},
        {UNCORE("hv_gpci", NONE)},

        CORE_PMU("cpu", 0),     /* x86, POWER, RISC-V */
        CORE_PMU("cpum_cf", 0), /* s390 */
        CORE_PMU("cpu_core", 0x3c),
        CORE_PMU("cpu_atom", 0x3c),
        CORE_PMU("cpu_lowpower", 0x3c),
        CORE_PMU("armv8_*", 0x11),
        CORE_PMU("armv9_*", 0x11),

        TASK_PMU("software", false),
        TASK_PMU("tracepoint", false),
        TASK_PMU("breakpoint", false),
        TASK_PMU("msr", true),
        TASK_PMU("thread_imc", true),

        OTHER_PMU("kprobe"),
        OTHER_PMU("uprobe"),
        OTHER_PMU("intel_pt"),
        OTHER_PMU("intel_bts"),
        OTHER_PMU("ibs_*"),
        OTHER_PMU("arm_spe*"), /* its cpumask lists the CPUs that it can sample */
        OTHER_PMU("cs_etm"),
        OTHER_PMU("hisi_ptt*"),
        OTHER_PMU("trace_imc"),
        OTHER_PMU("vpa_dtl"),
        OTHER_PMU("cpum_sf"),
        OTHER_PMU("cpum_cf_diag"),
};

static bool matches(const char *pattern, const char *name)
{
	while (*name && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern == '*' || *pattern == *name;
}

const struct ps_family_row *ps_family_of(const char *name)
{
	for (size_t i = 0; i < PS_COUNT(families); i++)
		if (matches(families[i].pattern, name))
			return &families[i];
	return NULL;
}

/* Decimal, or hexadecimal and too long to be a word such as "df" or "c2c". */
static bool is_number(const char *word)
{
	size_t length = strlen(word);

	if (length && strspn(word, "0123456789") == length)
		return true;
	return length > 3 && strspn(word, "0123456789abcdef") == length && strpbrk(word, "0123456789");
}

static void drop_numbers(char *name)
{
	char *kept = name;

	for (const char *next = name;; next++) {
		if (*next == '_' || !*next) {
			while (kept > name && ps_is_digit(kept[-1]))
				kept--;
			if (kept > name && kept[-1] == '_')
				kept--;
		}
		*kept++ = *next;
		if (!*next)
			return;
	}
}

void ps_family_shorten(const struct ps_family_row *family, char *name)
{
	enum ps_instance instance = family ? family->instance : PS_INSTANCE_SUFFIX;
	char *last = strrchr(name, '_');

	if (instance == PS_INSTANCE_NUMBERS)
		drop_numbers(name);
	else if (instance != PS_INSTANCE_NONE && last && last != name &&
	         (instance == PS_INSTANCE_ADDRESS || is_number(last + 1)))
		*last = '\0';
}
