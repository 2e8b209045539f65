# SPDX-License-Identifier: BSD-3-Clause
if HAVE_JANSSON
bin_PROGRAMS += pmuscope
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = src/tool/pmuscope.bash
endif

src/tool/%.o: AM_CPPFLAGS += $(JANSSON_CFLAGS) $(tool_defines)
tool_defines = -DPMUSCOPE_LIBDIR='"$(libdir)"'
TIDY_CPPFLAGS += $(tool_defines)

pmuscope_LDADD = libpmuscope.la $(JANSSON_LIBS)
pmuscope_SOURCES = \
	src/tool/caps.c \
	src/tool/child.c \
	src/tool/child.h \
	src/tool/doctor.c \
	src/tool/doctor.h \
	src/tool/doctor_libpapi.c \
	src/tool/explain.c \
	src/tool/list.c \
	src/tool/list.h \
	src/tool/main.c \
	src/tool/meter.c \
	src/tool/meter.h \
	src/tool/name.c \
	src/tool/name.h \
	src/tool/perf.c \
	src/tool/perf.h \
	src/tool/ratio.c \
	src/tool/ratio.h \
	src/tool/report.c \
	src/tool/report.h \
	src/tool/selftest.c \
	src/tool/selftest.h \
	src/tool/selftest_arm.c \
	src/tool/selftest_chains.c \
	src/tool/selftest_kernels.c \
	src/tool/selftest_loops.h \
	src/tool/selftest_report.c \
	src/tool/selftest_report.h \
	src/tool/selftest_x86.c \
	src/tool/snapshot.c \
	src/tool/stat.c \
	src/tool/terminal.c \
	src/tool/terminal.h \
	src/tool/text.c \
	src/tool/text.h \
	src/tool/tool.h \
	src/tool/topology.c
