/* SPDX-License-Identifier: BSD-3-Clause */
/* The text of a site's tables: what it means, how it may be saved, and how its mistakes are reported. */
#include "../harness/harness.h"
#include "table/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAD "format 1\nmatch any\n"
#define EVENTS HEAD "event A event=1\nevent B event=2\nevent C event=3\n"

static struct ps_store store;
static struct ps_error error;

static int add(const char *path, const char *text)
{
	return ps_store_add(&store, path, text, strlen(text), &error);
}

static int load(const char *path, const char *text)
{
	ps_store_clear(&store);

	int cause = add(path, text);
	return cause ? cause : ps_store_join(&store, &error);
}

AFTER_EACH
{
	ps_store_clear(&store);
}

static void check_invalid(int cause, const char *start)
{
	if (cause != PS_INVALID || strncmp(error.text, start, strlen(start)) != 0)
		FAIL("wanted \"%s\", got \"%s\"", start, cause ? error.text : "no error");
}

/* The first table's first formula for a concept, as "2[event=1] -1[event=2] /5 note". */
static const char *spelt(const char *concept)
{
	static char text[1024];
	const struct ps_table *owner = NULL;
	const struct ps_formula *formula =
	        &ps_table_rules(store.first, ps_concept_named(concept), &owner)->formula;
	FILE *out = fmemopen(text, sizeof text, "w");

	for (size_t i = 0; i < formula->count; i++)
		fprintf(out, "%lld[%s] ", (long long)formula->operands[i].weight,
		        ps_table_event(store.first, formula->operands[i].label)->terms);
	fprintf(out, "/%lld", (long long)formula->divisor);
	if (formula->approximation)
		fprintf(out, " %s", formula->approximation);
	fclose(out);
	return text;
}

TEST(sums_become_integer_weights)
{
	static const char *const cases[][2] = {
	        {"A", "1[event=1] /1"},
	        {"A + 2 * B - C", "1[event=1] 2[event=2] -1[event=3] /1"},
	        {"(A + B) / 5", "1[event=1] 1[event=2] /5"},
	        {"A + B / 5", "5[event=1] 1[event=2] /5"},
	        {"A / 4 + B / 6", "3[event=1] 2[event=2] /12"},
	        {"-A + 3 * (B - (C - A)) * 2", "5[event=1] 6[event=2] -6[event=3] /1"},
	        {"A + a", "2[event=1] /1"},
	        {"0x40 * A", "64[event=1] /1"},
	        {"2147483647 * A", "2147483647[event=1] /1"},
	};
	char text[256];

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		snprintf(text, sizeof text, EVENTS "FP_OPS = %s\n", cases[i][0]);
		CHECK_EQ(load("t.table", text), PS_OK);
		CHECK_TEXT(spelt("FP_OPS"), cases[i][1]);
	}
}

TEST(saved_forms_read_alike)
{
	static const char *const forms[] = {
	        "format 1\nmatch any\nevent A event=0x5a,umask=1\nL1_DCM = 2 * A ; approximate: a Note\n",
	        "format 1\r\nmatch any\r\nevent A event=0x5a,umask=1\r\nL1_DCM = 2 * A ; approximate: a "
	        "Note\r\n",
	        "format 1\rmatch any\revent A event=0x5a,umask=1 # one\rL1_DCM = 2 * A ; approximate: a "
	        "Note\r",
	        ("\xef\xbb\xbf"
	         "format 1\nmatch any\nevent A event=0x5a,umask=1\nL1_DCM = 2 * A ; approximate: a Note"),
	        "\n \n#\nformat 1\n\nmatch any\n\t\nevent A event=0x5a,umask=1\nL1_DCM=2*A;approximate:a "
	        "Note#\n\n",
	        "format 1\nmatch any\nevent A\xc2\xa0 event=0x5a,umask=1\nL1_DCM = 2 * A\xc2\xa0; "
	        "approximate: a Note\xc2\xa0",
	        "FORMAT 1\nMatch ANY\nEVENT a EVENT=0X5A,UMask=1\nl1_dcm = 2 * A ; Approximate: a Note\n",
	        " format\t1 \n\tmatch  any\nevent\tA  event = 0x5a , umask =1 \n L1_DCM = 2 * A ; "
	        "approximate : a \t Note ",
	};

	for (size_t i = 0; i < PS_COUNT(forms); i++) {
		CHECK_EQ(load("t.table", forms[i]), PS_OK);
		CHECK_TEXT(spelt("L1_DCM"), "2[event=0x5a,umask=1] /1 a Note");
	}
}

TEST(mistakes_name_their_line_and_cause)
{
	static const char *const cases[][2] = {
	        {"", "1: the table is empty"},
	        {"# nothing\nmatch any\n", "2: expected \"format 1\""},
	        {"format 2\nnew things\n", "1: format 2 needs a newer pmuscope"},
	        {"format 1\n", "1: the table has no \"match\" line"},
	        {"format 1\r\n\r\nmatch Intel\r\n", "3: expected GenuineIntel,"},
	        {"format 1\nmatch GenuineIntel 6 8f\n", "2: expected models"},
	        {"format 1\nmatch GenuineIntel 6 9-8\n", "2: expected models"},
	        {"format 1\nmatch arm 0x41 d0c\n", "2: expected \"stepping\", \"pmu\""},
	        {HEAD "counters 0\n", "3: expected a number of counters"},
	        {HEAD "source mine\n", "3: expected core, architecture or generic"},
	        {HEAD "title a\ntitle b\n", "4: a table has one \"title\" line"},
	        {HEAD "title \x1b[2J\n", "3: the line holds the control character 0x1b"},
	        {HEAD "extends nothing\n", "3: no table is named nothing"},
	        {HEAD "extends t\n", "3: a cycle: t extends t"},
	        {HEAD "extends uncore-kernel\n", "3: t cannot extend uncore-kernel"},
	        {EVENTS "counters 4\n", "6: \"counters\" must stand before"},
	        {EVENTS "event a event=4\n", "6: line 3 has already defined a"},
	        {HEAD "event A\n", "3: expected a term"},
	        {HEAD "event A 0x51\n", "3: expected a term"},
	        {HEAD "event event=0x51\n", "3: expected a label"},
	        {HEAD "event A event=c4\n", "3: expected a number"},
	        {HEAD "event A event=010\n", "3: expected a number"},
	        {HEAD "event A event=0x10000000000000000\n", "3: expected a number of at most 64 bits"},
	        {HEAD "event A event=1 umask=2\n", "3: expected \",\""},
	        {HEAD "event A event=1 on 0-64\n", "3: expected \"fixed\", \"pair\" or counters"},
	        {HEAD "event A event=1 leader Z\n", "3: unknown label Z"},
	        {HEAD "event A uncore_imc::event=4\n", "3: A names the uncore units uncore_imc"},
	        {EVENTS "L9_DCM = A\n", "6: unknown concept or keyword L9_DCM"},
	        {EVENTS "PAPI_L1_DCM = A\n", "6: unknown concept PAPI_L1_DCM; write L1_DCM"},
	        {EVENTS "MEM_BYTES = A\n", "6: MEM_BYTES is counted by uncore units"},
	        {EVENTS "L1_DCM = A + D\n", "6: unknown label D"},
	        {EVENTS "L1_DCM A\n", "6: expected \"=\""},
	        {EVENTS "L1_DCM = A +\n", "6: expected an event's label, but the line ends"},
	        {EVENTS "L1_DCM = A B\n", "6: expected \"+\""},
	        {EVENTS "L1_DCM = A \xe2\x80\x93 B\n", "6: expected \"+\", \"-\", \"; approximate:\" or the "
	                                               "end of the line, not byte 0xe2"},
	        {EVENTS "L1_DCM = A * B\n", "6: a sum of events can be multiplied only by a number"},
	        {HEAD "event A event=1,umask=2,UMASK=1\n", "3: umask stands twice"},
	        {HEAD "event A cpu/event=1,umask=2/\n", "3: perf's cpu/TERMS/ is written TERMS in a table"},
	        {HEAD "event A L1D.REPLACEMENT:c1\n", "3: in a table, write EVENT.MASK for EVENT:MASK"},
	        {HEAD "event A cpu_core::ARITH.DIV_ACTIVE\n", "3: leave out cpu_core::"},
	        {EVENTS "L1_DCM = 0.5 * A\n", "6: expected a whole number"},
	        {EVENTS "L1_DCM = A / 0\n", "6: expected a whole number"},
	        {EVENTS "L1_DCM = A + 1\n", "6: a number in a sum must multiply or divide"},
	        {EVENTS "L1_DCM = (A + B\n", "6: expected \")\""},
	        {EVENTS "L1_DCM = A - A\n", "6: A cancels itself out"},
	        {EVENTS "L1_DCM = 2147483648 * A\n", "6: a weight or divisor overflows"},
	        {EVENTS "L1_DCM = 65536 * A * 65536\n", "6: a weight or divisor overflows"},
	        {EVENTS "L1_DCM = A / 65537 + B / 65539\n", "6: a weight or divisor overflows"},
	        {EVENTS "L1_DCM = (((((((((A)))))))))\n", "6: parentheses nest at most 8 deep"},
	        {EVENTS "L1_DCM = A+B+C+D+E+F+G+H+I+J+K+L+M+N+O+P+Q+R+S+T+U+V+W+X+Y+Z+A1+A2+A3+A4+A5+A6+A7\n",
	         "6: a formula has at most 32"},
	        {EVENTS "L1_DCM = A ; approximate:\n", "6: expected the way that it is approximate"},
	        {EVENTS "L1_DCM unavailable\n", "6: expected \":\""},
	        {EVENTS "L1_DCM unavailable: no\nL1_DCM = A\n",
	         "7: line 6 has already declared L1_DCM unavailable"},
	};
	char wanted[256];

	for (size_t i = 0; i < PS_COUNT(cases); i++) {
		snprintf(wanted, sizeof wanted, "site/t.table:%s", cases[i][1]);
		check_invalid(load("site/t.table", cases[i][0]), wanted);
	}
}

TEST(shared_tables_take_nothing_of_a_core)
{
	check_invalid(load("uncore-t.table", HEAD "event A event=1\n"),
	              "uncore-t.table:3: A is a core event");
	check_invalid(load("uncore-t.table", HEAD "event A perf::CYCLES\n"),
	              "uncore-t.table:3: A is a core event");
	check_invalid(load("uncore-t.table", HEAD "event A x::y\nL1_DCM = A\n"),
	              "uncore-t.table:4: L1_DCM is counted by cores");
	CHECK_EQ(load("Uncore-T.TABLE", HEAD "event A UNCORE_IMC :: Reads\nMEM_BYTES = A\n"), PS_OK);
	CHECK_TEXT(ps_table_event(store.first, "a")->family, "uncore_imc");
}

TEST(mistakes_between_files)
{
	CHECK_EQ(add("a.table", HEAD "extends b\n"), PS_OK);
	CHECK_EQ(add("b.table", "format 1\nextends c\n"), PS_OK);
	CHECK_EQ(add("c.table", "format 1\nextends A\n"), PS_OK);
	check_invalid(add("A.table", HEAD), "A.table:1: its name differs from a.table only in letter case");
	check_invalid(ps_store_join(&store, &error), "c.table:2: a cycle: c extends a");

	ps_store_clear(&store);
	CHECK_EQ(add("a.table", HEAD "extends b\n"), PS_OK);
	CHECK_EQ(add("b.table", "format 1\nL1_DCM = LEFT\n"), PS_OK);
	check_invalid(ps_store_join(&store, &error), "a.table:3: unknown label LEFT, which b.table:2 uses");
}

TEST(size_and_encoding_are_limited)
{
	char *text = malloc(PS_TABLE_MAX_BYTES + 1);

	memset(text, '\n', PS_TABLE_MAX_BYTES + 1);
	memcpy(text, HEAD, sizeof HEAD - 1);
	CHECK_EQ(ps_store_add(&store, "a.table", text, PS_TABLE_MAX_BYTES, &error), PS_OK);
	check_invalid(ps_store_add(&store, "b.table", text, PS_TABLE_MAX_BYTES + 1, &error),
	              "b.table:1: a table has at most 262144 bytes");
	check_invalid(ps_store_add(&store, "b.table", "\xff\xfe#\0", 4, &error), "b.table:1: this is UTF-16");
	free(text);
}

static int closeness(const char *match, const struct ps_pmu *core)
{
	CHECK_EQ(ps_table_check_match(match, &error), PS_OK);
	return ps_table_closeness((const char *[]){match, NULL}, core);
}

TEST(narrower_matches_are_closer)
{
	static const struct ps_pmu core = {
	        .name = "cpu_atom",
	        .identity = {.vendor = "GenuineIntel", .family = 6, .model = 0x97, .stepping = 2}};
	static const char *const rising[] = {"any",
	                                     "genuineintel",
	                                     "GenuineIntel stepping 2 pmu cpu_atom",
	                                     "GenuineIntel 6",
	                                     "GenuineIntel 6 0x10, 0x90 - 0x9f",
	                                     "GenuineIntel 6 151 pmu CPU_ATOM",
	                                     "GenuineIntel 6 0x97 pmu cpu_atom stepping 0,2"};
	static const char *const others[] = {"arm",
	                                     "GenuineIntel 15",
	                                     "GenuineIntel 6 0x96,0x98-0xff",
	                                     "GenuineIntel 6 0x100000097",
	                                     "GenuineIntel 6 0x97 stepping 3-4",
	                                     "GenuineIntel 6 0x97 pmu cpu"};

	CHECK(closeness("any", NULL) > 0);
	CHECK_EQ(closeness("arm", NULL), 0);
	for (size_t i = 1; i < PS_COUNT(rising); i++)
		CHECK(closeness(rising[i], &core) > closeness(rising[i - 1], &core));
	for (size_t i = 0; i < PS_COUNT(others); i++)
		CHECK_EQ(closeness(others[i], &core), 0);
}

TEST(format_1_still_loads)
{
	char folder[4096];

	snprintf(folder, sizeof folder, "%s/ctests/tables/format-1",
	         getenv("top_srcdir") ? getenv("top_srcdir") : ".");
	if (ps_store_read(&store, folder, &error))
		FAIL("%s", error.text);
	CHECK_TEXT(store.first->title, "A sample core");
	CHECK_TEXT(spelt("FP_OPS"),
	           "1[event=3,umask=0xff,edge] 2[cpu-cycles,cmask=2] -3[event=0x51,umask=0x01] /5 made up");
	CHECK_TEXT(spelt("TOT_INS"), "1[perf::INSTRUCTIONS] /1");
	CHECK_EQ(ps_table_event(store.first, "MISSES")->counters, 0xb);
	CHECK_EQ(ps_table_event(store.first, "WIDE")->constraint, PS_ON_PAIR);
	CHECK_TEXT(ps_table_event(store.first, "SHARE")->leader, "SLOTS");
	CHECK(!ps_table_event(store.first, "ABSENT")->terms);
}
