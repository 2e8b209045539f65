/* SPDX-License-Identifier: BSD-3-Clause */
/* Imported names count on the x86 guest's drivers. A case's name starts with the model that it suits. */
#include "x86.h"

#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
	UNITS = 1000,
	DIVIDING_ON_CORE = 0x10009b0,
	DIVIDING_ON_ATOM = 0x10003cd,
};

/* The names that end in NEW are there because no libpfm4 can know them. */
static void import(void)
{
	const char *lists = scratch_folder(), *folder = scratch_folder();

	setenv("VENDOR", folder, 1);

	char *back = getcwd(NULL, 0);
	CHECK(back && !chdir(folder));
	write_file("mapfile.csv", "GenuineIntel-6-(BD|97),V1,/big.json,hybridcore,0x40,0x3,Core\n"
	                          "GenuineIntel-6-(BD|97),V1,/small.json,hybridcore,0x20,0x3,Atom\n"
	                          "GenuineIntel-6-55-[0-7],V1,/xeon.json,core,,,\n"
	                          "GenuineIntel-6-FA,V1,/xeon.json,core,,,\n");
	write_file("big.json", "[{\"EventName\":\"ARITH.DIV_ACTIVE\",\"EventCode\":\"0xb0\",\"UMask\":\"9\","
	                       "\"CounterMask\":\"1\"},"
	                       " {\"EventName\":\"BIG.NEW\",\"EventCode\":\"0xe5\",\"UMask\":\"3\"}]");
	write_file("small.json", "[{\"EventName\":\"ARITH.DIV_ACTIVE\",\"EventCode\":\"0xcd\",\"UMask\":"
	                         "\"3\",\"CounterMask\":\"1\"}]");
	write_file("xeon.json",
	           "[{\"EventName\":\"CPU_CLK_UNHALTED.THREAD\",\"UMask\":\"2\",\"Counter\":\"Fixed counter "
	           "1\"},"
	           " {\"EventName\":\"ANYWHERE.NEW\",\"EventCode\":\"0x51\",\"UMask\":\"1\",\"Counter\":\"0,"
	           "1,2,3\"},"
	           " {\"EventName\":\"RESTRICTED.NEW\",\"EventCode\":\"0xa3\",\"UMask\":\"8\",\"Counter\":"
	           "\"2\"},"
	           " {\"EventName\":\"UNC_M_NEW.RD\",\"Unit\":\"iMC\",\"EventCode\":\"4\",\"UMask\":\"3\"}]");
	write_file("x86/mapfile.csv", "AuthenticAMD-2[56]-[[:xdigit:]]+,v1,zen,core\n");
	write_file("x86/zen/all.json",
	           "[{\"EventName\":\"ex_ret_brn_tkn\",\"EventCode\":\"0xc4\"},"
	           " {\"EventName\":\"wide.new\",\"EventCode\":\"0x1a0\",\"UMask\":\"0x1e\"}]");
	CHECK(!chdir(back));
	free(back);
	setenv("PMUSCOPE_LISTS", lists, 1);
	output_of("./pmuscope import $VENDOR", 0);
	stop_clock();
}

/* Works on one CPU of each core type, the second twice as much. */
static long long count(const char *name)
{
	int set = SET_OF(name);

	context("%s", name);
	OK(PAPI_start(set));
	work_on(CORE_CPU, UNITS);
	work_on(ATOM_CPU, 2 * UNITS);

	long long value = stop_first(set);
	destroy_set(set);
	confine(0, X86_CPUS - 1);
	return value;
}

TEST(hybrid_names_count_on_their_core_types)
{
	import();
	init_verbose();
	CHECK_EQ(count("cpu_core::ARITH.DIV_ACTIVE"), UNITS * rate_of(DIVIDING_ON_CORE));
	CHECK_EQ(count("ARITH.DIV_ACTIVE"),
	         UNITS * (rate_of(DIVIDING_ON_CORE) + 2 * rate_of(DIVIDING_ON_ATOM)));
	CHECK_EQ(count("cpu_core/big.new/u"), UNITS * rate_of(0x3e5));
	CHECK_EQ(count("cpu_core::BIG.NEW:c2:e1"), UNITS * rate_of(0x20403e5));
	CHECK_EQ(count_listed(0, "cpu_core::ARITH.DIV_ACTIVE"), 1);
	CHECK_EQ(count_listed(0, "cpu_atom::ARITH.DIV_ACTIVE"), 1);
	CHECK_EQ(count_listed(0, "BIG.NEW"), 1);
	CHECK_CONTAINS(output_of("papi/stage/bin/papi_native_avail --noqual -i DIV_ACTIVE", 0),
	               "cpu_core::ARITH.DIV_ACTIVE");
	CHECK_CONTAINS(refusal(empty_set(0), "BIG.NEW"), "on every core type");
}

TEST(zen_names_count)
{
	import();
	init_papi();
	CHECK_EQ(count("ex_ret_brn_tkn"), 3 * UNITS * rate_of(0xc4));
	CHECK_EQ(count("wide.new"), 3 * UNITS * rate_of(0x100001ea0));
	CHECK_EQ(count_listed(0, "cpu::ex_ret_brn_tkn"), 1);
}

TEST(xeon_names_count_on_the_cores_and_over_the_units)
{
	import();
	init_papi();
	CHECK_EQ(count("CPU_CLK_UNHALTED.THREAD"), 3 * UNITS * rate_of(INTEL_CYCLES));
	CHECK_EQ(count("RESTRICTED.NEW"), 3 * UNITS * rate_of(0x8a3));
	CHECK_EQ(count("UNC_M_NEW.RD"), 3 * UNITS * (1 + 2));
	CHECK_EQ(count("uncore_imc::UNC_M_NEW.RD:package=1"), 2 * UNITS * (1 + 2));
	CHECK_EQ(count_listed(1, "uncore_imc::UNC_M_NEW.RD"), 1);
}

TEST(unknown_drivers_get_no_restricted_event)
{
	import();
	init_verbose();
	CHECK_EQ(count("ANYWHERE.NEW"), 3 * UNITS * rate_of(0x151));
	CHECK_CONTAINS(refusal(empty_set(0), "RESTRICTED.NEW"), "could put RESTRICTED.NEW on a counter");
}

TEST(every_preset_counts_with_no_list_opened)
{
	char changes[4096];

	import();

	int watcher = inotify_init1(IN_NONBLOCK);
	CHECK(inotify_add_watch(watcher, getenv("PMUSCOPE_LISTS"), IN_OPEN) >= 0);
	init_papi();
	CHECK_EQ(count("PAPI_TOT_INS"), 3 * UNITS);
	CHECK_EQ(read(watcher, changes, sizeof changes), -1);
	CHECK(PAPI_query_named_event("NO.SUCH") != PAPI_OK);
	CHECK(read(watcher, changes, sizeof changes) > 0);
}
