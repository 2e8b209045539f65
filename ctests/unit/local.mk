# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += ctests/machines
TIDY_CPPFLAGS += $(MACHINES_CPPFLAGS)
MACHINES_CPPFLAGS = -DMACHINES_FOLDER='"$(abs_top_srcdir)/ctests/machines"'

if HAVE_CMOCKA
check_LTLIBRARIES += ctests/unit/libsupport.la
ctests_unit_libsupport_la_SOURCES = ctests/unit/support.c ctests/unit/support.h
ctests_unit_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(MACHINES_CPPFLAGS)

# A unit test NAME is ctests/unit/NAME.c, a line in UNIT_TESTS, and a line that links it.
UNIT_LIBS = ctests/unit/libsupport.la libpmuscope.la $(CMOCKA_LIBS)
UNIT_TESTS =
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

UNIT_TESTS += ctests/unit/cpuset
ctests_unit_cpuset_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/machine
ctests_unit_machine_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/sysfs
ctests_unit_sysfs_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/units
ctests_unit_units_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/page
ctests_unit_page_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/layout
ctests_unit_layout_LDADD = $(UNIT_LIBS)
ctests_unit_layout_LDFLAGS = -Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_read,--wrap=ps_sys_ioctl
UNIT_TESTS += ctests/unit/snapshot
ctests_unit_snapshot_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/concept
ctests_unit_concept_LDADD = $(UNIT_LIBS)
if HAVE_JANSSON
UNIT_TESTS += ctests/unit/selftest
ctests_unit_selftest_SOURCES = ctests/unit/selftest.c src/tool/text.c \
	src/tool/selftest_arm.c src/tool/selftest_chains.c src/tool/selftest_kernels.c src/tool/selftest_x86.c
ctests_unit_selftest_LDADD = $(UNIT_LIBS) $(JANSSON_LIBS)
endif
endif

if HAVE_HWLOC
check_PROGRAMS += ctests/unit/topology_oracle
TESTS += ctests/unit/topology_oracle
ctests_unit_topology_oracle_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
ctests_unit_topology_oracle_LDADD = libpmuscope.la $(HWLOC_LIBS)
endif
