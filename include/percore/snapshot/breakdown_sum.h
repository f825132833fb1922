/*
 * Adds up counts by key and CPU, in bounded memory. When there are too many keys, the smallest are
 * folded: threads into their process, processes into their command, and at last into `other`.
 */
#pragma once

#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/history.h"

enum {
    STORED_KEY_LIMIT = 4096,   /* in a breakdown that a history keeps */
    STORED_CODE_LIMIT = 16384, /* of functions or regions, of which one program has thousands */
    WINDOW_KEY_LIMIT = 32768,  /* in the sum from which a table is computed */
};

struct breakdown_sum *breakdown_sum_new(enum breakdown_kind kind, size_t key_limit);
/* Its limit is that of a breakdown that a history keeps. */
struct breakdown_sum *breakdown_sum_for_storing(enum breakdown_kind kind);
void breakdown_sum_free(struct breakdown_sum *sum);

/* Adds counts, in any order of counters. The key is copied, and its names replace earlier ones. */
void breakdown_sum_add(struct breakdown_sum *sum, const struct key *key, uint32_t cpu,
                       const struct key_count *counts, size_t counter_count);

/* Adds a breakdown that is later than all that were added, and widens the period to hold it. */
void breakdown_sum_append(struct breakdown_sum *sum, const struct breakdown *later);

/*
 * Folds the small threads of a process, and the small processes of a command, where they are many.
 * The largest keys, with this fraction of the entries, are not small. No command loses a count.
 */
void breakdown_sum_fold_crowds(struct breakdown_sum *sum, double fraction);

/* Returns the sum so far. It lasts until the sum is changed or freed. */
struct breakdown *breakdown_sum_result(struct breakdown_sum *sum);

/*
 * Sums a history's breakdowns over a window. Each end moves to the nearest end of a breakdown, but
 * the sum has at least one. Returns NULL if the history has none that is near the window.
 */
const struct breakdown *breakdown_of_window(struct arena *arena, const struct history *history,
                                            enum breakdown_kind kind, struct period window);

/* Returns the end of the first breakdown that ends after a time, or 0 if there is none yet. */
uint64_t breakdown_next_ns(const struct history *history, enum breakdown_kind kind,
                           uint64_t time_ns);
