/* SPDX-License-Identifier: BSD-3-Clause */
/* Which tables serve a described machine, and in which order, with and without a site's own. */
#include "../unit/support.h"
#include "table/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static struct ps_machine *machine;
static struct ps_tables *tables;

static void close_all(void)
{
	ps_tables_close(tables);
	ps_machine_close(machine);
	tables = NULL;
	machine = NULL;
}

AFTER_EACH
{
	close_all();
}

static int open_tables(const char *root, const char *site)
{
	close_all();
	machine = open_machine(root);
	return ps_tables_open(&tables, machine, site, &why);
}

static const char *site_with(const char *name, const char *text)
{
	const char *site = scratch_folder();

	put_file(site, name, text);
	return site;
}

static const struct ps_core_facts *facts(size_t core)
{
	return ps_tables_facts(tables, ps_machine_core(machine, core));
}

static const struct ps_formula *candidate(const char *name, size_t rank)
{
	const struct ps_concept *concept = ps_concept_named(name);
	struct ps_formulas formulas;

	CHECK_OK(ps_tables_formulas(tables, concept->is_uncore ? NULL : ps_machine_core(machine, 0), concept,
	                            &formulas, &why));
	return rank < formulas.count ? &formulas.at[rank] : NULL;
}

/* The tables of a concept's candidates, best first. */
static const char *ranking(const char *name)
{
	static char text[512];
	size_t length = 0;

	text[0] = '\0';
	for (size_t rank = 0; candidate(name, rank); rank++)
		length += (size_t)snprintf(text + length, sizeof text - length, "%s ",
		                           candidate(name, rank)->table);
	return text;
}

TEST(each_model_gets_its_table)
{
	static const char *const cases[][4] = {
	        {"amd", "family=23", "model=1", NULL},
	        {"amd", "family=23", "model=49", "amd-zen2"},
	        {"amd", "family=23", "model=160", "amd-zen2"},
	        {"amd", "family=25", "model=1", "amd-zen3"},
	        {"amd", "family=25", "model=48", "amd-zen3"},
	        {"amd", "family=25", "model=17", "amd-zen4"},
	        {"amd", "family=25", "model=144", "amd-zen4"},
	        {"amd", "family=25", "model=160", "amd-zen4"},
	        {"amd", "family=26", "model=17", "amd-zen5"},
	        {"amd", "family=26", "model=80", "amd-zen6"},
	        {"amd", "family=26", "model=240", NULL},
	        {"intel", "family=6", "model=221", "intel-clearwaterforest"},
	        {"power10", "pvr=0x0082", NULL, "ibm-power10"},
	        {"intel", "family=6", "model=250", NULL},
	        {"arm", "implementer=0x41", "part=0xd04", NULL},
	        {"arm", "implementer=0x46", "part=0x001", "arm-a64fx"},
	        {"arm", "implementer=0x6d", "part=0xd49", "arm-neoverse-n2-r0p0"},
	};

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		CHECK_OK(open_tables(describe(cases[i][0], cases[i][1], cases[i][2]), NULL));
		CHECK_TEXT(facts(0)->table ? facts(0)->table : "none", cases[i][3] ? cases[i][3] : "none");
		CHECK(candidate("TOT_INS", 0));
	}
	CHECK_OK(open_tables(describe("alderlake"), NULL));
	CHECK_TEXT(facts(0)->table, "intel-goldencove");
	CHECK_TEXT(facts(1)->table, "intel-gracemont");
}

TEST(the_n2_erratum_ends_with_r0p3)
{
	static const char midr[] = "sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
	const char *root = describe("arm", "part=0xd49");

	put_file(root, midr, "0x00000000410fd492\n");
	CHECK_OK(open_tables(root, NULL));
	CHECK_TEXT(candidate("SLOTS_FRONTEND", 0)->operands[1].label, "CPU_CYCLES");
	CHECK_EQ(candidate("SLOTS_FRONTEND", 0)->operands[1].weight, -1);
	CHECK_EQ(facts(0)->counters, 6);
	CHECK_TEXT(facts(0)->libpfm4, "arm_n2");

	put_file(root, midr, "0x00000000410fd493\n");
	CHECK_OK(open_tables(root, NULL));
	CHECK_EQ(candidate("SLOTS_FRONTEND", 0)->count, 2);
}

TEST(sources_come_in_order)
{
	static const enum ps_rank order[] = {PS_RANK_SITE, PS_RANK_SITE, PS_RANK_CORE, PS_RANK_ARCHITECTURE,
	                                     PS_RANK_GENERIC};
	const char *site = site_with("a-wide.table", "format 1\nmatch any\nevent A event=1\nTOT_INS = A\n");

	put_file(site, "b-narrow.TABLE", "format 1\nmatch arm 0x41\nevent A event=2\nTOT_INS = A\n");
	put_file(site, "c-other.table", "format 1\nmatch arm 0x46\nevent A event=3\nTOT_INS = A\n");
	put_file(site, "._a-wide.table", "not a table");
	put_file(site, "a-wide.table~", "not a table");
	CHECK_OK(open_tables(describe("arm"), site));
	CHECK_TEXT(ranking("TOT_INS"), "b-narrow a-wide arm-neoverse-n1 arm-common generic ");
	for (size_t rank = 0; rank < PS_COUNT(order); rank++)
		CHECK_EQ(candidate("TOT_INS", rank)->rank, order[rank]);
}

TEST(unavailable_ends_the_search)
{
	CHECK_OK(open_tables(describe("arm"),
	                     site_with("s.table", "format 1\nmatch any\nTOT_INS unavailable: no\n")));
	CHECK_TEXT(ranking("TOT_INS"), "s ");
	CHECK_TEXT(candidate("TOT_INS", 0)->unavailable, "no");
}

TEST(a_site_extends_a_built_in_table)
{
	const char *site =
	        site_with("amd-zen5.table", "format 1\ntitle Next\nmatch AuthenticAMD 27\nextends amd-zen5\n"
	                                    "event ex_ret_instr event=0xc9\nevent ex_ret_cond none\n");

	CHECK_OK(open_tables(describe("amd", "family=27", "model=1"), site));
	CHECK_TEXT(candidate("TOT_INS", 0)->operands[0].terms, "event=0xc9");
	CHECK_TEXT(candidate("TOT_CYC", 0)->operands[0].terms, "event=0x76");
	CHECK_EQ(candidate("TOT_CYC", 0)->rank, PS_RANK_SITE);
	CHECK(!candidate("BR_CN", 0));
	CHECK(!facts(0)->table);
	CHECK_TEXT(facts(0)->title, "Next");
	CHECK_EQ(facts(0)->counters, 6);
}

TEST(shared_tables_apply_together)
{
	const char *site = site_with("uncore-s.table",
	                             "format 1\nmatch any\nevent E meter::joules\nENERGY_PACKAGE = E\n");

	CHECK_OK(open_tables(describe("vm"), site));
	CHECK_TEXT(ranking("ENERGY_PACKAGE"), "uncore-s uncore-kernel ");
	CHECK_TEXT(candidate("ENERGY_PACKAGE", 0)->operands[0].family, "meter");
	CHECK_OK(open_tables(describe("genoa"), NULL));
	CHECK_TEXT(candidate("MEM_READ_BYTES", 0)->table, "uncore-amd-umc");
}

TEST(an_emulated_core_gets_no_raw_codes)
{
	const char *root = describe("arm");

	CHECK_OK(open_tables(root, NULL));
	CHECK(candidate("L1_DCR", 0));
	put_pmu_file(root, "armv8_pmuv3_0/events/l1d_cache_refill", NULL);
	CHECK_OK(open_tables(root, NULL));
	CHECK(!candidate("L1_DCR", 0));
	CHECK_TEXT(candidate("TOT_INS", 0)->table, "arm-neoverse-n1");
}

TEST(a_site_s_mistakes_are_refused)
{
	const char *root = describe("intel"), *site = scratch_folder();
	char name[4096];

	CHECK_REFUSED(
	        open_tables(root, site_with("s.table", "format 1\nmatch any\nevent A event=1,umsk=2\n")),
	        PS_INVALID, "s.table:3: ");
	CHECK_REFUSED(open_tables(root, site_with("s.table", "format 1\nmatch any\nevent A event=0x100\n")),
	              PS_INVALID, "s.table:3: ");
	CHECK_REFUSED(open_tables(root, "/nonexistent"), PS_INVALID, "/nonexistent: cannot read this folder");

	snprintf(name, sizeof name, "%s/pipe.table", site);
	CHECK_EQ(mkfifo(name, 0600), 0);
	CHECK_REFUSED(open_tables(root, site), PS_INVALID, "pipe.table: it must be a regular file");

	for (int i = 0; i < PS_TABLE_MAX_FILES; i++) {
		snprintf(name, sizeof name, "%d.table", i);
		put_file(site, name, "format 1\nmatch any\n");
	}
	CHECK_REFUSED(open_tables(root, site), PS_INVALID, "at most 256 tables");
	put_file(site, "pipe.table", NULL);
	CHECK_OK(open_tables(root, site));
}
