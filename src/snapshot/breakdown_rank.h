/* Orders the keys of a breakdown, to find those that are small, or whose names are outdated. */
#pragma once

#include "percore/snapshot/breakdown.h"

struct room {
    size_t keys, entries, bytes;
};

bool room_fits(struct room used, struct room room);
struct room room_part(struct room room, size_t numerator, size_t denominator);

/* These two set, for each item, by how many steps its key is to be folded. */

/* Marks the keys of a kind that are not among the largest that fit. Returns their number. */
size_t mark_small_keys(const struct breakdown *breakdown, enum key_kind kind, struct room room,
                       uint8_t *steps);

/* Marks only the small threads of a process, and small processes of a command, that are many. */
void mark_crowds(const struct breakdown *breakdown, struct room room, uint8_t *steps);

/* Gives all keys of one thread or process the name of that among them which was named last. */
void spread_last_names(struct key *keys, const uint64_t *named_at, size_t key_count);
