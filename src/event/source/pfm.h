/* SPDX-License-Identifier: BSD-3-Clause */
/* libpfm4, converted at the edge. It is initialised at the first call that needs it. */
#ifndef PS_EVENT_LIBPFM_H
#define PS_EVENT_LIBPFM_H

#include "event/name.h"
#include "event/source.h"

struct ps_pfm {
	struct ps_context *context;
	struct ps_pfm_pmu *pmus;
	size_t count;
	bool has_asked;
	struct ps_arena *arena;
};

/* A hardware PMU that libpfm4 has detected. */
struct ps_pfm_pmu {
	const struct ps_pfm *pfm;
	const char *name;
	const char *family; /* "skx_unc_imc" for skx_unc_imc1; its name if it is no numbered unit */
	int first_event;
	enum ps_side side;
	bool is_architectural; /* the events that all of a vendor's cores have */
	bool is_superseded;    /* an old name of another */
	bool is_confirmed;     /* as the probed machine's, and not only that of the one that we run on */
	struct ps_pmu *sysfs;  /* an uncore PMU's directory, once it has been found */
};

struct ps_pfm_attribute {
	const char *name, *description;
	const char *stands_for; /* other unit masks, or NULL */
	bool is_mask;
};

struct ps_pfm_event {
	const char *name, *description;
	uint64_t code;
	struct ps_pfm_attribute *attributes; /* unit masks, then modifiers; the caller frees them */
	size_t count, mask_count;
};

#define ps_pfm_each(pmu, pfm)                                                                                \
	for (struct ps_pfm_pmu *pmu = (pfm)->pmus; pmu && pmu < (pfm)->pmus + (pfm)->count; pmu++)

/* Whether the program, or a library that it has loaded, may call libpfm4. */
bool ps_pfm_has_other_users(void);

/* Stock initialises libpfm4 with PAPI, and programs rely on that. Only those that may are made to wait. */
int ps_pfm_start_for_program(struct ps_error *error);

/* Comes before each use of the PMUs. */
int ps_pfm_start(struct ps_pfm *pfm, struct ps_error *error);

/* Whether libpfm4's PMU is that core's. */
bool ps_pfm_serves(const struct ps_pfm_pmu *pmu, const struct ps_pmu *core);
bool ps_pfm_serves_any(const struct ps_pfm_pmu *pmu);

/* Events go by libpfm4's numbers, which are negative where there is none. */
int ps_pfm_find(const struct ps_pfm_pmu *pmu, const char *event, int *number, struct ps_error *error);
int ps_pfm_next(int number);
uint64_t ps_pfm_code(int number); /* far cheaper than a description */
int ps_pfm_describe(int number, struct ps_pfm_event *event, struct ps_error *error);

/* Sets the type and config of "pmu::EVENT:MASK:modifier=1". The core is NULL for an uncore PMU. */
int ps_pfm_encode(const char *name, const struct ps_pmu *core, struct ps_encoding *encoding,
                  struct ps_error *error);

/* Corrects the encoding of an event with the name's unit masks, where libpfm4 is known to be wrong. */
void ps_pfm_mend(const struct ps_pfm_pmu *pmu, const char *event, struct ps_name *name,
                 struct ps_encoding *encoding);

/* Looks among a core's PMU for an event, unit masks and modifiers that give that counter. */
bool ps_pfm_name(const struct ps_pfm_pmu *pmu, const struct ps_counter *counter, struct ps_text *name);

/* Offers the events of its PMUs on the listing's side. The state is a struct ps_pfm. */
void ps_pfm_list(struct ps_listing *listing, void *state);

#endif
