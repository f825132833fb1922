/* Holds what the topics of `percore list` work from. */
#pragma once

#include "percore/catalog/catalog.h"

struct listing {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    const char *text; /* the operands after the topic, joined by spaces */
    bool as_json;
};
