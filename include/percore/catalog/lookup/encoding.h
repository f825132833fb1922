/* What the catalog tells about an event: its fields for perf_event_open, and its description. */
#pragma once

#include "percore/machine/pmu.h"
#include "percore/snapshot/schema.h"

struct encoding {
    /* One PMU, or the boxes of an uncore unit, whose counts add up. */
    const struct pmu *const *pmus;
    size_t pmu_count;
    uint32_t type;      /* perf_event_attr.type for pmus[0]; further boxes use their own */
    uint64_t config[3]; /* config, config1 and config2 */

    bool has_mode; /* The name ended in :u, :k or :uk, which overrides the run's mode. */
    enum mode mode;
    /* The event that must lead its perf group, as `slots` leads top-down events, or NULL. */
    const struct encoding *leader;

    double scale;     /* from counts to the unit */
    const char *unit; /* "" for a plain count */
    bool snapshot;    /* As in sysfs: each read gives a level, not a running total. */
};

struct encoding_term {
    struct encoding encoding;
    double weight;
    const char *name; /* what a built-in table calls this event, or NULL */
};

/* A name from a built-in table may stand for a weighted sum. Any other is one term of weight 1. */
struct encoding_sum {
    struct encoding_term *terms;
    size_t count;
    const char *warning; /* such as "needs a filter (...)", or NULL */
};

/* An event as it appears in a list of names. */
struct event_entry {
    const char *name;
    const char *alias; /* or NULL */
    const char *description;
    const char *detail; /* a longer description, or NULL */
    const char *origin; /* "generic", "built-in", "sysfs", "LIKWID", "libpfm4" or a list's path */
};

/* Whether the entry's names and descriptions hold each word of `text`, in any letter case. */
bool event_entry_mentions(const struct event_entry *entry, const char *text);
