# SPDX-License-Identifier: BSD-3-Clause
# The emulated registers under Linux's x86 drivers, and the tests of what depends on a driver.

EXTRA_DIST += \
	$(addprefix ctests/guest/pmuregs/,Kbuild core.c cpuid.c kernel.c kinds.c main.c package.c pmuregs.h rate.h) \
	$(addprefix ctests/guest/testuncore/,Kbuild testuncore.c) \
	ctests/guest/modprobe \
	ctests/guest/trap-cpuid \
	ctests/guest/write-formulas

ctests_guest_libbench_la_SOURCES += ctests/guest/x86.c ctests/guest/x86.h

x86_guest_programs += $(addprefix ctests/guest/,command counters formulas host-only interrupts lists metrics \
	natives neighbours once packages registers sharing traffic)
arm_guest_programs += $(addprefix ctests/guest/,lockup odd-clusters)
power_guest_programs = ctests/guest/power

EXTRA_PROGRAMS += ctests/guest/command
ctests_guest_command_LDADD = $(guest_libraries)
ctests_guest_command_LDFLAGS = -Wl,--no-as-needed
EXTRA_PROGRAMS += ctests/guest/counters
ctests_guest_counters_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/formulas
nodist_ctests_guest_formulas_SOURCES = ctests/guest/formula-list.c
ctests_guest_formulas_SOURCES = ctests/guest/formulas.c ctests/guest/formulas.h
ctests_guest_formulas_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/host-only
ctests_guest_host_only_LDADD = $(guest_libraries) -ldl
EXTRA_PROGRAMS += ctests/guest/interrupts
ctests_guest_interrupts_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/lists
ctests_guest_lists_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/lockup
ctests_guest_lockup_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/metrics
ctests_guest_metrics_LDADD = $(guest_libraries) -lm
ctests_guest_metrics_LDFLAGS = -Wl,--no-as-needed
EXTRA_PROGRAMS += ctests/guest/odd-clusters
ctests_guest_odd_clusters_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/natives
ctests_guest_natives_LDADD = $(guest_libraries) -L$(PFM_LIBDIR) -lpfm
EXTRA_PROGRAMS += ctests/guest/neighbours
ctests_guest_neighbours_LDADD = $(guest_libraries)
team_sources = ctests/guest/team.c ctests/guest/team.h
EXTRA_PROGRAMS += ctests/guest/once
ctests_guest_once_SOURCES = ctests/guest/once.c $(team_sources)
ctests_guest_once_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/sharing
ctests_guest_sharing_SOURCES = ctests/guest/sharing.c $(team_sources)
ctests_guest_sharing_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/packages
ctests_guest_packages_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/power
ctests_guest_power_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/registers
ctests_guest_registers_LDADD = $(guest_libraries)
ctests_guest_registers_LDFLAGS = -Wl,--no-as-needed
EXTRA_PROGRAMS += ctests/guest/traffic
ctests_guest_traffic_LDADD = $(guest_libraries)
ctests_guest_traffic_LDFLAGS = -Wl,--no-as-needed

# The library stands for the tables that are built into it.
CLEANFILES += ctests/guest/formula-list.c
ctests/guest/formula-list.o: AM_CPPFLAGS += -I$(srcdir)/ctests/guest
ctests/guest/formula-list.c: ctests/guest/write-formulas ctests/guest/models scripts/tablefile.py libpmuscope.la
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $< >$@.new && mv $@.new $@
