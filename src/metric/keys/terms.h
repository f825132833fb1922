/* Lists the tallies that make up the inputs of a formula. */
#pragma once

#include "percore/bind/by_key.h"
#include "tally.h"

/* One counter's part in an input, on one core type. */
struct input_term {
    size_t input;
    uint32_t slot;
    double weight, scale;
    bool is_zero_in_idle;
};

struct type_terms {
    enum absence absence;
    struct input_term *terms;
    size_t count;
};

struct metric_terms {
    struct type_terms *types;
    bool has_zero_in_idle;
};

/* Whether an event is made of tallies, unlike a constant or what belongs to a cgroup. */
bool event_is_tallied(const struct key_group *group, size_t event);

/* Gives each counter of an event a slot in the layout. */
void terms_lay_out(const struct key_group *group, size_t event, struct tally_layout *layout);

struct metric_terms terms_of_metric(struct arena *arena, const struct schema *schema,
                                    const struct key_group *group,
                                    const struct tally_layout *layout,
                                    const struct bound_metric *metric);
