/*
 * Most keys recur from one breakdown to the next. A dictionary is a table of such keys, to which
 * encoded breakdowns refer by number. It never changes, but is replaced when it misses too many.
 */
#pragma once

#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/key_table.h"

/* Learns which keys recur, in bounded memory. A zeroed one knows none. */
struct key_usage {
    struct key_table seen;
    struct key_use *uses; /* by the number in `seen` */
    size_t use_count;
    size_t miss_count; /* how often the dictionary has lacked a key that was seen before */
    uint64_t now_ns;
};

/* Notes the keys of a breakdown. Returns true if a new dictionary would pay for itself. */
bool key_usage_note(struct key_usage *usage, const struct breakdown *breakdown,
                    const struct key_table *dictionary);

/* Returns a new dictionary, with the most frequent keys first. */
struct key_table key_usage_dictionary(struct key_usage *usage);

void key_usage_free(struct key_usage *usage);

/* Returns the number of a key that the dictionary has with the same ids and names, or NO_KEY. */
size_t key_dictionary_find(const struct key_table *dictionary, const struct key *key);
