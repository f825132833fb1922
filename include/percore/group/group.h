/* Builds groups from LIKWID's file format or the command line. A group is events and metrics. */
#pragma once

#include <stdint.h>

#include "percore/base/sysfs.h"
#include "percore/group/formula.h"

enum {
    GROUP_FILE_LIMIT_BYTES = 1 << 20,
    GROUP_MEMBER_LIMIT = 1024, /* It applies to events and to metrics separately. */
};

#define CUSTOM_GROUP "CUSTOM"

/* An fnmatch pattern for LIKWID's counters on numbered uncore boxes, such as MBOX2C1. */
#define GROUP_BOX_COUNTERS "@(?BOX|MDEV)+([0-9])C[0-9]"

struct group_event {
    const char *name;
    const char *counter; /* its name in formulas, such as "PMC0", or "" */
    const char *options; /* LIKWID's counter options, which follow the first ':', or "" */
    uint32_t line;       /* 0 if it came from no file */
    bool lenient;        /* An unknown name or option makes the event absent, and is no error. */
    bool optional;       /* A wildcard brought it in, so a custom group can do without it. */
};

/* The parts of a metric's name, such as "Clock [MHz]". The unit is "" if it has none. */
struct metric_label {
    const char *title, *unit;
};

/* `unit` is for a name that holds none, as a vendor's does not. It may be NULL. */
struct metric_label metric_label_parse(struct arena *arena, const char *name, const char *unit);

/* What makes a metric a node of the top-down tree. See tree.h. */
struct tree_node {
    const char *parent; /* the name of an earlier metric of the group; NULL for a root */
    /* Its names are those of metrics. The node is flagged where it has a value other than 0. */
    const struct formula *threshold;
    const char *advice;        /* what usually helps, as a clause in lower case; or NULL */
    const char *sample_events; /* those that show where it happens, best first, parted by ';' */
    bool has_children;         /* The group may lack them. */
    uint64_t lacking_types;    /* a bit for each core type that is known not to have the node */
};

struct group_metric {
    const char *name; /* with its unit */
    struct metric_label label;
    const struct formula *formula; /* NULL if it has a fault, or 0/0 in a lenient group */
    const char *fault;             /* what is wrong with the formula; or NULL */
    uint32_t line;
    bool optional;                /* as in struct group_event */
    const char *meaning;          /* NULL if it is left to the group's help */
    const struct tree_node *node; /* or NULL */
};

struct group {
    const char *name;
    const char *path;    /* NULL if built in or given on the command line */
    const char *summary; /* the text of SHORT */
    const char *help;    /* the text of LONG */
    bool needs_smt_off;  /* The file says REQUIRE_NOHT. */
    /* The user named each event and metric, so each must be measurable. */
    bool custom;
    /*
     * The group was put together from a tree or from vendors' metrics. So its name does not tell
     * its rows, and an unknown event in a formula is absent rather than an error.
     */
    bool is_assembled;
    struct group_event *events;
    size_t event_count;
    struct group_metric *metrics;
    size_t metric_count;
    /*
     * So many of the last metrics are variants, which have no row. A variant is the formula that an
     * earlier metric of the same name has on another core type.
     */
    size_t variant_count;
};

#define NO_METRIC SIZE_MAX

static inline size_t group_metric_rows(const struct group *group)
{
    return group->metric_count - group->variant_count;
}

/* Returns the next variant of a metric that has a row or is a variant itself, or NO_METRIC. */
size_t group_next_variant(const struct group *group, size_t metric);

/* Returns the index of the metric of that name which has a row, or NO_METRIC. */
size_t group_find_metric(const struct group *group, const char *name);

/* An error starts with "PATH:LINE: ". A bad formula is no error, but sets its metric's `fault`. */
struct group *group_parse(struct arena *arena, const char *name, const char *path, const char *text,
                          struct error *error);

/* Parses a file. The group takes the file's name, without folder and extension. */
struct group *group_load(struct arena *arena, const char *path, struct error *error);

/*
 * Appends a group to a list, unless the list has it already. Fails if another group there has its
 * name in any letter case, since outputs tell groups apart by their names alone.
 */
bool group_list_add(struct arena *arena, const struct group ***groups, size_t *count,
                    const struct group *group, struct error *error);

/* Returns a group without events or metrics. */
struct group *group_new(struct arena *arena, const char *name);

/* These fail if the group is full. A metric goes before the variants, and gets its label. */
bool group_append_event(struct arena *arena, struct group *group, struct group_event event,
                        struct error *error);
bool group_append_metric(struct arena *arena, struct group *group, struct group_metric metric,
                         struct error *error);

/* Returns the empty group CUSTOM, which -e and --metric fill. */
struct group *group_custom(struct arena *arena);

/* Adds the events of -e, each with a metric "EVENT [/s]". Commas outside slashes part them. */
bool group_add_events(struct arena *arena, struct group *group, const char *list,
                      struct error *error);

/*
 * Returns a copy of a group in which optional events, with their rates, stand in the place of one
 * event of group_add_events. A name that the group has already is left out.
 */
struct group *group_replace_event(struct arena *arena, const struct group *group, const char *name,
                                  struct name_list replacements, struct error *error);

/* Adds the events of LIKWID's event string: "EVENT:COUNTER[:OPTION...]", parted by commas. */
bool group_add_counters(struct arena *arena, struct group *group, const char *list,
                        struct error *error);

/* Adds a metric that is written as for --metric: "NAME=FORMULA". */
bool group_add_metric(struct arena *arena, struct group *group, const char *definition,
                      struct error *error);

/* Returns the event on a counter, which is written "PMC0" or "PMC0:OPTIONS", or NULL. */
const struct group_event *group_find_counter(const struct group *group, const char *name);

/*
 * Returns the event that a formula means by a counter or an event's name, or NULL. An event with
 * options is found only by its counter, because options change what is counted.
 */
const struct group_event *group_find_event(const struct group *group, const char *name);
