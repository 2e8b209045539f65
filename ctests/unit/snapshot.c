/* SPDX-License-Identifier: BSD-3-Clause */
/* A snapshot must replay as the machine that it was taken of, and hold nothing else. */
#include "support.h"

#include "kernel/file.h"
#include "machine/snapshot.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void print_events(FILE *out, struct ps_pmu *pmu)
{
	const char *const *names;
	size_t count;

	CHECK_OK(ps_pmu_event_names(pmu, &names, &count, &why));
	for (size_t i = 0; i < count; i++) {
		const struct ps_pmu_event *event;
		struct ps_encoding encoding = {0};
		int cause = ps_pmu_event(pmu, names[i], &event, &why);

		fprintf(out, " event %s %d", names[i], cause);
		if (cause)
			continue;
		cause = ps_pmu_set_terms(pmu, &encoding, event->terms, &why);
		fprintf(out, " %d %" PRIx64 " %" PRIx64 " %" PRId64 "/%" PRId64 " %s %d %d\n", cause,
		        encoding.config[0], encoding.config[1], event->numerator, event->denominator,
		        event->units, event->is_level, event->per_package);
	}
}

static void print_pmu(FILE *out, struct ps_machine *machine, size_t index)
{
	const struct ps_unit *units;
	struct ps_pmu *pmu;
	char precise[16];
	size_t count;

	int cause = ps_machine_pmu(machine, index, &pmu, &why);
	fprintf(out, "pmu %s %d\n", ps_machine_pmu_name(machine, index), cause);
	if (cause)
		return;
	ps_pmu_attribute(pmu, "caps/max_precise", precise, sizeof precise);
	fprintf(out, " %u %d %s %s %u %u %u %s\n", pmu->type, pmu->kind, cpus_text(&pmu->cpus),
	        pmu->identity.vendor, pmu->identity.family, pmu->identity.model, pmu->identity.stepping,
	        precise);
	print_events(out, pmu);
	CHECK_OK(ps_machine_units(machine, pmu, &units, &count, &why));
	for (size_t i = 0; i < count; i++)
		fprintf(out, " unit %d %s\n", units[i].scope, cpus_text(&units[i].cpus));
}

/* All that the machine can be asked, as a text for the caller to free. */
static char *answers(const char *root)
{
	struct ps_machine *machine = open_machine(root);
	const struct ps_policy *policy = ps_machine_policy(machine);
	char release[128];
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	CHECK_EQ(ps_file_read(ps_machine_root(machine), "proc/sys/kernel/osrelease", release, sizeof release),
	         0);
	fprintf(out, "%s %d %d %d %" PRIx64 "\n", release, policy->paranoid, policy->watchdog, policy->rdpmc,
	        policy->rdpmc_bit);
	for (enum ps_domain_type type = 0; type < PS_DOMAIN_TYPES; type++) {
		const struct ps_domain *domains;
		size_t count;

		CHECK_OK(ps_machine_domains(machine, type, &domains, &count, &why));
		for (size_t i = 0; i < count; i++)
			fprintf(out, "%s %s\n", ps_domain_type_name(type), cpus_text(&domains[i].cpus));
	}
	for (size_t i = 0; i < ps_machine_pmu_count(machine); i++)
		print_pmu(out, machine, i);
	CHECK_EQ(fclose(out), 0);
	ps_machine_close(machine);
	return text;
}

static int take(const char *root, const char *folder)
{
	struct ps_machine *machine = open_machine(root);
	int cause = ps_machine_snapshot(machine, folder, &why);

	ps_machine_close(machine);
	return cause;
}

static void check_replays(const char *root)
{
	const char *folder = scratch_folder();

	CHECK_OK(take(root, folder));
	char *original = answers(root);
	char *replayed = answers(folder);
	CHECK_TEXT(replayed, original);
	free(original);
	free(replayed);
}

TEST(this_machine_replays)
{
	check_replays(NULL);
}

TEST(described_machines_replay)
{
	static const char *const names[] = {"cascadelake-ap", "genoa",   "arrowlake", "biglittle",
	                                    "kunpeng",        "centriq", "neoverse",  "power9"};

	for (size_t i = 0; i < PS_COUNT(names); i++)
		check_replays(describe(names[i]));
	check_replays(describe("grace", "file proc/sys/kernel/perf_user_access 1"));
	check_replays(describe("xeon", "offline 0,9", "file proc/sys/kernel/nmi_watchdog 1"));
}

TEST(faults_replay_too)
{
	const char *root = describe("xeon");

	put_pmu_file(root, "uncore_imc_1/type", "many");
	put_pmu_file(root, "uncore_imc_2/events/cas_count_read.scale", NULL);
	put_pmu_file(root, "uncore_imc_2/events/cas_count_read.scale/unreadable", "");
	check_replays(root);
}

TEST(nothing_private_is_copied)
{
	const char *root = describe("arm");
	const char *folder = scratch_folder();
	char text[256];

	put_file(root, "proc/cpuinfo",
	         "processor\t: 0\nFeatures\t: fp\nCPU part\t: 0xd0c\n\nSerial\t\t: 1234abcd");
	put_file(root, "proc/sys/kernel/hostname", "secret");
	put_pmu_file(root, "armv8_pmuv3_0/uevent", "secret");
	CHECK_OK(take(root, folder));
	CHECK_EQ(ps_file_read(folder, "proc/cpuinfo", text, sizeof text), 0);
	CHECK_TEXT(text, "processor\t: 0\nFeatures\t: fp\nCPU part\t: 0xd0c");
	CHECK(ps_file_absent(ps_file_find(folder, "proc/sys/kernel/hostname")));
	CHECK(ps_file_absent(ps_file_find(folder, "sys/bus/event_source/devices/armv8_pmuv3_0/uevent")));
}

TEST(nothing_is_overwritten)
{
	const char *folder = scratch_folder();
	char path[512];

	put_file(folder, ".notes", "mine");
	CHECK_REFUSED(take(NULL, folder), PS_INVALID, "is not empty");
	CHECK(ps_file_absent(ps_file_find(folder, PS_SNAPSHOT_FILE)));
	snprintf(path, sizeof path, "%s/.notes", folder);
	CHECK_REFUSED(take(NULL, path), PS_SYSTEM, "Not a directory");
	snprintf(path, sizeof path, "%s/no/such", folder);
	CHECK_REFUSED(take(NULL, path), PS_SYSTEM, "No such file");
	snprintf(path, sizeof path, "%s/new", folder);
	CHECK_OK(take(NULL, path));
	CHECK_REFUSED(take(NULL, path), PS_INVALID, "is not empty");
}

TEST(an_unfinished_snapshot_is_refused)
{
	const char *root = describe("xeon");
	const char *folder = scratch_folder();
	struct ps_machine *machine;
	struct rlimit before;

	CHECK_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
	struct rlimit tiny = {20, before.rlim_max};
	signal(SIGXFSZ, SIG_IGN);
	CHECK_EQ(setrlimit(RLIMIT_FSIZE, &tiny), 0);
	int cause = take(root, folder);
	CHECK_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
	CHECK_REFUSED(cause, PS_SYSTEM, "cannot write");
	CHECK_REFUSED(ps_machine_open(&machine, folder, &why), PS_INVALID, "never finished");
}

TEST(the_format_is_checked)
{
	const char *folder = scratch_folder();
	struct ps_machine *machine;
	char text[32];

	CHECK_OK(take(NULL, folder));
	CHECK_EQ(ps_file_read(folder, PS_SNAPSHOT_FILE, text, sizeof text), 0);
	CHECK_TEXT(text, "format 1");
	put_file(folder, PS_SNAPSHOT_FILE,
	         "\xef\xbb\xbf"
	         "format 1\r");
	ps_machine_close(open_machine(folder));
	put_file(folder, PS_SNAPSHOT_FILE, "format 2");
	CHECK_REFUSED(ps_machine_open(&machine, folder, &why), PS_UNSUPPORTED,
	              "format 2, and this release reads");
	put_file(folder, PS_SNAPSHOT_FILE, "format one");
	CHECK_REFUSED(ps_machine_open(&machine, folder, &why), PS_INVALID, "malformed");
}
