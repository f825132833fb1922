/* The built-in event tables of events/, whose format doc/events.md describes. */
#pragma once

#include "query.h"

struct table_term {
    double weight;
    const char *vendor_name; /* NULL where the kernel defines the event */
    const char *event;       /* terms of the core PMU, or the name of an event */
};

/* One way to count a portable name. With no terms it says that there is none. */
struct table_entry {
    const char *name;
    bool needs_smt_off;
    struct table_term *terms;
    size_t term_count;
    const char *cause;  /* without terms: why */
    const char *advice; /* What to do instead; or NULL. */
};

struct event_table {
    const char *name;
    const char *title;
    const char *advice;          /* What to do about an event that the table lacks; or NULL. */
    struct table_entry *entries; /* its own, then those of its bases that it does not replace */
    size_t entry_count;
};

/* Takes the text apart. Its bases must be built into that folder. */
const struct event_table *table_parse(struct arena *arena, const char *folder, const char *name,
                                      char *text);

/* The table whose pattern fits the CPU's key most closely. There always is one. */
const struct event_table *table_choose(struct arena *arena, const char *folder,
                                       const struct core_role *role, const char *key);

bool table_encode_entry(const struct query *query, const struct table_entry *entry);

struct portable_name {
    const char *name;
    const char *description;
};

struct portable_list {
    struct portable_name *names;
    size_t count;
};

struct portable_list portable_list_read(struct arena *arena);
