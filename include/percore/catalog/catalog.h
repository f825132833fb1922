/*
 * Looks up events and groups by name.
 *
 * Each file data/groups/NAME.txt is a built-in group, as is the top-down tree. Its formulas may use
 * any event's name. A new portable name also needs a line in data/events/portable.txt, and a
 * definition in the table of each CPU that can count it.
 */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "percore/catalog/lookup/encoding.h"

/* Reads only the list of PMUs. The rest is loaded when a name needs it. events_dir may be NULL. */
struct catalog *catalog_new(const struct machine *machine, const char *events_dir);
/* Does so for the machine of a file, which may have other PMUs than this one. */
struct catalog *catalog_for_file(const struct machine *machine, const struct machine *here,
                                 const char *events_dir);
/* Switches to a later reading of the same machine, which may know more core types. */
void catalog_set_machine(struct catalog *catalog, const struct machine *machine);
void catalog_free(struct catalog *catalog);

/* Returns the kernel module that would add uncore PMUs if it seems not to be loaded, or NULL. */
const char *catalog_missing_module(const struct catalog *catalog);

/*
 * Encodes an event for one core type, and prints its warning once. The result lives as long as the
 * catalog. A valid name that these CPUs cannot count fails with STATUS_UNMEASURABLE and a short
 * cause that does not repeat the name. Any other failure has STATUS_BAD_INPUT and names the event.
 * `suggestion` may hold the caller's own spelling correction; the error offers the nearer one.
 */
bool catalog_encode(struct catalog *catalog, const char *name, size_t core_type,
                    struct suggestion *suggestion, struct encoding_sum *sum, struct error *error);

/* As catalog_encode, but also obeys the uncore box and the options of the event's counter. */
bool catalog_encode_event(struct catalog *catalog, const struct group_event *event,
                          size_t core_type, struct suggestion *suggestion, struct encoding_sum *sum,
                          struct error *error);

struct schema;

/*
 * Replaces each wildcard of -e, such as "irq:*", with the tracepoints that it matches: those in
 * `recorded`, or on this machine if that is NULL. Without a wildcard, it returns the group itself.
 */
const struct group *catalog_expand_wildcards(struct arena *arena, const struct group *group,
                                             const struct schema *recorded, struct error *error);

#define ALL_CORE_TYPES SIZE_MAX

struct event_match {
    const char *name;
    const char *description;
    const char *origin;
    size_t core_type;        /* ALL_CORE_TYPES if several core types share the event */
    struct encoding_sum sum; /* It lives as long as the catalog. */
    const char *refusal;     /* why the event cannot be encoded here, or NULL */
};

struct event_matches {
    struct event_match *items;
    size_t count;
};

/* Finds the events that mention `text`, or match it as a wildcard, and encodes them as -e would. */
bool catalog_search(struct arena *arena, struct catalog *catalog, const char *text,
                    struct event_matches *matches, struct error *error);

/* Tells how to get a vendor's list if a search or a lookup found none. Else returns NULL. */
const char *catalog_vendor_hint(struct catalog *catalog);

/* A name with '/' is a path. Other names are sought in the order of catalog_group_names. */
const struct group *catalog_find_group(struct arena *arena, const char *name, struct error *error);

/* Lists the built-in groups, OVERVIEW first, then the user's, then LIKWID's. */
struct name_list catalog_group_names(struct arena *arena);

/* Returns the file of one of LIKWID's groups for this CPU, named in any letter case, or NULL. */
const char *catalog_likwid_group_path(struct arena *arena, const char *name);

/* Loads a file that was found by name. Fails if its folder has that name in another case too. */
struct group *catalog_load_by_name(struct arena *arena, const char *path, struct error *error);
