#include "range_map.h"

#include <search.h>
#include <stdlib.h>

#include "percore/base/arena.h"

/* Ranges that overlap are equal, so a search finds any that overlaps. */
static int compare_ranges(const void *left, const void *right)
{
    const struct range *const a = left, *const b = right;

    return (a->start >= b->end) - (a->end <= b->start);
}

static struct range *find_overlap(const struct range_map *map, uint64_t start, uint64_t end)
{
    struct range *const *const node =
        start < end ? (struct range *const *)tfind(&(struct range){start, end, NULL}, &map->root,
                                                   compare_ranges)
                    : NULL;

    return node ? *node : NULL;
}

static void count_use(const struct range_map *map, void *item, int change)
{
    if (map->count_use)
        map->count_use(item, change);
}

static void insert(struct range_map *map, struct range range)
{
    struct range *const copy = must_have(malloc(sizeof(*copy)));

    *copy = range;
    must_have(tsearch(copy, &map->root, compare_ranges));
    map->count++;
    count_use(map, range.item, 1);
}

static void cut_out(struct range_map *map, uint64_t start, uint64_t end)
{
    for (struct range *old; (old = find_overlap(map, start, end)); free(old)) {
        tdelete(old, &map->root, compare_ranges);
        map->count--;
        if (old->start < start)
            insert(map, (struct range){old->start, start, old->item});
        if (old->end > end)
            insert(map, (struct range){end, old->end, old->item});
        count_use(map, old->item, -1);
    }
}

void range_map_clear(struct range_map *map)
{
    cut_out(map, 0, UINT64_MAX);
}

void range_map_put(struct range_map *map, struct range range)
{
    cut_out(map, range.start, range.end);
    insert(map, range);
}

/* Each search finds the root of a subtree, so this recurses only as deep as the tree is. */
static void put_between(struct range_map *map, const struct range_map *other, uint64_t start,
                        uint64_t end)
{
    const struct range *const range = find_overlap(other, start, end);

    if (!range)
        return;
    range_map_put(map, *range);
    put_between(map, other, start, range->start);
    put_between(map, other, range->end, end);
}

void range_map_put_all(struct range_map *map, const struct range_map *other)
{
    put_between(map, other, 0, UINT64_MAX);
}

void *range_map_find(const struct range_map *map, uint64_t address)
{
    const struct range *const range = find_overlap(map, address, address + 1);

    return range ? range->item : NULL;
}
