/* The evidence is a hidden group of metrics, such as clocks and steal time, that findings use. */
#pragma once

#include "percore/group/group.h"

/* Returns the group to bind as schema->evidence. Pinned or isolated CPUs need more metrics. */
const struct group *findings_evidence(struct arena *arena, bool has_pinned_cpus);
