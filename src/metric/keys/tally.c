#include "tally.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static size_t tally_count(const struct tally_layout *layout)
{
    return layout->machine->core_type_count * layout->slot_count;
}

struct tally_layout tally_layout_new(struct arena *arena, const struct schema *schema,
                                     enum breakdown_kind kind)
{
    const size_t counter_count = KEY_FIRST_CHANNEL + schema->channel_count;
    struct tally_layout layout = {schema->machine, ARENA_NEW(arena, uint32_t, counter_count),
                                  .counter_count = counter_count};

    for (size_t i = 0; i < counter_count; i++)
        layout.slot_of_counter[i] = NO_SLOT;
    tally_layout_slot(&layout, breakdown_basis[kind]);
    return layout;
}

uint32_t tally_layout_slot(struct tally_layout *layout, uint32_t counter)
{
    if (layout->slot_of_counter[counter] == NO_SLOT)
        layout->slot_of_counter[counter] = (uint32_t)layout->slot_count++;
    return layout->slot_of_counter[counter];
}

struct tally *tallies_new(struct arena *arena, const struct tally_layout *layout)
{
    return ARENA_NEW(arena, struct tally, tally_count(layout));
}

static void add_tally(struct tally *sum, struct tally more)
{
    sum->count += more.count;
    sum->basis += more.basis;
    sum->reached += more.reached;
    sum->covered += more.covered;
    sum->samples += more.samples;
    sum->estimates |= more.estimates;
    sum->is_scaled |= more.is_scaled;
}

static void add_entry(const struct tally_layout *layout, struct tally *tallies,
                      const struct breakdown_entry *entry, uint64_t basis)
{
    const struct machine *const machine = layout->machine;

    if (entry->cpu < machine->cpu_limit)
        tallies += machine->cpus[entry->cpu].type * layout->slot_count;
    for (size_t i = 0; i < entry->counter_count; i++) {
        const struct key_count *const it = &entry->counts[i];
        const uint32_t slot =
            it->counter < layout->counter_count ? layout->slot_of_counter[it->counter] : NO_SLOT;
        const uint64_t covered = slot == 0 || !basis ? basis : it->covered;

        if (slot != NO_SLOT)
            add_tally(&tallies[slot],
                      (struct tally){(double)it->count, basis, covered, MIN(covered, basis),
                                     it->samples, .estimates = it->estimates});
    }
}

void tallies_take(const struct tally_layout *layout, const struct key_fold *fold, size_t key,
                  struct tally *tallies)
{
    const enum key_quantity basis = breakdown_basis[fold->breakdown->kind];

    memset(tallies, 0, tally_count(layout) * sizeof(*tallies));
    FOLD_EACH_ITEM(index, fold, key) {
        const struct breakdown_item *const item = &fold->breakdown->items[index];

        for (size_t i = 0; i < item->entry_count; i++)
            if (key_filter_takes(fold->filter, item->entries[i].cpu))
                add_entry(layout, tallies, &item->entries[i],
                          breakdown_entry_count(&item->entries[i], basis));
    }
    tallies_scale(layout, tallies, tallies);
}

void tallies_add(const struct tally_layout *layout, struct tally *sum, const struct tally *more)
{
    for (size_t i = 0; i < tally_count(layout); i++)
        add_tally(&sum[i], more[i]);
}

uint32_t tallies_estimates(const struct tally_layout *layout, const struct tally *tallies)
{
    uint32_t estimates = 0;

    for (size_t i = 0; i < tally_count(layout); i++)
        estimates |= tallies[i].estimates;
    return estimates;
}

void tallies_scale(const struct tally_layout *layout, struct tally *tallies,
                   const struct tally *rates)
{
    for (size_t i = 0; i < tally_count(layout); i++) {
        struct tally *const tally = &tallies[i];

        if (tally->reached == tally->basis)
            continue;

        const double missing = rates[i].estimates & ESTIMATE_UNSCALED
                                   ? 0
                                   : (double)tally->basis - (double)tally->reached;

        tally->count =
            tally->reached
                ? tally->count + round(missing * rates[i].count / (double)rates[i].reached)
                : 0;
        tally->reached = tally->reached ? tally->basis : 0;
        tally->is_scaled = true;
    }
}
