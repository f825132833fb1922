/* The vendor's metrics for one core type, and how a name finds one of them. */
#pragma once

#include "metric.h"

struct metric_list {
    struct catalog *catalog;
    size_t core_type;
    struct entry_list entries;
    struct listed_metric *listed; /* by entry */
    struct name_index by_name;    /* the first listed_metric of each name, in lower case */
    const struct error *failure;  /* NULL unless a file or a metric is damaged */
};

/* Returns the list of a core type, which is read at the first call. It is empty without a file. */
struct metric_list *metric_list_of(struct catalog *catalog, size_t core_type);

/*
 * The next functions parse metrics as they need them. If one is damaged, they set the list's
 * failure and find nothing from then on.
 */

/* Returns NULL if the entry is for other cores, or an earlier one has its name. */
const struct vendor_metric *metric_list_at(struct metric_list *list, size_t index);

/* The same, for a group's members. Each level, and each node's children, form a group too. */
const struct vendor_metric *metric_list_member_at(struct metric_list *list, size_t index,
                                                  const char *group);

/* Finds a name in any letter case. */
const struct vendor_metric *metric_list_find(struct metric_list *list, const char *name);

/* Finds a metric by what the other layout calls it, as tma_retiring by Retiring. */
const struct vendor_metric *metric_list_find_alike(struct metric_list *list, const char *name);

/* Finds a metric by what an older perf calls it, as Info_Thread_CPI by CPI, or the other way. */
const struct vendor_metric *metric_list_find_short(struct metric_list *list, const char *name);

/* Parses all metrics, and makes sure that their parents form a tree. */
bool metric_list_link_nodes(struct metric_list *list, struct error *error);

/* Whether two names are those of one metric in different files. */
bool metric_names_are_alike(const char *a, const char *b);

/* Returns false, with the error, if the list has a failure. */
bool metric_list_check(const struct metric_list *list, struct error *error);
