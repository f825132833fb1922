/* Builds the labels of Prometheus series, as text in which a comma comes before each label. */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/table.h"

/* Remembers how unprintable names were spelled, so that two of them never become the same. */
struct spellings {
    struct arena arena;
    struct name_index by_bytes, taken;
};

struct label_context {
    struct arena *arena;
    const struct table *table;
    const char *of_run;   /* The labels on every series, so that runs can share an exporter. */
    bool core_ids_repeat; /* Two cores of one socket have the same id. */
    struct spellings *spellings;
    struct name_index events;  /* The event_uses of all groups, by name and options. */
    struct name_index metrics; /* The names of the metrics so far. */
};

struct label_context label_context_new(struct arena *arena, const struct table *table,
                                       struct spellings *spellings);

const char *labels_of_info(const struct label_context *context);
const char *labels_of_event(const struct label_context *context, size_t event, const char *unit);
/* Call this once for each row, as a name that comes again becomes "NAME#2". */
const char *labels_of_metric(struct label_context *context, const struct row *row);
const char *labels_of_finding(const struct label_context *context, const char *kind, uint32_t cpu);

/* Appends a column's labels to a list. The index after the last column stands for the Total. */
const char *labels_of_column(const struct label_context *context, const char *list,
                             const struct row *row, size_t index);
