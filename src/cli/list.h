/* What `percore list` can list. */
#pragma once

#include "options.h"

struct listing {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    const char *text; /* the operands after the topic, joined by spaces */
    enum format format;
};

bool list_groups(const struct listing *listing, struct error *error);
bool list_events(const struct listing *listing, struct error *error);
bool list_cpus(const struct listing *listing, struct error *error);
