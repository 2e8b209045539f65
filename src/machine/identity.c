/* SPDX-License-Identifier: BSD-3-Clause */
/* Which core a CPU is. Arm tells for each CPU; elsewhere all are alike, and the first speaks for them. */
#include "machine/private.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LARGEST_MIXED = 32 /* CPUs. Larger machines have one kind of core, or each kind's CPUs together */
};

/* The value of the line "key : value", or "". It runs to the end of the text. */
static const char *value_of(const char *cpuinfo, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
		if (strncmp(line, key, length) == 0) {
			const char *colon = line + length + strspn(line + length, " \t");
			if (*colon == ':')
				return colon + 1 + strspn(colon + 1, " \t");
		}
		line += strcspn(line, "\n");
	}
	return "";
}

static unsigned number_at(const char *text, unsigned base)
{
	uint64_t value;

	if (strncmp(text, "0x", 2) == 0) {
		text += 2;
		base = 16;
	}
	return ps_take_digits(&text, base, &value) && value <= UINT32_MAX ? (unsigned)value : 0;
}

static unsigned number_of(const char *cpuinfo, const char *key)
{
	return number_at(value_of(cpuinfo, key), 10);
}

static void parse_cpuinfo(const char *cpuinfo, const struct ps_cpuset *cpus, struct ps_identity *identity)
{
	const char *vendor = value_of(cpuinfo, "vendor_id");
	const char *pvr = strstr(value_of(cpuinfo, "revision"), "(pvr ");

	if (*value_of(cpuinfo, "cpu family")) {
		snprintf(identity->vendor, sizeof identity->vendor, "%.*s", (int)strcspn(vendor, "\r\n"),
		         vendor);
		identity->maker = !strcmp(identity->vendor, "GenuineIntel")   ? PS_INTEL
		                  : !strcmp(identity->vendor, "AuthenticAMD") ? PS_AMD
		                                                              : PS_OTHER_MAKER;
		identity->family = number_of(cpuinfo, "cpu family");
		identity->model = number_of(cpuinfo, "model");
		identity->stepping = number_of(cpuinfo, "stepping");
		identity->is_virtual = strstr(value_of(cpuinfo, "flags"), "hypervisor") != NULL;
	} else if (pvr) {
		*identity = (struct ps_identity){
		        .vendor = "power", .model = number_at(pvr + strlen("(pvr "), 16), .maker = PS_POWER};
	} else if (*value_of(cpuinfo, "CPU implementer") || *value_of(cpuinfo, "Features")) {
		*identity = (struct ps_identity){.vendor = "arm", .maker = PS_ARM};
		if (!ps_cpuset_has(cpus, (int)number_of(cpuinfo, "processor")))
			return; /* it describes a core of another type */
		identity->family = number_of(cpuinfo, "CPU implementer");
		identity->model = number_of(cpuinfo, "CPU part");
		identity->stepping =
		        number_of(cpuinfo, "CPU variant") << 4 | number_of(cpuinfo, "CPU revision");
	}
}

/* Returns 0 or -errno. */
static int read_midr(const char *root, int cpu, struct ps_identity *identity)
{
	char path[PS_MAX_PATH];
	char text[32];
	uint64_t midr;

	snprintf(path, sizeof path, PS_CPU_FOLDER "/cpu%d/" PS_MIDR_FILE, cpu);
	int result = ps_file_read(root, path, text, sizeof text);
	if (result)
		return result;
	if (!ps_parse_number(text, &midr))
		return -EINVAL;
	*identity = (struct ps_identity){.vendor = "arm",
	                                 .family = midr >> 24 & 0xff,
	                                 .model = midr >> 4 & 0xfff,
	                                 .stepping = (unsigned)((midr >> 16 & 0xf0) | (midr & 0xf)),
	                                 .maker = PS_ARM};
	return 0;
}

/* Firmware may describe one PMU for several kinds of core. Then only what all Arm cores have is sure. */
static int compare_others(const char *root, const struct ps_cpuset *cpus, struct ps_identity *identity)
{
	bool asks_all = ps_cpuset_count(cpus) <= LARGEST_MIXED;
	struct ps_identity other;

	for (int cpu = ps_cpuset_next(cpus, -1); (cpu = ps_cpuset_next(cpus, cpu)) >= 0;) {
		int result =
		        asks_all || ps_cpuset_next(cpus, cpu) < 0 ? read_midr(root, cpu, &other) : -ENOENT;

		if (ps_file_exhausted(result))
			return result;
		if (!result && (other.family != identity->family || other.model != identity->model)) {
			*identity = (struct ps_identity){.vendor = "arm", .maker = PS_ARM, .is_mixed = true};
			break;
		}
	}
	return 0;
}

/* Returns 0 or -errno. */
static int identify_by_cpuinfo(const char *root, const struct ps_cpuset *cpus, struct ps_identity *identity)
{
	char *cpuinfo = malloc(PS_MAX_TEXT);
	int result = cpuinfo ? ps_read_cpuinfo(root, cpuinfo) : -ENOMEM;

	if (!result)
		parse_cpuinfo(cpuinfo, cpus, identity);
	free(cpuinfo);
	return result;
}

int ps_identity_read(const char *root, const struct ps_cpuset *cpus, struct ps_identity *identity,
                     struct ps_error *error)
{
	int cpu = ps_cpuset_next(cpus, -1);

	*identity = (struct ps_identity){0};
	int result = cpu < 0 ? -ENOENT : read_midr(root, cpu, identity);
	if (!result && !(result = compare_others(root, cpus, identity)))
		return PS_OK;
	if (!ps_file_exhausted(result))
		result = identify_by_cpuinfo(root, cpus, identity);
	return ps_file_exhausted(result) ? ps_file_fail(error, result, root, "proc/cpuinfo") : PS_OK;
}

void ps_machine_processor_name(const struct ps_machine *machine, char *name, size_t size)
{
	/* The first line that the file has decides. */
	static const struct {
		const char *key, *before, *ends;
	} lines[] = {
	        {"uarch", "RISC-V ", "\r\n"}, {"isa", "RISC-V ", "_\r\n"}, {"model name", "", "\r\n"},
	        {"Model Name", "", "\r\n"},   {"cpu", "", " ,\r\n"},       {"vendor_id", "", "\r\n"},
	};
	char text[PS_MAX_TEXT];

	*name = '\0';
	if (ps_read_cpuinfo(machine->root, text))
		return;
	for (size_t i = 0; !*name && i < PS_COUNT(lines); i++) {
		const char *value = value_of(text, lines[i].key);
		int length = (int)strcspn(value, lines[i].ends);

		/* MIPS has a line "isa" too. */
		if (length && (!*lines[i].before || *value_of(text, "hart")))
			snprintf(name, size, "%s%.*s", lines[i].before, length, value);
	}
}

/* With 0, errno tells a file that could not be read from one that does not say. */
unsigned ps_machine_megahertz(const struct ps_machine *machine)
{
	char text[PS_MAX_TEXT];
	int result = ps_file_read(machine->root, PS_MAX_FREQUENCY_FILE, text, sizeof text);
	bool has_maximum = !result;

	if (!has_maximum && !ps_file_exhausted(result))
		result = ps_read_cpuinfo(machine->root, text);
	errno = -result;
	if (result)
		return 0;
	if (has_maximum)
		return number_at(text, 10) / 1000;
	return number_of(text, *value_of(text, "cpu MHz") ? "cpu MHz" : "clock");
}

int ps_read_cpuinfo(const char *root, char text[PS_MAX_TEXT])
{
	int result = ps_file_read_start(root, "proc/cpuinfo", text, PS_CPUINFO_START);

	/* Arm's list of features stands before its identity, and can be long. */
	if (!result && *value_of(text, "Features"))
		result = ps_file_read_start(root, "proc/cpuinfo", text, PS_MAX_TEXT);
	char *second = strstr(text, "\nprocessor");
	if (second)
		*second = '\0';
	return result;
}
