/* From the name of an event to what perf_event_open needs, and from a name to a group. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "percore/group/group.h"
#include "percore/machine/machine.h"
#include "percore/machine/pmu.h"
#include "percore/snapshot/schema.h"

struct encoding {
    /* One PMU, or the boxes of an uncore unit, whose counts add up. */
    const struct pmu *const *pmus;
    size_t pmu_count;
    uint32_t type;      /* perf_event_attr.type for pmus[0]; further boxes use their own */
    uint64_t config[3]; /* config, config1 and config2 */

    bool has_mode; /* the name ended in :u, :k or :uk, which overrides the run's mode */
    enum mode mode;
    /* It counts only in a group led by this event, as top-down metrics need slots; or NULL. */
    const struct encoding *leader;

    double scale;     /* from counts to the unit */
    const char *unit; /* "" for a plain count */
    bool snapshot;    /* each read is a level, not a running total */
};

struct encoding_term {
    struct encoding encoding;
    double weight;
    const char *name; /* what a built-in table calls this event; else NULL */
};

/* A portable name may stand for a weighted sum; any other is one term of weight 1. */
struct encoding_sum {
    struct encoding_term *terms;
    size_t count;
    const char
        *warning; /* such as "needs a filter (...)", or NULL; catalog_encode prints it once */
};

struct catalog;

/* Reads only the list of PMUs; all else is loaded when a name needs it. events_dir may be NULL. */
struct catalog *catalog_new(const struct machine *machine, const char *events_dir);
/* For a later reading of the same machine, which may know more core types. */
void catalog_set_machine(struct catalog *catalog, const struct machine *machine);
void catalog_free(struct catalog *catalog);

/* The kernel module that would add uncore PMUs, if it seems not to be loaded; else NULL. */
const char *catalog_missing_module(const struct catalog *catalog);

/*
 * Encodes an event for the CPUs of one core type. The result lives as long as the catalog.
 * A valid name that these CPUs cannot count fails with STATUS_UNMEASURABLE, and the text is a short
 * cause that does not repeat the name. Any other failure has STATUS_BAD_INPUT and names the event.
 * `suggestion` holds the caller's own nearest name, to be bettered if this one is unknown.
 */
bool catalog_encode(struct catalog *catalog, const char *name, size_t core_type,
                    struct suggestion *suggestion, struct encoding_sum *sum, struct error *error);

/* A name that some source knows. The texts last only for the visit. */
struct event_entry {
    const char *name;
    const char *alias; /* or NULL */
    const char *description;
    const char *detail; /* a longer description, or NULL */
    const char *origin; /* "generic", "built-in", "sysfs", "libpfm4" or a vendor list's path */
};

typedef void event_visitor(const struct event_entry *entry, void *context);

/* Visits every name for one core type, source by source. Fails if a vendor list is damaged. */
bool catalog_each_event(struct catalog *catalog, size_t core_type, event_visitor *visit,
                        void *context, struct error *error);

#define ALL_CORE_TYPES SIZE_MAX

struct event_match {
    const char *name;
    const char *description;
    const char *origin;
    size_t core_type;        /* ALL_CORE_TYPES if several core types share the event */
    struct encoding_sum sum; /* lives as long as the catalog */
    const char *refusal;     /* why it cannot be encoded here; NULL if it can */
};

struct event_matches {
    struct event_match *items;
    size_t count;
};

/* Whether the names and descriptions hold each word of `text`, in any letter case. */
bool event_entry_mentions(const struct event_entry *entry, const char *text);

/* The events that mention `text`, as -e would encode them. */
bool catalog_search(struct arena *arena, struct catalog *catalog, const char *text,
                    struct event_matches *matches, struct error *error);

/* After a search or an unknown name: how to get a vendor's list, if none was found; else NULL. */
const char *catalog_vendor_hint(struct catalog *catalog);

/* A file if the name holds '/'; else a built-in group, then the user's, then LIKWID's. */
const struct group *catalog_find_group(struct arena *arena, const char *name, struct error *error);

/* The built-in groups, OVERVIEW first, then the user's, then LIKWID's. */
struct name_list catalog_group_names(struct arena *arena);

/* As catalog_encode, on the box that the event's counter names and with its options. */
bool catalog_encode_event(struct catalog *catalog, const struct group_event *event,
                          size_t core_type, struct suggestion *suggestion, struct encoding_sum *sum,
                          struct error *error);
