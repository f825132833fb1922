/*
 * Computes tables whose columns are keys. They are tables like any other, so the screen and all
 * formats show them. These things differ:
 *
 * - The first metric is "CPU time [s]". By irq the group is always IRQ, which begins with a count.
 * - `table->group` is bound anew and describes the table's own rows. It and its definition are
 *   copies, so compare their names and not their addresses. Its `missing` is for this table.
 * - The metrics of a group are the same in each table, but its events may differ.
 * - There may be no column at all. `other` and `idle` come last; see table_compared_columns.
 * - By function, each cell has its number of samples and its standard error.
 * - Of regions, `time` in a formula is the column's Elapsed. By region, the Total is the whole
 *   command's. Within one region, the columns may also be sets of CPUs.
 * - `table->keys` says what is not attributed, and table_keys_notes puts that into words.
 */
#pragma once

#include "percore/bind/by_key.h"
#include "percore/metric/keys/identity.h"
#include "percore/metric/keys/window.h"
#include "percore/metric/table.h"

enum {
    DEFAULT_TOP_KEYS = 20,
    KEY_NOTE_LIMIT = 8,
};

/* Only `by` is required. The keys that are left come first, then `other` and `idle`. */
struct key_table_request {
    enum by by;
    size_t top; /* This many keys are kept, and the rest go into `other`; 0 keeps all. */
    /* The row that orders the keys, named as for --fail-if; else the first metric does. */
    const char *sort;
    bool ascending;
    const struct cpuset *cpus; /* Only these of the measured CPUs count; NULL for all. */
    const struct key *within;  /* Only this task, command or cgroup counts; NULL for all. */
    const char *region;        /* Only what was counted in this region counts; NULL for all. */
    bool of_workload;          /* Only the workload's tasks count. */
    /*
     * If not NULL, the table has just these keys of an earlier table, in this order, even those
     * that counted nothing. Then `other` is always there, `top` is ignored, and `sort` only orders
     * means.
     */
    const struct key *keys;
    size_t key_count;
    /* What by_key.h gives for this window and group, if the caller has kept that; or NULL. */
    const struct key_group *binding;
};

/* Returns the fold whose breakdown and rows a request needs: BY_REGION within a region. */
static inline enum by key_request_source(const struct key_table_request *request)
{
    return request->region ? BY_REGION : request->by;
}

/*
 * Builds a group's table by key. Its window is the nearest that the breakdowns allow. `group` is
 * bound in the schema at the window's end; by irq it may be NULL. Returns NULL if there is no
 * breakdown there.
 */
struct table *table_keys_build(struct arena *arena, const struct history *history,
                               struct period window, const struct bound_group *group,
                               const struct key_table_request *request);

/* Works like table_keys_build, for several tables of one window. They outlive the window. */
struct table *table_keys_of_window(struct arena *arena, const struct key_window *window,
                                   const struct bound_group *group,
                                   const struct key_table_request *request);

/* Builds a table without keys, as if breakdowns had every counter. It shows what rows can exist. */
struct table *table_keys_dry_run(struct arena *arena, const struct snapshot *from,
                                 const struct snapshot *to, const struct bound_group *group,
                                 enum by by);

/*
 * Checks `request->sort` before a run. Unless a table of one of the groups can have that row, it
 * fails with the nearest name. For --fail-if, see limit.h.
 */
bool table_keys_check_sort(const struct schema *schema, const struct bound_group *groups,
                           size_t group_count, const struct key_table_request *request,
                           struct error *error);

/*
 * Describes `table->keys` in short sentences, and returns how many: misused markers first, what
 * stands under `other`, what is estimated, what is not covered, and what has no name. Other tables
 * have none. A sentence may hold the name of a file, and so any bytes.
 */
size_t table_keys_notes(struct arena *arena, const struct table *table,
                        const char *notes[KEY_NOTE_LIMIT]);
