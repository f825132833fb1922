#include "breakdown_writer.h"

#include <stdlib.h>

#include "allowance.h"
#include "percore/snapshot/breakdown_codec.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/snapshot/key_codec.h"
#include "percore/snapshot/key_dictionary.h"

enum {
    FULL_FRAME_BYTES = 64 << 10,
    LOOKUP_COST_BYTES = 24, /* Finding a breakdown takes a reader as long as decoding this much. */
};

/*
 * By level: a sum is stored if it is this many times smaller than what a reader would need instead.
 * Sums of hours are rare, so they add little to the file.
 */
static const size_t sum_gains[SUM_LEVEL_COUNT] = {5, 5, 5, 2, 2, 2};

struct open_sum {
    struct breakdown_sum *sum; /* NULL if it is empty */
    uint64_t due_ns;           /* It ends with the first breakdown that reaches this time. */
    size_t part_bytes;         /* the cost of reading its period without it */
};

/* The state of one kind of breakdown. */
struct track {
    uint64_t taken_ns;
    struct breakdown_sum *held; /* intervals that wait to be joined with the next; or NULL */
    struct open_sum sums[SUM_LEVEL_COUNT];
    struct arena arena;
    const struct breakdown *next; /* taken from the store, but not written; or NULL */
};

struct breakdown_writer {
    struct frame_sink sink;
    struct track tracks[BREAKDOWN_KIND_COUNT];
    struct allowance allowance;
    uint64_t followed_ns;

    struct key_usage usage;
    struct key_table dictionary;
    uint64_t dictionary_offset;
    bool needs_dictionary;

    /* The frame that is being filled. */
    struct byte_buffer parts;
    size_t part_count;
    struct frame frame;
    uint64_t length_ns; /* of its last part */

    struct byte_buffer items; /* the breakdown that was encoded last */
};

struct breakdown_writer *breakdown_writer_new(struct frame_sink sink)
{
    struct breakdown_writer *const writer = must_have(calloc(1, sizeof(*writer)));

    writer->sink = sink;
    return writer;
}

void breakdown_writer_free(struct breakdown_writer *writer)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        for (size_t level = 0; level < SUM_LEVEL_COUNT; level++)
            breakdown_sum_free(writer->tracks[kind].sums[level].sum);
        breakdown_sum_free(writer->tracks[kind].held);
        arena_free(&writer->tracks[kind].arena);
    }
    key_usage_free(&writer->usage);
    key_table_free(&writer->dictionary);
    free(writer->parts.at);
    free(writer->items.at);
    free(writer);
}

/* Hours may depend on one dictionary, so it is written twice in case of damage. */
static void write_dictionary(struct breakdown_writer *writer)
{
    struct byte_buffer content = {0};
    const struct key idle = key_idle();

    key_table_free(&writer->dictionary);
    writer->dictionary = key_usage_dictionary(&writer->usage);
    writer->dictionary_offset = writer->dictionary.count ? *writer->sink.offset : 0;
    writer->needs_dictionary = false;
    varint_put(&content, writer->dictionary_offset);
    for (size_t i = 0; i < writer->dictionary.count; i++)
        key_encode(&content, &writer->dictionary.keys[i],
                   i ? &writer->dictionary.keys[i - 1] : &idle);
    for (size_t copy = 0; writer->dictionary.count && copy < DICTIONARY_COPIES; copy++)
        writer->sink.write(writer->sink.context, (struct frame){.kind = FRAME_DICTIONARY},
                           content.at, content.count);
    free(content.at);
}

static void write_parts(struct breakdown_writer *writer)
{
    if (writer->part_count)
        writer->sink.write(writer->sink.context, writer->frame, writer->parts.at,
                           writer->parts.count);
    writer->parts.count = writer->part_count = 0;
}

/* Breakdowns are added in the order of their ends. */
static void add_part(struct breakdown_writer *writer, const struct breakdown *breakdown)
{
    const uint64_t end_ns = breakdown->period.to_ns, length_ns = end_ns - breakdown->period.from_ns;

    if (!writer->part_count++) {
        writer->frame =
            (struct frame){.kind = FRAME_BREAKDOWNS, .first_ns = end_ns, .last_ns = end_ns};
        writer->length_ns = 0;
        varint_put(&writer->parts, writer->dictionary_offset);
    }
    varint_put(&writer->parts, breakdown->kind);
    varint_put(&writer->parts, end_ns - writer->frame.last_ns);
    varint_put(&writer->parts, length_ns == writer->length_ns ? 0 : length_ns);
    varint_put(&writer->parts, length_ns - breakdown->watched_ns);
    varint_put_bytes(&writer->parts, writer->items.at, writer->items.count);
    writer->frame.last_ns = end_ns;
    writer->length_ns = length_ns;
    if (writer->part_count == MOST_PARTS || writer->parts.count >= FULL_FRAME_BYTES)
        write_parts(writer);
}

/* Writes a sum if that pays. Returns the cost of reading its period, either way. */
static size_t write_sum(struct breakdown_writer *writer, const struct breakdown *sum,
                        unsigned level, size_t part_bytes)
{
    const struct frame frame = {.kind = FRAME_FIRST_SUM + sum->kind,
                                .first_ns = sum->period.from_ns,
                                .last_ns = sum->period.to_ns};

    writer->items.count = 0;
    varint_put(&writer->items, writer->dictionary_offset);
    varint_put(&writer->items, frame.last_ns - frame.first_ns - sum->watched_ns);
    breakdown_encode(&writer->items, sum, &writer->dictionary);
    if ((FRAME_HEADER_BYTES + writer->items.count) * sum_gains[level] > part_bytes)
        return part_bytes;
    writer->sink.write(writer->sink.context, frame, writer->items.at, writer->items.count);
    return writer->items.count + LOOKUP_COST_BYTES;
}

/* Adds a breakdown to the shortest sum, and each sum that ends with it to the next longer one. */
static void add_to_sums(struct breakdown_writer *writer, const struct breakdown *part, size_t bytes)
{
    struct breakdown_sum *ended = NULL;

    for (unsigned level = 0; level < SUM_LEVEL_COUNT; level++) {
        struct open_sum *const open = &writer->tracks[part->kind].sums[level];

        if (!open->sum)
            *open = (struct open_sum){breakdown_sum_for_storing(part->kind),
                                      sum_due_ns(level, part->period.from_ns), 0};
        breakdown_sum_append(open->sum, part);
        open->part_bytes += bytes;
        if (part->period.to_ns < open->due_ns)
            break;
        breakdown_sum_free(ended);
        ended = open->sum;
        open->sum = NULL;
        part = breakdown_sum_result(ended);
        bytes = write_sum(writer, part, level, open->part_bytes);
    }
    breakdown_sum_free(ended);
}

/* Encodes a breakdown into `items`. Tasks that would exceed the allowance are folded. */
static void encode_within_allowance(struct breakdown_writer *writer,
                                    const struct breakdown *breakdown)
{
    const size_t free_bytes = allowance_free_bytes(&writer->allowance);
    struct breakdown_sum *folded = NULL;

    writer->items.count = 0;
    breakdown_encode(&writer->items, breakdown, &writer->dictionary);
    if (breakdown->kind == BREAKDOWN_TASKS && writer->items.count > free_bytes) {
        folded = breakdown_sum_for_storing(breakdown->kind);
        breakdown_sum_append(folded, breakdown);
        breakdown_sum_fold_crowds(folded, (double)free_bytes / (double)writer->items.count);
        breakdown = breakdown_sum_result(folded);
        writer->items.count = 0;
        breakdown_encode(&writer->items, breakdown, &writer->dictionary);
    }
    /* The user has asked for functions and regions, which must not cost the tasks their detail. */
    if (breakdown->kind != BREAKDOWN_FUNCTIONS && breakdown->kind != BREAKDOWN_REGIONS)
        allowance_spend(&writer->allowance, writer->items.count);
    writer->needs_dictionary |= key_usage_note(&writer->usage, breakdown, &writer->dictionary);
    breakdown_sum_free(folded);
}

static void write_single(struct breakdown_writer *writer, const struct breakdown *breakdown)
{
    /* A live store may gain a breakdown of one kind after a later one of another was taken. */
    if (breakdown->period.to_ns < writer->frame.last_ns)
        write_parts(writer);
    if (writer->needs_dictionary && !writer->part_count)
        write_dictionary(writer);
    encode_within_allowance(writer, breakdown);
    add_part(writer, breakdown);
    add_to_sums(writer, breakdown, writer->items.count + LOOKUP_COST_BYTES);
}

static void write_held(struct breakdown_writer *writer, struct track *track)
{
    if (track->held)
        write_single(writer, breakdown_sum_result(track->held));
    breakdown_sum_free(track->held);
    track->held = NULL;
}

/* The same threads wake again and again on an idle machine, so joined intervals take less room. */
static void take_next(struct breakdown_writer *writer, struct track *track,
                      const struct schema *schema)
{
    const struct breakdown *const next = track->next;

    if (next->kind == BREAKDOWN_TASKS)
        allowance_earn(&writer->allowance, next, schema->measured.count);

    const uint64_t join_ns = allowance_join_ns(&writer->allowance, next);

    if (join_ns) {
        track->held = track->held ?: breakdown_sum_for_storing(next->kind);
        breakdown_sum_append(track->held, next);
        if (next->period.to_ns / join_ns != next->period.from_ns / join_ns)
            write_held(writer, track);
    } else {
        write_held(writer, track);
        write_single(writer, next);
    }
    track->next = NULL;
    arena_free(&track->arena);
}

/* Takes a kind's next breakdown from the store, unless it has been taken or there is none yet. */
static const struct breakdown *peek(struct track *track, struct breakdown_store *store,
                                    enum breakdown_kind kind)
{
    while (!track->next && track->taken_ns < store->newest_ns(store, kind)) {
        const struct breakdown *const next = store->find(
            store, &track->arena, kind, (struct period){track->taken_ns, track->taken_ns});

        if (!next)
            break;
        /* A sum that began before what was taken would count that twice, so it leaves a gap. */
        if (next->period.from_ns >= track->taken_ns)
            track->next = next;
        track->taken_ns = next->period.to_ns;
        if (store->keep_after)
            store->keep_after(store, FOLLOWER_RECORDER, kind, track->taken_ns);
    }
    return track->next;
}

void breakdown_writer_follow(struct breakdown_writer *writer, struct breakdown_store *store,
                             const struct schema *schema, uint64_t until_ns)
{
    writer->followed_ns = until_ns;
    for (;;) {
        const struct breakdown *first = NULL;

        for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
            const struct breakdown *const next = peek(&writer->tracks[kind], store, kind);

            if (next && (!first || next->period.to_ns < first->period.to_ns))
                first = next;
        }
        if (!first || first->period.to_ns > until_ns)
            break;
        take_next(writer, &writer->tracks[first->kind], schema);
    }
    write_parts(writer);
}

/* A reader looks for each kind near the file's end. One that stopped early ends with a marker. */
static void mark_end(struct breakdown_writer *writer, enum breakdown_kind kind)
{
    const uint64_t taken_ns = writer->tracks[kind].taken_ns, end_ns = writer->followed_ns;

    if (taken_ns && taken_ns + LONGEST_JOIN_NS < end_ns)
        write_single(writer, &(struct breakdown){kind, {end_ns - 1, end_ns}, .watched_ns = 0});
}

void breakdown_writer_finish(struct breakdown_writer *writer)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        write_held(writer, &writer->tracks[kind]);
    mark_end(writer, BREAKDOWN_FUNCTIONS);
    write_parts(writer);
}
