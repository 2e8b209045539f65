# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/counter/estimate.c \
	src/counter/estimate.h \
	src/counter/fold.c \
	src/counter/fold.h \
	src/counter/group.c \
	src/counter/group.h \
	src/counter/keep.c \
	src/counter/keep.h \
	src/counter/layout.c \
	src/counter/layout.h \
	src/counter/once.c \
	src/counter/once.h \
	src/counter/place.c \
	src/counter/place.h \
	src/counter/pool.c \
	src/counter/pool.h \
	src/counter/read.c \
	src/counter/run.c \
	src/counter/run.h \
	src/counter/sample.c \
	src/counter/sentinel.c \
	src/counter/sentinel.h \
	src/counter/set.c \
	src/counter/set.h \
	src/counter/shared.c \
	src/counter/shared.h \
	src/counter/start.c \
	src/counter/state.c \
	src/counter/state.h \
	src/counter/stop.c \
	src/counter/times.c \
	src/counter/times.h \
	src/counter/use.c \
	src/counter/use.h
