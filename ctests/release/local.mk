# SPDX-License-Identifier: BSD-3-Clause

release_tests = \
	ctests/release/distribution-utilities \
	ctests/release/exports \
	ctests/release/native-totals \
	ctests/release/recipe-versions \
	ctests/release/staged-install \
	ctests/release/uncore-access.py

# These build everything anew or download tools, so they are not part of make check.
slow_release_tests = \
	ctests/manual/in-build-tree \
	ctests/release/clone-install \
	ctests/release/conda-install \
	ctests/release/configure-finds-papi \
	ctests/release/configure-refusals \
	ctests/release/deb-install \
	ctests/release/distcheck \
	ctests/release/lto \
	ctests/release/modules \
	ctests/release/rpm-install \
	ctests/release/tarball-install

if !CROSS
TESTS += $(release_tests)
endif
EXTRA_DIST += $(release_tests) $(slow_release_tests) ctests/release/common.sh ctests/release/counts.c \
	ctests/release/packages.sh
CLEANFILES += $(slow_release_tests:=.log) $(slow_release_tests:=.trs)

.PHONY: check-release
check-release: all
	@status=0; for test in $(slow_release_tests); do \
		$(call run_test,$$test,$(abs_srcdir)/$$test) || status=1; \
	done; exit $$status
