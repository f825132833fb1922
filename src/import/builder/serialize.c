/*
 * A finished draft as a few bytes, and back. One walk over the draft does both, so the two cannot
 * drift apart. The bytes never leave this process.
 */
#include <stdlib.h>
#include <string.h>

#include "history.h"

struct packer {
    struct byte_buffer *out; /* while packing; else NULL */
    const uint8_t *in;       /* while unpacking */
    struct arena *arena;     /* for what is unpacked */
};

static uint64_t move_number(struct packer *packer, uint64_t number)
{
    if (!packer->out)
        return bytes_take_number(&packer->in);
    bytes_put_number(packer->out, number);
    return number;
}

#define MOVE(packer, field) ((field) = (__typeof__(field))move_number(packer, (uint64_t)(field)))

static void move_real(struct packer *packer, double *real)
{
    if (packer->out)
        bytes_put_real(packer->out, *real);
    else
        *real = bytes_take_real(&packer->in);
}

static const void *move_block(struct packer *packer, const void *block, size_t *count)
{
    if (!packer->out)
        return bytes_take_block(&packer->in, count);
    bytes_put_block(packer->out, block, *count);
    return block;
}

/* It may be NULL. */
static void move_text(struct packer *packer, const char **text)
{
    size_t count = *text ? strlen(*text) + 1 : 0;
    const char *const moved = move_block(packer, *text, &count);

    *text = count ? moved : NULL;
}

/* What is about to be unpacked needs room. What is being packed has it. */
#define MAKE_ROOM(packer, items, count) \
    ((items) = (packer)->out ? (items) : arena_alloc((packer)->arena, count, sizeof(*(items))))

static void move_places(struct packer *packer, struct run_builder *draft)
{
    MOVE(packer, draft->place_count);
    MAKE_ROOM(packer, draft->places, draft->place_count);
    for (size_t i = 0; i < draft->place_count; i++) {
        struct import_column *const place = MAKE_ROOM(packer, draft->places[i], 1);
        uint32_t *const ids[] = {&place->number, &place->socket, &place->die,
                                 &place->core,   &place->node,   &place->type};

        place->index = i;
        move_text(packer, &place->name);
        for (size_t id = 0; id < COUNT_OF(ids); id++)
            MOVE(packer, *ids[id]);
        if (move_number(packer, place == draft->total))
            draft->total = place;
    }
}

static void move_tracks(struct packer *packer, struct import_event *event)
{
    MOVE(packer, event->track_count);
    MAKE_ROOM(packer, event->tracks, event->track_count);
    for (size_t i = 0; i < event->track_count; i++) {
        if (!move_number(packer, event->tracks[i] != NULL))
            continue;

        struct series *const track = MAKE_ROOM(packer, event->tracks[i], 1);

        series_close(track);
        track->earlier.at = (uint8_t *)move_block(packer, track->earlier.at, &track->earlier.count);
    }
}

static void move_event(struct packer *packer, struct import_event *event)
{
    move_text(packer, &event->name);
    move_text(packer, &event->counter);
    move_text(packer, &event->unit);
    MOVE(packer, event->role);
    MOVE(packer, event->domain);
    MOVE(packer, event->aggregation);
    MOVE(packer, event->level);
    MOVE(packer, event->omits_zeros);
    MOVE(packer, event->needs_kernel);
    MOVE(packer, event->decimals);
    move_real(packer, &event->scale);
    move_real(packer, &event->spread);
    move_tracks(packer, event);
}

static const struct formula *move_formula(struct packer *packer, const struct import_group *group,
                                          const struct formula *formula)
{
    struct formula node = formula ? *formula : (struct formula){0};

    MOVE(packer, node.kind);
    if (node.kind == FORMULA_NUMBER) {
        move_real(packer, &node.number);
    } else if (node.kind == FORMULA_INPUT) {
        MOVE(packer, node.input);
        return node.input == INPUT_TIME ? &draft_time
                                        : &group->events[node.input - INPUT_FIRST_EVENT]->input;
    } else {
        /* Functions are static, so their addresses last. */
        const size_t bytes = sizeof(const struct formula_function *);

        memmove((void *)&node.function,
                move_block(packer, (const void *)&node.function, &(size_t){bytes}), bytes);
        MOVE(packer, node.argument_count);
        MAKE_ROOM(packer, node.arguments, node.argument_count);
        for (size_t i = 0; i < node.argument_count; i++)
            node.arguments[i] = move_formula(packer, group, node.arguments[i]);
    }
    return formula ?: ARENA_COPY(packer->arena, &node, 1);
}

static void move_group(struct packer *packer, struct import_group *group)
{
    move_text(packer, &group->name);
    move_text(packer, &group->summary);
    move_text(packer, &group->help);
    MOVE(packer, group->event_count);
    MAKE_ROOM(packer, group->events, group->event_count);
    for (size_t i = 0; i < group->event_count; i++)
        move_event(packer, MAKE_ROOM(packer, group->events[i], 1));
    MOVE(packer, group->metric_count);
    MAKE_ROOM(packer, group->metrics, group->metric_count);
    for (size_t i = 0; i < group->metric_count; i++) {
        struct import_metric *const metric = &group->metrics[i];

        move_text(packer, &metric->name);
        MOVE(packer, metric->is_evidence);
        metric->formula = move_formula(packer, group, metric->formula);
    }
}

/* The label comes first, where draft_finish finds it. */
static void move_draft(struct packer *packer, struct run_builder *draft)
{
    const char **const texts[] = {&draft->label, &draft->host, &draft->cpu_name, &draft->command,
                                  &draft->target};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        move_text(packer, texts[i]);
    MOVE(packer, draft->scope);
    MOVE(packer, draft->mode);
    MOVE(packer, draft->finest);
    for (enum by by = 0; by < BY_COUNT; by++)
        MOVE(packer, draft->supports_by[by]);
    MOVE(packer, draft->run_count);
    move_real(packer, &draft->start_unix_s);
    move_real(packer, &draft->time_spread);
    MOVE(packer, draft->core_types.count);
    MAKE_ROOM(packer, draft->core_types.names, draft->core_types.count);
    for (size_t i = 0; i < draft->core_types.count; i++)
        move_text(packer, &draft->core_types.names[i]);
    move_places(packer, draft);
    MOVE(packer, draft->start_ns);
    MOVE(packer, draft->interval_count);
    MAKE_ROOM(packer, draft->ends_ns, draft->interval_count);
    for (size_t i = 0; i < draft->interval_count; i++)
        MOVE(packer, draft->ends_ns[i]);
    MOVE(packer, draft->event_count);
    MOVE(packer, draft->track_count);
    MOVE(packer, draft->group_count);
    MAKE_ROOM(packer, draft->groups, draft->group_count);
    for (size_t i = 0; i < draft->group_count; i++)
        move_group(packer, &draft->groups[i]);
}

void run_builder_finish(struct run_builder *draft)
{
    if (!draft || !draft->event_count || !draft->interval_count ||
        draft->place_count == (draft->total != NULL)) {
        run_builder_free(draft);
        return;
    }

    struct store *const store = draft->import->store;
    struct byte_buffer bytes = {0};

    move_draft(&(struct packer){.out = &bytes}, draft);
    run_builder_free(draft);

    const uint8_t *const packed = ARENA_COPY(&store->arena, bytes.at, bytes.count);
    const char *const label = bytes_take_block(&(const uint8_t *){packed}, &(size_t){0});

    store_add_packed_run(store, label, packed);
    free(bytes.at);
}

bool run_builder_finish_if(struct run_builder *draft, bool went_well)
{
    if (went_well)
        run_builder_finish(draft);
    else
        run_builder_free(draft);
    return went_well;
}

const struct history *import_unpack(const struct store *store, struct arena *arena,
                                    const void *packed)
{
    struct run_builder draft = {0};

    move_draft(&(struct packer){.in = packed, .arena = arena}, &draft);
    return run_builder_history(arena, &draft, store->format->name);
}
