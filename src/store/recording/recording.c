#include "recording.h"

#include <stdlib.h>
#include <sys/param.h>

#include "breakdown_reader.h"
#include "frame_reader.h"
#include "percore/base/file.h"
#include "percore/base/note.h"
#include "percore/base/number.h"

enum {
    CACHED_FRAMES = 3, /* the two ends of a window, and the frame that is being walked */
    /* This is far more than the digests and schemas between two frames of snapshots. */
    MOST_FRAMES_BETWEEN = 32,
};

struct cached_frame {
    struct frame frame;
    struct batch batch; /* empty if this cache slot is free */
    uint64_t used;      /* the value of `uses` when it was last needed */
};

struct recording {
    struct history history; /* first, so that its address is the recording's */
    struct digest_store digests;
    struct frame_reader reader;
    struct history_span span;
    /* These two stay loaded, so a history remains even if the file changes while it is open. */
    struct cached_frame first, last;
    struct cached_frame cached[CACHED_FRAMES];
    uint64_t uses;
};

/* Finds the last frame that starts by a time, after the first frame and before offset `limit`. */
static bool bisect(struct recording *recording, uint64_t time_ns, uint64_t limit,
                   struct frame *found)
{
    return frame_bisect(&recording->reader, time_ns, recording->first.frame.offset + 1, limit,
                        found);
}

/* Loads a frame in place of the least recently used one. Returns NULL if it is damaged. */
static const struct cached_frame *load(struct recording *recording, const struct frame *frame)
{
    struct cached_frame *chosen = recording->cached;

    for (struct cached_frame *it = recording->cached; it < recording->cached + CACHED_FRAMES;
         it++) {
        if (it->batch.count && it->frame.offset == frame->offset) {
            it->used = ++recording->uses;
            return it;
        }
        chosen = it->used < chosen->used ? it : chosen;
    }
    chosen->frame = *frame;
    chosen->used = ++recording->uses;
    return frame_load(&recording->reader, frame, &chosen->batch) ? chosen : NULL;
}

/* Returns the frame with the newest snapshot at or before a time, or else the first frame. */
static const struct cached_frame *frame_at(struct recording *recording, uint64_t time_ns)
{
    struct frame frame;

    if (time_ns >= recording->last.frame.first_ns)
        return &recording->last;
    if (time_ns <= recording->first.frame.last_ns)
        return &recording->first;
    for (struct cached_frame *it = recording->cached; it < recording->cached + CACHED_FRAMES; it++)
        if (it->batch.count && it->frame.first_ns <= time_ns && time_ns <= it->frame.last_ns)
            return load(recording, &it->frame);
    for (uint64_t limit = recording->last.frame.offset; bisect(recording, time_ns, limit, &frame);
         limit = frame.offset) {
        const struct cached_frame *const cached = load(recording, &frame);

        if (cached)
            return cached;
    }
    return &recording->first;
}

static struct history_span span(const struct history *history)
{
    return ((const struct recording *)history)->span;
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct batch *const batch = &frame_at((struct recording *)history, time_ns)->batch;

    batch_copy_out(batch, MAX(batch_first_after(batch, time_ns), 1) - 1, snapshot);
}

/* Returns the frame with the oldest snapshot after a time, which must be before the end. */
static const struct cached_frame *frame_after(struct recording *recording, uint64_t time_ns)
{
    const struct cached_frame *cached = frame_at(recording, time_ns);
    struct frame frame = cached->frame;

    while (!cached || cached->frame.last_ns <= time_ns) {
        if (!frame_next(&recording->reader, frame_end(&frame), &frame) ||
            frame.offset >= recording->last.frame.offset)
            cached = &recording->last;
        else if (frame_has_snapshots(&frame) && frame.last_ns > time_ns &&
                 frame.last_ns < recording->last.frame.first_ns)
            cached = load(recording, &frame);
    }
    return cached;
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    struct recording *const recording = (struct recording *)history;

    if (time_ns >= recording->span.newest_ns)
        return false;

    const struct batch *const batch = &frame_after(recording, time_ns)->batch;

    batch_copy_out(batch, batch_first_after(batch, time_ns), snapshot);
    return true;
}

static char *find_digest(struct digest_store *digests, uint64_t from_ns, uint64_t due_ns,
                         uint64_t *to_ns)
{
    struct recording *const recording =
        (struct recording *)((char *)digests - offsetof(struct recording, digests));

    if (due_ns > recording->span.newest_ns)
        return NULL;

    /* A short period usually ends in the very next frame, which needs no search. */
    struct frame frame = frame_after(recording, from_ns)->frame;

    if (frame.last_ns < due_ns)
        frame = frame_after(recording, due_ns - 1)->frame;
    for (size_t i = 0; i < MOST_FRAMES_BETWEEN; i++) {
        const uint64_t offset = frame_end(&frame);

        if (!frame_find(&recording->reader, offset, offset + 1, &frame) ||
            frame_has_snapshots(&frame))
            break;
        if (frame.kind == FRAME_DIGEST && frame.first_ns == from_ns && due_ns <= frame.last_ns &&
            frame.last_ns <= *to_ns) {
            *to_ns = frame.last_ns;
            return frame_load_digest(&recording->reader, &frame);
        }
    }
    return NULL;
}

static bool load_first(struct recording *recording)
{
    struct cached_frame *const first = &recording->first;

    for (uint64_t offset = FILE_HEADER_BYTES; frame_next(&recording->reader, offset, &first->frame);
         offset = frame_end(&first->frame))
        if (frame_has_snapshots(&first->frame) &&
            frame_load(&recording->reader, &first->frame, &first->batch))
            return true;
    return false;
}

static bool load_last(struct recording *recording)
{
    struct cached_frame *const last = &recording->last;

    for (uint64_t limit = recording->reader.size_bytes;
         bisect(recording, UINT64_MAX, limit, &last->frame); limit = last->frame.offset)
        if (last->frame.first_ns > recording->first.frame.last_ns &&
            frame_load(&recording->reader, &last->frame, &last->batch))
            return true;
    last->frame = recording->first.frame;
    return frame_load(&recording->reader, &last->frame, &last->batch);
}

static bool starts_at(int fd, uint64_t offset, uint32_t *version)
{
    uint8_t header[FILE_HEADER_BYTES];

    return file_read_at(fd, header, sizeof(header), offset) && file_header_unpack(header, version);
}

/*
 * Bisecting would read all later runs, so a file that is known to have several is walked instead.
 */
static void find_end_of_run(struct frame_reader *reader)
{
    struct frame frame;

    for (uint64_t offset = FILE_HEADER_BYTES; frame_find(reader, offset, offset + 1, &frame);
         offset = frame_end(&frame))
        if (frame.kind == FRAME_END &&
            starts_at(reader->fd, reader->start_offset + frame_end(&frame), &(uint32_t){0}))
            reader->size_bytes = frame_end(&frame);
}

/* Moves the place on to the next recording, or leaves it empty. */
static void check_ending(struct recording *recording, uint32_t version,
                         struct recording_place *place)
{
    struct frame_reader *const reader = &recording->reader;
    struct frame frame = recording->last.frame;
    bool ended = false;

    while (!ended && frame_next(&recording->reader, frame_end(&frame), &frame))
        ended = frame.kind == FRAME_END;
    const bool has_next = ended && version >= FIRST_VERSION_WITH_RUNS &&
                          starts_at(reader->fd, place->offset + frame_end(&frame), &(uint32_t){0});

    if (!ended)
        note("%s breaks off after %.3f s: it is still being recorded, or was cut short",
             reader->name, seconds_from_ns(recording->span.newest_ns));
    else if (has_next)
        reader->size_bytes = frame_end(&frame);
    else if (frame_end(&frame) < reader->size_bytes)
        note("%s goes on after the end of the recording; that part is not read", reader->name);
    place->offset += reader->size_bytes;
    place->size_bytes = has_next ? place->size_bytes - reader->size_bytes : 0;
}

bool recording_recognise(int fd, uint32_t *version)
{
    return starts_at(fd, 0, version);
}

static bool load_ends(struct recording *recording, struct recording_place *place,
                      struct error *error)
{
    const struct error *const fault = &recording->reader.schema_fault;
    uint32_t version = 0;

    if (!starts_at(place->fd, place->offset, &version) || !version || version > RECORDING_VERSION)
        return error_set(
            error, STATUS_BAD_INPUT,
            "it is a recording of version %u, but this percore reads only up to version %d; "
            "a newer release may open it",
            version, RECORDING_VERSION);
    if (place->offset)
        find_end_of_run(&recording->reader);
    if (!load_first(recording) || !load_last(recording))
        return error_set(error, STATUS_BAD_INPUT, "%s",
                         fault->status ? fault->text
                                       : "the recording holds no sample that can be read");
    recording->span =
        (struct history_span){recording->first.frame.first_ns, recording->last.frame.last_ns};
    check_ending(recording, version, place);
    recording->history.breakdowns = breakdown_reader_new(
        &recording->reader, recording->last.batch.schema, recording->span.newest_ns);
    return true;
}

const struct history *recording_open(struct recording_place *place, struct error *error)
{
    struct recording *const recording = must_have(calloc(1, sizeof(*recording)));

    recording->history =
        (struct history){.span = span, .at = at, .next = next, .digests = &recording->digests};
    recording->digests.find = find_digest;
    recording->reader = (struct frame_reader){place->name, place->fd, place->size_bytes,
                                              .start_offset = place->offset};
    if (load_ends(recording, place, error))
        return &recording->history;
    recording_close(&recording->history);
    return NULL;
}

void recording_close(const struct history *history)
{
    struct recording *const recording = (struct recording *)history;

    if (!recording)
        return;
    batch_free(&recording->first.batch);
    batch_free(&recording->last.batch);
    for (size_t i = 0; i < CACHED_FRAMES; i++)
        batch_free(&recording->cached[i].batch);
    breakdown_reader_free(recording->history.breakdowns);
    frame_reader_free(&recording->reader);
    free(recording);
}
