# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/machine/capability.c \
	src/machine/capability.h \
	src/machine/capability_probe.c \
	src/machine/capability_probe.h \
	src/machine/capability_trial.c \
	src/machine/core.c \
	src/machine/cpuset.c \
	src/machine/cpuset.h \
	src/machine/family.c \
	src/machine/family.h \
	src/machine/identity.c \
	src/machine/machine.c \
	src/machine/machine.h \
	src/machine/pmu.c \
	src/machine/pmu.h \
	src/machine/private.h \
	src/machine/scale.c \
	src/machine/scale.h \
	src/machine/snapshot.c \
	src/machine/snapshot.h \
	src/machine/term.c \
	src/machine/text.c \
	src/machine/text.h \
	src/machine/topology.c \
	src/machine/topology.h \
	src/machine/unit.c \
	src/machine/unit.h
