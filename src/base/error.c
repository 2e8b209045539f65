/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define SECCOMP_REMEDY "a container's seccomp policy must allow perf_event_open"

static const struct meaning {
	int errnum;
	enum ps_cause cause;
	const char *text;
} meanings[] = {
        {EACCES, PS_NO_PERMISSION, "no permission; lower kernel.perf_event_paranoid, or grant CAP_PERFMON"},
        {EPERM, PS_NO_PERMISSION, "no permission; check kernel.perf_event_paranoid, and " SECCOMP_REMEDY},
        {ENOSYS, PS_NO_PMU, "no perf events; the kernel needs CONFIG_PERF_EVENTS, and " SECCOMP_REMEDY},
        {EMFILE, PS_NO_DESCRIPTOR, "no free file descriptor; raise the limit on open files (ulimit -n)"},
        {ENFILE, PS_NO_DESCRIPTOR, "no free file descriptor in the system; raise fs.file-max"},
        {ENOENT, PS_NO_EVENT, "no such event on this machine"},
        {ENXIO, PS_NO_EVENT, "the event needs a register that this virtual machine hides"},
        {ENODEV, PS_NO_PMU, "its CPU is offline, or its PMU is gone"},
        {ENOSPC, PS_NO_COUNTER, "no free counter"},
        {EBUSY, PS_NO_COUNTER, "no free counter; another user holds the PMU"},
        {EOPNOTSUPP, PS_UNSUPPORTED, "its PMU does not support this use"},
        {E2BIG, PS_UNSUPPORTED, "this kernel is too old for a field of the event"},
        {EINVAL, PS_INVALID, "the kernel rejects its encoding or its options"},
        {ESRCH, PS_INVALID, "no such process or thread"},
        {ENOMEM, PS_NO_MEMORY, "out of memory"},
};

int ps_fail(struct ps_error *error, enum ps_cause cause, const char *format, ...)
{
	char text[sizeof error->text]; /* an argument may be the earlier text */
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	return ps_fail_plainly(error, cause, text);
}

static size_t append(struct ps_error *error, size_t used, const char *piece)
{
	size_t length = strnlen(piece, sizeof error->text - 1 - used);

	memcpy(error->text + used, piece, length);
	error->text[used + length] = '\0';
	return used + length;
}

int ps_fail_plainly(struct ps_error *error, enum ps_cause cause, const char *text)
{
	append(error, 0, text);
	error->errnum = 0;
	error->cause = cause;
	return (int)cause;
}

int ps_fail_joined(struct ps_error *error, enum ps_cause cause, const char *first, const char *second,
                   const char *third)
{
	ps_fail_plainly(error, cause, first);
	append(error, append(error, strlen(error->text), second), third);
	return (int)cause;
}

int ps_fail_errno(struct ps_error *error, int errnum, const char *action, const char *subject)
{
	struct meaning meaning = {errnum, PS_SYSTEM, NULL};

	for (size_t i = 0; i < PS_COUNT(meanings); i++)
		if (meanings[i].errnum == errnum)
			meaning = meanings[i];

	const char *pieces[] = {action, " ", subject, ": ", meaning.text ? meaning.text : strerror(errnum)};
	ps_fail_plainly(error, meaning.cause, "cannot ");
	for (size_t i = 0; i < PS_COUNT(pieces); i++)
		append(error, strlen(error->text), pieces[i]);
	error->errnum = errnum;
	return (int)meaning.cause;
}

int ps_fail_memory(struct ps_error *error)
{
	return ps_fail_plainly(error, PS_NO_MEMORY, "out of memory");
}
