# SPDX-License-Identifier: BSD-3-Clause
# Tests of the vendors' event lists.

UNIT_TESTS += ctests/lists/reading
ctests_lists_reading_LDADD = $(EVENT_LIBS)
ctests_lists_reading_LDFLAGS = $(EVENT_WRAPS) -Wl,--wrap=open,--wrap=access,--wrap=pread

lists_tests = ctests/lists/importing.py ctests/lists/names.py ctests/lists/oracles.py
if HAVE_JANSSON
check_PROGRAMS += ctests/lists/encodings
ctests_lists_encodings_LDADD = libpmuscope.la
TESTS += $(lists_tests)
endif
EXTRA_DIST += $(lists_tests) ctests/lists/samples.py
