/*
 * Makes groups from vendors' metrics, which are read at run time: Intel's perfmon, Linux's
 * pmu-events, or else what perf has built in. doc/vendor-metrics.md describes them for users.
 */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/group/group.h"

#define VENDOR_METRICS_GROUP "METRICS"

struct catalog;

/* Returns the group of -M. Each name is that of a metric or of a metric group. */
const struct group *catalog_vendor_metrics(struct arena *arena, struct catalog *catalog,
                                           struct name_list names, struct error *error);

/* Tells how to get the vendor's metrics if there are none. Else returns NULL. */
const char *catalog_metrics_hint(struct catalog *catalog);

/* The texts last as long as the catalog, and are "" where the file has none. */
struct metric_match {
    const char *name, *description;
    const char *groups; /* parted by ';' */
    const char *parent, *path;
    const struct group *group; /* It has just this row. NULL if the metric has a fault. */
    const char *fault;
};

struct metric_matches {
    struct metric_match *items;
    size_t count;
};

/* Finds the metrics whose name, groups or description hold each word of `text`. */
bool catalog_search_metrics(struct arena *arena, struct catalog *catalog, const char *text,
                            struct metric_matches *matches, struct error *error);
