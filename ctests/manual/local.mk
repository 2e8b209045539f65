# SPDX-License-Identifier: BSD-3-Clause
# Tests that follow the manual's commands. Those of doc/install.md are in ctests/release.

EXTRA_DIST += $(addprefix ctests/manual/,commands in-guest on-this-kernel pages.py)
TESTS += ctests/manual/pages.py
if HAVE_JANSSON
if !CROSS
TESTS += ctests/manual/on-this-kernel
endif
endif

.PHONY: check-guest-manual
check-guest-full: check-guest-manual
if HAVE_MPI
EXTRA_PROGRAMS += ctests/manual/stencil-work
CLEANFILES += ctests/manual/stencil-work
ctests_manual_stencil_work_CPPFLAGS = $(PAPI_CPPFLAGS) $(MPI_CFLAGS)
ctests_manual_stencil_work_LDADD = $(PAPI_LIBS) $(MPI_LIBS)

manual_files = ctests/manual/stencil-work $(addprefix $(abs_srcdir)/,ctests/manual/commands README.md doc)
check-guest-manual: guest-programs
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) ctests/manual/stencil-work
	$(AM_V_at)$(call boot_with_mpi,zen4,$(manual_files),manual/in-guest $(hydra) $(abs_srcdir))
else
check-guest-manual:
	@echo 'SKIP: $@ (it needs MPI)'
endif
