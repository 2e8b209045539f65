# SPDX-License-Identifier: BSD-3-Clause
libpmuscope_la_SOURCES += \
	src/kernel/encoding.c \
	src/kernel/encoding.h \
	src/kernel/file.c \
	src/kernel/file.h \
	src/kernel/lockfile.c \
	src/kernel/lockfile.h \
	src/kernel/mutex.c \
	src/kernel/mutex.h \
	src/kernel/page.c \
	src/kernel/page.h \
	src/kernel/self.c \
	src/kernel/self.h \
	src/kernel/syscall.c \
	src/kernel/syscall.h \
	src/kernel/tasks.c \
	src/kernel/tasks.h
