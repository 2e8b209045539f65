/* SPDX-License-Identifier: BSD-3-Clause */
/* Domains, and the units in them: on each described machine, on hardware that we do not know, across hotplug.
 */
#include "support.h"

#include <stdio.h>
#include <string.h>

#define CPUS "sys/devices/system/cpu/"

static void append(char *text, size_t size, const char *word)
{
	size_t length = strlen(text);

	snprintf(text + length, size - length, length ? " %s" : "%s", word);
}

static void check_domains(struct ps_machine *machine, enum ps_domain_type type, const char *expected)
{
	const struct ps_domain *domains;
	char text[1024] = "";
	size_t count;

	CHECK_OK(ps_machine_domains(machine, type, &domains, &count, &why));
	for (size_t i = 0; i < count; i++) {
		CHECK_EQ(domains[i].index, i);
		append(text, sizeof text, cpus_text(&domains[i].cpus));
	}
	CHECK_TEXT(text, expected);
}

static const struct ps_unit *units_of(struct ps_machine *machine, const char *name, size_t *count)
{
	const struct ps_unit *units = NULL;

	CHECK_OK(ps_machine_units(machine, pmu_named(machine, name), &units, count, &why));
	return units;
}

/* `expected` is the scope, and then each unit's CPUs. */
static void check_units(struct ps_machine *machine, const char *name, const char *expected)
{
	size_t count;
	const struct ps_unit *units = units_of(machine, name, &count);
	char text[1024] = "";

	for (size_t i = 0; i < count; i++) {
		if (!i)
			append(text, sizeof text, ps_domain_type_name(units[i].scope));
		append(text, sizeof text, cpus_text(&units[i].cpus));
	}
	if (strcmp(text, expected) != 0)
		FAIL("%s has \"%s\", not \"%s\"", name, text, expected);
}

static void check_units_on(const char *root, const char *name, const char *expected)
{
	struct ps_machine *machine = open_machine(root);

	check_units(machine, name, expected);
	ps_machine_close(machine);
}

static int cpu_of(const struct ps_unit *unit)
{
	int cpu = -1;

	CHECK_OK(ps_unit_cpu(unit, &cpu, &why));
	return cpu;
}

TEST(kernel_ids_do_not_matter)
{
	static const char *const ids[] = {"ids package 8442 36", "ids package -1", "ids die 0 1",
	                                  "ids die 3 2 1 0", "ids node 7 6 5 4 3 2 1 0"};

	for (size_t i = 0; i < PS_COUNT(ids); i++) {
		struct ps_machine *machine = open_machine(describe("cascadelake-ap", ids[i]));

		check_domains(machine, PS_DOMAIN_PACKAGE, "0-7,16-23 8-15,24-31");
		check_domains(machine, PS_DOMAIN_DIE, "0-3,16-19 4-7,20-23 8-11,24-27 12-15,28-31");
		check_domains(machine, PS_DOMAIN_NODE,
		              "0-1,16-17 2-3,18-19 4-5,20-21 6-7,22-23 8-9,24-25 10-11,26-27 12-13,28-29 "
		              "14-15,30-31");
		ps_machine_close(machine);
	}
}

TEST(what_the_kernel_does_not_describe_has_no_domain)
{
	struct ps_machine *machine = open_machine(describe("kunpeng"));
	const struct ps_domain *domain;

	check_domains(machine, PS_DOMAIN_DIE, ""); /* its die_cpus_list files are placeholders */
	CHECK_REFUSED(ps_machine_domain_of(machine, PS_DOMAIN_DIE, 0, &domain, &why), PS_BAD_QUALIFIER,
	              "in no die");
	ps_machine_close(machine);

	machine = open_machine(describe("arrowlake"));
	check_domains(machine, PS_DOMAIN_L3, "0-11");
	CHECK_REFUSED(ps_machine_domain_of(machine, PS_DOMAIN_L3, 12, &domain, &why), PS_BAD_QUALIFIER,
	              "in no l3");
	CHECK_REFUSED(ps_machine_domain_of(machine, PS_DOMAIN_CPU, 14, &domain, &why), PS_BAD_QUALIFIER,
	              "the CPUs are 0-13");
	CHECK_OK(ps_machine_domain_of(machine, PS_DOMAIN_CLUSTER, 12, &domain, &why));
	CHECK_EQ(domain->index, 6);
	ps_machine_close(machine);
}

TEST(types_have_names_and_aliases)
{
	enum ps_domain_type type;

	for (enum ps_domain_type each = 0; each < PS_DOMAIN_TYPES; each++)
		CHECK(ps_domain_type_named(ps_domain_type_name(each), &type) && type == each);
	CHECK(ps_domain_type_named("Socket", &type) && type == PS_DOMAIN_PACKAGE);
	CHECK(ps_domain_type_named("MODULE", &type) && type == PS_DOMAIN_CLUSTER);
	CHECK(!ps_domain_type_named("packages", &type));
}

TEST(a_malformed_topology_file_costs_one_type)
{
	const char *root = describe("xeon");
	const struct ps_domain *domains;
	size_t count;

	put_file(root, CPUS "cpu8/topology/die_cpus_list", "eight");
	put_file(root, CPUS "cpu1/topology/thread_siblings_list", "0-1");
	put_file(root, CPUS "cpu1/topology/cluster_cpus_list", "2");
	struct ps_machine *machine = open_machine(root);
	CHECK_REFUSED(ps_machine_domains(machine, PS_DOMAIN_DIE, &domains, &count, &why), PS_INVALID,
	              "die_cpus_list is malformed");
	CHECK_REFUSED(ps_machine_domains(machine, PS_DOMAIN_CORE, &domains, &count, &why), PS_INVALID,
	              "overlaps");
	CHECK_REFUSED(ps_machine_domains(machine, PS_DOMAIN_CLUSTER, &domains, &count, &why), PS_INVALID,
	              "its own CPU");
	check_units(machine, "uncore_imc_0", "package 0-7,16-23 8-15,24-31");
	ps_machine_close(machine);
}

TEST(intel_boxes_are_per_die)
{
	const char *dies = "die 0-3,16-19 4-7,20-23 8-11,24-27 12-15,28-31";
	struct ps_machine *machine = open_machine(describe("cascadelake-ap"));

	check_units(machine, "uncore_imc_free_running_1", dies);
	check_units(machine, "power", dies);
	check_units(machine, "cstate_pkg", dies);
	check_units(machine, "msr", "");
	ps_machine_close(machine);

	check_units_on(describe("xeon", "package /2 interleaved", "die package"), "uncore_cha_7",
	               "package 0,2,4,6,8,10,12,14,16,18,20,22,24,26,28,30 "
	               "1,3,5,7,9,11,13,15,17,19,21,23,25,27,29,31");
	check_units_on(describe("xeon", "ids die -1"), "uncore_upi_0", "package 0-7,16-23 8-15,24-31");

	machine = open_machine(describe("arrowlake"));
	check_units(machine, "cstate_module", "cluster 0 1 2 3 4-7 8-11 12-13");
	check_units(machine, "cstate_core", "core 0 1 2 3 4 5 6 7 8 9 10 11 12 13");
	check_units(machine, "i915", "system 0-13");
	ps_machine_close(machine);
}

TEST(amd_units)
{
	const char *packages = "package 0-15,32-47 16-31,48-63";
	const char *root = describe("genoa");
	struct ps_machine *machine = open_machine(root);
	size_t count;

	check_units(machine, "amd_l3",
	            "l3 0-3,32-35 4-7,36-39 8-11,40-43 12-15,44-47 16-19,48-51 20-23,52-55 24-27,56-59 "
	            "28-31,60-63");
	check_units(machine, "amd_df", packages);
	check_units(machine, "power", packages);
	check_units(machine, "amd_umc_5", "package 0-15,32-47");
	check_units(machine, "amd_umc_6", "package 16-31,48-63");
	check_units(machine, "amd_iommu_7", "system 0-63");
	CHECK_EQ(units_of(machine, "power_core", &count)->scope, PS_DOMAIN_CORE);
	CHECK_EQ(count, 32);
	ps_machine_close(machine);

	/* Linux 6.10 lists each CCD, which would count a package's energy four times. */
	put_pmu_file(root, "power/cpumask", "0,4,8,12,16,20,24,28");
	check_units_on(root, "power", packages);

	check_units_on(
	        describe("rome", "die /4", "file sys/bus/event_source/devices/amd_df/cpumask 0,8,16,24"),
	        "amd_df", "die 0-7,32-39 8-15,40-47 16-23,48-55 24-31,56-63");
	check_units_on(describe("rome", "pmu amd_umc_0 amd-umc cpumask=16"), "amd_umc_0",
	               "package 16-31,48-63");
}

TEST(arm_units)
{
	struct ps_machine *machine = open_machine(describe("kunpeng"));

	check_units(machine, "hisi_sccl3_ddrc0", "l3 0-7");
	check_units(machine, "hisi_sccl5_l3c10", "l3 24-31");
	check_units(machine, "hisi_sicl4_pa0", "system 0-31");
	ps_machine_close(machine);
	check_units_on(describe("kunpeng", "l3 cluster"), "hisi_sccl1_hha1", "node 8-15");
	check_units_on(describe("grace"), "nvidia_scf_pmu_1", "package 8-15");

	machine = open_machine(describe("centriq"));
	check_units(machine, "l2cache_0", "cluster 0-1 2-3 4-5 6-7 8-9 10-11");
	check_units(machine, "l3cache_0_11", "package 0-11");
	ps_machine_close(machine);

	machine = open_machine(describe("neoverse"));
	check_units(machine, "arm_cmn_1", "package 8-15");
	check_units(machine, "arm_dsu_5", "cluster 10-11");
	check_units(machine, "arm_spe_0", "");
	ps_machine_close(machine);
	check_units_on(describe("neoverse", "pmu arm_dsu_8 arm-dsu cpumask=4 associated_cpus=4-7"),
	               "arm_dsu_8", "package 4-7");
}

TEST(power_units)
{
	struct ps_machine *machine = open_machine(describe("power9"));

	check_units(machine, "nest_mcs01_imc", "package 0-15 16-31");
	check_units(machine, "core_imc", "core 0-3 4-7 8-11 12-15 16-19 20-23 24-27 28-31");
	ps_machine_close(machine);
}

TEST(a_cpu_that_says_nothing_gives_no_scope)
{
	const char *root = describe("neoverse", "pmu l3cache_{0..1}_0 qcom-l3 cpumask=0");

	check_units_on(root, "smmuv3_pmcg_feeed", "system 0-15");
	check_units_on(root, "l3cache_1_0", "system 0-15");
	put_pmu_file(root, "arm_cmn_1/cpumask", "0");
	check_units_on(root, "arm_cmn_1", "system 0-15");
	put_pmu_file(root, "arm_cmn_0/cpumask", "13");
	check_units_on(root, "arm_cmn_0", "system 0-15");

	root = describe("power9");
	check_units_on(root, "hv_24x7", "system 0-31");
	put_pmu_file(root, "hv_24x7/cpumask", "0,16");
	check_units_on(root, "hv_24x7", "system 0-31");
	put_pmu_file(root, "hv_24x7/cpumask", NULL);
	check_units_on(root, "hv_24x7", "system 0-31");
}

TEST(unknown_hardware_is_inferred)
{
	struct ps_machine *machine = open_machine(
	        describe("kunpeng", "pmu per_package cpumask=3,19", "pmu per_node cpumask=@node",
	                 "pmu lone_{0..1} cpumask=@package.n", "pmu told cpumask=9 associated_cpus=8-11",
	                 "pmu uneven cpumask=0,1,2,16"));

	check_units(machine, "per_package", "package 0-15 16-31");
	check_units(machine, "per_node", "node 0-7 8-15 16-23 24-31");
	check_units(machine, "lone_1", "system 0-31");
	check_units(machine, "told", "cluster 8-11");
	check_units(machine, "uneven", "package 0-15 0-15 0-15 16-31");
	ps_machine_close(machine);
}

TEST(a_table_that_does_not_fit_gives_way)
{
	const char *root = describe("xeon");

	put_pmu_file(root, "uncore_imc_0/cpumask", "0,4,8,12");
	check_units_on(root, "uncore_imc_0", "node 0-3,16-19 4-7,20-23 8-11,24-27 12-15,28-31");
}

TEST(a_cpumask_that_hotplug_cannot_explain_is_malformed)
{
	static const char *const masks[] = {"", "0,80", "0x101"};
	const char *root = describe("xeon");
	const struct ps_unit *units;
	size_t count;

	for (size_t i = 0; i < PS_COUNT(masks); i++) {
		put_pmu_file(root, "uncore_imc_0/cpumask", masks[i]);
		struct ps_machine *machine = open_machine(root);
		CHECK_REFUSED(
		        ps_machine_units(machine, pmu_named(machine, "uncore_imc_0"), &units, &count, &why),
		        PS_INVALID, "uncore_imc_0/cpumask is malformed");
		check_units(machine, "uncore_imc_1", "package 0-7,16-23 8-15,24-31");
		ps_machine_close(machine);
	}
}

TEST(a_unit_follows_its_cpumask_and_ends_with_its_die)
{
	const char *root = describe("cascadelake-ap");
	struct ps_machine *machine = open_machine(root);
	size_t count;
	const struct ps_unit *units = units_of(machine, "uncore_imc_0", &count);
	int cpu;

	CHECK_EQ(cpu_of(&units[0]), 0);
	put_file(root, CPUS "online", "4-31");
	put_pmu_file(root, "uncore_imc_0/cpumask", "4,8,12,16");
	CHECK_EQ(cpu_of(&units[0]), 16);
	CHECK_EQ(cpu_of(&units[1]), 4);

	put_file(root, CPUS "online", "4-11,20-27");
	put_pmu_file(root, "uncore_imc_0/cpumask", "4,8");
	CHECK_REFUSED(ps_unit_cpu(&units[0], &cpu, &why), PS_NO_PMU, "its die (0-3,16-19) are offline");
	CHECK_EQ(cpu_of(&units[2]), 8);

	/* One entry is left in each package, and still each counts for a die. */
	put_pmu_file(root, "uncore_imc_1/cpumask", "4,8");
	check_units(machine, "uncore_imc_1", "die 4-7,20-23 8-11,24-27");
	ps_machine_close(machine);
}

TEST(a_cpumask_that_moved_before_we_looked_changes_nothing)
{
	const char *root = describe("xeon");
	size_t count;

	put_pmu_file(root, "uncore_imc_0/cpumask", "9,16");
	struct ps_machine *machine = open_machine(root);
	check_units(machine, "uncore_imc_0", "package 0-7,16-23 8-15,24-31");
	CHECK_EQ(cpu_of(units_of(machine, "uncore_imc_0", &count)), 16);
	ps_machine_close(machine);

	check_units_on(describe("kunpeng", "offline 8-9"), "hisi_sccl1_ddrc0", "l3 10-15");
	check_units_on(describe("neoverse", "offline 8"), "arm_cmn_1", "package 9-15");
	check_units_on(describe("neoverse", "offline 2-3"), "arm_dsu_1", "");
}

TEST(a_unit_may_move_to_a_cpu_that_we_never_saw)
{
	const char *root = describe("xeon");
	size_t count;

	put_file(root, CPUS "online", "0-8,10-31");
	struct ps_machine *machine = open_machine(root);
	const struct ps_unit *units = units_of(machine, "power", &count);
	put_file(root, CPUS "online", "0-7,9-31");
	put_pmu_file(root, "power/cpumask", "0,9");
	CHECK_EQ(cpu_of(&units[1]), 9);
	ps_machine_close(machine);
}

TEST(only_a_unit_that_roams_is_opened_outside_its_domain)
{
	const char *root = describe("neoverse", "offline 15", "pmu uneven cpumask=0,1,8");
	struct ps_machine *machine = open_machine(root);
	size_t count;
	const struct ps_unit *mesh = units_of(machine, "arm_cmn_1", &count);
	const struct ps_unit *cluster = units_of(machine, "arm_dsu_4", &count);
	const struct ps_unit *uneven = units_of(machine, "uneven", &count);
	int cpu;

	put_file(root, CPUS "online", "1-7");
	put_pmu_file(root, "arm_cmn_1/cpumask", "1");
	put_pmu_file(root, "uneven/cpumask", "1-2");
	CHECK_EQ(cpu_of(mesh), 1);
	CHECK_REFUSED(ps_unit_cpu(cluster, &cpu, &why), PS_NO_PMU, "offline");
	CHECK_EQ(cpu_of(&uneven[1]), 1);
	CHECK_REFUSED(ps_unit_cpu(&uneven[0], &cpu, &why), PS_NO_PMU, "has left CPU 0");
	CHECK_REFUSED(ps_unit_cpu(&uneven[2], &cpu, &why), PS_NO_PMU, "offline");
	ps_machine_close(machine);
}
