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
