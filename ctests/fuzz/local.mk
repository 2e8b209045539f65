# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += ctests/fuzz/names.dict ctests/fuzz/run-names
TESTS += ctests/fuzz/run-names

if HAVE_FUZZER
check_PROGRAMS += ctests/fuzz/names
ctests_fuzz_names_CFLAGS = $(AM_CFLAGS) -fsanitize=fuzzer
ctests_fuzz_names_LDFLAGS = -fsanitize=fuzzer
ctests_fuzz_names_LDADD = libpmuscope.la
endif
