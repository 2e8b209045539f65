# SPDX-License-Identifier: BSD-3-Clause
if HAVE_JANSSON
bin_PROGRAMS += pmuscope
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = src/tool/pmuscope.bash
endif

src/tool/%.o: AM_CPPFLAGS += $(JANSSON_CFLAGS) $(tool_defines)
tool_defines = -DPMUSCOPE_LIBDIR='"$(libdir)"'
TIDY_CPPFLAGS += $(tool_defines)

nodist_pmuscope_SOURCES = src/tool/metric/built_in.c
CLEANFILES += src/tool/metric/built_in.c
EXTRA_DIST += src/tool/metric/metrics.table
src/tool/metric/built_in.c: $(srcdir)/src/table/embed.awk $(srcdir)/src/tool/metric/metrics.table
	$(AM_V_GEN)$(MKDIR_P) $(@D) && export LC_ALL=C && \
	$(AWK) -v prefix=tool -f $(srcdir)/src/table/embed.awk $(srcdir)/src/tool/metric/metrics.table >$@.new && mv $@.new $@

pmuscope_LDADD = libpmuscope.la $(JANSSON_LIBS) -lm
pmuscope_SOURCES = \
	src/machine/snapshot.c \
	src/tool/caps.c \
	src/tool/csv.c \
	src/tool/csv.h \
	src/tool/doctor/counters.c \
	src/tool/doctor/doctor.c \
	src/tool/doctor/finding.c \
	src/tool/doctor/finding.h \
	src/tool/doctor/libpapi.c \
	src/tool/doctor/loader.c \
	src/tool/doctor/loader.h \
	src/tool/doctor/presets.c \
	src/tool/doctor/program.c \
	src/tool/doctor/program.h \
	src/tool/events.c \
	src/tool/events.h \
	src/tool/explain.c \
	src/tool/import/arm.c \
	src/tool/import/event.c \
	src/tool/import/event.h \
	src/tool/import/import.c \
	src/tool/import/import.h \
	src/tool/import/lists.c \
	src/tool/import/map.c \
	src/tool/import/pattern.c \
	src/tool/import/pattern.h \
	src/tool/import/write.c \
	src/tool/list.c \
	src/tool/list.h \
	src/tool/main.c \
	src/tool/metric/bind.c \
	src/tool/metric/formula.h \
	src/tool/metric/listing.c \
	src/tool/metric/listing.h \
	src/tool/metric/load.c \
	src/tool/metric/offer.c \
	src/tool/metric/offer.h \
	src/tool/metric/papi.c \
	src/tool/metric/parse.c \
	src/tool/metric/parse.h \
	src/tool/metric/print.c \
	src/tool/metric/print.h \
	src/tool/metric/table.c \
	src/tool/metric/table.h \
	src/tool/metric/value.c \
	src/tool/name.c \
	src/tool/name.h \
	src/tool/perf.c \
	src/tool/perf.h \
	src/tool/phrases.h \
	src/tool/report/answer.c \
	src/tool/report/columns.c \
	src/tool/report/columns.h \
	src/tool/report/counts.c \
	src/tool/report/csv.c \
	src/tool/report/document.c \
	src/tool/report/document.h \
	src/tool/report/event.c \
	src/tool/report/event.h \
	src/tool/report/files.c \
	src/tool/report/files.h \
	src/tool/report/forms.h \
	src/tool/report/job.c \
	src/tool/report/job.h \
	src/tool/report/lookup.c \
	src/tool/report/lookup.h \
	src/tool/report/members.c \
	src/tool/report/members.h \
	src/tool/report/page/heat.c \
	src/tool/report/page/markup.c \
	src/tool/report/page/markup.h \
	src/tool/report/page/page.c \
	src/tool/report/page/pictures.h \
	src/tool/report/page/roofline.c \
	src/tool/report/page/timeline.c \
	src/tool/report/page/topdown.c \
	src/tool/report/papi.c \
	src/tool/report/remarks.c \
	src/tool/report/remarks.h \
	src/tool/report/report.c \
	src/tool/report/roofline.c \
	src/tool/report/roofline.h \
	src/tool/report/roster.c \
	src/tool/report/roster.h \
	src/tool/report/scanner.c \
	src/tool/report/scanner.h \
	src/tool/report/spread.c \
	src/tool/report/spread.h \
	src/tool/report/sums.c \
	src/tool/report/sums.h \
	src/tool/report/text.c \
	src/tool/report/timeline.c \
	src/tool/report/timeline.h \
	src/tool/report/total.c \
	src/tool/report/total.h \
	src/tool/report/words.c \
	src/tool/report/words.h \
	src/tool/selftest/arm.c \
	src/tool/selftest/ceilings.c \
	src/tool/selftest/ceilings.h \
	src/tool/selftest/chains.c \
	src/tool/selftest/loops.h \
	src/tool/selftest/machine.c \
	src/tool/selftest/machine.h \
	src/tool/selftest/node.c \
	src/tool/selftest/node.h \
	src/tool/selftest/report.c \
	src/tool/selftest/report.h \
	src/tool/selftest/selftest.c \
	src/tool/selftest/system.c \
	src/tool/selftest/system.h \
	src/tool/selftest/team.c \
	src/tool/selftest/team.h \
	src/tool/selftest/traffic.c \
	src/tool/selftest/traffic.h \
	src/tool/selftest/vector.c \
	src/tool/selftest/vector.h \
	src/tool/selftest/vector_arm.c \
	src/tool/selftest/vector_x86.c \
	src/tool/selftest/verdict.c \
	src/tool/selftest/verdict.h \
	src/tool/selftest/workload.h \
	src/tool/selftest/workloads.c \
	src/tool/selftest/x86.c \
	src/tool/snapshot.c \
	src/tool/stat/child.c \
	src/tool/stat/child.h \
	src/tool/stat/event.c \
	src/tool/stat/event.h \
	src/tool/stat/execs.c \
	src/tool/stat/execs.h \
	src/tool/stat/file.c \
	src/tool/stat/file.h \
	src/tool/stat/joint.c \
	src/tool/stat/joint.h \
	src/tool/stat/options.c \
	src/tool/stat/options.h \
	src/tool/stat/output.c \
	src/tool/stat/output.h \
	src/tool/stat/places.c \
	src/tool/stat/places.h \
	src/tool/stat/ratio.c \
	src/tool/stat/ratio.h \
	src/tool/stat/relay.c \
	src/tool/stat/relay.h \
	src/tool/stat/report.c \
	src/tool/stat/report.h \
	src/tool/stat/request.c \
	src/tool/stat/request.h \
	src/tool/stat/rows.c \
	src/tool/stat/rows.h \
	src/tool/stat/session.c \
	src/tool/stat/session.h \
	src/tool/stat/sharing.c \
	src/tool/stat/sharing.h \
	src/tool/stat/stat.c \
	src/tool/stat/subject.c \
	src/tool/stat/subject.h \
	src/tool/stat/tally.c \
	src/tool/stat/tally.h \
	src/tool/stat/target.c \
	src/tool/stat/target.h \
	src/tool/stat/tracer.c \
	src/tool/stat/tracer.h \
	src/tool/stream.c \
	src/tool/stream.h \
	src/tool/terminal.c \
	src/tool/terminal.h \
	src/tool/text.c \
	src/tool/text.h \
	src/tool/tool.c \
	src/tool/tool.h \
	src/tool/topology.c
