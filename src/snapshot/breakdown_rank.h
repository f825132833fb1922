/* Orders the keys of a breakdown, to find those that are small, or whose names are outdated. */
#pragma once

#include "percore/snapshot/breakdown.h"

struct room {
    size_t keys, entries, bytes;
};

bool room_fits(struct room used, struct room room);
struct room room_part(struct room room, size_t numerator, size_t denominator);

/* With whom a key competes for room. */
enum rivals {
    RIVALS_OF_ITS_KIND,
    RIVALS_OF_ANY_KIND,
};

/* Marks the keys of a kind that are not among the largest that fit. Returns their number. */
size_t mark_small_keys(const struct breakdown *breakdown, enum key_kind kind, enum rivals rivals,
                       struct room room, bool *is_small);

/* Gives all keys of one thread or process the name of that among them which was named last. */
void spread_last_names(struct key *keys, const uint64_t *named_at, size_t key_count);
