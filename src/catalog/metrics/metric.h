/* One metric of a vendor's file, in the layout of Intel's perfmon or of Linux's pmu-events. */
#pragma once

#include "catalog/vendor/entries.h"

/* Intel's formulas use short names, which each metric defines for itself. */
struct alias {
    const char *alias, *name;
    bool is_constant;
};

struct alias_list {
    struct alias *items;
    size_t count;
};

/* Texts that the file does not give are "". */
struct vendor_metric {
    const char *name, *path;
    const char *description;
    const char *groups; /* parted by ';' */
    const char *pmu;    /* cpu_core or cpu_atom, if the file says that it is for only those cores */

    const char *expression;
    double scale; /* from the expression's value to the unit */
    const char *unit;

    /* These are only in Intel's layout. */
    bool is_perfmon;
    bool is_tma; /* It stems from Intel's top-down spreadsheet, as even some metrics outside the
                    tree do. */
    const char *legacy_name; /* Thresholds call the metric so. */
    struct alias_list aliases, threshold_aliases;

    uint32_t level; /* in the top-down tree, or 0 outside it */
    const char *parent, *threshold;
    const char *sample_events; /* parted by ';' */
};

/* An error names the file and the metric. */
struct vendor_metric *vendor_metric_parse(struct arena *arena, const struct entry *entry,
                                          struct error *error);

/* Puts the file and the metric before the error's text, and returns false. */
bool vendor_metric_fail(const struct vendor_metric *metric, struct error *error);

/* Returns NULL if there is no such alias. */
const struct alias *alias_find(const struct alias_list *aliases, const char *alias);
