/* SPDX-License-Identifier: BSD-3-Clause */
#include "backend.h"

#include <errno.h>
#include <pthread.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "pmuscope-version.h"

static const int papi_codes[] = {
        [PS_OK] = PAPI_OK,
        [PS_NO_PMU] = PAPI_ENOEVNT,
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
        [PS_SYSTEM] = PAPI_ESYS,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ps_settings settings;
static struct ps_catalog *the_catalog;
static struct ps_error failure;

void pmuscope_lock(void)
{
	pthread_mutex_lock(&lock);
}

void pmuscope_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A child must not find the catalog half changed, or its lock held by a thread that is not there. */
__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(pmuscope_lock, pmuscope_unlock, pmuscope_unlock);
}

void pmuscope_backend_open(void)
{
	settings = (struct ps_settings){0};
	if (!ps_settings_from_environment(&settings, &failure))
		failure.cause = PS_OK;
}

void pmuscope_backend_close(void)
{
	if (the_catalog)
		ps_catalog_close(the_catalog);
	the_catalog = NULL;
}

const struct ps_settings *pmuscope_settings(void)
{
	return &settings;
}

int pmuscope_catalog(struct ps_catalog **catalog, struct ps_error *error)
{
	if (!the_catalog && !failure.cause && !ps_catalog_open(&the_catalog, &settings, &failure))
		failure.cause = PS_OK;
	if (failure.cause)
		*error = failure;
	*catalog = the_catalog;
	return (int)failure.cause;
}

void pmuscope_explain(const char *text)
{
	static const char prefix[] = "pmuscope: ";
	struct iovec line[] = {
	        {(void *)prefix, sizeof prefix - 1}, {(void *)text, strlen(text)}, {(void *)"\n", 1}};

	if (settings.verbose && writev(STDERR_FILENO, line, PS_COUNT(line)) < 0)
		return; /* there is nowhere left to say so */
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

/* The core's own search for a name is linear and takes no lock, so it is given none to search for. */
int pmuscope_new_code(const papi_vector_t *component, unsigned id)
{
	_papi_hwi_set_papi_event_code((unsigned)-1, -1);
	return _papi_hwi_native_to_eventcode(component->cmp_info.CmpIdx, (int)id, -1, NULL);
}

int pmuscope_answer(unsigned code, unsigned *answer)
{
	_papi_hwi_set_papi_event_code(code, 1);
	*answer = code;
	return PAPI_OK;
}

bool pmuscope_wants_totals(void)
{
	return !strcmp(program_invocation_short_name, "papi_component_avail") ||
	       !strcmp(program_invocation_short_name, "cat_collect");
}

void pmuscope_describe_versions(PAPI_component_info_t *info)
{
	struct utsname system;

	SET_TEXT(info->version, "pmuscope " PMUSCOPE_VERSION);
	SET_TEXT(info->support_version, "libpfm4 " PMUSCOPE_LIBPFM_VERSION);
	if (!uname(&system))
		SET_TEXT(info->kernel_version, system.release);
}
