# SPDX-License-Identifier: BSD-3-Clause
# Tests in QEMU guests; see doc/guests.md. None of them is part of "make check".

EXTRA_DIST += \
	ctests/guest/boot \
	ctests/guest/boots \
	ctests/guest/common.sh \
	ctests/guest/compare-ctests \
	ctests/guest/cross-build \
	ctests/guest/demo \
	ctests/guest/each \
	ctests/guest/fetch \
	ctests/guest/hangs \
	ctests/guest/hybrid.dts \
	ctests/guest/init \
	ctests/guest/models \
	ctests/guest/presets.list \
	ctests/guest/run \
	ctests/guest/stock.list \
	ctests/guest/try-ctests

x86_guest_programs = $(addprefix ctests/guest/,crowding estimates hybrid permission presets stock uncore)
arm_guest_programs = $(addprefix ctests/guest/,clusters direct hang migrate periods pmu-names sampling selftest)
if HAVE_JANSSON
arm_guest_programs += ctests/unit/selftest
endif
if HAVE_HWLOC
x86_guest_programs += ctests/guest/domains
endif

ctests/guest/%.o ctests/guest/%.lo: AM_CPPFLAGS += $(PAPI_CPPFLAGS) $(HWLOC_CFLAGS)

EXTRA_LTLIBRARIES = ctests/guest/libbench.la
ctests_guest_libbench_la_SOURCES = ctests/guest/arm.h ctests/guest/bench.c ctests/guest/bench.h
guest_libraries = ctests/guest/libbench.la $(papi_test_libraries)

EXTRA_PROGRAMS += ctests/guest/clusters
ctests_guest_clusters_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/crowding
ctests_guest_crowding_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/periods
ctests_guest_periods_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/direct
ctests_guest_direct_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/domains
ctests_guest_domains_LDADD = $(guest_libraries) $(HWLOC_LIBS)
EXTRA_PROGRAMS += ctests/guest/estimates
ctests_guest_estimates_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/hang
ctests_guest_hang_LDADD = ctests/harness/libharness.la
EXTRA_PROGRAMS += ctests/guest/hybrid
ctests_guest_hybrid_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/migrate
ctests_guest_migrate_LDADD = $(PAPI_LIBS)
EXTRA_PROGRAMS += ctests/guest/permission
ctests_guest_permission_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/pmu-names
ctests_guest_pmu_names_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/presets
ctests_guest_presets_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/sampling
ctests_guest_sampling_LDADD = $(guest_libraries)
EXTRA_PROGRAMS += ctests/guest/selftest
ctests_guest_selftest_LDADD = $(guest_libraries)
# Only the support library calls PAPI there, and libtool names it after libpapi.
ctests_guest_selftest_LDFLAGS = -Wl,--no-as-needed
EXTRA_PROGRAMS += ctests/guest/stock
ctests_guest_stock_SOURCES = ctests/guest/stock.c ctests/guest/stock.h ctests/guest/stock-fields.c \
	ctests/guest/stock-support.c
ctests_guest_stock_LDADD = $(guest_libraries) -L$(PFM_LIBDIR) -lpfm -ldl
EXTRA_PROGRAMS += ctests/guest/uncore
ctests_guest_uncore_LDADD = $(guest_libraries)

include ctests/guest/drivers.mk

# What "presets" and "stock" need beside them: one program built with each library, and the lists to expect.
x86_guest_programs += $(addprefix ctests/guest/surveys/,pmuscope stock presets.list stock.list)
EXTRA_PROGRAMS += ctests/guest/surveys/pmuscope ctests/guest/surveys/stock
ctests_guest_surveys_pmuscope_SOURCES = ctests/guest/survey.c
ctests_guest_surveys_pmuscope_LDADD = $(PAPI_LIBS)
ctests_guest_surveys_stock_SOURCES = ctests/guest/survey.c
ctests_guest_surveys_stock_LDADD = $(subst $(PAPI_STAGE),$(STOCK_STAGE),$(PAPI_LIBS))
ctests_guest_surveys_stock_DEPENDENCIES = stock/stage.stamp
ctests/guest/surveys/%.list: ctests/guest/%.list
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(INSTALL_DATA) $< $@

# The PAPI source for the Arm and POWER guests, and the boots to run (patterns; the quick ones by default).
GUEST_PAPI = $(PAPI_SOURCE)
BOOTS =

# $(call make_for,CPU,TARGETS,CONFIGURE-ARGUMENTS) makes them in ./CPU, where this machine can have such a build.
make_for = $(srcdir)/ctests/guest/cross-build $(1) --with-papi='$(GUEST_PAPI)' $(3) && \
	{ test ! -d $(1) || { $(upstream_make) -s -C $(1) && $(upstream_make) -s -C $(1) $(2); }; }
werror_as_here = $(if $(filter -Werror,$(WARNING_CFLAGS)),--enable-werror)
make_for_arm = $(call make_for,aarch64,$(1),$(werror_as_here))

.PHONY: guest-programs power-programs check-guest check-guest-full check-guest-hangs demo-program demo-guest
.PHONY: ctests-libraries check-ctests check-ctests-x86 check-ctests-full clean-guest
guest-programs: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) $(x86_guest_programs) $(papi_tests)
	+$(AM_V_at)$(call make_for_arm,$(arm_guest_programs) $(papi_tests))

power-programs:
	+$(AM_V_at)$(call make_for,powerpc64le,$(power_guest_programs) $(papi_tests),$(werror_as_here))

# Only the boot named power needs the second cross build.
check-guest: guest-programs $(if $(filter power% *,$(BOOTS)),power-programs)
	$(AM_V_at)set -f; $(srcdir)/ctests/guest/run $(BOOTS)

check-guest-full: guest-programs power-programs
	$(AM_V_at)status=0; $(srcdir)/ctests/guest/run '*' || status=1; $(srcdir)/ctests/guest/hangs && exit $$status

check-guest-hangs: guest-programs
	$(AM_V_at)$(srcdir)/ctests/guest/hangs

demo-program:
	+$(AM_V_at)$(call make_for_arm,ctests/guest/migrate)

demo-guest: demo-program
	$(AM_V_at)$(srcdir)/ctests/guest/demo || test $$? = 77

ctests-libraries: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) stock
	+$(AM_V_at)$(call make_for_arm,stock)
	$(AM_V_at)$(MKDIR_P) ctests/guest

ctests_models = skylake zen4

check-ctests: ctests-libraries
	$(AM_V_at)$(srcdir)/ctests/guest/compare-ctests quick host arm

check-ctests-x86: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) stock
	$(AM_V_at)$(MKDIR_P) ctests/guest && $(srcdir)/ctests/guest/compare-ctests most $(ctests_models)

check-ctests-full: ctests-libraries
	$(AM_V_at)$(srcdir)/ctests/guest/compare-ctests full host arm $(ctests_models)

CLEAN_HOOKS += clean-guest
clean-guest:
	rm -rf aarch64 aarch64.skipped powerpc64le powerpc64le.skipped ctests/guest/*.log ctests/guest/*.trs ctests/guest/*.outcomes \
		ctests/guest/libbench.la $(x86_guest_programs) $(arm_guest_programs) $(power_guest_programs)
