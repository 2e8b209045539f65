# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/counter/count.c \
	src/counter/fold.c \
	src/counter/fold.h \
	src/counter/group.c \
	src/counter/group.h \
	src/counter/layout.c \
	src/counter/layout.h \
	src/counter/place.c \
	src/counter/place.h \
	src/counter/run.c \
	src/counter/run.h \
	src/counter/sample.c \
	src/counter/set.c \
	src/counter/set.h \
	src/counter/state.h \
	src/counter/tenancy.c \
	src/counter/tenancy.h
