/* What group files and the command line share in building a group. */
#pragma once

#include "percore/group/group.h"

struct group *group_new(struct arena *arena, const char *name);

/* These fail when the group is full. */
bool group_append_event(struct arena *arena, struct group *group, struct group_event event,
                        struct error *error);
bool group_append_metric(struct arena *arena, struct group *group, struct group_metric metric,
                         struct error *error);

/* Makes LIKWID's counters TMA0 to TMA3 the fractions that its formulas expect. */
void group_scale_top_down(struct arena *arena, struct group *group);
