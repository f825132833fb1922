/* Adds up the counts of a key by core type, and scales those that cover only a part of its time. */
#pragma once

#include "fold.h"

#define NO_SLOT UINT32_MAX

/* One counter of one key on one core type. All but `count` are in the unit of the basis. */
struct tally {
    double count;
    uint64_t basis;   /* of the entries that have the counter */
    uint64_t reached; /* what `count` stands for */
    uint64_t covered; /* what was really counted */
    uint64_t samples;
    uint32_t estimates;
    bool is_scaled;
};

/* A key has a tally for each core type and slot. Slot 0 has the basis, such as the CPU time. */
struct tally_layout {
    const struct machine *machine;
    uint32_t *slot_of_counter; /* or NO_SLOT */
    size_t counter_count, slot_count;
};

struct tally_layout tally_layout_new(struct arena *arena, const struct schema *schema,
                                     enum breakdown_kind kind);

/* Returns a counter's slot, and gives it one if it has none. All slots come before any tally. */
uint32_t tally_layout_slot(struct tally_layout *layout, uint32_t counter);

struct tally *tallies_new(struct arena *arena, const struct tally_layout *layout);

/* Replaces the tallies with those of a key, scaled. */
void tallies_take(const struct tally_layout *layout, const struct key_fold *fold, size_t key,
                  struct tally *tallies);

void tallies_add(const struct tally_layout *layout, struct tally *sum, const struct tally *more);

/* Returns the ESTIMATE bits of all tallies. */
uint32_t tallies_estimates(const struct tally_layout *layout, const struct tally *tallies);

/*
 * Scales each count up to its basis, at the rate of `rates`, which must include `tallies`. A
 * counter that never ran stays without a count.
 */
void tallies_scale(const struct tally_layout *layout, struct tally *tallies,
                   const struct tally *rates);
