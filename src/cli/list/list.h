/* What `percore list` can list. */
#pragma once

#include "cli/options/options.h"

struct listing {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    const char *text; /* the operands after the topic, joined by spaces */
    enum format format;
};

struct name_list list_topics(struct arena *arena);

/* The catalog's events that mention the text, then percore's own. */
bool list_find_events(const struct listing *listing, struct event_matches *matches,
                      struct error *error);

bool list_groups(const struct listing *listing, struct error *error);
bool list_events(const struct listing *listing, struct error *error);
bool list_cpus(const struct listing *listing, struct error *error);
