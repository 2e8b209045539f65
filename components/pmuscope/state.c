/* SPDX-License-Identifier: BSD-3-Clause */
#include "state.h"

#include <errno.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kernel/syscall.h"
#include "pmuscope-version.h"

static const int papi_codes[] = {
        [PS_OK] = PAPI_OK,
        [PS_NO_PMU] = PAPI_ENOCNTR,
        [PS_NO_EVENT] = PAPI_ENOEVNT,
        [PS_INCOMPLETE] = PAPI_EATTR,
        [PS_BAD_QUALIFIER] = PAPI_EATTR,
        [PS_INVALID] = PAPI_EINVAL,
        [PS_NO_PERMISSION] = PAPI_EPERM,
        [PS_NO_COUNTER] = PAPI_ECNFLCT,
        [PS_NO_DESCRIPTOR] = PAPI_ECOUNT,
        [PS_NO_MEMORY] = PAPI_ENOMEM,
        [PS_UNSUPPORTED] = PAPI_ENOSUPP,
        [PS_LOST] = PAPI_ECLOST,
        [PS_NOT_RUNNING] = PAPI_ENOTRUN,
        [PS_SYSTEM] = PAPI_ESYS,
        [PS_UNCLAIMED] = PAPI_ENOEVNT,
};

struct pmuscope_state pmuscope;

void pmuscope_lock(void)
{
	int cancellation;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	pthread_mutex_lock(&pmuscope.lock);
	pmuscope.cancellation = cancellation;
}

void pmuscope_unlock(void)
{
	int cancellation = pmuscope.cancellation;

	pthread_mutex_unlock(&pmuscope.lock);
	pthread_setcancelstate(cancellation, &cancellation);
}

static void lock_both(void)
{
	pmuscope_lock();
	pthread_mutex_lock(&pmuscope.eventsets_lock);
}

static void unlock_both(void)
{
	pthread_mutex_unlock(&pmuscope.eventsets_lock);
	pmuscope_unlock();
}

/* A child must not find the state half changed, or a lock held by a thread that is not there. */
__attribute__((constructor)) static void make_locks(void)
{
	pthread_mutex_init(&pmuscope.lock, NULL);
	pthread_mutex_init(&pmuscope.eventsets_lock, NULL);
	pthread_atfork(lock_both, unlock_both, unlock_both);
}

int pmuscope_catalog(struct ps_catalog **catalog, struct ps_error *error)
{
	struct ps_error *failure = &pmuscope.failure;

	if (!pmuscope.catalog && !failure->cause &&
	    !ps_catalog_open(&pmuscope.catalog, &pmuscope.settings, failure))
		failure->cause = PS_OK;
	if (failure->cause)
		*error = *failure;
	*catalog = pmuscope.catalog;
	return (int)failure->cause;
}

void pmuscope_explain(const char *text)
{
	static const char prefix[] = "pmuscope: ";
	struct iovec line[] = {
	        {(void *)prefix, sizeof prefix - 1}, {(void *)text, strlen(text)}, {(void *)"\n", 1}};

	if (pmuscope.settings.verbose)
		ps_sys_write(STDERR_FILENO, line, PS_COUNT(line));
}

int pmuscope_refuse(const struct ps_error *error)
{
	pmuscope_explain(error->text);
	if (error->cause == PS_SYSTEM)
		errno = error->errnum; /* PAPI_ESYS sends the caller there */
	return papi_codes[error->cause];
}

int pmuscope_disable(PAPI_component_info_t *info, const struct ps_error *error)
{
	struct ps_error explained;

	ps_fail(&explained, error->cause, "%s is disabled: %s", info->name, error->text);
	SET_TEXT(info->disabled_reason, error->text);
	info->disabled = pmuscope_refuse(&explained);
	return info->disabled;
}

void pmuscope_describe_versions(PAPI_component_info_t *info)
{
	struct utsname system;

	SET_TEXT(info->version, "pmuscope " PMUSCOPE_VERSION);
	SET_TEXT(info->support_version, "libpfm4 " PMUSCOPE_LIBPFM_VERSION);
	if (!uname(&system))
		SET_TEXT(info->kernel_version, system.release);
}
