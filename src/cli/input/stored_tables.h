/* Chooses among the tables that percore's own JSON holds. */
#pragma once

#include "cli/options/options.h"
#include "cli/run/table_list.h"

/* What a subcommand does with the tables of a file. */
enum table_use {
    USE_HISTORY, /* It needs a history in any case. */
    USE_TOTALS,  /* Any columns will do, unless the options name keys. */
    USE_TABLES,
};

/* Whether the file has the very tables that the options ask for. If not, they need its history. */
bool stored_tables_serve(const struct options *options, const struct store *store,
                         enum table_use use);

/* Returns a run's tables of the chosen groups, window and region. Only a region is copied. */
struct table_list stored_tables_choose(struct arena *arena, const struct options *options,
                                       const struct store *store, const struct stored_run *run);
