/* Turns a vendor's metric into a formula over percore's events. */
#pragma once

#include "event_names.h"
#include "expression.h"
#include "list.h"

enum metric_use {
    USE_AS_GIVEN,
    USE_IN_TREE, /* The value must hold for one thread of a core. */
};

/* The limits on work and events hold for all that one translator does. */
struct translator {
    struct expression_reader reader;
    struct name_index events;
    size_t event_count;
};

struct translator translator_new(struct arena *arena, struct error *error);

/*
 * Returns the formula for the metric's value in its unit, or NULL and an error that names the file
 * and the metric. What is not known here becomes the name of an event that cannot be counted.
 */
const struct formula *translate_metric(struct translator *translator, struct metric_list *list,
                                       const struct vendor_metric *metric, enum metric_use use);

/* Returns the name of the row that has a metric, or NULL if there is none. */
typedef const char *row_finder(const void *context, const struct vendor_metric *metric);

/* Returns a node's threshold over rows, without the conditions on metrics that have no row. */
const struct formula *translate_threshold(struct translator *translator, struct metric_list *list,
                                          const struct vendor_metric *metric, row_finder *find_row,
                                          const void *context);
