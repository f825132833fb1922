/* Shows a history as if only some of its CPUs had been measured. So when the user goes down into a
 * socket, the Total and the trends are those of that socket. */
#pragma once

#include "percore/snapshot/history.h"

/* A zeroed narrowing is ready for narrowing_set. */
struct narrowing {
    struct history history;
    const struct history *whole;
    struct cpuset cpus; /* empty for all */
    struct narrowed_schemas *schemas;
};

void narrowing_set(struct narrowing *narrowing, const struct history *whole,
                   const struct cpuset *cpus);
void narrowing_free(struct narrowing *narrowing);

/* Returns a snapshot that shares the readings of the given one, which may have been narrowed to
 * other CPUs before. If none of the CPUs is measured, it has all that are. */
struct snapshot narrowing_apply(const struct narrowing *narrowing, const struct snapshot *snapshot);
