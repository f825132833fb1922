/* Finds out before a run which rows can have a Total, by building tables from made-up snapshots. */
#pragma once

#include "percore/metric/summary.h"

struct dry_run {
    struct summary *summary;  /* A row that can have a Total has a meaningless one here. */
    struct name_index causes; /* By the name of each other row. */
};

struct dry_run dry_run_build(struct arena *arena, const struct schema *schema, enum by by);

/* Tells why a row of the summary has no Total, and what the user can do about that. */
const char *dry_run_cause(const struct dry_run *dry_run, const struct summary_row *row);
