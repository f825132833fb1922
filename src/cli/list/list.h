/* `percore list` prints the groups, events, CPUs or themes that are available here. */
#pragma once

#include "cli/options/options.h"

enum list_topic {
    LIST_GROUPS,
    LIST_EVENTS,
    LIST_METRICS,
    LIST_CPUS,
    LIST_THEMES,
    LIST_TOPIC_COUNT,
};

extern const char *const list_topic_names[LIST_TOPIC_COUNT];

bool list_run(struct options *options, int *status, struct error *error);
