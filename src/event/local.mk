# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/event/builder.c \
	src/event/builder.h \
	src/event/catalog.c \
	src/event/catalog.h \
	src/event/derived.c \
	src/event/derived.h \
	src/event/entry.h \
	src/event/expansion.c \
	src/event/expansion.h \
	src/event/listing.c \
	src/event/listing.h \
	src/event/meaning.c \
	src/event/meaning.h \
	src/event/name.c \
	src/event/name.h \
	src/event/natives.c \
	src/event/natives.h \
	src/event/plan.c \
	src/event/plan.h \
	src/event/qualifier.c \
	src/event/qualifier.h \
	src/event/source.c \
	src/event/source.h \
	src/event/source/concept.c \
	src/event/source/concept.h \
	src/event/source/generic.c \
	src/event/source/generic.h \
	src/event/source/libpfm4.c \
	src/event/source/pfm.c \
	src/event/source/pfm.h \
	src/event/source/pfm_name.c \
	src/event/source/pfm_users.c \
	src/event/source/sysfs.c \
	src/event/source/tracepoint.c \
	src/event/uncore.c \
	src/event/uncore.h
