/* Lists of Prometheus labels, in which a comma comes before each. */
#pragma once

#include "percore/metric/table.h"

struct labelling {
    struct arena *arena;
    const struct table *table;
    const char *of_run;   /* on every series, so that several runs can share an exporter */
    bool core_ids_repeat; /* within a socket */
};

struct labelling labelling_of(struct arena *arena, const struct table *table);

const char *labels_of_info(const struct labelling *labelling);
const char *labels_of_event(const struct labelling *labelling, size_t event, const char *unit);
const char *labels_of_metric(const struct labelling *labelling, const struct row *row);
const char *labels_of_finding(const struct labelling *labelling, const char *kind, uint32_t cpu);

/* A place is a column or, after those, the Total. */
const char *labels_of_place(const struct labelling *labelling, const struct row *row, size_t place);
