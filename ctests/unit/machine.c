/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening a machine: its core PMUs, their identities, the kernel's policy, and the PMUs' families. */
#include "probe/quirk.h"
#include "support.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void check_core(const struct ps_pmu *pmu, const char *name, const char *cpus, const char *vendor,
                       unsigned family, unsigned model)
{
	CHECK_TEXT(pmu->name, name);
	CHECK_EQ(pmu->kind, PS_PMU_CORE);
	CHECK_TEXT(cpus_text(&pmu->cpus), cpus);
	CHECK_TEXT(pmu->identity.vendor, vendor);
	CHECK_EQ(pmu->identity.family, family);
	CHECK_EQ(pmu->identity.model, model);
}

static struct ps_policy policy_of(const char *root)
{
	struct ps_machine *machine = open_machine(root);
	struct ps_policy policy = *ps_machine_policy(machine);

	ps_machine_close(machine);
	return policy;
}

TEST(a_plain_pmu_covers_the_online_cpus)
{
	struct ps_machine *machine = open_machine(describe("intel", "model=85", "stepping=7", "offline 0"));
	const struct ps_pmu *core = ps_machine_core(machine, 0);

	CHECK_EQ(ps_machine_core_count(machine), 1);
	check_core(core, "cpu", "1-3", "GenuineIntel", 6, 85);
	CHECK_EQ(core->identity.stepping, 7);
	CHECK_EQ(core->cycles.type, PERF_TYPE_HARDWARE);
	CHECK_EQ(core->cycles.config[0], PERF_COUNT_HW_CPU_CYCLES);
	ps_machine_close(machine);

	machine = open_machine(describe("power9"));
	check_core(ps_machine_core(machine, 0), "cpu", "0-31", "power", 0, 0x4e);
	ps_machine_close(machine);
}

TEST(core_pmus_are_in_order_of_their_cpus)
{
	struct ps_machine *machine = open_machine(describe("arrowlake"));
	const struct ps_pmu *atom = ps_machine_core(machine, 1);

	CHECK_EQ(ps_machine_core_count(machine), 3);
	check_core(ps_machine_core(machine, 0), "cpu_core", "0-3", "GenuineIntel", 6, 197);
	check_core(atom, "cpu_atom", "4-11", "GenuineIntel", 6, 197);
	check_core(ps_machine_core(machine, 2), "cpu_lowpower", "12-13", "GenuineIntel", 6, 197);
	CHECK_EQ(atom->cycles.type, atom->type);
	CHECK_EQ(atom->cycles.config[0], 0x3c);
	ps_machine_close(machine);
}

TEST(each_arm_pmu_has_the_identity_of_its_own_cpus)
{
	const char *root = describe("biglittle", "offline 2");

	put_file(root, "sys/devices/system/cpu/cpu3/regs/identification/midr_el1", "0x00000000413fd802");
	struct ps_machine *machine = open_machine(root);
	const struct ps_pmu *little = ps_machine_core(machine, 1);
	check_core(ps_machine_core(machine, 0), "armv8_pmuv3_0", "0-1,6-11", "arm", 0x41, 0xd81);
	check_core(little, "armv8_pmuv3_1", "2-5", "arm", 0x41, 0xd80);
	CHECK_EQ(little->identity.stepping, 0x32);
	CHECK_EQ(little->cycles.type, little->type);
	CHECK_EQ(little->cycles.config[0], 0x11);
	ps_machine_close(machine);

	/* Without those files, the first CPU's record must not speak for the other core type. */
	put_file(root, "sys/devices/system/cpu/cpu0/regs", NULL);
	put_file(root, "sys/devices/system/cpu/cpu3/regs", NULL);
	put_file(root, "proc/cpuinfo",
	         "processor\t: 0\nFeatures\t: fp\nCPU implementer\t: 0x41\nCPU part\t: 0xd08");
	machine = open_machine(root);
	check_core(ps_machine_core(machine, 0), "armv8_pmuv3_0", "0-1,6-11", "arm", 0x41, 0xd08);
	check_core(ps_machine_core(machine, 1), "armv8_pmuv3_1", "2-5", "arm", 0, 0);
	ps_machine_close(machine);
}

TEST(a_core_pmu_of_any_name_is_found)
{
	struct ps_machine *machine = open_machine(
	        describe("arm", "file sys/bus/event_source/devices/armv8_pmuv3_0/cpus 0-1",
	                 "pmu novel_pmu type=77 cpus=2-3 format/event=config:0-7 events/cycles=event=2"));
	const struct ps_pmu *novel = ps_machine_core(machine, 1);

	CHECK_EQ(ps_machine_core_count(machine), 2);
	check_core(novel, "novel_pmu", "2-3", "arm", 0x41, 0xd0c);
	CHECK_EQ(novel->cycles.type, 77);
	CHECK_EQ(novel->cycles.config[0], 2);
	ps_machine_close(machine);

	const char *root = describe("vm", "pmu cpum_cf type=9", "pmu cpum_sf type=10");
	put_file(root, "proc/cpuinfo", "vendor_id       : IBM/S390\n# processors    : 2");
	machine = open_machine(root);
	CHECK_EQ(ps_machine_core_count(machine), 1);
	check_core(ps_machine_core(machine, 0), "cpum_cf", "0-1", "", 0, 0);
	ps_machine_close(machine);
}

TEST(an_unusable_core_pmu_costs_only_itself)
{
	static const struct {
		const char *cpus, *reason;
		int cause;
	} cases[] = {{"", "no CPU online", PS_NO_PMU}, {"8-", "cpu_atom/cpus is malformed", PS_INVALID}};
	const char *root = describe("alderlake");
	struct ps_pmu *pmu;

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		put_pmu_file(root, "cpu_atom/cpus", cases[i].cpus);
		struct ps_machine *machine = open_machine(root);
		CHECK_EQ(ps_machine_core_count(machine), 1);
		CHECK_REFUSED(ps_machine_find_pmu(machine, "cpu_atom", &pmu, &why), cases[i].cause,
		              cases[i].reason);
		CHECK_OK(ps_quirks_mark(machine, &why));
		CHECK(ps_machine_core(machine, 0)->quirks & PS_QUIRK_HYBRID_USER_READ);
		ps_machine_close(machine);
	}
}

TEST(software_events_need_no_sysfs)
{
	const char *root = describe("vm");
	struct ps_pmu *pmu;

	put_file(root, "sys/bus", NULL);
	put_file(root, "proc", NULL);
	struct ps_machine *machine = open_machine(root);
	CHECK_EQ(ps_machine_core_count(machine), 0);
	CHECK_EQ(ps_machine_software(machine)->type, PERF_TYPE_SOFTWARE);
	CHECK(pmu_named(machine, "software") == ps_machine_software(machine));
	CHECK_REFUSED(ps_machine_find_pmu(machine, "cpu", &pmu, &why), PS_NO_PMU, "no PMU named cpu");
	ps_machine_close(machine);
}

TEST(a_root_must_be_a_machine)
{
	struct ps_machine *machine;

	CHECK_REFUSED(ps_machine_open(&machine, scratch_folder(), &why), PS_INVALID,
	              "does not describe a machine");
	CHECK_REFUSED(ps_machine_open(&machine, "/no/such/folder", &why), PS_INVALID, "No such file");
	CHECK_REFUSED(ps_machine_open(&machine, "", &why), PS_INVALID, "No such file");
	machine = open_machine("/");
	CHECK(ps_machine_is_described(machine));
	ps_machine_close(machine);
	machine = open_machine(NULL);
	CHECK(!ps_machine_is_described(machine));
	ps_machine_close(machine);
}

TEST(rdpmc_needs_the_kernels_leave)
{
	const char *allowed = "file proc/sys/kernel/perf_user_access 1";
	const char *root = describe("intel", "file proc/sys/kernel/nmi_watchdog 1",
	                            "file proc/sys/kernel/perf_event_paranoid -1");
	struct ps_policy policy = policy_of(root);

	CHECK(policy.rdpmc && policy.watchdog);
	CHECK_EQ(policy.paranoid, -1);
	CHECK_EQ(policy.rdpmc_bit, 0);
	put_pmu_file(root, "cpu/rdpmc", "0");
	CHECK(!policy_of(root).rdpmc);
	put_pmu_file(root, "cpu/rdpmc", NULL);
	CHECK(!policy_of(root).rdpmc);
	put_pmu_file(root, "cpu/rdpmc/unreadable", ""); /* as it is for all but root */
	CHECK(policy_of(root).rdpmc);

	policy = policy_of(describe("arm", allowed));
	CHECK(policy.rdpmc);
	CHECK_EQ(policy.rdpmc_bit, 2);
	CHECK(!policy_of(describe("arm")).rdpmc);
}

static unsigned quirks_of(const char *root)
{
	struct ps_machine *machine = open_machine(root);

	CHECK_OK(ps_quirks_mark(machine, &why));

	unsigned quirks = ps_machine_core(machine, 0)->quirks;
	ps_machine_close(machine);
	return quirks;
}

TEST(each_core_gets_the_workarounds_that_it_may_need)
{
	const unsigned arm = PS_QUIRK_LEADER_UNCHECKED | PS_QUIRK_ARM_NO_EXTENDED_TYPE;

	CHECK_EQ(quirks_of(describe("intel")), 0);
	CHECK_EQ(quirks_of(describe("intel", "file proc/sys/kernel/nmi_watchdog 1")),
	         PS_QUIRK_WATCHDOG_UNCHECKED);
	CHECK_EQ(quirks_of(describe("alderlake")), PS_QUIRK_HYBRID_USER_READ);
	CHECK_EQ(quirks_of(describe("amd")), PS_QUIRK_ZEN_GENERIC_STALLS);
	CHECK_EQ(quirks_of(describe("arm")), arm);
	CHECK_EQ(quirks_of(describe("biglittle")), arm | PS_QUIRK_HYBRID_USER_READ);
}

TEST(names_give_families_and_kinds)
{
	static const struct {
		const char *name, *family;
		enum ps_pmu_kind kind;
	} cases[] = {
	        {"uncore_imc", "uncore_imc", PS_PMU_UNCORE},
	        {"uncore_imc_12", "uncore_imc", PS_PMU_UNCORE},
	        {"uncore_imc_free_running_0", "uncore_imc_free_running", PS_PMU_UNCORE},
	        {"uncore_m3upi_1", "uncore_m3upi", PS_PMU_UNCORE},
	        {"uncore_b2cmi", "uncore_b2cmi", PS_PMU_UNCORE},
	        {"uncore_type_12_3", "uncore_type_12", PS_PMU_UNCORE},
	        {"amd_df", "amd_df", PS_PMU_UNCORE},
	        {"amd_l3", "amd_l3", PS_PMU_UNCORE},
	        {"power_core", "power_core", PS_PMU_UNCORE},
	        {"hisi_sccl3_l3c12", "hisi_sccl_l3c", PS_PMU_UNCORE},
	        {"hisi_sccl11_ddrc0_1", "hisi_sccl_ddrc", PS_PMU_UNCORE},
	        {"hisi_sicl0_pa0", "hisi_sicl_pa", PS_PMU_UNCORE},
	        {"l2cache_0", "l2cache", PS_PMU_UNCORE},
	        {"l3cache_1_11", "l3cache", PS_PMU_UNCORE},
	        {"smmuv3_pmcg_feeed", "smmuv3_pmcg", PS_PMU_UNCORE},
	        {"nvidia_nvlink_c2c1_pmu_0", "nvidia_nvlink_c2c1_pmu", PS_PMU_UNCORE},
	        {"nvidia_pcie_pmu_1_rc_4", "nvidia_pcie_pmu_rc", PS_PMU_UNCORE},
	        {"nest_mcs01_imc", "nest_mcs01_imc", PS_PMU_UNCORE},
	        {"hv_24x7", "hv_24x7", PS_PMU_UNCORE},
	        {"novel_ddr_87e1c0000000", "novel_ddr", PS_PMU_UNCORE},
	        {"novel_cafe", "novel_cafe", PS_PMU_UNCORE},
	        {"arm_spe_0", "arm_spe", PS_PMU_OTHER},
	        {"ibs_op", "ibs_op", PS_PMU_OTHER},
	        {"thread_imc", "thread_imc", PS_PMU_TASK},
	};
	const char *root = describe("vm");
	char path[128];

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		stpcpy(stpcpy(path, cases[i].name), "/type");
		put_pmu_file(root, path, "20");
		stpcpy(stpcpy(path, cases[i].name), "/cpumask");
		put_pmu_file(root, path, "0");
	}
	struct ps_machine *machine = open_machine(root);
	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		const struct ps_pmu *pmu = pmu_named(machine, cases[i].name);

		CHECK_TEXT(pmu->family, cases[i].family);
		CHECK_EQ(pmu->kind, cases[i].kind);
		CHECK_EQ(pmu->refuses_exclusion, cases[i].kind != PS_PMU_OTHER);
	}
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++)
		CHECK_EQ(ps_machine_pmu_is_uncore(machine, i),
		         pmu_named(machine, ps_machine_pmu_name(machine, i))->kind == PS_PMU_UNCORE);
	ps_machine_close(machine);
}

TEST(names_are_in_natural_order)
{
	struct ps_machine *machine = open_machine(describe("xeon"));
	size_t index = 0;

	while (strcmp(ps_machine_pmu_name(machine, index), "uncore_iio_1") != 0)
		index++;
	CHECK_TEXT(ps_machine_pmu_name(machine, index + 1), "uncore_iio_2");
	CHECK_TEXT(ps_machine_pmu_name(machine, index + 9), "uncore_iio_10");
	CHECK_TEXT(ps_machine_pmu_family(machine, index + 10), "uncore_iio_free_running");
	ps_machine_close(machine);
}

TEST(a_lack_of_descriptors_is_not_remembered)
{
	const char *root = describe("xeon");
	struct ps_machine *machine = open_machine(root);
	struct ps_pmu *pmu = pmu_named(machine, "uncore_imc_0");
	const struct ps_pmu_event *event;
	const struct ps_unit *units;
	struct ps_machine *another;
	struct ps_pmu *other;
	struct rlimit before;
	size_t count;

	CHECK_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}), 0);
	int causes[] = {
	        ps_machine_open(&another, root, &why),
	        ps_machine_find_pmu(machine, "uncore_imc_1", &other, &why),
	        ps_pmu_event(pmu, "cas_count_read", &event, &why),
	        ps_machine_units(machine, pmu, &units, &count, &why),
	};
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &before), 0);
	for (size_t i = 0; i < PS_COUNT(causes); i++)
		CHECK_REFUSED(causes[i], PS_NO_DESCRIPTOR, "ulimit -n");
	pmu_named(machine, "uncore_imc_1");
	CHECK_OK(ps_pmu_event(pmu, "cas_count_read", &event, &why));
	CHECK_OK(ps_machine_units(machine, pmu, &units, &count, &why));
	CHECK_EQ(count, 2);
	ps_machine_close(machine);
}

TEST(a_relative_root_survives_a_change_of_directory)
{
	int here = open(".", O_RDONLY | O_CLOEXEC);

	CHECK_EQ(chdir(describe("xeon")), 0);
	struct ps_machine *machine = open_machine(".");
	CHECK_EQ(fchdir(here), 0);
	close(here);
	pmu_named(machine, "uncore_imc_0");
	ps_machine_close(machine);
}

TEST(a_tracepoint_is_found_by_its_own_file)
{
	const char *root = describe("vm");
	struct ps_machine *machine = open_machine(root);
	uint64_t id = 0;

	CHECK_REFUSED(ps_machine_tracepoint(machine, "sched", "sched_switch", &id, &why), PS_NO_EVENT,
	              "not mounted");
	put_file(root, "sys/kernel/debug/tracing/events/sched/sched_switch/id", "316");
	CHECK_OK(ps_machine_tracepoint(machine, "SCHED", "Sched_Switch", &id, &why));
	CHECK_EQ(id, 316);
	CHECK_REFUSED(ps_machine_tracepoint(machine, "sched", "other", &id, &why), PS_NO_EVENT,
	              "no tracepoint is named");
	CHECK_REFUSED(ps_machine_tracepoint(machine, ".", "sched/sched_switch", &id, &why), PS_NO_EVENT,
	              "no tracepoint is named");
	ps_machine_close(machine);
}
