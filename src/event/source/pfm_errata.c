/* SPDX-License-Identifier: BSD-3-Clause */
/* Names for which libpfm4 gives another event than Intel's lists do. doc/migrating.md has them too. */
#include <string.h>

#include "event/source/pfm.h"

#define COVES "spr emr gnr adl_glc"

enum {
	EVENT_AND_UMASK = 0xffff
};

/* A row applies only to the wrong code, so a libpfm4 that has been mended is left alone. */
static const struct erratum {
	const char *families, *event;
	const char *mask; /* NULL for any */
	uint16_t wrong, right;
	uint16_t extra_register;
} errata[] = {
        {"icl icx", "MEM_LOAD_MISC_RETIRED", NULL, 0x04c4, 0x04d4, 0},
        {COVES, "INT_MISC", "UNKNOWN_BRANCH_CYCLES", 0x07ad, 0x40ad, 0x7},
        {COVES, "MEM_TRANS_RETIRED", "STORE_SAMPLE", 0x03cd, 0x02cd, 0},
        {COVES, "UOPS_RETIRED", "MS", 0x08c2, 0x04c2, 0x8},
        {"gnr", "EXE", NULL, 0x01b7, 0x02b7, 0},
        {"gnr", "FRONTEND_RETIRED", "MISP_ANT", 0x03c6, 0x02c6, 0x9},
        {"spr emr gnr", "TOPDOWN", "BAD_SPEC_SLOTS", 0x0400, 0x04a4, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "C01", 0x103c, 0x10ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "C02", 0x203c, 0x20ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "C0_WAIT", 0x703c, 0x70ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "DISTRIBUTED", 0x023c, 0x02ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "PAUSE", 0x403c, 0x40ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "PAUSE_INST", 0x403c, 0x40ec, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "REF_TSC", 0x033c, 0x0300, 0},
        {"adl_glc", "CPU_CLK_UNHALTED", "THREAD", 0x023c, 0x003c, 0},
        {"adl_glc", "INST_RETIRED", "ANY", 0x01c0, 0x00c0, 0},
        {"adl_glc", "INST_RETIRED", "PREC_DIST", 0x01c0, 0x0100, 0},
        {"adl_glc", "MEM_TRANS_RETIRED", "LOAD_LATENCY_GT_512", 0x01cd, 0x01cd, 512},
        {"icx_unc_imc", "UNC_M_HCLOCKTICKS", NULL, 0x0000, 0x00ff, 0},
        {"icx_unc_ubox", "UNC_U_CLOCKTICKS", NULL, 0x0000, 0x00ff, 0},
        {"spr_unc_imc", "UNC_M_DRAM_PRE_ALL", NULL, 0x0044, 0x0344, 0},
};

static bool has_mask(struct ps_name *name, const char *mask)
{
	ps_name_each_own (field, name)
		if (!strcmp(field->key, mask))
			return true;
	return false;
}

void ps_pfm_mend(const struct ps_pfm_pmu *pmu, const char *event, struct ps_name *name,
                 struct ps_encoding *encoding)
{
	for (const struct erratum *row = errata; row < errata + PS_COUNT(errata); row++)
		if ((encoding->config[0] & EVENT_AND_UMASK) == row->wrong && !strcmp(event, row->event) &&
		    ps_has_word(row->families, pmu->family) && (!row->mask || has_mask(name, row->mask))) {
			encoding->config[0] ^= row->wrong ^ row->right;
			encoding->config[1] = row->extra_register;
			return;
		}
}
