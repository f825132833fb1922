/*
 * Writes several runs of one command: each run where the format lists them, and then their means.
 */
#pragma once

#include "cli/options/options.h"
#include "pooled_keys.h"

/* Set `request`, `keys.arena` and, to write anything, `report`. Zero the rest. */
struct repetition {
    struct key_table_request request;
    struct report *report;
    struct pooled_keys keys;
    struct summary **groups; /* one for each group */
    size_t group_count;
    struct summary *whole; /* all groups in one, for --fail-if; NULL before the first run */
};

/* Returns false if the run has no table, or other groups than the runs before. */
bool repetition_add(struct repetition *repetition, const struct history *history, bool is_live);

/* Puts the means into the rows and columns of a run, even if that was cut short. */
struct table_list repetition_means(struct repetition *repetition, struct arena *arena,
                                   const struct history *history);
