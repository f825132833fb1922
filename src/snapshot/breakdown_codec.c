#include "percore/snapshot/breakdown_codec.h"

#include <stdlib.h>

#include "breakdown_columns.h"
#include "percore/snapshot/key_codec.h"
#include "percore/snapshot/key_dictionary.h"

struct codec {
    struct number_coder coder;
    struct arena *arena; /* for what is read */
    size_t free_bytes;   /* what may still be read */
    enum key_quantity basis;
    bool has_samples;
    struct columns columns[2]; /* The second are for `idle`, which is unlike any task. */

    const struct key_table *dictionary;
    struct byte_buffer keys_out; /* those that are not in the dictionary */
    struct byte_cursor keys_in;
    struct key last_key, last_known_key;

    struct flag_model is_known, has_cpu, has_same_columns;
    struct number_model sizes, counters, guesses, ratios, key_numbers, entry_counts, cpus[2],
        estimates;
};

/* Counts memory or work against the limit. Returns false if the breakdown is not valid. */
static bool charge(struct codec *codec, uint64_t count, size_t item_bytes)
{
    codec->coder.has_failed |= count > codec->free_bytes / item_bytes;
    if (!codec->coder.has_failed)
        codec->free_bytes -= count * item_bytes;
    return !codec->coder.has_failed;
}

/* Gives the items of an array whose length has been coded. When writing, they exist already. */
static void *make_room(struct codec *codec, void *items, size_t *count, size_t item_bytes)
{
    if (!codec->coder.is_reading)
        return items;
    if (!charge(codec, *count, item_bytes))
        *count = 0;
    return arena_alloc(codec->arena, *count, item_bytes);
}

/* Codes a number from `*least` to below UINT32_MAX. The next in its list must be greater. */
static uint32_t code_rising(struct codec *codec, struct number_model *model, uint32_t number,
                            uint32_t *least)
{
    const uint64_t gap = code_number(&codec->coder, model, number - *least);

    codec->coder.has_failed |= gap >= UINT32_MAX - *least;
    *least += (uint32_t)gap + 1;
    return *least - 1;
}

static void code_columns(struct codec *codec, struct columns *columns)
{
    struct number_coder *const coder = &codec->coder;
    uint32_t least = 0;

    columns->count = code_number(coder, &codec->sizes, columns->count);
    columns->at = make_room(codec, columns->at, &columns->count, sizeof(struct column));
    for (size_t i = 0; i < columns->count && !coder->has_failed; i++) {
        struct column *const column = &columns->at[i];

        column->counter = code_rising(codec, &codec->counters, column->counter, &least);
        column->guess = code_number(coder, &codec->guesses, column->guess);
        if (column->guess >= GUESS_FROM_COLUMN)
            column->ratio = code_near(coder, &codec->ratios, column->ratio, RATIO_OF_ONE);
        column->is_present = true;
        coder->has_failed |= column->guess >= GUESS_FROM_COLUMN + i;
    }
}

/* Codes which columns a row has, and returns their number. */
static size_t code_presence(struct codec *codec, const struct columns *columns,
                            const struct breakdown_entry *entry)
{
    bool is_same = true;
    size_t count = 0;

    for (size_t i = 0, next = 0; i < columns->count; i++) {
        struct column *const column = &columns->at[i];
        const bool has =
            next < entry->counter_count && entry->counts[next].counter == column->counter;

        is_same &= has == column->is_present;
        column->is_present = codec->coder.is_reading ? column->is_present : has;
        next += has;
    }
    is_same = code_flag(&codec->coder, &codec->has_same_columns, is_same);
    for (size_t i = 0; i < columns->count; i++) {
        struct column *const column = &columns->at[i];

        if (!is_same)
            column->is_present = code_flag(&codec->coder, &column->presence, column->is_present);
        count += column->is_present;
    }
    return count;
}

/* Codes `estimates` and `covered`. Counters that were multiplexed together cover the same time. */
static void code_quality(struct codec *codec, struct column *column, struct key_count count,
                         uint64_t basis, uint64_t covered_before)
{
    struct number_coder *const coder = &codec->coder;
    struct key_count *const last = &column->last;

    last->covered = basis;
    if (code_flag(coder, &column->is_plain,
                  count.estimates == last->estimates && count.covered == basis))
        return;
    last->estimates = (uint32_t)code_number(coder, &codec->estimates, count.estimates);
    last->covered = code_flag(coder, &column->covers_as_before, count.covered == covered_before)
                        ? covered_before
                        : code_number(coder, &column->covered, count.covered);
}

/* The guess is that a sample weighs as much as in the last row that had any. */
static void code_samples(struct number_coder *coder, struct column *column, uint64_t samples)
{
    const uint64_t count = column->last.count, weight = column->sample_weight;

    column->last.samples = code_near(coder, &column->samples, samples, weight ? count / weight : 0);
    if (column->last.samples)
        column->sample_weight = count / column->last.samples;
}

static uint64_t guess_for(const struct column *column)
{
    if (column->guess == GUESS_FROM_ABOVE)
        return column->last.count;
    return scaled((column - 1 - (column->guess - GUESS_FROM_COLUMN))->last.count, column->ratio);
}

static void code_counts(struct codec *codec, const struct columns *columns,
                        struct breakdown_entry *entry)
{
    struct number_coder *const coder = &codec->coder;
    uint64_t basis = 0;

    entry->counter_count = code_presence(codec, columns, entry);
    entry->counts = make_room(codec, entry->counts, &entry->counter_count, sizeof(*entry->counts));
    if (!charge(codec, columns->count, 1))
        return;
    for (size_t i = 0, next = 0; i < columns->count; i++) {
        struct column *const column = &columns->at[i];
        const uint64_t count = column->is_present ? entry->counts[next++].count : 0;

        if (!column->is_present)
            column->last.count = 0;
        else if (column->guess)
            column->last.count = code_near(coder, &column->counts, count, guess_for(column));
        else
            column->last.count = code_number(coder, &column->counts, count);
        basis = column->counter == codec->basis ? column->last.count : basis;
    }
    for (size_t i = 0, next = 0; i < columns->count; i++) {
        struct column *const column = &columns->at[i];

        if (!column->is_present)
            continue;
        column->last.counter = column->counter;
        code_quality(codec, column, entry->counts[next], basis,
                     next ? entry->counts[next - 1].covered : basis);
        if (codec->has_samples)
            code_samples(coder, column, entry->counts[next].samples);
        if (coder->is_reading)
            entry->counts[next] = column->last;
        next++;
    }
}

static void code_key(struct codec *codec, struct key *key)
{
    struct number_coder *const coder = &codec->coder;
    size_t number = coder->is_reading ? NO_KEY : key_dictionary_find(codec->dictionary, key);

    if (code_flag(coder, &codec->is_known, number != NO_KEY)) {
        number = code_number(coder, &codec->key_numbers, number);
        coder->has_failed |= number >= codec->dictionary->count;
        if (!coder->is_reading || coder->has_failed)
            return;
        key_copy(codec->arena, &codec->last_known_key, &codec->dictionary->keys[number]);
        *key = codec->last_known_key;
    } else if (coder->is_reading) {
        key_decode(codec->arena, &codec->keys_in, &codec->last_key);
        coder->has_failed |= codec->keys_in.has_failed;
        *key = codec->last_key;
    } else {
        key_encode(&codec->keys_out, key, &codec->last_key);
        codec->last_key = *key;
    }
    /* Shared names count too, since whoever uses the key will compare or copy them. */
    charge(codec, key_name_bytes(key), 1);
}

static void code_item(struct codec *codec, struct breakdown_item *item)
{
    struct number_coder *const coder = &codec->coder;
    uint32_t least_cpu = 0;

    code_key(codec, &item->key);
    item->entry_count = 1 + code_number(coder, &codec->entry_counts, item->entry_count - 1);
    item->entries = make_room(codec, item->entries, &item->entry_count, sizeof(*item->entries));
    for (size_t i = 0; i < item->entry_count && !coder->has_failed; i++) {
        struct breakdown_entry entry = item->entries[i];

        if (i + 1 < item->entry_count || code_flag(coder, &codec->has_cpu, entry.cpu != NO_CPU))
            entry.cpu = code_rising(codec, &codec->cpus[i > 0], entry.cpu, &least_cpu);
        else
            entry.cpu = NO_CPU;
        code_counts(codec, &codec->columns[item->key.kind == KEY_IDLE], &entry);
        if (coder->is_reading)
            item->entries[i] = entry;
    }
}

static void code_breakdown(struct codec *codec, struct breakdown *breakdown)
{
    codec->basis = breakdown_basis[breakdown->kind];
    codec->has_samples = breakdown->kind == BREAKDOWN_FUNCTIONS;
    codec->last_key = codec->last_known_key = key_idle();
    for (size_t i = 0; i < COUNT_OF(codec->columns); i++)
        code_columns(codec, &codec->columns[i]);
    breakdown->item_count = code_number(&codec->coder, &codec->sizes, breakdown->item_count);
    breakdown->items =
        make_room(codec, breakdown->items, &breakdown->item_count, sizeof(*breakdown->items));
    for (size_t i = 0; i < breakdown->item_count && !codec->coder.has_failed; i++) {
        struct breakdown_item item = breakdown->items[i];

        code_item(codec, &item);
        if (codec->coder.is_reading)
            breakdown->items[i] = item;
    }
}

void breakdown_encode(struct byte_buffer *buffer, const struct breakdown *breakdown,
                      const struct key_table *dictionary)
{
    struct codec codec = {coder_for_writing(), .free_bytes = SIZE_MAX, .dictionary = dictionary};
    struct breakdown copy = *breakdown;

    if (!breakdown->item_count)
        return;
    for (size_t i = 0; i < COUNT_OF(codec.columns); i++)
        codec.columns[i] = columns_plan(breakdown, i);
    code_breakdown(&codec, &copy);
    varint_put_bytes(buffer, codec.keys_out.at, codec.keys_out.count);
    coder_finish_writing(&codec.coder, buffer);
    free(codec.keys_out.at);
    for (size_t i = 0; i < COUNT_OF(codec.columns); i++)
        free(codec.columns[i].at);
}

bool breakdown_decode(struct arena *arena, struct byte_cursor cursor,
                      const struct key_table *dictionary, size_t limit_bytes,
                      struct breakdown *breakdown)
{
    size_t key_bytes;

    breakdown->item_count = 0;
    breakdown->items = ARENA_NEW(arena, struct breakdown_item, 0);
    if (byte_cursor_is_done(&cursor))
        return true;

    const void *const keys = varint_take_bytes(&cursor, &key_bytes);
    struct codec codec = {coder_for_reading(cursor), arena, limit_bytes, .dictionary = dictionary,
                          .keys_in = byte_cursor_over(keys, key_bytes)};

    code_breakdown(&codec, breakdown);
    return coder_finish_reading(&codec.coder) && byte_cursor_is_done(&codec.keys_in);
}
