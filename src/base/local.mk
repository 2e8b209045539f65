# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/base/error.c \
	src/base/error.h \
	src/base/expression.c \
	src/base/expression.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/parser.c \
	src/base/settings.c \
	src/base/settings.h \
	src/base/text.c \
	src/base/text.h

# The folders of event lists and of tables are compiled in, and follow configure's prefix.
listsdir = $(pkgdatadir)/lists
settings_defines = -DPMUSCOPE_LISTS_FOLDER='"$(listsdir)"' -DPMUSCOPE_TABLES_FOLDER='"$(pkgdatadir)/tables"'
settings_object = src/base/libpmuscope_la-settings.lo
$(settings_object): AM_CPPFLAGS += $(settings_defines)
$(settings_object): config.status
TIDY_CPPFLAGS += $(settings_defines)
