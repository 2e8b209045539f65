# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/table/concept.c \
	src/table/concept.h \
	src/table/csv.c \
	src/table/csv.h \
	src/table/event.c \
	src/table/file.c \
	src/table/file.h \
	src/table/labels.c \
	src/table/listfile.c \
	src/table/listfile.h \
	src/table/lists.c \
	src/table/lists.h \
	src/table/match.c \
	src/table/parse.c \
	src/table/scan.c \
	src/table/scan.h \
	src/table/site.c \
	src/table/store.c \
	src/table/store.h \
	src/table/sum.c \
	src/table/tables.c \
	src/table/tables.h \
	src/table/tidy.c

nodist_libpmuscope_la_SOURCES += src/table/built_in.c src/table/from_papi.c
CLEANFILES += src/table/built_in.c src/table/from_papi.c
EXTRA_DIST += src/table/embed.awk src/table/papi.awk $(srcdir)/src/table/data/*.table

# Every table in the folder is built in. The folder itself is a prerequisite, so that a removal is noticed.
src/table/built_in.c: $(srcdir)/src/table/embed.awk $(srcdir)/src/table/data $(srcdir)/src/table/data/*.table
	$(AM_V_GEN)$(MKDIR_P) src/table && export LC_ALL=C && \
	$(AWK) -v prefix=ps -f $(srcdir)/src/table/embed.awk $(srcdir)/src/table/data/*.table >$@.new && mv $@.new $@

src/table/from_papi.c: $(srcdir)/src/table/papi.awk papi/configure.id
	$(AM_V_GEN)$(MKDIR_P) src/table && export LC_ALL=C && \
	$(AWK) -f $(srcdir)/src/table/papi.awk papi/src/papi_common_strings.h papi/src/papi_events.csv >$@.new && mv $@.new $@

EXTRA_DIST += scripts/check-tables scripts/coverage scripts/tablefile.py
