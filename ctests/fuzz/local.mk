# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += ctests/fuzz/names.dict ctests/fuzz/run-csv ctests/fuzz/run-list ctests/fuzz/run-names
TESTS += ctests/fuzz/run-names

if HAVE_FUZZER
check_PROGRAMS += ctests/fuzz/names
ctests_fuzz_names_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer
ctests_fuzz_names_LDFLAGS = -fsanitize=fuzzer
ctests_fuzz_names_LDADD = libpmuscope.la

check_PROGRAMS += ctests/fuzz/csv
TESTS += ctests/fuzz/run-csv
ctests_fuzz_csv_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer
ctests_fuzz_csv_LDFLAGS = -fsanitize=fuzzer
ctests_fuzz_csv_LDADD = libpmuscope.la

check_PROGRAMS += ctests/fuzz/list
TESTS += ctests/fuzz/run-list
ctests_fuzz_list_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer
ctests_fuzz_list_LDFLAGS = -fsanitize=fuzzer
ctests_fuzz_list_LDADD = libpmuscope.la
endif
