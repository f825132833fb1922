/* Ranges of addresses, of which a new one replaces what it overlaps, as a new mapping does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
    uint64_t start, end; /* The end is the first address after it. */
    void *item;
};

/* Set `count_use` if the items need it, and zero the rest. */
struct range_map {
    void *root;
    size_t count;
    void (*count_use)(void *item, int change); /* It is told as ranges of an item come and go. */
};

/* Empties the map. */
void range_map_clear(struct range_map *map);

/* The range must not be empty. */
void range_map_put(struct range_map *map, struct range range);

void range_map_put_all(struct range_map *map, const struct range_map *other);

/* Returns the item at an address, or NULL. */
void *range_map_find(const struct range_map *map, uint64_t address);
