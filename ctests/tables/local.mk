# SPDX-License-Identifier: BSD-3-Clause
table_scripts = \
	ctests/tables/papi-source \
	ctests/tables/scripts

TESTS += $(table_scripts)
EXTRA_DIST += $(table_scripts) ctests/tables/format-1 ctests/tables/fuzz ctests/tables/presets.list
TIDY_CPPFLAGS += $(PRESETS_CPPFLAGS)
PRESETS_CPPFLAGS = -DPRESETS_LIST='"$(abs_top_srcdir)/ctests/tables/presets.list"'

UNIT_TESTS += ctests/tables/libpfm4
ctests_tables_libpfm4_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/tables/choose
ctests_tables_choose_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/tables/fit
ctests_tables_fit_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/tables/growth
ctests_tables_growth_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/tables/parse
ctests_tables_parse_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/tables/presets
ctests_tables_presets_CPPFLAGS = $(AM_CPPFLAGS) $(PRESETS_CPPFLAGS)
ctests_tables_presets_LDADD = $(UNIT_LIBS)

if HAVE_FUZZER
check_PROGRAMS += ctests/fuzz/table
TESTS += ctests/tables/fuzz
ctests_fuzz_table_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer
ctests_fuzz_table_LDADD = libpmuscope.la
endif
