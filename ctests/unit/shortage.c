/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Descriptors or memory run out at each request in turn, and later come back. Every answer meanwhile is the
 * right one or names the shortage, and every answer afterwards is the right one.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event_support.h"
#include "kernel/file.h"
#include "probe/capability.h"
#include "probe/quirk.h"

enum {
	MAX_QUESTIONS = 16
};

static enum {
	NOTHING,
	DESCRIPTORS,
	MEMORY
} scarce;
static int granted, refused; /* how many more requests succeed, and how many have not */

static bool lacks(unsigned resource)
{
	if (scarce != resource || granted-- > 0)
		return false;
	refused++;
	errno = resource == MEMORY ? ENOMEM : EMFILE;
	return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names */
__typeof__(open) __real_open, __wrap_open;
__typeof__(opendir) __real_opendir, __wrap_opendir;
__typeof__(access) __real_access, __wrap_access;
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;

int __wrap_open(const char *path, int flags, ...)
{
	return lacks(DESCRIPTORS) ? -1 : __real_open(path, flags, S_IRUSR | S_IWUSR);
}

DIR *__wrap_opendir(const char *path)
{
	return lacks(DESCRIPTORS) ? NULL : __real_opendir(path);
}

/* The kernel takes memory to look a path up. */
int __wrap_access(const char *path, int mode)
{
	return lacks(MEMORY) ? -1 : __real_access(path, mode);
}

void *__wrap_malloc(size_t size)
{
	return lacks(MEMORY) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return lacks(MEMORY) ? NULL : __real_calloc(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

/* A core has six counters. */
static int judge(const struct perf_event_attr *attr, int group)
{
	if (attr->size < PERF_ATTR_SIZE_VER0)
		return E2BIG;
	if (lacks(DESCRIPTORS))
		return errno;
	return group >= 0 && kernel.descriptors >= 6 ? EINVAL : 0;
}

/* Returns the cause. */
static int ask(struct ps_catalog *asked, const char *name, struct ps_text *answer)
{
	struct ps_meaning meaning;
	int cause = ps_catalog_resolve(asked, PS_ANY_SIDE, name, &meaning, &why);

	ps_text_clear(answer);
	if (cause)
		ps_text_add(answer, why.text);
	for (size_t i = 0; !cause && i < meaning.count; i++) {
		plan = meaning.plans[i];
		ps_text_join(answer, "; ", counters_text());
	}
	plan = NULL;
	if (!cause)
		ps_meaning_free(&meaning);
	return cause;
}

/* All but the quirks at the end, some of whose probes need a kernel that counts. */
static void ask_capabilities(struct ps_capabilities *capabilities, struct ps_text *answer)
{
	ps_text_clear(answer);
	for (size_t i = 0; i < ps_capabilities_count(capabilities) - ps_quirk_count; i++) {
		const struct ps_capability *capability = ps_capabilities_at(capabilities, i);

		if (capability)
			ps_text_join(answer, " ", capability->string);
	}
}

static struct ps_settings settings;
static const char *const *questions;
static struct ps_text right[MAX_QUESTIONS], right_capabilities;

static void check_answers(struct ps_catalog *asked, bool is_short)
{
	struct ps_text answer;

	for (size_t i = 0; questions[i]; i++) {
		int cause = ask(asked, questions[i], &answer);

		if (!is_short || !ps_is_shortage(cause))
			CHECK_TEXT(answer.data, right[i].data);
	}
}

/* False if there were no more requests than that. */
static bool run_short(unsigned resource, int requests)
{
	struct ps_capabilities *capabilities = NULL;
	struct ps_catalog *opened = NULL;
	struct ps_text answer;

	context("after %d requests for %s", requests, resource == MEMORY ? "memory" : "descriptors");
	granted = requests;
	refused = 0;
	scarce = resource;

	int cause = ps_catalog_open(&opened, &settings, &why);
	if (!cause) {
		check_answers(opened, true);
		cause = ps_capabilities_new(&capabilities, ps_catalog_prober(opened), false, &why);
	}
	if (!cause)
		ask_capabilities(capabilities, &answer);
	scarce = NOTHING;
	CHECK(!cause || ps_is_shortage(cause));
	if (opened)
		check_answers(opened, false);
	if (capabilities) {
		ask_capabilities(capabilities, &answer);
		CHECK_TEXT(answer.data, right_capabilities.data);
	}
	ps_capabilities_free(capabilities);
	ps_catalog_close(opened);
	return refused;
}

static void learn_right_answers(void)
{
	struct ps_capabilities *capabilities = NULL;
	struct ps_catalog *opened = NULL;

	CHECK_OK(ps_catalog_open(&opened, &settings, &why));
	for (size_t i = 0; questions[i]; i++) {
		context("%s", questions[i]);
		CHECK_OK(ask(opened, questions[i], &right[i]));
	}
	CHECK_OK(ps_capabilities_new(&capabilities, ps_catalog_prober(opened), false, &why));
	ask_capabilities(capabilities, &right_capabilities);
	ps_capabilities_free(capabilities);
	ps_catalog_close(opened);
}

static void sweep(const char *root, const char *const *names)
{
	settings.sysroot = root;
	questions = names;
	kernel.judge = judge;
	boot(root);
	learn_right_answers();
	for (unsigned resource = DESCRIPTORS; resource <= MEMORY; resource++) {
		int requests = 0;

		while (run_short(resource, requests))
			requests++;
		note("%d requests", requests);
		CHECK(requests > 10);
	}
}
#define SWEEP(root, ...) sweep(root, (const char *const[]){__VA_ARGS__, NULL})

TEST(a_server)
{
	SWEEP(describe("xeon"), "PAPI_DP_OPS", "concept::SLOTS", "cycles", "cpu::instructions", "msr::tsc",
	      "concept::ENERGY_PACKAGE:package=1", "uncore_imc_0::cas_count_read", "cpu/edge,event=0xc3/u",
	      "imc/cas_count_read/:c1");
}

TEST(several_core_types)
{
	SWEEP(describe("alderlake"), "PAPI_TOT_INS", "PAPI_L2_TCM", "branch-misses",
	      "cpu_core::topdown-retiring");
}

TEST(a_hybrid_that_was_made_with_one_core_type)
{
	const char *root = describe("alderlake", "offline 8-15");

	put_file(root, "sys/devices/system/cpu/present", "0-7");
	SWEEP(root, "PAPI_TOT_INS", "branch-misses");
}

TEST(a_core_pmu_of_an_unknown_name)
{
	SWEEP(describe("vm", "pmu stranger amd-core cpus=%core"), "stranger::instructions", "cycles");
}

TEST(arm)
{
	SWEEP(describe("arm"), "PAPI_L1_DCM", "PAPI_BR_MSP", "inst_retired", "perf::BRANCH-MISSES");
}

TEST(a_core_that_only_papis_table_knows)
{
	kernel.libpfm4 = "hsw";
	SWEEP(describe("intel", "model=60"), "PAPI_L1_DCM", "PAPI_BR_NTK", "hsw::L1D:REPLACEMENT");
}

TEST(a_users_files)
{
	const char *root = describe("intel");

	kernel.libpfm4 = "skx";
	enter_scratch_folder();
	put_file(root, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "3000000");
	write_file("tables/site.table", "format 1\nmatch any\nevent A branch-misses\nBR_MSP = 2 * A\n");
	write_file("presets.csv",
	           "CPU,skx\nPRESET,PAPI_BR_MSP,NOT_DERIVED,r22\nPRESET,PAPI_TOT_INS,DERIVED_ADD,r11,r22\n");
	write_file("user.csv",
	           "CPU,perf\nEVENT,RATE,DERIVED_PS,cycles,PAPI_TOT_INS\nEVENT,MORE,NOT_DERIVED,msr::tsc\n");
	settings = (struct ps_settings){
	        .tables = "tables", .preset_file = "presets.csv", .user_file = "user.csv"};
	SWEEP(root, "PAPI_BR_MSP", "PAPI_TOT_INS", "RATE", "MORE");
}
