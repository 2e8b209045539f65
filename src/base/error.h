/* SPDX-License-Identifier: BSD-3-Clause */
/* Why something was refused. Engine functions that can fail return PS_OK or a cause, and fill a ps_error. */
#ifndef PS_BASE_ERROR_H
#define PS_BASE_ERROR_H

enum ps_cause {
	PS_OK,
	PS_NO_PMU,        /* the machine has no PMU of that kind */
	PS_NO_EVENT,      /* no such name, or no PMU here counts it */
	PS_INCOMPLETE,    /* a real event that lacks its unit mask or a required parameter */
	PS_BAD_QUALIFIER, /* an unknown qualifier, or a value that it cannot take */
	PS_INVALID,       /* malformed or over-long input */
	PS_NO_PERMISSION,
	PS_NO_COUNTER,
	PS_NO_DESCRIPTOR,
	PS_NO_MEMORY,
	PS_UNSUPPORTED, /* the event cannot be used in this way */
	PS_LOST,        /* a running count is no longer exact */
	PS_NOT_RUNNING,
	PS_SYSTEM,
	PS_UNCLAIMED, /* has no text: the name is not this source's, or not this core type's */
};

struct ps_error {
	enum ps_cause cause;
	int errnum; /* the kernel's own answer, or 0 */
	char text[512];
};

/* Records a cause and its explanation, remedy included. Returns the cause. */
int ps_fail(struct ps_error *error, enum ps_cause cause, const char *format, ...)
        __attribute__((format(printf, 3, 4)));

/* The same with a fixed text. Safe in a signal handler. */
int ps_fail_plainly(struct ps_error *error, enum ps_cause cause, const char *text);

/* The same with three pieces of text, for refusals that start-up meets by the dozen: formatting is slow. */
int ps_fail_joined(struct ps_error *error, enum ps_cause cause, const char *first, const char *second,
                   const char *third);

/* Records "cannot ACTION SUBJECT: ..." with the cause and remedy of a perf_event errno. Returns the cause. */
int ps_fail_errno(struct ps_error *error, int errnum, const char *action, const char *subject);

int ps_fail_memory(struct ps_error *error);

/* Hears of mistakes that stop nothing else. The subject is the concept or event concerned, or NULL. */
struct ps_reporter {
	void (*report)(void *context, const char *subject, const char *text);
	void *context;
};

#endif
