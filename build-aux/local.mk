# SPDX-License-Identifier: BSD-3-Clause
# PAPI: built by its own makefiles in papi/src, gathered in papi/stage, and installed from there.

EXTRA_DIST += bootstrap .ci/run build-aux/steps.sh build-aux/papi-tree build-aux/papi.mk

PAPI_TREE = $(abs_builddir)/papi/src
PAPI_STAGE = $(abs_builddir)/papi/stage
STOCK_STAGE = $(abs_builddir)/stock/stage

# For programs that call PAPI. libpapi.a holds libpfm4.
PAPI_CPPFLAGS = -isystem $(PAPI_STAGE)/include
PAPI_LIBS = $(PAPI_STAGE)/lib/libpapi.so $(STAGE_RUNPATH)
PAPI_STATIC_LIBS = $(PAPI_STAGE)/lib/libpapi.a $(SYSTEM_LIBS)

# A variable on our command line, such as CFLAGS, would replace PAPI's of the same name.
upstream_make = MAKEFLAGS="$${MAKEFLAGS%%-- *}" $(MAKE) --no-print-directory
# Ends a command: shows its warnings and errors, and the rest only under V=1.
quietly = $(if $(filter 1,$(V)),,>/dev/null 2>$@.log; status=$$?; grep -v '^+ \|ar: creating' $@.log >&2; exit $$status)
papi_make = $(upstream_make) -f Makefile -f $(abs_srcdir)/build-aux/papi.mk \
	UTILITY_RUNPATH='$(addprefix $$$$ORIGIN/,$(libdir_from_bindir))$(if $(filter-out ../lib,$(libdir_from_bindir)),:$$$$ORIGIN/../lib)'
libdir_from_bindir = $(shell realpath -ms --relative-to='$(bindir)' '$(libdir)')

engine_archive = $(abs_builddir)/$(LT_OBJDIR)/libpmuscope.a
engine_headers = $(filter-out $(srcdir)/src/tool/%,$(wildcard $(srcdir)/src/*/*.h))
# Those that the component includes, as its compiler has noted them.
needed_headers = $(sort $(patsubst $(abs_srcdir)/src/%,%,$(filter $(abs_srcdir)/src/%.h,$(shell cat papi/src/pmuscope/*.d))))
component_files = $(wildcard $(addprefix $(srcdir)/components/pmuscope/,*.c *.h Rules.pmuscope))
component_cppflags = -isystem . $(PFM_CPPFLAGS) -I$(abs_srcdir)/src -I$(abs_builddir)/src
component_flags = PMUSCOPE_ENGINE=$(engine_archive) PMUSCOPE_CPPFLAGS='$(component_cppflags)' \
	PMUSCOPE_CFLAGS='$(WARNING_CFLAGS) $(CFLAGS)'

# The command and the unit tests take libpfm4 from a directory that has only the archive, so they need no RUNPATH.
papi/pfm/libpfm.a: papi/configure.id
	$(AM_V_at)$(MKDIR_P) $(@D)
if BUNDLED_LIBPFM4
	+$(AM_V_GEN)$(upstream_make) -C $(PFM_LIBDIR) ARCH=$(KERNEL_ARCH) CC='$(CC)' AR='$(AR)' DBG= \
		OPTIM='$(CPPFLAGS) $(UPSTREAM_CFLAGS) -fPIC -w' SOBJS='$$(OBJS)' $(quietly)
	$(AM_V_at)cp -P $(PFM_LIBDIR)/libpfm.a $(PFM_LIBDIR)/libpfm.so* $(PAPI_STAGE)/lib
	$(AM_V_at)cp -R papi/src/libpfm4/include/perfmon $(PAPI_STAGE)/include
	$(AM_V_at)cp papi/src/libpfm4/COPYING $(PAPI_STAGE)/share/papi/LICENSE-libpfm4.txt
endif
	$(AM_V_at)cp $(PFM_LIBDIR)/libpfm.a $@

papi/libraries.stamp: libpmuscope.la $(component_files) $(engine_headers) $(srcdir)/components/pmuscope \
		$(srcdir)/build-aux/papi.mk
	+$(AM_V_GEN)$(papi_make) -C papi/src $(component_flags) stage-libraries $(quietly)
	$(AM_V_at)touch $@

$(PAPI_STAGE)/lib/libpapi.so $(PAPI_STAGE)/lib/libpapi.a: papi/libraries.stamp
	@:

papi/utilities.stamp: papi/configure.id | papi/libraries.stamp
	+$(AM_V_GEN)$(papi_make) -C papi/src stage-rest $(quietly)
	$(AM_V_at)touch $@

papi/command.stamp: $(bin_PROGRAMS) papi/utilities.stamp
	$(AM_V_at)$(if $(bin_PROGRAMS),$(INSTALL_PROGRAM) $(bin_PROGRAMS) $(PAPI_STAGE)/bin &&) touch $@

all-local: papi/libraries.stamp papi/utilities.stamp papi/command.stamp

# The same PAPI without pmuscope, with the same flags and libpfm4, for comparisons.
.PHONY: stock
stock: stock/stage.stamp
stock/stage.stamp: papi/pfm/libpfm.a
	$(AM_V_GEN)rm -rf stock && $(srcdir)/build-aux/papi-tree configure '$(PAPI_SOURCE)' stock papi-arguments '$(PAPI_COMPONENTS)'
if BUNDLED_LIBPFM4
	$(AM_V_at)rm -rf stock/src/libpfm4 && ln -s ../../papi/src/libpfm4 stock/src/libpfm4
	$(AM_V_at)cp -P $(PAPI_STAGE)/lib/libpfm.* $(STOCK_STAGE)/lib
endif
	+$(AM_V_at)$(papi_make) -C stock/src stage-libraries $(quietly)
	+$(AM_V_at)$(papi_make) -C stock/src stage-rest $(quietly)
	$(AM_V_at)touch $@

# $(call each_staged,ACTION) runs ACTION for each of PAPI's staged files, with $$from and $$to set.
each_staged = set -e; \
	for pair in 'bin:$(bindir)' 'lib:$(libdir)' 'include:$(includedir)' 'share/man:$(mandir)' 'share/papi:$(datadir)/papi'; do \
		staged=$(PAPI_STAGE)/$${pair%%:*}; \
		for file in $$(find $$staged ! -type d ! -name pmuscope -printf '%P\n' 2>/dev/null); do \
			from=$$staged/$$file to="$(DESTDIR)$${pair\#*:}/$$file"; $(1); \
		done; \
	done

install-exec-local: all-local
	@echo "installing PAPI $(PAPI_VERSION) into '$(DESTDIR)$(prefix)'"
	@$(call each_staged, \
		test -d "$${to%/*}" || $(INSTALL) -d "$${to%/*}"; \
		if test -h $$from; then ln -sf "$$(readlink $$from)" "$$to"; \
		elif test -x $$from; then $(INSTALL_SCRIPT) $$from "$$to"; \
		else $(INSTALL_DATA) $$from "$$to"; fi)

# The component, the engine and the headers between them are for sites that build their own PAPI.
install-data-local: papi/libraries.stamp install-modules
	$(INSTALL) -d $(foreach dir,$(pkglibdir) $(pkgdatadir)/components/pmuscope \
		$(sort $(dir $(needed_headers:%=$(pkgincludedir)/%))) $(pkgincludedir),'$(DESTDIR)$(dir)')
	$(INSTALL_DATA) $(engine_archive) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_DATA) $(component_files) '$(DESTDIR)$(pkgdatadir)/components/pmuscope'
	$(INSTALL_DATA) src/pmuscope-version.h '$(DESTDIR)$(pkgincludedir)'
	@for header in $(needed_headers); do \
		$(INSTALL_DATA) $(srcdir)/src/$$header '$(DESTDIR)$(pkgincludedir)'/$$header || exit; \
	done

install-data-hook: $(bin_PROGRAMS)
	$(if $(EVENT_LISTS),umask 022 && PMUSCOPE_LISTS='$(DESTDIR)$(listsdir)' ./pmuscope import '$(EVENT_LISTS)')

uninstall-local: uninstall-modules
	@test -f papi/utilities.stamp || { echo 'run make first: the build lists the files to remove' >&2; exit 1; }
	@$(call each_staged,rm -f "$$to")
	rm -rf '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(pkgincludedir)' '$(DESTDIR)$(pkgdatadir)/components'
	$(if $(EVENT_LISTS),rm -f '$(DESTDIR)$(listsdir)'/*.events '$(DESTDIR)$(listsdir)/lists.index')

clean-local: $(CLEAN_HOOKS)
	rm -rf stock papi/*.stamp papi/pfm papi/stage/bin papi/stage/lib/*
	test ! -d papi/src || find papi/src -type f \( -name '*.[oa]' -o -name '*.so.*' -o -name '*.stamp' \) -delete

distclean-local: clean-local
	rm -rf papi papi-arguments

AM_DISTCHECK_CONFIGURE_FLAGS = --with-papi='$(PAPI_SOURCE)'

# make tidy checks every C file that this build compiles; FILES=... names some, relative to the source tree.
EXTRA_DIST += .clang-tidy
FILES = $(sort $(filter %.c,$(SOURCES) $(component_files:$(srcdir)/%=%)))
tidy_targets = $(patsubst $(srcdir)/%,tidy/%,$(wildcard $(addprefix $(srcdir)/,$(FILES))))
.PHONY: tidy
tidy: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) -k --no-print-directory -s $(or $(tidy_targets),$(error no such FILES))
tidy/components/%:
	@cd papi/src && clang-tidy --quiet $(abs_srcdir)/components/$* -- -std=gnu11 -fno-caret-diagnostics $(component_cppflags) \
		$(shell MAKEFLAGS= $(MAKE) -s -C papi/src -f Makefile -f $(abs_srcdir)/build-aux/papi.mk print-flags)
tidy/%:
	@clang-tidy --quiet $(srcdir)/$* -- -std=c11 -fno-caret-diagnostics $(AM_CPPFLAGS) $(PAPI_CPPFLAGS) $(JANSSON_CFLAGS) \
		$(HWLOC_CFLAGS) $(MPI_CFLAGS) -I$(srcdir)/ctests -I$(srcdir) $(TIDY_CPPFLAGS)
