#include "regions.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"
#include "percore/base/text.h"

enum {
    MOST_NAMED_REGIONS = 8,
};

struct misused_region {
    const char *name;
    uint64_t count;
};

static uint64_t total_of(const struct key_fold *fold, size_t index, enum key_quantity quantity)
{
    const struct breakdown_item *const item = &fold->breakdown->items[index];
    uint64_t total = 0;

    for (size_t i = 0; i < item->entry_count; i++)
        if (key_filter_takes(fold->filter, item->entries[i].cpu))
            total += breakdown_entry_count(&item->entries[i], quantity);
    return total;
}

uint64_t regions_elapsed_ns(const struct key_fold *fold, size_t key)
{
    const size_t first = key == ALL_KEYS ? 0 : key, end = key == ALL_KEYS ? fold->count : key + 1;
    uint64_t lanes_ns[KEY_LANE_LIMIT] = {0}, longest_ns = 0;

    for (size_t it = first; it < end; it++) {
        if (it == FOLDED_WHOLE_COMMAND)
            continue;
        FOLD_EACH_ITEM(item, fold, it) {
            uint64_t *const lane_ns = &lanes_ns[fold->breakdown->items[item].key.lane];

            *lane_ns += total_of(fold, item, KEY_ELAPSED_NS);
            longest_ns = MAX(longest_ns, *lane_ns);
        }
    }
    return longest_ns;
}

uint64_t regions_call_count(const struct key_fold *fold)
{
    uint64_t count = 0;

    for (size_t key = 0; key < fold->count; key++)
        FOLD_EACH_ITEM(item, fold, key)
            count += total_of(fold, item, KEY_CALLS);
    return count;
}

const char *regions_list_misused(struct arena *arena, const struct key_fold *fold,
                                 enum key_quantity quantity)
{
    struct arena scratch = {0};
    struct name_index index = {0};
    struct misused_region **regions = NULL;
    const char *list = NULL;
    size_t count = 0;

    for (size_t i = 0; i < fold->breakdown->item_count; i++) {
        const struct key *const key = &fold->breakdown->items[i].key;
        const uint64_t misuses = total_of(fold, i, quantity);

        if (!misuses || !key->region || !key_filter_has(fold->filter, key))
            continue;
        void **const slot = name_index_slot(&scratch, &index, key->region);

        if (!*slot)
            *slot = *ARENA_PUSH(&scratch, regions, count) =
                ARENA_COPY(&scratch, &(struct misused_region){.name = key->region}, 1);
        ((struct misused_region *)*slot)->count += misuses;
    }
    for (size_t i = 0; i < MIN(count, MOST_NAMED_REGIONS); i++)
        list =
            text_join(arena, list, ", ",
                      regions[i]->count == 1 ? arena_strdup(arena, regions[i]->name)
                                             : arena_printf(arena, "%s (%" PRIu64 " times)",
                                                            regions[i]->name, regions[i]->count));
    arena_free(&scratch);
    return count > MOST_NAMED_REGIONS
               ? arena_printf(arena, "%s and %zu more", list, count - MOST_NAMED_REGIONS)
               : list;
}
