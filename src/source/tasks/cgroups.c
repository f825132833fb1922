#include "percore/source/tracker.h"

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    (void)type, (void)context;
    return NULL;
}

const struct tracker_type cgroup_tracker = {BREAKDOWN_CGROUPS, .open = open_tracker};
