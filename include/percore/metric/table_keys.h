/*
 * Computes tables whose columns are keys. They are tables like any other, so the screen and all
 * formats show them. These things differ:
 *
 * - The first metric is "CPU time [s]". By irq the group is always IRQ, which begins with a count.
 * - `table->group` is bound anew and describes the table's own rows. It and its definition are
 *   copies, so compare their names and not their addresses. Its `missing` is for this table.
 * - The metrics of a group are the same in each table, but its events may differ.
 * - There may be no column at all. `other` and `idle` come last; see table_compared_columns.
 * - `table->keys` says what is not attributed, and table_keys_notes puts that into words.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/history.h"

enum {
    DEFAULT_TOP_KEYS = 20,
    KEY_NOTE_LIMIT = 3,
};

/* Only `by` is required. The keys that are left come first, then `other` and `idle`. */
struct key_table_request {
    enum by by;
    size_t top; /* This many keys are kept, and the rest go into `other`; 0 keeps all. */
    /* The row that orders the keys, named as for --fail-if. If NULL or unknown, the first metric.
     */
    const char *sort;
    bool ascending;
    const struct cpuset *cpus; /* Only these of the measured CPUs count; NULL for all. */
    const struct key *within;  /* Only this process, command or cgroup counts; NULL for all. */
    /*
     * If not NULL, the table has just these keys of an earlier table, in this order, even those
     * that counted nothing. Then `other` is always there, and `top` and `sort` are ignored.
     */
    const struct key *keys;
    size_t key_count;
};

/* All that a table by key is computed from. A zeroed window is empty. */
struct key_window {
    const struct breakdown *breakdown; /* of tasks or interrupts */
    const struct breakdown *cgroups;   /* or NULL */
    struct snapshot from, to;          /* at the ends of the breakdown */
    bool has_all_counters;             /* It is made up, for a dry run. */
    uint64_t missed_ns;                /* how much of the time that was asked for lies outside it */
};

/* Returns the kind of breakdown from which a table is made. */
enum breakdown_kind key_breakdown_kind(enum by by);

/* Whether a history has, or will have, the breakdowns for tables of this kind. */
bool table_keys_available(const struct history *history, enum by by);

/*
 * Builds a group's table by key. Its window is the nearest that the breakdowns allow. `group` is
 * bound in the schema at the window's end; by irq it may be NULL. Returns NULL if there is no
 * breakdown there.
 */
struct table *table_keys_build(struct arena *arena, const struct history *history,
                               struct period window, const struct bound_group *group,
                               const struct key_table_request *request);

/*
 * These are the two steps of table_keys_build, for several tables of one window. The first returns
 * false if there is no breakdown. The window's breakdowns are in the arena, and no table needs
 * them.
 */
bool key_window_take(struct arena *arena, const struct history *history, struct period period,
                     const struct bound_group *group, enum by by, struct key_window *window);
struct table *table_keys_of_window(struct arena *arena, const struct key_window *window,
                                   const struct bound_group *group,
                                   const struct key_table_request *request);
void key_window_free(struct key_window *window);

/* Builds a table without keys, as if breakdowns had every counter. It shows what rows can exist. */
struct table *table_keys_foresee(struct arena *arena, const struct snapshot *from,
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
 * Words `table->keys` in short sentences, and returns how many: what stands under `other`, what is
 * estimated, and what is not covered. They are plain ASCII. Other tables have none.
 */
size_t table_keys_notes(struct arena *arena, const struct table *table,
                        const char *notes[KEY_NOTE_LIMIT]);

/* Returns a name such as "worker-4713". It may hold any bytes. A column may add "#2" to it. */
const char *key_column_name(struct arena *arena, const struct key *key);

/* Whether two keys of columns are the same, even if a task has a new name or cgroup. */
bool key_column_equal(const struct key *a, const struct key *b);
uint32_t key_column_hash(const struct key *key);
