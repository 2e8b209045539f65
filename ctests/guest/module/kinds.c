// SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0
/* The kinds of PMU that the module can pose as. Formats and events are those of Linux's own drivers. */
#include "testpmu.h"

/* clang-format off */
#define FILE(file, text) \
	&(struct perf_pmu_events_attr){ \
		.attr = {{.name = file, .mode = 0444}, perf_event_sysfs_show}, .event_str = text}.attr.attr
#define DIRECTORY(directory, ...) \
	&(struct attribute_group){.name = directory, .attrs = (struct attribute *[]){__VA_ARGS__, NULL}}
#define ATTRIBUTES(...) (const struct attribute_group *[]){__VA_ARGS__, NULL}
#define SCALED(event, terms, scale, unit) FILE(event, terms), FILE(event ".scale", scale), FILE(event ".unit", unit)

#define COMMON_FORMAT FILE("edge", "config:18"), FILE("inv", "config:23"), FILE("cmask", "config:24-31")
#define INTEL_FORMAT(umask, ...) \
	DIRECTORY("format", FILE("event", "config:0-7"), FILE("umask", umask), COMMON_FORMAT, \
		FILE("pc", "config:19"), FILE("offcore_rsp", "config1:0-63"), FILE("ldlat", "config1:0-15"), \
		__VA_ARGS__)
#define FRONTEND FILE("frontend", "config1:0-23")
#define SNOOP FILE("snoop_rsp", "config1:0-63")
#define EQUAL FILE("eq", "config:36")

#define INTEL_EVENTS \
	FILE("cpu-cycles", "event=0x3c"), FILE("instructions", "event=0xc0"), \
	FILE("cache-references", "event=0x2e,umask=0x4f"), FILE("cache-misses", "event=0x2e,umask=0x41"), \
	FILE("branch-instructions", "event=0xc4"), FILE("branch-misses", "event=0xc5"), \
	FILE("ref-cycles", "event=0x00,umask=0x03")
#define TOPDOWN(retiring, bad_spec, fe_bound, be_bound) \
	FILE("topdown-retiring", retiring), FILE("topdown-bad-spec", bad_spec), \
	FILE("topdown-fe-bound", fe_bound), FILE("topdown-be-bound", be_bound)
#define METRICS \
	FILE("slots", "event=0x00,umask=0x4"), \
	TOPDOWN("event=0x00,umask=0x80", "event=0x00,umask=0x81", "event=0x00,umask=0x82", "event=0x00,umask=0x83")
#define MORE_METRICS \
	FILE("topdown-heavy-ops", "event=0x00,umask=0x84"), FILE("topdown-br-mispredict", "event=0x00,umask=0x85"), \
	FILE("topdown-fetch-lat", "event=0x00,umask=0x86"), FILE("topdown-mem-bound", "event=0x00,umask=0x87")

/* As on Alder Lake, big cores have L1D load misses and little cores have L1I loads. */
#define BIG .cache_event = PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, .cache_encoding = 0xe124
#define LITTLE .cache_event = PERF_COUNT_HW_CACHE_L1I, .cache_encoding = 0x380

#define BEFORE_ICELAKE \
	ATTRIBUTES(INTEL_FORMAT("config:8-15", FRONTEND, FILE("any", "config:21")), DIRECTORY("events", INTEL_EVENTS))

const struct kind core_kinds[] = {
	{"plain", BEFORE_ICELAKE, BIG},
	{"intel", BEFORE_ICELAKE, BIG, .fixed = true},
	{"core", ATTRIBUTES(INTEL_FORMAT("config:8-15", FRONTEND), DIRECTORY("events", INTEL_EVENTS, METRICS)),
		BIG, .metrics = true},
	{"atom", ATTRIBUTES(INTEL_FORMAT("config:8-15", SNOOP), DIRECTORY("events", INTEL_EVENTS)), LITTLE},
	{"icelake", ATTRIBUTES(INTEL_FORMAT("config:8-15", FRONTEND), DIRECTORY("events", INTEL_EVENTS, METRICS)),
		BIG, .fixed = true, .metrics = true},
	{"cove", ATTRIBUTES(INTEL_FORMAT("config:8-15", FRONTEND),
			DIRECTORY("events", INTEL_EVENTS, METRICS, MORE_METRICS)),
		BIG, .fixed = true, .metrics = true},
	{"lion", ATTRIBUTES(INTEL_FORMAT("config:8-15,40-47", FRONTEND, EQUAL),
			DIRECTORY("events", INTEL_EVENTS, METRICS, MORE_METRICS)),
		BIG, .fixed = true, .metrics = true},
	{"mont", ATTRIBUTES(INTEL_FORMAT("config:8-15", SNOOP),
			DIRECTORY("events", INTEL_EVENTS, TOPDOWN("event=0xc2", "event=0x73", "event=0x71", "event=0x74"))),
		LITTLE, .fixed = true},
	{"skymont", ATTRIBUTES(INTEL_FORMAT("config:8-15,40-47", SNOOP, EQUAL),
			DIRECTORY("events", INTEL_EVENTS,
				TOPDOWN("event=0xc2,umask=0x02", "event=0x73", "event=0x9c,umask=0x01", "event=0xa4,umask=0x02"))),
		LITTLE, .fixed = true},
	{"zen", ATTRIBUTES(
			DIRECTORY("format", FILE("event", "config:0-7,32-35"), FILE("umask", "config:8-15"), COMMON_FORMAT),
			DIRECTORY("events", FILE("cpu-cycles", "event=0x76"), FILE("instructions", "event=0xc0"),
				FILE("cache-references", "event=0x60,umask=0xff"), FILE("cache-misses", "event=0x64,umask=0x09"),
				FILE("branch-instructions", "event=0xc2"), FILE("branch-misses", "event=0xc3"))),
		BIG, .pairs = true},
	{},
};

#define UNCORE_FORMAT DIRECTORY("format", FILE("event", "config:0-7"), FILE("umask", "config:8-15"))
#define LINES(event, terms) SCALED(event, terms, "6.103515625e-5", "MiB")
#define JOULES(event, terms) SCALED(event, terms, "2.3283064365386962890625e-10", "Joules")
#define IMC ATTRIBUTES(UNCORE_FORMAT, DIRECTORY("events", FILE("clockticks", "event=0x00,umask=0x00"), \
	LINES("cas_count_read", "event=0x04,umask=0x03"), LINES("cas_count_write", "event=0x04,umask=0x0c")))
#define POWER(...) \
	{"power", ATTRIBUTES(DIRECTORY("format", FILE("event", "config:0-7")), DIRECTORY("events", __VA_ARGS__)), \
		.counters = 64, .weight = 1 << 20}

const struct kind intel_uncore_kinds[] = {
	{"uncore_imc_0", IMC, .counters = 4, .weight = 1},
	{"uncore_imc_1", IMC, .counters = 4, .weight = 2},
	{"uncore_imc_free_running_0", ATTRIBUTES(UNCORE_FORMAT, DIRECTORY("events",
			LINES("data_read", "event=0xff,umask=0x20"), LINES("data_write", "event=0xff,umask=0x21"))),
		.counters = 64, .weight = 3},
	POWER(JOULES("energy-pkg", "event=0x02"), JOULES("energy-ram", "event=0x03")),
	{},
};

const struct kind amd_uncore_kinds[] = {
	{"amd_l3", ATTRIBUTES(DIRECTORY("format", FILE("event", "config:0-7"), FILE("umask", "config:8-15"),
			FILE("coreid", "config:42-44"), FILE("enallslices", "config:46"), FILE("enallcores", "config:47"),
			FILE("sliceid", "config:48-50"), FILE("threadmask", "config:56-57"))),
		.counters = 6, .weight = 1},
	{"amd_df", ATTRIBUTES(DIRECTORY("format", FILE("event", "config:0-7,32-35,59-60"), FILE("umask", "config:8-15"))),
		.counters = 4, .weight = 1},
	POWER(JOULES("energy-pkg", "event=0x02")),
	{},
};
/* clang-format on */
