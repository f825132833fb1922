#include "breakdown_frame.h"

#include <stdlib.h>
#include <string.h>

#include "percore/snapshot/breakdown_codec.h"
#include "percore/snapshot/key_codec.h"

enum {
    CONTENT_LIMIT_BYTES = 16 << 20,
    DECODED_LIMIT_BYTES = 64 << 20,
    DICTIONARY_LIMIT_BYTES = 32 << 20,
};

static void warn(struct breakdown_parser *parser, const struct frame *frame)
{
    frame_warn(parser->frames, frame->offset, frame_end(frame),
               frame->kind == FRAME_BREAKDOWNS   ? "who caused the counts of that time is lost"
               : frame->kind == FRAME_DICTIONARY ? "they held a copy of some names"
                                                 : "they held a sum, whose parts are read instead");
}

static bool parse_dictionary(struct breakdown_parser *parser, const struct frame *frame)
{
    size_t length = 0, bytes = 0;
    void *const content = frame_unpack_content(parser->frames, frame, CONTENT_LIMIT_BYTES, &length);
    struct byte_cursor cursor = byte_cursor_over(content, content ? length : 0);
    struct arena scratch = {0};
    struct key key = key_idle();

    key_table_free(&parser->dictionary);
    cursor.has_failed = varint_take(&cursor) != parser->dictionary_offset;
    for (size_t i = 0; cursor.next != cursor.end && !cursor.has_failed; i++) {
        key_decode(&scratch, &cursor, &key);
        bytes += sizeof(key) + key_name_bytes(&key);
        cursor.has_failed |=
            bytes > DICTIONARY_LIMIT_BYTES || key_table_put(&parser->dictionary, &key) != i;
    }
    arena_free(&scratch);
    free(content);
    if (cursor.has_failed)
        warn(parser, frame);
    return !cursor.has_failed;
}

/* The offset 0 stands for an empty dictionary. */
static bool load_dictionary(struct breakdown_parser *parser, uint64_t offset)
{
    struct frame frame;

    if (offset == parser->dictionary_offset)
        return !parser->is_dictionary_lost;
    key_table_free(&parser->dictionary);
    parser->dictionary_offset = offset;
    parser->is_dictionary_lost = offset != 0;
    for (size_t i = 0; i < DICTIONARY_COPIES && parser->is_dictionary_lost &&
                       frame_next(parser->frames, offset, &frame) && frame.kind == FRAME_DICTIONARY;
         i++, offset = frame_end(&frame))
        parser->is_dictionary_lost = !parse_dictionary(parser, &frame);
    return !parser->is_dictionary_lost;
}

/* Reads how much of a part's period was not watched. */
static struct breakdown take_head(struct byte_cursor *cursor, uint64_t kind, uint64_t end_ns,
                                  uint64_t length_ns)
{
    const uint64_t unwatched_ns = varint_take(cursor);

    cursor->has_failed |= !length_ns || length_ns > end_ns || unwatched_ns > length_ns;
    return (struct breakdown){(enum breakdown_kind)kind,
                              {end_ns - length_ns, end_ns},
                              .watched_ns = length_ns - unwatched_ns};
}

static void parse_singles(struct breakdown_frame *loaded, struct byte_cursor *cursor)
{
    uint64_t end_ns = loaded->frame.first_ns, length_ns = 0;
    uint64_t reached_ns[BREAKDOWN_KIND_COUNT] = {0};

    for (size_t i = 0; i < MOST_PARTS && cursor->next != cursor->end && !cursor->has_failed; i++) {
        const uint64_t kind = varint_take(cursor), gain_ns = varint_take(cursor);
        size_t length;

        cursor->has_failed |= gain_ns > loaded->frame.last_ns - end_ns;
        end_ns += gain_ns;
        length_ns = varint_take(cursor) ?: length_ns;

        const struct breakdown head = take_head(cursor, kind, end_ns, length_ns);
        const void *const items = varint_take_bytes(cursor, &length);

        /* A later release may add kinds. */
        if (kind >= BREAKDOWN_KIND_COUNT)
            continue;
        cursor->has_failed |= head.period.from_ns < reached_ns[kind];
        reached_ns[kind] = end_ns;
        loaded->parts[loaded->part_count++] =
            (struct breakdown_part){head, byte_cursor_over(items, length)};
    }
    cursor->has_failed |= end_ns != loaded->frame.last_ns;
}

void breakdown_frame_load(struct breakdown_parser *parser, const struct frame *frame,
                          struct breakdown_frame *loaded)
{
    size_t length = 0;

    if (loaded->frame.offset == frame->offset)
        return;
    free(loaded->content);
    loaded->frame = *frame;
    loaded->content = frame_unpack_content(parser->frames, frame, CONTENT_LIMIT_BYTES, &length);
    loaded->part_count = 0;

    struct byte_cursor cursor = byte_cursor_over(loaded->content, loaded->content ? length : 0);

    loaded->dictionary_offset = varint_take(&cursor);
    cursor.has_failed |=
        frame->first_ns > frame->last_ns || loaded->dictionary_offset >= frame->offset;
    if (frame->kind == FRAME_BREAKDOWNS) {
        parse_singles(loaded, &cursor);
    } else {
        loaded->parts[0].head = take_head(&cursor, frame->kind - FRAME_FIRST_SUM, frame->last_ns,
                                          frame->last_ns - frame->first_ns);
        loaded->parts[loaded->part_count++].items = cursor;
        cursor.next = cursor.end;
    }
    if (byte_cursor_is_done(&cursor))
        return;
    loaded->part_count = 0;
    warn(parser, frame);
}

/* Tells whether a channel's index means the same in a schema as in the last one. */
static bool leads_to(const struct schema *schema, const struct schema *last)
{
    if (schema->channel_count > last->channel_count ||
        schema->machine->cpu_limit > last->machine->cpu_limit)
        return false;
    for (size_t i = 0; schema != last && i < schema->channel_count; i++)
        if (strcmp(schema->channels[i].name, last->channels[i].name) != 0)
            return false;
    return true;
}

static bool has_known_cpu_and_counters(const struct breakdown_entry *entry,
                                       const struct schema *schema)
{
    for (size_t i = 0; i < entry->counter_count; i++)
        if (entry->counts[i].counter >= KEY_FIRST_CHANNEL + schema->channel_count ||
            (entry->counts[i].counter >= KEY_QUANTITY_COUNT &&
             entry->counts[i].counter < KEY_FIRST_CHANNEL))
            return false;
    return entry->cpu == NO_CPU || entry->cpu < schema->machine->cpu_limit;
}

/* The encoding itself keeps CPUs and counters in order. */
static bool is_sound(const struct breakdown *breakdown, const struct schema *schema)
{
    static const uint32_t key_kinds[BREAKDOWN_KIND_COUNT] = {
        [BREAKDOWN_TASKS] = (1 << (KEY_IDLE + 1)) - 1,
        [BREAKDOWN_CGROUPS] = 1 << KEY_CGROUP | 1 << KEY_OTHER,
        [BREAKDOWN_IRQS] = 1 << KEY_IRQ | 1 << KEY_SOFTIRQ | 1 << KEY_OTHER,
        [BREAKDOWN_FUNCTIONS] = ((1 << (KEY_IDLE + 1)) - 1) | 1 << KEY_FUNCTION,
        [BREAKDOWN_REGIONS] =
            ((1 << (KEY_OTHER + 1)) - 1) | 1 << KEY_REGION | 1 << KEY_WHOLE_COMMAND,
    };
    struct key_table seen = {0};
    bool is_valid = true;

    for (size_t i = 0; is_valid && i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];
        const bool has_code = item->key.kind != KEY_OTHER && item->key.kind != KEY_IDLE &&
                              item->key.kind != KEY_WHOLE_COMMAND;

        is_valid =
            key_kinds[breakdown->kind] >> item->key.kind & 1 && item->entry_count &&
            (has_code && breakdown->kind == BREAKDOWN_FUNCTIONS) == (item->key.function != NULL) &&
            (has_code && breakdown->kind == BREAKDOWN_REGIONS) == (item->key.region != NULL) &&
            key_table_put(&seen, &item->key) == i;
        for (size_t j = 0; is_valid && j < item->entry_count; j++)
            is_valid = has_known_cpu_and_counters(&item->entries[j], schema);
    }
    key_table_free(&seen);
    return is_valid;
}

const struct breakdown *breakdown_frame_decode(struct breakdown_parser *parser, struct arena *arena,
                                               const struct breakdown_frame *loaded,
                                               const struct breakdown_part *part)
{
    const struct schema *const schema =
        frame_find_schema(parser->frames, loaded->frame.schema_offset);
    struct breakdown breakdown = part->head;
    struct arena scratch = {0};
    const bool is_valid = schema && leads_to(schema, parser->schema) &&
                          load_dictionary(parser, loaded->dictionary_offset) &&
                          breakdown_decode(&scratch, part->items, &parser->dictionary,
                                           DECODED_LIMIT_BYTES, &breakdown) &&
                          is_sound(&breakdown, schema);
    const struct breakdown *const copy = is_valid ? breakdown_copy(arena, &breakdown) : NULL;

    arena_free(&scratch);
    if (!is_valid)
        warn(parser, &loaded->frame);
    return copy;
}
