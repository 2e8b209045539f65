# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/probe/capability.c \
	src/probe/capability.h \
	src/probe/capability_table.c \
	src/probe/capability_table.h \
	src/probe/prober.c \
	src/probe/prober.h \
	src/probe/quirk.c \
	src/probe/quirk.h \
	src/probe/record.c \
	src/probe/record.h \
	src/probe/trial.c \
	src/probe/trial.h
