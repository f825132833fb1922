/* One run of perf stat, while it is put together. */
#pragma once

#include "perf.h"

enum {
    BOTH_TYPES = 3, /* as bits */
};

struct builder {
    struct draft *draft;
    const struct perf_report *report;
    enum perf_place_kind kind;
    unsigned modes, core_types; /* as bits */
    bool has_spreads, has_cycles, has_instructions;
    struct name_index names; /* of the events that the file has */
};

/* Whether the columns are P and E. */
bool perf_is_by_type(const struct builder *builder);

/* ---- perf_metrics.c ---- */

/* Makes a count known under the names that formulas use. */
bool perf_add_aliases(struct builder *builder, const struct perf_name *name,
                      const struct event *event, const struct place *place,
                      const struct sample *sample);

/* Those that perf printed beside a count. */
bool perf_add_given_metrics(struct builder *builder, const struct perf_count *count, int core_type,
                            const struct place *place);

/* Those of the whole run, once all counts are there. */
bool perf_add_metrics(struct builder *builder);
