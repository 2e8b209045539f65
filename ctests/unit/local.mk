# SPDX-License-Identifier: BSD-3-Clause
EXTRA_DIST += ctests/machines
TIDY_CPPFLAGS += $(MACHINES_CPPFLAGS)
MACHINES_CPPFLAGS = -DMACHINES_FOLDER='"$(abs_top_srcdir)/ctests/machines"'

check_LTLIBRARIES += ctests/unit/libsupport.la
ctests_unit_libsupport_la_SOURCES = ctests/unit/support.c ctests/unit/support.h
ctests_unit_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(MACHINES_CPPFLAGS)

# A unit test NAME is ctests/unit/NAME.c, a line in UNIT_TESTS, and a line that links it.
UNIT_LIBS = ctests/unit/libsupport.la ctests/harness/libharness.la libpmuscope.la
UNIT_TESTS =
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

UNIT_TESTS += ctests/unit/cpuset
ctests_unit_cpuset_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/growth
ctests_unit_growth_LDADD = $(UNIT_LIBS)
ctests_unit_growth_LDFLAGS = -Wl,--wrap=ps_file_read,--wrap=ps_file_list,--wrap=ps_file_find \
	-Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_ioctl,--wrap=ps_sys_shelter
UNIT_TESTS += ctests/unit/uncore
ctests_unit_uncore_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/machine
ctests_unit_machine_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/sysfs
ctests_unit_sysfs_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/units
ctests_unit_units_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/page
ctests_unit_page_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/pool
THREAD_TESTS += ctests/unit/pool
ctests_unit_pool_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/layout
ctests_unit_layout_LDADD = $(UNIT_LIBS)
ctests_unit_layout_LDFLAGS = -Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_read,--wrap=ps_sys_ioctl \
	-Wl,--wrap=ps_sys_shelter,--wrap=ps_sys_map
UNIT_TESTS += ctests/unit/snapshot
ctests_unit_snapshot_SOURCES = ctests/unit/snapshot.c src/machine/snapshot.c
ctests_unit_snapshot_LDADD = $(UNIT_LIBS)
UNIT_TESTS += ctests/unit/concept
ctests_unit_concept_LDADD = $(UNIT_LIBS)
if HAVE_JANSSON
UNIT_TESTS += ctests/unit/selftest
ctests_unit_selftest_SOURCES = ctests/unit/selftest.c src/tool/text.c \
	src/tool/selftest/arm.c src/tool/selftest/workloads.c src/tool/selftest/x86.c $(vector_sources)
ctests_unit_selftest_LDADD = $(UNIT_LIBS) $(JANSSON_LIBS)
vector_sources = src/tool/selftest/chains.c src/tool/selftest/system.c src/tool/selftest/vector.c \
	src/tool/selftest/vector_arm.c src/tool/selftest/vector_x86.c
UNIT_TESTS += ctests/unit/ceilings
ctests_unit_ceilings_SOURCES = ctests/unit/ceilings.c src/tool/text.c src/tool/tool.c $(vector_sources) \
	src/tool/selftest/arm.c src/tool/selftest/ceilings.c src/tool/selftest/node.c src/tool/selftest/team.c \
	src/tool/selftest/traffic.c src/tool/selftest/verdict.c src/tool/selftest/x86.c
ctests_unit_ceilings_LDADD = $(UNIT_LIBS) $(JANSSON_LIBS)
ctests_unit_ceilings_LDFLAGS = -Wl,--wrap=ps_set_start,--wrap=ps_set_stop,--wrap=selftest_read_caches \
	-Wl,--wrap=selftest_room,--wrap=pthread_create,--wrap=clock_gettime,--wrap=nanosleep
endif

# These play the kernel, and decide what libpfm4 detects.
check_LTLIBRARIES += ctests/unit/libevent_support.la
ctests_unit_libevent_support_la_SOURCES = ctests/unit/event_support.c ctests/unit/event_support.h
EVENT_LIBS = ctests/unit/libevent_support.la $(UNIT_LIBS)
EVENT_WRAPS = -Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_ioctl,--wrap=ps_sys_read \
	-Wl,--wrap=ps_machine_is_described,--wrap=pfm_initialize,--wrap=pfm_get_pmu_info,--wrap=fopen
UNIT_TESTS += ctests/unit/event_names
ctests_unit_event_names_LDADD = $(EVENT_LIBS)
ctests_unit_event_names_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_cores
ctests_unit_event_cores_LDADD = $(EVENT_LIBS)
ctests_unit_event_cores_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_formulas
ctests_unit_event_formulas_LDADD = $(EVENT_LIBS)
ctests_unit_event_formulas_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_csv
ctests_unit_event_csv_LDADD = $(EVENT_LIBS)
ctests_unit_event_csv_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_drivers
ctests_unit_event_drivers_SOURCES = ctests/unit/event_drivers.c src/machine/snapshot.c
ctests_unit_event_drivers_LDADD = $(EVENT_LIBS)
ctests_unit_event_drivers_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_units
ctests_unit_event_units_LDADD = $(EVENT_LIBS)
ctests_unit_event_units_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_libpfm4
ctests_unit_event_libpfm4_LDADD = $(EVENT_LIBS)
ctests_unit_event_libpfm4_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/event_perf
ctests_unit_event_perf_LDADD = $(EVENT_LIBS)
ctests_unit_event_perf_LDFLAGS = $(EVENT_WRAPS)
UNIT_TESTS += ctests/unit/shortage
ctests_unit_shortage_LDADD = $(EVENT_LIBS)
ctests_unit_shortage_LDFLAGS = $(EVENT_WRAPS) -Wl,--wrap=open,--wrap=opendir,--wrap=access,--wrap=malloc,--wrap=calloc

TESTS += ctests/unit/layers.py
EXTRA_DIST += ctests/unit/layers.py

if HAVE_HWLOC
UNIT_TESTS += ctests/unit/topology_oracle
ctests_unit_topology_oracle_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
ctests_unit_topology_oracle_LDADD = $(UNIT_LIBS) $(HWLOC_LIBS)
endif
