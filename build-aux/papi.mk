# SPDX-License-Identifier: BSD-3-Clause
# Read after PAPI's own Makefile, in a copy of its source. It makes rebuilds incremental, keeps the build tree out of
# every RUNPATH, and gathers a complete prefix in ../stage.

STAGE := $(abspath ../stage)
UTILITY_RUNPATH ?= $$ORIGIN/../lib

# libpfm4 is built and staged from outside; its own installation would run ldconfig.
override PFM_ROOT :=
STAGE_INSTALL = $(MAKE) PFM_ROOT= DESTDIR= BINDIR=$(STAGE)/bin LIBDIR=$(STAGE)/lib INCDIR=$(STAGE)/include \
	MANDIR=$(STAGE)/share/man DATADIR=$(STAGE)/share/papi

# --with-shlib-tools adds a RUNPATH into this directory.
comma := ,
LDFLAGS := $(filter-out -Wl$(comma)-rpath=%--enable-new-dtags,$(LDFLAGS))
$(SHLIB): LIBDIR = \$$ORIGIN

# PAPI compiles all of the shared library in one command. Here that command gets objects in place of the sources.
SHARED_OBJECTS := $(patsubst %.c,shared/%.o,$(SOURCES))
$(SHLIB): SOURCES = $(SHARED_OBJECTS)
$(SHLIB): $(SHARED_OBJECTS)
shared/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC_SHR) $(LIBCFLAGS) $(OPTFLAGS) -w -c $< -o $@

# A file that leaves the component must leave the libraries.
$(SHLIB) $(LIBRARY): $(wildcard components/pmuscope/.)

# PAPI hands CC on without quotes.
libsde: CC := "$(CC)"

.PHONY: stage-headers stage-libraries stage-rest

stage-headers:
	+$(STAGE_INSTALL) install-lib

stage-libraries: shared static
	install -m 755 $(SHLIB) $(STAGE)/lib
	install -m 644 $(LIBRARY) $(STAGE)/lib
	ln -sf $(SHLIB) $(STAGE)/lib/$(VLIB)
	ln -sf $(SHLIB) $(STAGE)/lib/libpapi.so

# What does not change when the component does. Before 7.2 the script runs /usr/bin/python, which few systems have and
# RHEL's rpmbuild refuses.
stage-rest: libsde testlib
	$(MAKE) -C utils \
		LDFLAGS='$(LDFLAGS) $(LDL) -Wl,-rpath-link,$(abspath $(PFM_LIB_PATH)) -Wl,--enable-new-dtags,-rpath,$(subst $$,\$$$$,$(UTILITY_RUNPATH))'
	+$(STAGE_INSTALL) install-man install-utils install-hl-scripts install-pkgconf
	sed -i --follow-symlinks 's/^Libs.private:.*/& -pthread -ldl/' $(STAGE)/lib/pkgconfig/papi.pc
	sed -i '1s|^#!/usr/bin/python$$|#!/usr/bin/env python3|' $(STAGE)/bin/papi_hl_output_writer.py
	install -m 644 ../LICENSE.txt $(STAGE)/share/papi
ifeq ($(BUILD_LIBSDE_SHARED),yes)
	install -m 755 sde_lib/libsde.so.1.0 $(STAGE)/lib
	install -m 644 sde_lib/libsde.a $(STAGE)/lib
	ln -sf libsde.so.1.0 $(STAGE)/lib/libsde.so.1
	ln -sf libsde.so.1.0 $(STAGE)/lib/libsde.so
endif

# The flags with which the component sees PAPI's private headers, for clang-tidy.
.PHONY: print-flags
print-flags:
	$(info $(LIBCFLAGS))@:
