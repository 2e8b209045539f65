# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/event/table.c \
	src/event/table.h \
	src/event/table_event.c \
	src/event/table_file.c \
	src/event/table_file.h \
	src/event/table_match.c \
	src/event/table_parse.c \
	src/event/table_scan.c \
	src/event/table_scan.h \
	src/event/table_shelf.c \
	src/event/table_shelf.h \
	src/event/table_site.c \
	src/event/table_sum.c \
	src/event/table_tidy.c

# Every table in the folder is built in. The folder itself is a prerequisite, so that a removal is noticed.
nodist_libpmuscope_la_SOURCES += src/event/table_built_in.c
CLEANFILES += src/event/table_built_in.c
EXTRA_DIST += src/tables/embed.awk $(srcdir)/src/tables/*.table

src/event/table_built_in.c: $(srcdir)/src/tables/embed.awk $(srcdir)/src/tables $(srcdir)/src/tables/*.table
	$(AM_V_GEN)$(MKDIR_P) src/event && export LC_ALL=C && \
	$(AWK) -f $(srcdir)/src/tables/embed.awk $(srcdir)/src/tables/*.table >$@.new && mv $@.new $@

EXTRA_DIST += scripts/check-tables scripts/coverage scripts/tablefile.py
