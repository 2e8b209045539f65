# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/machine/cores.c \
	src/machine/counter.h \
	src/machine/cpuset.c \
	src/machine/cpuset.h \
	src/machine/driver.c \
	src/machine/driver.h \
	src/machine/family.c \
	src/machine/family.h \
	src/machine/folder.c \
	src/machine/generic.c \
	src/machine/generic.h \
	src/machine/identity.c \
	src/machine/latecomer.c \
	src/machine/latecomer.h \
	src/machine/launch.c \
	src/machine/launch.h \
	src/machine/machine.c \
	src/machine/machine.h \
	src/machine/pmu.c \
	src/machine/pmu.h \
	src/machine/private.h \
	src/machine/scale.c \
	src/machine/scale.h \
	src/machine/snapshot.h \
	src/machine/term.c \
	src/machine/topology.c \
	src/machine/topology.h \
	src/machine/unit.c \
	src/machine/unit.h
