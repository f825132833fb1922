/* Rewrites the names of events in vendors' formulas as percore's catalog takes them. */
#pragma once

#include "catalog/lookup/query.h"

struct event_naming {
    struct arena *arena;
    struct catalog *catalog;
    size_t core_type;
    /* On a hybrid, core events get this PMU, so that only their own cores count them. Else NULL. */
    const char *own_pmu;
};

/* Takes perf's "NAME", "NAME:k", "NAME@TERMS@" or "PMU@NAME,TERMS@k". */
const char *event_name_from_linux(const struct event_naming *naming, const char *text);

/* Takes Intel's "NAME:c1:e1:SUP" and the like. A name with an unknown suffix stays as it is. */
const char *event_name_from_perfmon(const struct event_naming *naming, const char *text);

/* Returns how this machine counts an event, or NULL if it cannot. */
const struct encoding *event_encoding(const struct event_naming *naming, const char *name);
