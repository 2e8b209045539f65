# SPDX-License-Identifier: BSD-3-Clause
# make bench [BENCH='--quick host']; see doc/performance.md.

EXTRA_DIST += ctests/bench/compare
check_PROGRAMS += ctests/bench/cost
ctests_bench_cost_CPPFLAGS = $(AM_CPPFLAGS) $(PAPI_CPPFLAGS)
ctests_bench_cost_LDADD = $(PAPI_LIBS)

check_PROGRAMS += ctests/bench/shared
ctests_bench_shared_CPPFLAGS = $(AM_CPPFLAGS) $(PAPI_CPPFLAGS)
ctests_bench_shared_LDADD = $(PAPI_LIBS)

BENCH =
bench_needs_arm = $(or $(filter user-reads system-calls,$(BENCH)),$(if $(filter host init shared,$(BENCH)),,yes))

.PHONY: bench
bench: ctests/bench/cost ctests/bench/shared stock
	+$(AM_V_at)$(if $(bench_needs_arm),$(call make_for_arm,ctests/bench/cost stock))
	$(AM_V_at)$(srcdir)/ctests/bench/compare $(BENCH)
