/* Builds the tables that a run prints for one window: one for each group. */
#pragma once

#include "percore/metric/table_keys.h"

struct table_list {
    struct table **tables;
    size_t count;
};

/* Builds tables by CPUs. With `from` NULL, each starts where its group did. */
struct table_list tables_by_cpus(struct arena *arena, const struct history *history,
                                 const struct snapshot *from, const struct snapshot *to,
                                 enum by by);

/*
 * Builds tables by key, which all have the same keys. Interrupts belong to no group, so they get a
 * single table. The list is empty if the window has no breakdown.
 */
struct table_list tables_by_keys(struct arena *arena, const struct history *history,
                                 struct period window, const struct key_table_request *request);

/* Builds the table of every key, of the group that has the row to sort by; or returns NULL. */
struct table *table_of_all_keys(struct arena *arena, const struct history *history,
                                struct period window, const struct key_table_request *request);

struct period period_of_run(const struct history *history);

/* Builds the tables of the whole run, by CPUs or by key as `request->by` says. */
struct table_list tables_of_run(struct arena *arena, const struct history *history,
                                const struct key_table_request *request);

/* Asks for tables that have the Totals of those by `by`, and every key. */
struct key_table_request request_for_totals(enum by by, const char *region);
/* Whether the tables are of regions, of which no call has ended. */
bool tables_lack_calls(const struct table_list *list);
/* Says what tables by key cannot have. For other tables, that is said before the run. */
void tables_note_missing(const struct table_list *list, bool is_live);

/* Adds the findings. Tables of the same window share one search, which is slow in a file. */
void tables_add_findings(struct arena *arena, const struct table_list *list,
                         const struct history *history);
