/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/import/event.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tool/import/pattern.h"

enum {
	UNCORE_FIXED = 0xff, /* the event of Linux's fixed and free-running uncore counters */
	OFFCORE_RESPONSE_1 = 0x1a7,
};

struct conversion {
	const json_t *event;
	const char *list, *name, *unit;
	bool is_core;
	uint64_t code, umask;
	struct ps_text pmus, terms, counters;
	struct ps_text refusal; /* "!" and the first reason, if it cannot be counted */
};

/* The members that are a term of the PMU as they stand. */
static const struct {
	const char *member, *term;
} plain_members[] = {
        {"CounterMask", "cmask"},
        {"EdgeDetect", "edge"},
        {"Invert", "inv"},
        {"AnyThread", "any"},
        {"Equal", "eq"},
        {"PortMask", "ch_mask"},
        {"FCMask", "fc_mask"},
        {"NodeType", "type"},
        {"RdWrMask", "rdwrmask"},
        {"EnAllCores", "enallcores"},
        {"EnAllSlices", "enallslices"},
        {"SliceId", "sliceid"},
        {"ThreadMask", "threadmask"},
};

static const char *const other_members[] = {
        "EventCode", "ConfigCode", "EventidCode",  "UMask",  "UMaskExt",         "UMask2",
        "MSRIndex",  "MSRValue",   "FILTER_VALUE", "Compat", "SampleAfterValue",
};

/* Where Linux's name is not "uncore_" and the unit. The first that a kernel has is taken. */
static const struct {
	const char *unit, *pmus;
} units[] = {
        {"CBO", "uncore_cbox"},
        {"SBO", "uncore_sbox"},
        {"QPI LL", "uncore_qpi"},
        {"UPI LL", "uncore_upi"},
        {"iMPH-U", "uncore_arb"},
        {"HAC_CBO", "uncore_hac_cbox uncore_hac_cbo"},
        {"MDF", "uncore_mdf uncore_mdf_sbo"},
        {"MCHBM", "uncore_hbm uncore_type_14"},
        {"NCU", "uncore_clock uncore_cncu uncore_cbox_0"},
        {"iMC_DCLK", "uncore_imc"},
        {"L3PMC", "amd_l3"},
        {"DFPMC", "amd_df"},
        {"UMCPMC", "amd_umc"},
        {"imx8_ddr", "imx8_ddr0"},
        {"imx9_ddr", "imx9_ddr0"},
};

/* Intel's fixed counters, whose codes are no events, as umask << 8 | event of what Linux puts on them. */
static const struct {
	const char *name;
	unsigned code;
	const char *counters;
} fixed_counters[] = {
        {"INST_RETIRED.ANY", 0x00c0, "any"},
        {"INST_RETIRED.PREC_DIST", 0x0100, "fixed"},
        {"CPU_CLK_UNHALTED.THREAD*", 0x003c, "any"},
        {"CPU_CLK_UNHALTED.CORE", 0x003c, "any"},
        {"CPU_CLK_UNHALTED.REF*", 0x0300, ""},
        {"TOPDOWN.SLOTS", 0x0400, ""},
        {"TOPDOWN_BAD_SPECULATION.ALL", 0x0073, "any"},
        {"TOPDOWN_FE_BOUND.ALL", 0x019c, "any"},
        {"TOPDOWN_RETIRING.ALL", 0x02c2, "any"},
};

/* Linux numbers a unit's free-running counters as type << 4 | index. */
static const struct {
	const char *name;
	unsigned umask;
} free_running[] = {
        {"*CLOCKTICKS*", 0x10}, {"*TOTAL_REQCOUNT*", 0x10}, {"*RDCAS*", 0x20},
        {"*WRCAS*", 0x30},      {"*BANDWIDTH_IN*", 0x20},   {"*BANDWIDTH_OUT*", 0x30},
};

static const struct {
	uint64_t first, last;
	const char *term;
} registers[] = {
        {0x1a6, 0x1a7, "offcore_rsp"},
        {0x3e0, 0x3e3, "config1"}, /* off-module responses */
        {0x3f6, 0x3f6, "ldlat"},
        {0x3f7, 0x3f7, "frontend"},
};

/* Events that count nothing, or not what their name says, until the user sets a filter. */
static const struct {
	const char *list, *unit, *name, *term;
} filtered[] = {
        {"*", "CBO*", "UNC_C_LLC_LOOKUP.*", "filter_state"},
        {"*", "CBO*", "UNC_C_*OPCODE*", "filter_opc"},
        {"*", "CBO*", "UNC_C_*.NID*", "filter_nid"},
        {"*skylakex*", "CHA", "UNC_*_LLC_LOOKUP.*", "filter_state"},
        {"*cascadelakex*", "CHA", "UNC_*_LLC_LOOKUP.*", "filter_state"},
        {"*", "PCU", "UNC_P_FREQ_BAND0_*", "filter_band0"},
        {"*", "PCU", "UNC_P_FREQ_BAND1_*", "filter_band1"},
        {"*", "PCU", "UNC_P_FREQ_BAND2_*", "filter_band2"},
        {"*", "PCU", "UNC_P_FREQ_BAND3_*", "filter_band3"},
        {"*", "", "OFFCORE_RESPONSE", "offcore_rsp"},
};

/* The second filter of a Skylake's CHA, which Linux takes from the high half of config1. */
static const struct {
	const char *term;
	unsigned shift, width;
} cha_filter[] = {
        {"filter_rem", 0, 1},    {"filter_loc", 1, 1},    {"filter_all_op", 3, 1},
        {"filter_nm", 4, 1},     {"filter_not_nm", 5, 1}, {"filter_opc0", 9, 10},
        {"filter_opc1", 19, 10}, {"filter_nc", 30, 1},    {"filter_isoc", 31, 1},
};

enum {
	CHA_TOR_INSERTS = 0x35,
	CHA_TOR_OCCUPANCY = 0x36,
	CHA_FILTER_NOTHING = 0x3b,
};

static bool is_like(const char *text, const char *pattern)
{
	return !fnmatch(pattern, text, FNM_CASEFOLD);
}

static bool is_blank(const char *text)
{
	return !*text || ps_has_word("na null tbd", text);
}

static bool parse_first(const char *text, uint64_t *value)
{
	text += strspn(text, " ");
	*value = 0;
	return is_blank(text) ||
	       (ps_take_number(&text, value) && (text += strspn(text, " "), !*text || *text == ','));
}

bool import_number_at(const json_t *object, const char *key, uint64_t *value)
{
	const json_t *member = json_object_get(object, key);

	*value = json_is_integer(member) ? (uint64_t)json_integer_value(member) : json_is_true(member);
	if (json_is_string(member))
		return parse_first(json_string_value(member), value);
	return json_is_integer(member) ? json_integer_value(member) >= 0
	                               : !member || json_is_null(member) || json_is_boolean(member);
}

static void refuse(struct conversion *conversion, const char *reason, const char *subject)
{
	if (!conversion->refusal.length)
		ps_text_format(&conversion->refusal, "!%s%.64s", reason, subject);
}

static uint64_t number(struct conversion *conversion, const char *key)
{
	uint64_t value;

	if (import_number_at(conversion->event, key, &value) &&
	    !is_like(tool_text_at(conversion->event, key), "tbd"))
		return value;
	refuse(conversion, "its list has no number for ", key);
	return 0;
}

/* A member that extends another by its high bits. */
static uint64_t high_part(struct conversion *conversion, const char *key)
{
	uint64_t value = number(conversion, key);

	if (value >> 56)
		refuse(conversion, "its list has too large a number for ", key);
	return value << 8;
}

static void add_term(struct conversion *conversion, const char *term, uint64_t value)
{
	ps_text_join(&conversion->terms, ",", term);
	ps_text_format(&conversion->terms, "=0x%" PRIx64, value);
}

/* Codes are written in hexadecimal, and flags and periods are not. To pass over one would count another
 * event. */
static void refuse_new_codes(struct conversion *conversion)
{
	const char *key;
	json_t *member;

	json_object_foreach ((json_t *)conversion->event, key, member) {
		const char *text = json_string_value(member);
		bool is_known = !text || !ps_text_after(text, "0x");
		uint64_t value;

		for (size_t i = 0; !is_known && i < PS_COUNT(other_members); i++)
			is_known = !strcmp(key, other_members[i]);
		for (size_t i = 0; !is_known && i < PS_COUNT(plain_members); i++)
			is_known = !strcmp(key, plain_members[i].member);
		if (!is_known && parse_first(text, &value) && value)
			refuse(conversion, "this pmuscope does not know its member ", key);
	}
}

static void name_pmus(struct conversion *conversion)
{
	const char *unit = is_like(conversion->name, "UNC_CLOCK.SOCKET") && is_like(conversion->unit, "ARB")
	                           ? "NCU"
	                           : conversion->unit;
	struct ps_text *pmus = &conversion->pmus;

	for (size_t i = 0; i < PS_COUNT(units); i++)
		if (!ps_compare_caseless(unit, units[i].unit))
			ps_text_add(pmus, units[i].pmus);
	if (pmus->length || !*unit || is_like(unit, "cpu"))
		return;
	/* Outside x86 a unit goes by the kernel's name, with a comma where that has a number. */
	if (!conversion->is_core && !is_like(conversion->list, "linux-arm64*") && !strchr(unit, ','))
		ps_text_add(pmus, "uncore_");
	ps_text_add(pmus, unit);
	ps_to_lower(pmus->data);
	for (char *comma = pmus->data; (comma = strpbrk(comma, ", "));)
		*comma = '_';
}

/* The digit after a word in the name, or -1. */
static int digit_after(const char *name, const char *word)
{
	const char *found = strstr(name, word);

	return found && ps_is_digit(found[strlen(word)]) ? found[strlen(word)] - '0' : -1;
}

static void take_free_running(struct conversion *conversion)
{
	int controller = digit_after(conversion->name, "_MC"), port = digit_after(conversion->name, ".PART");

	if (!strstr(conversion->pmus.data, "_free_running"))
		ps_text_add(&conversion->pmus, "_free_running");
	if (controller >= 0 && is_like(conversion->pmus.data, "*_free_running"))
		ps_text_format(&conversion->pmus, "_%d", controller);
	conversion->code = UNCORE_FIXED;
	for (size_t i = 0; i < PS_COUNT(free_running); i++)
		if (is_like(conversion->name, free_running[i].name)) {
			conversion->umask = free_running[i].umask + (port > 0 ? (unsigned)port : 0);
			return;
		}
	refuse(conversion, "this pmuscope does not know Linux's number for this free-running counter", "");
}

static void take_fixed_counter(struct conversion *conversion)
{
	for (size_t i = 0; i < PS_COUNT(fixed_counters); i++)
		if (is_like(conversion->name, fixed_counters[i].name)) {
			conversion->code = fixed_counters[i].code & 0xff;
			conversion->umask = fixed_counters[i].code >> 8;
			ps_text_clear(&conversion->counters);
			ps_text_add(&conversion->counters, fixed_counters[i].counters);
			return;
		}
	refuse(conversion, "this pmuscope does not know Linux's code for this fixed counter", "");
}

/* An IIO's extension is its masks of ports and flow classes, which have terms of their own. */
static void take_extension(struct conversion *conversion)
{
	uint64_t extension = high_part(conversion, "UMaskExt") | high_part(conversion, "UMask2");

	if (number(conversion, "PortMask") || number(conversion, "FCMask"))
		return;
	if (!is_like(conversion->unit, "IIO") || extension & 0xf00) {
		conversion->umask |= extension;
		return;
	}
	if (extension >> 12 & 0xfff)
		add_term(conversion, "ch_mask", extension >> 12 & 0xfff);
	if (extension >> 24)
		add_term(conversion, "fc_mask", extension >> 24);
}

/* Linux leaves out an uncore event's code if it is 0. */
static bool lacks_code(const struct conversion *conversion)
{
	const json_t *code = json_object_get(conversion->event, "EventCode");

	if (json_object_get(conversion->event, "ConfigCode") || json_is_integer(code))
		return false;
	return code ? is_blank(tool_text_at(conversion->event, "EventCode")) : conversion->is_core;
}

static void take_code(struct conversion *conversion)
{
	const json_t *event = conversion->event;
	const char *counter = tool_text_at(event, "Counter"), *type = tool_text_at(event, "CounterType");
	const char *last_umask = strrchr(tool_text_at(event, "UMask"), ',');
	bool is_intels = conversion->is_core &&
	                 (is_like(conversion->list, "intel-*") || json_object_get(event, "SampleAfterValue"));

	conversion->code = number(conversion, "EventCode") | high_part(conversion, "ExtSel");
	conversion->umask = number(conversion, "UMask");
	if (last_umask && number(conversion, "MSRIndex") == OFFCORE_RESPONSE_1 &&
	    !parse_first(last_umask + 1, &conversion->umask))
		refuse(conversion, "its list has no number for ", "UMask");
	take_extension(conversion);
	if (is_intels && (is_like(counter, "fixed*") || !conversion->code)) {
		take_fixed_counter(conversion);
	} else if (lacks_code(conversion)) {
		refuse(conversion, "its list has no number for ", "EventCode");
	} else if (!conversion->is_core && conversion->code != UNCORE_FIXED &&
	           (is_like(type, "FREERUN") || is_like(conversion->name, "*_FREERUN"))) {
		take_free_running(conversion);
	} else if (is_like(counter, "FIXED")) {
		conversion->code = UNCORE_FIXED;
		conversion->umask = 0;
	}
}

/* The code goes first, as "config" would overwrite the other terms. */
static void write_code(struct conversion *conversion)
{
	struct ps_text others = conversion->terms;

	ps_text_clear(&conversion->terms);
	if (json_object_get(conversion->event, "ConfigCode")) {
		add_term(conversion, "config", number(conversion, "ConfigCode"));
	} else if (json_object_get(conversion->event, "EventidCode")) {
		add_term(conversion, "eventid", number(conversion, "EventidCode"));
	} else if (is_like(conversion->name, "UNC_P_POWER_STATE_OCCUPANCY.*")) {
		/* These bits are a umask in some kernels' PCUs, and occ_sel in others. */
		add_term(conversion, "config", conversion->umask << 8 | conversion->code);
		conversion->umask = 0;
	} else {
		add_term(conversion, "event", conversion->code);
	}
	if (conversion->umask)
		add_term(conversion, "umask", conversion->umask);
	if (others.length)
		ps_text_join(&conversion->terms, ",", others.data);
}

static void take_register(struct conversion *conversion)
{
	uint64_t index = number(conversion, "MSRIndex");

	for (size_t i = 0; i < PS_COUNT(registers); i++)
		if (registers[i].first <= index && index <= registers[i].last) {
			add_term(conversion, registers[i].term, number(conversion, "MSRValue"));
			return;
		}
	if (index)
		refuse(conversion, "this pmuscope does not know its register ",
		       tool_text_at(conversion->event, "MSRIndex"));
	else if (number(conversion, "MSRValue"))
		refuse(conversion, "its list has no number for ", "MSRIndex");
}

static void add_cha_filter(struct conversion *conversion, uint64_t filter)
{
	for (size_t i = 0; i < PS_COUNT(cha_filter); i++) {
		uint64_t value = filter >> cha_filter[i].shift & ((1U << cha_filter[i].width) - 1);

		if (value)
			add_term(conversion, cha_filter[i].term, value);
		filter ^= value << cha_filter[i].shift;
	}
	if (filter)
		refuse(conversion, "Linux cannot set all bits of its filter", "");
}

/* Intel names the filter's register, and Linux gives terms. */
static void take_filter(struct conversion *conversion)
{
	const char *filter = tool_text_at(conversion->event, "Filter"),
	           *word = ps_text_after(filter, "config1=");
	bool is_tor = is_like(conversion->unit, "CHA") &&
	              (conversion->code == CHA_TOR_INSERTS || conversion->code == CHA_TOR_OCCUPANCY);
	bool is_skylake =
	        is_like(conversion->list, "*skylakex*") || is_like(conversion->list, "*cascadelakex*");
	uint64_t value = number(conversion, "FILTER_VALUE");

	/* Linux's lists have the value in the low half, where the kernel ignores it. */
	if (is_tor && word && ps_parse_number(word, &value) && value <= UINT32_MAX)
		add_cha_filter(conversion, value);
	else if (strchr(filter, '='))
		ps_text_join(&conversion->terms, ",", filter);
	else if (is_tor && (is_skylake || is_like(filter, "Filter1")))
		add_cha_filter(conversion, value ? value : CHA_FILTER_NOTHING);
	else if (value || is_like(filter, "HA_*") || is_like(filter, "IRPFilter*"))
		refuse(conversion, "Linux cannot set its filter ", filter);
	for (size_t i = 0; i < PS_COUNT(filtered); i++)
		if (is_like(conversion->unit, filtered[i].unit) &&
		    is_like(conversion->name, filtered[i].name) &&
		    is_like(conversion->list, filtered[i].list) &&
		    !strstr(conversion->terms.data, filtered[i].term))
			ps_text_format(&conversion->terms, ",%s=?", filtered[i].term);
}

/* A bit for each general counter that it may use; 0 if the list does not say. */
static uint64_t counters_of(const json_t *event)
{
	const char *at = tool_text_at(event, "Counter");
	uint64_t counters = 0;

	for (unsigned low, high; ps_take_range(&at, 32, &low, &high); at += strspn(at, ", "))
		counters |= (UINT64_MAX << low) & (UINT64_MAX >> (63 - high));
	return counters;
}

/* The spelling that perf has, as a colon would end the name. The caller frees it. */
static char *name_of(const json_t *event)
{
	const char *name = tool_text_at(event, "EventName");
	const char *request = ps_text_after(name, "OFFCORE_RESPONSE:request=");
	const char *response = request ? strstr(request, ":response=") : NULL;

	if (!response)
		return tool_format("%s", name);
	return tool_format("OFFCORE_RESPONSE.%.*s.%s", (int)(response - request), request,
	                   response + strlen(":response="));
}

static char *description_of(const json_t *event)
{
	const char *brief = tool_text_at(event, "BriefDescription"),
	           *full = tool_text_at(event, "PublicDescription");
	char *text = tool_format("%s", is_blank(full) || strlen(brief) > strlen(full) ? brief : full);

	if (is_like(brief, "This event is deprecated*") && !strstr(text, brief)) {
		free(text);
		text = tool_format("%s %s", brief, full);
	}
	if (*tool_text_at(event, "ScaleUnit"))
		tool_append(&text, " (one count is %s)", tool_text_at(event, "ScaleUnit"));
	return text;
}

static void add_event(struct import *import, struct import_list *list, const json_t *event,
                      uint64_t all_counters)
{
	struct conversion *conversion = tool_need(calloc(1, sizeof *conversion));
	char *name = name_of(event), *description = description_of(event);
	char *identifiers = import_identifiers(tool_text_at(event, "Compat"));
	uint64_t counters = counters_of(event);

	conversion->event = event;
	conversion->list = list->name;
	conversion->name = name;
	conversion->unit = tool_text_at(event, "Unit");
	conversion->is_core =
	        !*conversion->unit || is_like(conversion->unit, "cpu") || is_like(conversion->unit, "cpu_*");
	if (counters)
		ps_text_add(&conversion->counters,
		            counters == all_counters ? "any" : tool_text_at(event, "Counter"));
	if (!identifiers)
		refuse(conversion, "this pmuscope cannot read its Compat ", tool_text_at(event, "Compat"));
	refuse_new_codes(conversion);
	name_pmus(conversion);
	take_code(conversion);
	write_code(conversion);
	for (size_t i = 0; i < PS_COUNT(plain_members); i++)
		if (number(conversion, plain_members[i].member))
			add_term(conversion, plain_members[i].term,
			         number(conversion, plain_members[i].member));
	take_register(conversion);
	take_filter(conversion);
	import_add_event(import, list,
	                 (const char *[]){name, conversion->pmus.data, identifiers ? identifiers : "",
	                                  conversion->refusal.length ? conversion->refusal.data
	                                                             : conversion->terms.data,
	                                  conversion->counters.data, description});
	free(identifiers);
	free(description);
	free(name);
	free(conversion);
}

void import_events(struct import *import, struct import_list *list, const json_t *events)
{
	json_t *counters = json_object(), *event;

	tool_each (event, events) {
		const char *unit = tool_text_at(event, "Unit");

		if (!is_like(tool_text_at(event, "CounterType"), "FREERUN"))
			json_object_set_new(counters, unit,
			                    json_integer(tool_number_at(counters, unit) |
			                                 (json_int_t)counters_of(event)));
	}
	tool_each (event, events)
		if (json_object_get(event, "EventName"))
			add_event(import, list, event,
			          (uint64_t)tool_number_at(counters, tool_text_at(event, "Unit")));
	json_decref(counters);
}
