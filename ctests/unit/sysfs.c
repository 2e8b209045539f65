/* SPDX-License-Identifier: BSD-3-Clause */
/* The parsers of a PMU's files: known values, seeded properties, and what a malformed file costs. */
#include "support.h"

#include "kernel/file.h"
#include "machine/scale.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
	ROUNDS = 200
};

static const struct ps_pmu_event *event_of(struct ps_pmu *pmu, const char *name)
{
	const struct ps_pmu_event *event = NULL;

	CHECK_OK(ps_pmu_event(pmu, name, &event, &why));
	return event;
}

static void check_scale(const char *factor, const char *unit, int64_t numerator, int64_t denominator,
                        const char *units)
{
	struct ps_scale scale;

	if (!ps_scale_parse(&scale, factor, unit))
		FAIL("%s %s was refused", factor, unit);
	if (scale.numerator != numerator || scale.denominator != denominator)
		FAIL("%s %s gave %" PRId64 "/%" PRId64, factor, unit, scale.numerator, scale.denominator);
	CHECK_TEXT(scale.units, units);
}

TEST(scales_are_exact)
{
	check_scale("6.103515625e-5", "MiB", 64, 1, "bytes");
	check_scale("3.0517578125e-5", "MiB", 32, 1, "bytes");
	check_scale("2.3283064365386962890625e-10", "Joules", 1953125, 8388608, "nJ");
	check_scale("1.000000e-3", "mWatts", 1, 1000, "mWatts");
	check_scale("256", "", 256, 1, "");
	check_scale("1", "MiB", 1048576, 1, "bytes");
	check_scale(".5E+1", "J", 5000000000, 1, "nJ");
	check_scale("9223372036854775807", "", INT64_MAX, 1, "");
}

TEST(a_drivers_rounding_is_undone_and_nothing_else)
{
	check_scale("3.814697266e-6", "MiB", 4, 1, "bytes");
	check_scale("1.2207e-4", "MiB", 128, 1, "bytes");
	check_scale("1.2208e-4", "MiB", 50003968, 390625, "bytes");
	check_scale("1e-6", "MiB", 16384, 15625, "bytes");
	check_scale("4.00001", "", 400001, 100000, "");
}

TEST(malformed_scales_are_refused)
{
	static const char *const factors[] = {"",
	                                      ".",
	                                      "0",
	                                      "0.0",
	                                      "-1",
	                                      "1,5",
	                                      "1.2.3",
	                                      "e5",
	                                      "1e",
	                                      "1e+",
	                                      "1e5x",
	                                      "nan",
	                                      "inf",
	                                      "0x10",
	                                      "1e-30",
	                                      "1e30",
	                                      "1e4294967296",
	                                      "9223372036854775808",
	                                      "1234567890123456789012345678901234567891"};
	struct ps_scale scale;

	for (size_t i = 0; i < PS_COUNT(factors); i++)
		if (ps_scale_parse(&scale, factors[i], ""))
			FAIL("\"%s\" was accepted", factors[i]);
}

/* printf writes a binary fraction without loss, so it must come back as that very fraction. */
TEST(any_binary_fraction_reads_back)
{
	char text[128];

	for (int round = 0; round < 10 * ROUNDS; round++) {
		int64_t odd = 2 * (int64_t)random_below(1U << 20) + 1;
		int64_t power = INT64_C(1) << random_below(40);

		snprintf(text, sizeof text, round % 2 ? "%.45e" : "%.45f", (double)odd / (double)power);
		check_scale(text, "", odd, power, "");
	}
}

TEST(scales_ignore_the_locale)
{
	if (!setlocale(LC_NUMERIC, "de_DE.UTF-8") && !setlocale(LC_NUMERIC, "fr_FR.UTF-8"))
		skip("no locale with a decimal comma is installed");
	check_scale("6.103515625e-5", "MiB", 64, 1, "bytes");
	setlocale(LC_NUMERIC, "C");
}

/* Writes a format file for some bits, and gives the word that it names. */
static unsigned put_format(const char *root, int number, uint64_t bits)
{
	static const char *const words[] = {"config", "config1", "config2", "config3", "config4"};
	unsigned word = random_below(PS_COUNT(words));
	struct ps_cpuset ranges = {.words = {bits}};
	char path[64];
	char text[256];

	snprintf(path, sizeof path, "cpu/format/field%d", number);
	snprintf(text, sizeof text, "%s:%s", words[word], cpus_text(&ranges));
	put_pmu_file(root, path, text);
	return word;
}

static void check_field(struct ps_pmu *pmu, const char *term, unsigned word, uint64_t bits)
{
	int width = __builtin_popcountll(bits);
	uint64_t value = random_bits() >> (64 - width);
	struct ps_encoding expected = {0};
	char terms[64];

	for (int i = 0; i < PS_CONFIG_WORDS; i++)
		expected.config[i] = random_bits();
	struct ps_encoding encoding = expected;
	expected.config[word] &= ~bits;
	for (int bit = 0, next = 0; bit < 64; bit++)
		if (bits >> bit & 1)
			expected.config[word] |= (value >> next++ & 1) << bit;

	snprintf(terms, sizeof terms, value % 2 ? "%s=%" PRIu64 : "%s=0x%" PRIX64, term, value);
	CHECK_OK(ps_pmu_set_terms(pmu, &encoding, terms, &why));
	if (width < 64)
		CHECK_REFUSED(ps_pmu_set_term(pmu, &encoding, term, UINT64_C(1) << width, &why),
		              PS_BAD_QUALIFIER, "too large");
	CHECK(memcmp(encoding.config, expected.config, sizeof expected.config) == 0);
}

TEST(any_field_takes_its_value_and_leaves_the_rest)
{
	const char *root = describe("intel");
	uint64_t bits[ROUNDS];
	unsigned words[ROUNDS];
	char term[32];

	for (int i = 0; i < ROUNDS; i++) {
		bits[i] = i ? (random_bits() | 1) << random_below(64) : UINT64_MAX;
		words[i] = put_format(root, i, bits[i]);
	}
	struct ps_machine *machine = open_machine(root);
	for (int i = 0; i < ROUNDS; i++) {
		snprintf(term, sizeof term, "Field%d", i);
		check_field(pmu_named(machine, "cpu"), term, words[i], bits[i]);
	}
	ps_machine_close(machine);
}

TEST(split_fields_fill_from_the_low_range)
{
	struct ps_machine *machine = open_machine(describe("rome"));
	struct ps_pmu *fabric = pmu_named(machine, "amd_df");
	struct ps_encoding encoding = {0};

	CHECK_OK(ps_pmu_set_terms(fabric, &encoding, "event=0x31c7, umask=56,config2", &why));
	CHECK_EQ(encoding.config[0], 0x18000001000038c7);
	CHECK_EQ(encoding.config[2], 1);
	CHECK_REFUSED(ps_pmu_set_terms(fabric, &encoding, "umask=0,evnt=1", &why), PS_BAD_QUALIFIER,
	              "it has event, umask");
	CHECK_REFUSED(ps_pmu_set_terms(fabric, &encoding, "umask=-1", &why), PS_BAD_QUALIFIER,
	              "takes a number");
	CHECK_REFUSED(ps_pmu_set_terms(fabric, &encoding, "umask=", &why), PS_BAD_QUALIFIER,
	              "takes a number");
	CHECK_REFUSED(ps_pmu_set_terms(fabric, &encoding, "config=0x10000000000000000", &why),
	              PS_BAD_QUALIFIER, "64 bits");
	CHECK_REFUSED(ps_pmu_set_terms(fabric, &encoding, "umask=0,,event=1", &why), PS_INVALID,
	              "not a list");
	CHECK_EQ(encoding.config[0], 0x18000001000038c7);
	ps_machine_close(machine);
}

TEST(a_parameter_must_be_given)
{
	struct ps_machine *machine = open_machine(describe("power9"));
	struct ps_pmu *pmu = pmu_named(machine, "hv_24x7");
	struct ps_encoding encoding = {0};
	const struct ps_pmu_event *event = event_of(pmu, "hpm_pcyc");
	char terms[128];

	CHECK_TEXT(event->name, "HPM_PCYC");
	CHECK_REFUSED(ps_pmu_set_terms(pmu, &encoding, event->terms, &why), PS_INCOMPLETE,
	              ":domain=N:core=N:lpar=N");
	snprintf(terms, sizeof terms, "%s,domain=2,CORE=5,lpar=0", event->terms);
	CHECK_OK(ps_pmu_set_terms(pmu, &encoding, terms, &why));
	CHECK_EQ(encoding.config[0], 0x2000050002);
	ps_machine_close(machine);
}

TEST(side_files_are_not_events)
{
	const char *root = describe("xeon");
	const char *const *names;
	size_t count;

	put_pmu_file(root, "power/events/energy-ram.per-pkg", "1");
	put_pmu_file(root, "power/events/L1.dotted", "event=9");
	struct ps_machine *machine = open_machine(root);
	struct ps_pmu *power = pmu_named(machine, "power");
	CHECK_OK(ps_pmu_event_names(power, &names, &count, &why));
	CHECK_EQ(count, 3);
	CHECK_TEXT(names[2], "L1.dotted");
	CHECK(event_of(power, "energy-ram")->per_package);

	const struct ps_pmu_event *event = event_of(power, "Energy-Pkg");
	CHECK_EQ(event->numerator, 1953125);
	CHECK_EQ(event->denominator, 8388608);
	CHECK_TEXT(event->units, "nJ");
	CHECK(!(event->per_package || event->is_level));
	CHECK(event_of(pmu_named(machine, "msr"), "cpu_thermal_margin")->is_level);
	CHECK_REFUSED(ps_pmu_event(power, "energy-pkg.scale", &event, &why), PS_NO_EVENT, "no event");
	CHECK_REFUSED(ps_pmu_event(power, "../type", &event, &why), PS_NO_EVENT, "no event");
	CHECK_OK(ps_pmu_event_names(pmu_named(machine, "uncore_cha_0"), &names, &count, &why));
	CHECK_EQ(count, 0);
	ps_machine_close(machine);
}

TEST(a_malformed_file_costs_one_event)
{
	static const struct {
		const char *file, *text, *event, *reason;
	} faults[] = {
	        {"cpu/events/a", "", "a", "events/a is malformed"},
	        {"cpu/events/b", "event=0x100", "b", "too large"},
	        {"cpu/events/c", "event=0x3c,nonsense=1", "c", "no term named nonsense"},
	        {"cpu/events/d", "event=3c", "d", "takes a number"},
	        {"cpu/events/e/folder", "", "e", "Is a directory"},
	        {"cpu/events/cache-misses.scale", "1,5", "cache-misses", "cache-misses.scale is malformed"},
	        {"cpu/events/branch-misses.unit", "a\033[2Jb", "branch-misses",
	         "branch-misses.unit is malformed"},
	        {"cpu/format/ldlat", "config9:0-15", "mem-loads", "format/ldlat is malformed"},
	};
	const char *root = describe("intel");
	const struct ps_pmu_event *event;

	for (size_t i = 0; i < PS_COUNT(faults); i++)
		put_pmu_file(root, faults[i].file, faults[i].text);
	struct ps_machine *machine = open_machine(root);
	struct ps_pmu *pmu = pmu_named(machine, "cpu");
	for (size_t i = 0; i < PS_COUNT(faults); i++)
		CHECK_REFUSED(ps_pmu_event(pmu, faults[i].event, &event, &why), PS_INVALID, faults[i].reason);
	CHECK_TEXT(event_of(pmu, "instructions")->terms, "event=0xc0");
	ps_machine_close(machine);
}

static void garble(char *text, size_t size, const char *original)
{
	static const char likely[] = "0123456789xe-.,:=? \n";
	size_t length = (size_t)snprintf(text, size, "%s", original);

	for (unsigned changes = 1 + random_below(3); changes; changes--) {
		char *place = &text[random_below((unsigned)length)];
		*place = (char)(random_below(4) ? likely[random_below(sizeof likely)]
		                                : (int)random_below(256));
	}
}

/* What the first memory controller gives for its read event, once a file of it is garbled. */
static int use_controller(struct ps_machine *machine, const char *name)
{
	const struct ps_pmu_event *event;
	const struct ps_unit *units;
	struct ps_pmu *pmu;
	size_t count;
	int cause = ps_machine_find_pmu(machine, name, &pmu, &why);

	if (!cause)
		cause = ps_machine_units(machine, pmu, &units, &count, &why);
	if (!cause)
		cause = ps_pmu_event(pmu, "cas_count_read", &event, &why);
	if (!cause)
		CHECK(event->numerator > 0 && event->denominator > 0);
	return cause;
}

TEST(any_garbled_file_is_read_or_refused_by_name)
{
	static const char *const files[][2] = {
	        {"uncore_imc_0/type", "12"},
	        {"uncore_imc_0/cpumask", "0,8"},
	        {"uncore_imc_0/format/umask", "config:8-15"},
	        {"uncore_imc_0/events/cas_count_read", "event=0x04,umask=0x03"},
	        {"uncore_imc_0/events/cas_count_read.scale", "6.103515625e-5"},
	        {"uncore_imc_0/events/cas_count_read.unit", "MiB"},
	};
	const char *root = describe("xeon");
	char text[64];
	int refused = 0;

	for (int round = 0; round < 3 * ROUNDS; round++) {
		const char *const *file = files[random_below(PS_COUNT(files))];

		garble(text, sizeof text, file[1]);
		put_pmu_file(root, file[0], text);
		struct ps_machine *machine = open_machine(root);
		int cause = use_controller(machine, "uncore_imc_0");
		if (cause)
			CHECK_REFUSED(cause, PS_INVALID, "/uncore_imc_0/");
		refused += cause != PS_OK;
		CHECK_OK(use_controller(machine, "uncore_imc_1"));
		ps_machine_close(machine);
		put_pmu_file(root, file[0], file[1]);
	}
	CHECK_RANGE(refused, ROUNDS, 3 * ROUNDS - 1);
}

TEST(files_are_tidied_and_bounded)
{
	static const char odd[] = " event=0x3c\0\r\n\0";
	const char *folder = scratch_folder();
	char path[512];
	char text[16];

	snprintf(path, sizeof path, "%s/odd", folder);
	FILE *file = fopen(path, "we");
	CHECK_EQ(fwrite(odd, sizeof odd - 1, 1, file), 1);
	CHECK_EQ(fclose(file), 0);
	CHECK_EQ(ps_file_read(folder, "odd", text, sizeof text), 0);
	CHECK_TEXT(text, "event=0x3c");

	put_file(folder, "full", "123456789012345");
	CHECK_EQ(ps_file_read(folder, "full", text, sizeof text), 0);
	CHECK_EQ(ps_file_read(folder, "full", text, sizeof text - 1), -EFBIG);
	CHECK_EQ(ps_file_read("/dev", "zero", text, sizeof text), -EFBIG);
	CHECK_EQ(ps_file_read_start(folder, "full", text, 4), 0);
	CHECK_TEXT(text, "123");

	snprintf(path, sizeof path, "%s/pipe", folder);
	CHECK_EQ(mkfifo(path, S_IRWXU), 0);
	CHECK_EQ(ps_file_read(folder, "pipe", text, sizeof text), 0);
	CHECK_TEXT(text, "");
}
