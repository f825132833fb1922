/* Reads and applies the tables of data/events and data/likwid. doc/events.md gives their format. */
#pragma once

#include "query.h"

struct table_term {
    double weight;
    const char *vendor_name; /* NULL if the kernel or another entry defines the event */
    const char *event;       /* terms of the core PMU, or the name of an event */
};

/* One way to count a name, as a weighted sum. An entry without terms says that there is no way. */
struct table_entry {
    const char *name;
    bool needs_smt_off;
    struct table_term *terms;
    size_t term_count;
    const char *cause, *advice; /* Why there is no way, and what to do instead; or NULL. */
};

struct event_table {
    const char *title;
    const char *advice;          /* What to do about an event that the table lacks, or NULL. */
    struct table_entry *entries; /* its own, then those of its bases that it does not replace */
    size_t entry_count;
};

/* Parses a table in place. Its bases must be built in, in that folder of data/. */
const struct event_table *table_parse(struct arena *arena, const char *folder, char *text);

/* Returns the folder's table that best fits the query's core type. `cache` is by core type. */
const struct event_table *table_for(const struct query *query, const char *folder,
                                    const struct event_table **cache);

bool table_encode_term(const struct query *query, const struct table_term *term);
bool table_encode_entry(const struct query *query, const struct table_entry *entry);

/*
 * Encodes the first entry for the query's name that works, or fails as the first entry did. If no
 * entry can be tried, the name is unknown, and `absent` is set if the table gives a cause for that.
 */
enum lookup table_find(const struct query *query, const struct event_table *table,
                       const struct table_entry **absent);
