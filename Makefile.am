# SPDX-License-Identifier: BSD-3-Clause
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -Isrc $(PFM_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)

# The engine. Its objects go into libpapi, which exports none of their symbols.
noinst_LTLIBRARIES = libpmuscope.la
libpmuscope_la_SOURCES =
nodist_libpmuscope_la_SOURCES =
libpmuscope_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libpmuscope_la_LIBADD = -Lpapi/pfm -lpfm
EXTRA_libpmuscope_la_DEPENDENCIES = papi/pfm/libpfm.a

# What each local.mk adds to.
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS =
dist_doc_DATA = LICENSE NEWS README.md
BUILT_SOURCES =
CLEANFILES =
TESTS =
THREAD_TESTS =
TIDY_CPPFLAGS =
CLEAN_HOOKS =
EXTRA_DIST = .clang-format

AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' PACKAGE_VERSION='$(VERSION)' \
	CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' FC='$(FC)' MAKE='$(MAKE)' MPIEXEC='$(MPIEXEC)' \
	PAPI_SOURCE='$(PAPI_SOURCE)' PAPI_VERSION='$(PAPI_VERSION)' PAPI_COMPONENTS='$(PAPI_COMPONENTS)' \
	PAPI_TREE='$(PAPI_TREE)' PAPI_STAGE='$(PAPI_STAGE)' STOCK_STAGE='$(STOCK_STAGE)' \
	PAPI_CPPFLAGS='$(PAPI_CPPFLAGS)' PAPI_LIBS='$(PAPI_LIBS)' PAPI_STATIC_LIBS='$(PAPI_STATIC_LIBS)';

# $(call run_test,NAME,COMMAND): for a test outside "make check". It prints a verdict, and leaves NAME.log.
run_test = { $(MKDIR_P) "$$(dirname $(1))"; $(AM_TESTS_ENVIRONMENT) $(SHELL) $(srcdir)/build-aux/test-driver \
	--test-name $(1) --log-file $(1).log --trs-file $(1).trs -- $(2); grep -qE '^:test-result: (PASS|SKIP)' $(1).trs; }

.PHONY: check-programs check-threads
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_LTLIBRARIES) $(check_PROGRAMS) all

# The tests that are worth running under ThreadSanitizer.
check-threads: all
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(THREAD_TESTS)'

include src/base/local.mk
include src/kernel/local.mk
include src/machine/local.mk
include src/probe/local.mk
include src/table/local.mk
include src/event/local.mk
include src/counter/local.mk
include src/tool/local.mk
include components/pmuscope/local.mk
include ctests/harness/local.mk
include ctests/unit/local.mk
include ctests/tables/local.mk
include ctests/lists/local.mk
include ctests/papi/local.mk
include ctests/guest/local.mk
include ctests/tool/local.mk
include ctests/fuzz/local.mk
include ctests/bench/local.mk
include ctests/manual/local.mk
include ctests/release/local.mk
include doc/local.mk
include man/local.mk
include site/local.mk
include packaging/local.mk
# Last, because its rules depend on the lists above.
include build-aux/local.mk
