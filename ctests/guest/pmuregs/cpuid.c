// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/* What CPUID says of the PMU. The emulator answers everything else. */
#include <linux/bitops.h>
#include <linux/smp.h>
#include <linux/topology.h>
#include <asm/cpufeatures.h>
#include <asm/processor.h>

#include "pmuregs.h"

/* Linux's numbers for features that its older headers lack. */
enum {
	FEATURE_RAPL = 3 * 32 + 29,
	FEATURE_PERFMON_V2 = 7 * 32 + 20,
	FEATURE_PERFMON_EXTENSIONS = 12 * 32 + 8,
	FEATURE_HYBRID = 18 * 32 + 15
};

static bool is_hybrid(void)
{
	return big_kind != little_kind;
}

/* A hybrid tells here what all of its cores have. */
static struct leaf architectural_pmu(void)
{
	const u32 width = 48, events = 8, any_thread_is_deprecated = BIT(15);
	const struct kind *kind = little_kind;
	u32 fixed = big_kind->fixed & little_kind->fixed;

	return (struct leaf){
	        .eax = events << 24 | width << 16 | kind->general << 8 | kind->version,
	        .ecx = kind->version >= 5 ? fixed : 0,
	        .edx = (kind->version >= 5 ? any_thread_is_deprecated : 0) | width << 5 | hweight32(fixed),
	};
}

static struct leaf own_counters(u32 subleaf)
{
	const u32 has_subleaf_1 = 3, second_unit_mask_and_equal = 3;
	const struct kind *kind = this_kind();

	if (subleaf == 0)
		return (struct leaf){has_subleaf_1, kind->version >= 6 ? second_unit_mask_and_equal : 0};
	return subleaf == 1 ? (struct leaf){GENMASK(kind->general - 1, 0), kind->fixed} : (struct leaf){0};
}

static struct leaf core_type(void)
{
	return (struct leaf){(this_kind() == big_kind ? 0x40 : 0x20) << 24};
}

static struct leaf amd_pmu(void)
{
	return (struct leaf){
	        .eax = 1,
	        .ebx = MEMORY_CHANNELS * CHANNEL_COUNTERS << 16 | FABRIC_COUNTERS << 10 | big_kind->general,
	        .ecx = GENMASK(MEMORY_CHANNELS - 1, 0),
	};
}

struct leaf emulated_cpuid(u32 leaf, u32 subleaf)
{
	struct leaf answer = {.eax = leaf, .ecx = subleaf};

	if (leaf == 0xa && !big_kind->amd)
		return architectural_pmu();
	if (leaf == 0x1a && is_hybrid())
		return core_type();
	if (leaf == 0x23 && little_kind->leaf_0x23)
		return own_counters(subleaf);
	if (leaf == 0x80000022 && big_kind->amd && big_kind->version >= 2)
		return amd_pmu();
	native_cpuid(&answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
	/* Older kernels give AMD's data fabric a unit for each of these nodes. */
	if (leaf == 0x8000001e && big_kind->amd)
		answer.ecx = topology_physical_package_id(raw_smp_processor_id());
	return answer;
}

/* Linux read these from CPUID before the module was there. */
void claim_features(void)
{
	if (big_kind->amd) {
		claim_feature(X86_FEATURE_PERFCTR_CORE);
		claim_feature(X86_FEATURE_PERFCTR_NB);
		claim_feature(X86_FEATURE_PERFCTR_LLC);
		claim_feature(X86_FEATURE_TOPOEXT);
		claim_feature(FEATURE_RAPL);
	} else {
		claim_feature(X86_FEATURE_ARCH_PERFMON);
		claim_feature(X86_FEATURE_PDCM);
	}
	if (big_kind->amd && big_kind->version >= 2)
		claim_feature(FEATURE_PERFMON_V2);
	if (is_hybrid())
		claim_feature(FEATURE_HYBRID);
	if (little_kind->leaf_0x23)
		claim_feature(FEATURE_PERFMON_EXTENSIONS);
}
