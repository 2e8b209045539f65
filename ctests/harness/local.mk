# SPDX-License-Identifier: BSD-3-Clause
check_LTLIBRARIES += ctests/harness/libharness.la
ctests_harness_libharness_la_SOURCES = \
	ctests/harness/files.c \
	ctests/harness/harness.c \
	ctests/harness/harness.h \
	ctests/harness/lists.c
