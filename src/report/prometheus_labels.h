/* Lists of Prometheus labels, in which a comma comes before each. */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/table.h"

/* How the names that had to be changed are spelled, so that no two become one. Zeroed is empty. */
struct spellings {
    struct arena arena;
    struct name_index by_bytes, taken;
};

struct label_context {
    struct arena *arena;
    const struct table *table;
    const char *of_run;   /* on every series, so that several runs can share an exporter */
    bool core_ids_repeat; /* within a socket */
    struct spellings *spellings;
    struct name_index events;  /* of all groups, by name and options */
    struct name_index metrics; /* that have been labelled */
};

struct label_context label_context_new(struct arena *arena, const struct table *table,
                                       struct spellings *spellings);

const char *labels_of_info(const struct label_context *context);
const char *labels_of_event(const struct label_context *context, size_t event, const char *unit);
/* Once for each row: a name that comes again becomes "NAME#2". */
const char *labels_of_metric(struct label_context *context, const struct row *row);
const char *labels_of_finding(const struct label_context *context, const char *kind, uint32_t cpu);

/* A place is a column or, after those, the Total. */
const char *labels_of_column(const struct label_context *context, const struct row *row,
                             size_t place);
