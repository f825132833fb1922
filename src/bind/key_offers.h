/* Lists what a formula may name in a table by key, and resolves those names for the binder. */
#pragma once

#include "percore/bind/attribution.h"
#include "percore/bind/resolver.h"
#include "percore/snapshot/breakdown.h"

struct key_offer {
    struct bound_event event;
    struct key_event key;
};

struct key_offers {
    const struct schema *schema;
    const struct bound_group *of_cpus;
    enum breakdown_kind kind;
    struct key_offer *offers; /* The events of `of_cpus` come first, at their own indexes. */
    size_t count;
    size_t cpu_time;        /* the offer that is like task.time, but has the idle time too */
    size_t calls;           /* that of a region's calls */
    struct binding *tested; /* what the binder sees of each offer, by core type */
};

bool key_quantity_is_of_cgroup(enum key_quantity quantity);

/* For `has_counter`, see by_key.h. */
const struct key_offers *key_offers_new(struct arena *arena, const struct schema *schema,
                                        const struct bound_group *of_cpus, enum breakdown_kind kind,
                                        const bool *has_counter);

struct resolver key_offers_resolver(struct arena *arena, const struct key_offers *offers);

/* Returns the offer that the resolver gave for an event. */
size_t key_offers_index(const struct key_offers *offers, const struct bound_event *event);
