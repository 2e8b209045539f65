# SPDX-License-Identifier: BSD-3-Clause
# Tests of the command and of the capabilities.

ctests/tool/%.o: AM_CPPFLAGS += $(PAPI_CPPFLAGS)

check_PROGRAMS += ctests/tool/capabilities ctests/tool/work
ctests_tool_capabilities_SOURCES = ctests/tool/capabilities.c ctests/tool/deeds.c ctests/tool/deeds.h
ctests_tool_capabilities_LDADD = $(papi_test_libraries)
# Only the support library calls PAPI there, and libtool names it after libpapi.
ctests_tool_work_LDFLAGS = -Wl,--no-as-needed
ctests_tool_work_LDADD = $(papi_test_libraries)

tool_tests = \
	ctests/tool/definitions.py \
	ctests/tool/describing.py \
	ctests/tool/doctor.py \
	ctests/tool/frame.py \
	ctests/tool/libpapi.py \
	ctests/tool/report_verb.py \
	ctests/tool/selftest.py \
	ctests/tool/metrics.py \
	ctests/tool/spellings.py \
	ctests/tool/stat_output.py \
	ctests/tool/stat_ranks.py \
	ctests/tool/stat_targets.py \
	ctests/tool/stat_verb.py
if HAVE_JANSSON
check_PROGRAMS += ctests/tool/agreement
ctests/tool/agreement.o: AM_CPPFLAGS += $(JANSSON_CFLAGS)
ctests_tool_agreement_LDADD = $(papi_test_libraries) $(JANSSON_LIBS)
TESTS += ctests/tool/agreement ctests/tool/agreement-described ctests/tool/capabilities $(tool_tests)
endif
EXTRA_DIST += $(tool_tests) ctests/tool/agreement-described ctests/tool/command.py ctests/tool/guest.sh ctests/tool/jobs.py

# The guests run programs from the build tree.
tool_guest_programs = ctests/tool/agreement ctests/tool/capabilities ctests/tool/in-guest ctests/tool/work
x86_guest_programs += $(tool_guest_programs)
arm_guest_programs += $(tool_guest_programs)
CLEANFILES += ctests/tool/in-guest
ctests/tool/in-guest: ctests/tool/guest.sh
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(INSTALL_SCRIPT) $< $@
