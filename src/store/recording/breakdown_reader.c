/*
 * No breakdown or sum is stored before a frame of snapshots that ends earlier than it does. So a
 * search bisects the frames of snapshots, and goes forward from there.
 */
#include "breakdown_reader.h"

#include <stdlib.h>
#include <sys/param.h>

#include "allowance.h"
#include "breakdown_frame.h"

/* A breakdown may be stored this much later than its snapshot, and two frames later. */
#define LATE_NS (2 * NS_PER_S)
/* If the last frames are damaged, breakdowns are looked for this far back. */
#define LONGEST_TAIL_NS (256 * NS_PER_S)

struct known_sum {
    uint64_t due_ns;
    struct frame frame; /* Its `last_ns` is 0 if there is no such sum. */
};

struct breakdown_reader {
    struct breakdown_store store; /* It comes first, so that its address is the reader's. */
    struct breakdown_parser parser;
    uint64_t end_ns, newest_ns[BREAKDOWN_KIND_COUNT];

    /* What was needed last. */
    struct breakdown_frame singles;
    struct known_sum sums[BREAKDOWN_KIND_COUNT][SUM_LEVEL_COUNT];
};

/* Returns an offset that is before everything that ends after a time. */
static uint64_t offset_before(struct breakdown_reader *reader, uint64_t time_ns)
{
    struct frame frame;

    for (uint64_t limit = reader->parser.frames->size_bytes;
         frame_bisect(reader->parser.frames, time_ns, FILE_HEADER_BYTES, limit, &frame);
         limit = frame.offset)
        if (frame.last_ns <= time_ns)
            return frame_end(&frame);
    return FILE_HEADER_BYTES;
}

/* A file that was cut may have breakdowns whose snapshots are missing. */
static bool has_singles_after(const struct breakdown_reader *reader, const struct frame *frame,
                              uint64_t time_ns)
{
    return frame->kind == FRAME_BREAKDOWNS && frame->last_ns > time_ns &&
           frame->first_ns <= reader->end_ns;
}

static const struct breakdown *find_single(struct breakdown_reader *reader, struct arena *arena,
                                           enum breakdown_kind kind, uint64_t time_ns)
{
    struct breakdown_frame *const loaded = &reader->singles;
    uint64_t offset = 0;
    struct frame frame;

    /* A reader that goes through the intervals needs no search. */
    for (const struct breakdown_part *part = loaded->parts;
         part < loaded->parts + loaded->part_count; part++)
        if (part->head.kind == kind && part->head.period.from_ns <= time_ns &&
            time_ns <= part->head.period.to_ns)
            offset = loaded->frame.offset;
    for (offset = offset ?: offset_before(reader, time_ns);
         frame_next(reader->parser.frames, offset, &frame); offset = frame_end(&frame)) {
        if (!has_singles_after(reader, &frame, time_ns))
            continue;
        breakdown_frame_load(&reader->parser, &frame, loaded);
        for (size_t i = 0; i < loaded->part_count; i++) {
            const struct breakdown *const head = &loaded->parts[i].head;
            const struct breakdown *const single =
                head->kind == kind && head->period.to_ns > time_ns &&
                        head->period.to_ns <= reader->newest_ns[kind]
                    ? breakdown_frame_decode(&reader->parser, arena, loaded, &loaded->parts[i])
                    : NULL;

            if (single)
                return single;
        }
    }
    return NULL;
}

/* Finds the longest sum that is due at a time on a level, or else on a lower one. */
static struct known_sum search_sum(struct breakdown_reader *reader, enum breakdown_kind kind,
                                   unsigned level, uint64_t due_ns)
{
    struct known_sum found = {.due_ns = due_ns};
    struct frame frame;
    size_t passed = 0;

    for (uint64_t offset = offset_before(reader, due_ns - 1);
         frame_find(reader->parser.frames, offset, UINT64_MAX, &frame);
         offset = frame_end(&frame)) {
        if (frame_has_snapshots(&frame) && ++passed > 1 && frame.first_ns > due_ns + LATE_NS)
            break;
        if (frame.kind == FRAME_FIRST_SUM + kind && sum_due_ns(level, frame.first_ns) == due_ns &&
            frame.last_ns >= due_ns &&
            (!found.frame.last_ns || frame.first_ns < found.frame.first_ns))
            found.frame = frame;
    }
    return found;
}

/* Returns the longest sum that starts with a window and ends within it, or NULL. */
static const struct breakdown *find_sum(struct breakdown_reader *reader, struct arena *arena,
                                        enum breakdown_kind kind, struct period window)
{
    const struct breakdown *sum = NULL;

    for (unsigned level = SUM_LEVEL_COUNT; !sum && level-- > 0;) {
        struct known_sum *const known = &reader->sums[kind][level];
        const uint64_t due_ns = sum_due_ns(level, window.from_ns);

        if (due_ns > window.to_ns)
            continue;
        if (known->due_ns != due_ns)
            *known = search_sum(reader, kind, level, due_ns);
        if (!known->frame.last_ns || known->frame.first_ns != window.from_ns ||
            known->frame.last_ns > window.to_ns)
            continue;

        struct breakdown_frame loaded = {0};

        breakdown_frame_load(&reader->parser, &known->frame, &loaded);
        sum = loaded.part_count
                  ? breakdown_frame_decode(&reader->parser, arena, &loaded, loaded.parts)
                  : NULL;
        free(loaded.content);
    }
    return sum;
}

static const struct breakdown *find(struct breakdown_store *store, struct arena *arena,
                                    enum breakdown_kind kind, struct period window)
{
    struct breakdown_reader *const reader = (struct breakdown_reader *)store;

    if (window.from_ns >= reader->newest_ns[kind])
        return NULL;
    window.to_ns = MIN(window.to_ns, reader->newest_ns[kind]);

    const struct breakdown *const found =
        find_sum(reader, arena, kind, window) ?: find_single(reader, arena, kind, window.from_ns);

    /* Tracking may have begun after the window did. */
    if (!found || found->period.from_ns <= window.from_ns)
        return found;
    return find_sum(reader, arena, kind, (struct period){found->period.from_ns, window.to_ns})
               ?: found;
}

static uint64_t newest_ns(struct breakdown_store *store, enum breakdown_kind kind)
{
    return ((struct breakdown_reader *)store)->newest_ns[kind];
}

/* Notes where each kind ends. Returns false if no breakdown ends in the last part of the file. */
static bool read_tail(struct breakdown_reader *reader, uint64_t tail_ns)
{
    const uint64_t time_ns = reader->end_ns - MIN(tail_ns, reader->end_ns);
    struct breakdown_frame *const loaded = &reader->singles;
    struct frame frame;
    bool has_any = false;

    for (uint64_t offset = offset_before(reader, time_ns);
         frame_find(reader->parser.frames, offset, UINT64_MAX, &frame);
         offset = frame_end(&frame)) {
        if (!has_singles_after(reader, &frame, 0))
            continue;
        breakdown_frame_load(&reader->parser, &frame, loaded);
        for (size_t i = 0; i < loaded->part_count; i++) {
            const struct breakdown *const head = &loaded->parts[i].head;

            if (head->period.to_ns <= reader->end_ns)
                reader->newest_ns[head->kind] =
                    MAX(reader->newest_ns[head->kind], head->period.to_ns);
            has_any = true;
        }
    }
    return has_any;
}

struct breakdown_store *breakdown_reader_new(struct frame_reader *frames,
                                             const struct schema *schema, uint64_t end_ns)
{
    struct breakdown_reader *const reader = must_have(calloc(1, sizeof(*reader)));

    reader->store = (struct breakdown_store){newest_ns, find, NULL};
    reader->parser = (struct breakdown_parser){.frames = frames, .schema = schema};
    reader->end_ns = end_ns;
    /* In a file that was cut, one kind may lack the intervals that waited to be joined. */
    if (read_tail(reader, LONGEST_JOIN_NS + LATE_NS) || read_tail(reader, LONGEST_TAIL_NS))
        return &reader->store;
    breakdown_reader_free(&reader->store);
    return NULL;
}

void breakdown_reader_free(struct breakdown_store *store)
{
    struct breakdown_reader *const reader = (struct breakdown_reader *)store;

    if (!reader)
        return;
    free(reader->singles.content);
    key_table_free(&reader->parser.dictionary);
    free(reader);
}
