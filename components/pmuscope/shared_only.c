/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * From 7.2, each look-up of a preset's name rewrites that preset with no lock, and for an unknown name a
 * place outside the table. The shared library is linked so that those two steps come here first. They have
 * nothing to do for a preset without qualifiers, which all of ours are.
 */
#include "core.h"

#if HAS_COMPONENT_PRESETS
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names */
int __real_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset);
int __wrap_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset);
int __real_construct_qualified_event(hwi_presets_t *preset);
int __wrap_construct_qualified_event(hwi_presets_t *preset);

/* The core calls the two in turn, and passes on only the second's error. */
static _Thread_local int verdict;

static bool is_among(const hwi_presets_t *preset, const hwi_presets_t *table, int count)
{
	return table && preset >= table && preset < table + count;
}

static bool is_in_a_table(const hwi_presets_t *preset)
{
	for (int i = 0; i < papi_num_components; i++)
		if (is_among(preset, _papi_hwi_comp_presets[i], _papi_hwi_max_presets[i]))
			return true;
	return false;
}

int __wrap_overwrite_qualifiers(hwi_presets_t *preset, const char *name, int is_preset)
{
	if (!is_in_a_table(preset))
		verdict = PAPI_ENOEVNT;
	else if (preset->num_quals)
		return __real_overwrite_qualifiers(preset, name, is_preset);
	else
		verdict = strchr(name, ':') ? PAPI_EATTR : PAPI_OK; /* qualifiers go on concept:: names */
	return PAPI_OK;
}

int __wrap_construct_qualified_event(hwi_presets_t *preset)
{
	return is_in_a_table(preset) && preset->num_quals ? __real_construct_qualified_event(preset)
	                                                  : verdict;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */
#endif
