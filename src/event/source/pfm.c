/* SPDX-License-Identifier: BSD-3-Clause */
#include "event/source/pfm.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/file.h"

enum {
	ARM_EVENT_NUMBER = 0xffff,
	MAX_CODES = 8,
};

/* A unit's number ends its name, except in the names that libpfm4 takes from sysfs and in AMD's "_l3". */
static const char *family_of(struct ps_pfm *pfm, const char *name)
{
	const struct ps_machine *machine = pfm->context->machine;
	size_t length = strlen(name), index = ps_machine_first_in(machine, name);

	if (index < ps_machine_pmu_count(machine))
		return ps_machine_pmu_family(machine, index);
	if (length > 3 && !strcmp(name + length - 3, "_l3"))
		return name;
	while (length && ps_is_digit(name[length - 1]))
		length--;
	return ps_arena_copy(&pfm->arena, name, length);
}

static int add_pmu(struct ps_pfm *pfm, const pfm_pmu_info_t *info, struct ps_error *error)
{
	bool is_core = info->type == PFM_PMU_TYPE_CORE;

	if (!info->is_present || info->first_event < 0 || (!is_core && info->type != PFM_PMU_TYPE_UNCORE))
		return PS_OK;

	bool is_confirmed = ps_prober_confirms_libpfm4(pfm->context->prober, info->name, is_core);
	if (!is_core && !is_confirmed)
		return PS_OK;

	const char *family = is_core ? info->name : family_of(pfm, info->name);
	struct ps_pfm_pmu *pmus = family ? ps_make_room(pfm->pmus, pfm->count, sizeof *pmus) : NULL;

	if (!pmus)
		return ps_fail_memory(error);
	pfm->pmus = pmus;
	pmus[pfm->count++] = (struct ps_pfm_pmu){
	        .pfm = pfm,
	        .name = info->name,
	        .family = family,
	        .first_event = info->first_event,
	        .side = is_core ? PS_SIDE_CORE : PS_SIDE_UNCORE,
	        .is_architectural = !strcmp(info->name, "ix86arch"),
	        .is_superseded = !strcmp(info->name, "amd64_fam17h"),
	        .is_confirmed = is_confirmed,
	};
	return PS_OK;
}

/* The library in use may have more PMUs than its header had, so this goes on until it is refused. */
static int find_pmus(struct ps_pfm *pfm, struct ps_error *error)
{
	pfm->count = 0;
	for (unsigned number = 0;; number++) {
		pfm_pmu_info_t info = {.size = sizeof info};
		int result = pfm_get_pmu_info((pfm_pmu_t)number, &info);

		if (result != PFM_SUCCESS && result != PFM_ERR_NOTSUPP)
			break;
		if (result == PFM_SUCCESS && add_pmu(pfm, &info, error))
			return (int)error->cause;
	}
	pfm->has_asked = true;
	return PS_OK;
}

/* It would take a file that it cannot open for a PMU that is not there, and never look again. */
static int check_descriptors(struct ps_error *error)
{
	int result = ps_file_spare();

	return ps_file_exhausted(result) ? ps_fail_errno(error, -result, "start", "libpfm4") : PS_OK;
}

int ps_pfm_start_for_program(struct ps_error *error)
{
	if (!ps_pfm_has_other_users())
		return PS_OK;
	if (check_descriptors(error))
		return (int)error->cause;
	return pfm_initialize() == PFM_ERR_NOMEM ? ps_fail_memory(error) : PS_OK;
}

/*
 * libpfm4 does not count its users, and the program may be one. So it is never terminated here, and is
 * initialised before every use, which costs nothing unless the program has terminated it.
 */
int ps_pfm_start(struct ps_pfm *pfm, struct ps_error *error)
{
	if (!pfm->has_asked && check_descriptors(error))
		return (int)error->cause;

	int result = pfm_initialize();

	if (result == PFM_ERR_NOMEM)
		return ps_fail_memory(error);
	return result != PFM_SUCCESS || pfm->has_asked ? PS_OK : find_pmus(pfm, error);
}

static bool table_names(const struct ps_pfm_pmu *pmu, const struct ps_pmu *core)
{
	return ps_has_word(ps_tables_facts(pmu->pfm->context->tables, core)->libpfm4, pmu->name);
}

static bool is_claimed_core(const struct ps_pfm *pfm, const struct ps_pmu *core)
{
	ps_pfm_each (pmu, pfm)
		if (table_names(pmu, core))
			return true;
	return false;
}

static bool is_unclaimed_pmu(const struct ps_pfm *pfm, const struct ps_pfm_pmu *pmu)
{
	if (pmu->side != PS_SIDE_CORE || pmu->is_architectural || pmu->is_superseded)
		return false;
	for (size_t i = 0; i < ps_machine_core_count(pfm->context->machine); i++)
		if (table_names(pmu, ps_machine_core(pfm->context->machine, i)))
			return false;
	return true;
}

/* An Intel hybrid's PMUs have one identity, so only Arm's can be shown to be alike. */
static bool are_alike(const struct ps_pmu *a, const struct ps_pmu *b)
{
	return a == b || (a->identity.maker == PS_ARM && a->identity.family == b->identity.family &&
	                  a->identity.model == b->identity.model);
}

/* Whether these two are all that the tables leave unpaired. */
static bool are_left_over(const struct ps_pfm *pfm, const struct ps_pfm_pmu *pmu, const struct ps_pmu *core)
{
	for (size_t i = 0; i < ps_machine_core_count(pfm->context->machine); i++) {
		const struct ps_pmu *other = ps_machine_core(pfm->context->machine, i);

		if (is_claimed_core(pfm, other) == are_alike(core, other))
			return false;
	}
	ps_pfm_each (other, pfm)
		if (is_unclaimed_pmu(pfm, other) != (other == pmu))
			return false;
	return true;
}

/* libpfm4's own choice goes by names in sysfs, which on Arm do not tell the core type. */
bool ps_pfm_serves(const struct ps_pfm_pmu *pmu, const struct ps_pmu *core)
{
	if (pmu->side != PS_SIDE_CORE)
		return false;
	if (table_names(pmu, core))
		return true;
	return pmu->is_confirmed && !core->identity.is_mixed &&
	       (pmu->is_architectural || pmu->is_superseded || are_left_over(pmu->pfm, pmu, core));
}

bool ps_pfm_serves_any(const struct ps_pfm_pmu *pmu)
{
	const struct ps_machine *machine = pmu->pfm->context->machine;

	for (size_t i = 0; i < ps_machine_core_count(machine); i++)
		if (ps_pfm_serves(pmu, ps_machine_core(machine, i)))
			return true;
	return false;
}

int ps_pfm_find(const struct ps_pfm_pmu *pmu, const char *event, int *number, struct ps_error *error)
{
	struct ps_text name;

	ps_text_clear(&name);
	ps_text_format(&name, "%s::%s", pmu->name, event);
	*number = pfm_find_event(name.data);
	if (*number == PFM_ERR_NOMEM)
		return ps_fail_memory(error);
	return *number < 0 ? ps_fail(error, PS_NO_EVENT, "%s has no event %.128s", pmu->name, event) : PS_OK;
}

int ps_pfm_next(int number)
{
	return pfm_get_event_next(number);
}

uint64_t ps_pfm_code(int number)
{
	pfm_event_info_t info = {.size = sizeof info};

	pfm_get_event_info(number, PFM_OS_NONE, &info);
	return info.code;
}

int ps_pfm_describe(int number, struct ps_pfm_event *event, struct ps_error *error)
{
	pfm_event_info_t info = {.size = sizeof info};
	int result = pfm_get_event_info(number, PFM_OS_PERF_EVENT, &info);

	if (result != PFM_SUCCESS)
		return ps_fail(error, result == PFM_ERR_NOMEM ? PS_NO_MEMORY : PS_NO_EVENT, "libpfm4: %s",
		               pfm_strerror(result));
	*event = (struct ps_pfm_event){.name = info.name, .description = info.desc, .code = info.code};
	event->attributes = calloc((size_t)info.nattrs + 1, sizeof *event->attributes);
	if (!event->attributes)
		return ps_fail_memory(error);
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t attribute = {.size = sizeof attribute};

		result = pfm_get_event_attr_info(number, i, PFM_OS_PERF_EVENT, &attribute);
		if (result == PFM_ERR_NOMEM) {
			free(event->attributes);
			event->attributes = NULL;
			return ps_fail_memory(error);
		}
		if (result != PFM_SUCCESS || attribute.ctrl != PFM_ATTR_CTRL_PMU)
			continue;
		event->mask_count += attribute.type == PFM_ATTR_UMASK;
		event->attributes[event->count++] = (struct ps_pfm_attribute){
		        attribute.name, attribute.desc, attribute.equiv, attribute.type == PFM_ATTR_UMASK};
	}
	return PS_OK;
}

static int encode_for_perf(const char *name, struct ps_encoding *encoding)
{
	struct perf_event_attr attr = {.size = sizeof attr};
	pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
	int result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &argument);

	encoding->type = attr.type;
	encoding->config[0] = attr.config;
	encoding->config[1] = attr.config1;
	encoding->config[2] = attr.config2;
	return result;
}

/* libpfm4 has no perf encoding for an Arm core whose PMU has another name than it expects. */
static int encode_for_arm(const char *name, struct ps_encoding *encoding)
{
	uint64_t codes[MAX_CODES] = {0};
	pfm_pmu_encode_arg_t argument = {.codes = codes, .count = MAX_CODES, .size = sizeof argument};
	int result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument);

	encoding->config[0] = codes[0] & ARM_EVENT_NUMBER;
	return result;
}

int ps_pfm_encode(const char *name, const struct ps_pmu *core, struct ps_encoding *encoding,
                  struct ps_error *error)
{
	errno = 0;

	int result = encode_for_perf(name, encoding);

	/* It reads an uncore PMU's type from sysfs, and takes any failure for its absence. */
	if (!core && ps_file_exhausted(-errno))
		return ps_fail_errno(error, errno, "encode", name);
	if (result == PFM_ERR_NOTSUPP && core && core->identity.maker == PS_ARM)
		result = encode_for_arm(name, encoding);
	if (core)
		encoding->type = core->type;
	switch (result) {
	case PFM_SUCCESS:
		return PS_OK;
	case PFM_ERR_NOMEM:
		return ps_fail_memory(error);
	case PFM_ERR_UMASK:
		return ps_fail(error, PS_INCOMPLETE, "%.160s needs a unit mask", name);
	case PFM_ERR_NOTSUPP:
	case PFM_ERR_NOTFOUND:
		return ps_fail(error, PS_NO_EVENT, "this kernel has no PMU for %.160s", name);
	default:
		return ps_fail(error, PS_BAD_QUALIFIER, "%.160s: %s", name, pfm_strerror(result));
	}
}
