/* Which rows of a run can have a Total, as far as that is known before it starts. */
#pragma once

#include "percore/metric/summary.h"

struct dry_run {
    struct summary *summary; /* a row that may have a Total has one here, of no meaning */
    struct name_index causes;
};

struct dry_run dry_run_build(struct arena *arena, const struct schema *schema);

/* Why a row of the summary has no Total, and what would give it one. */
const char *dry_run_cause(const struct dry_run *dry_run, const struct summary_row *row);
