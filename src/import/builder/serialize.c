/*
 * One walk over the run serves for both writing and reading, so that the two cannot drift apart.
 * The bytes never leave this process, so they are read without checks.
 */
#include "serialize.h"

#include <string.h>

#include "schema.h"

struct stream {
    struct byte_buffer *out; /* NULL while reading */
    struct byte_cursor in;
    struct arena *arena; /* holds what is read */
};

/* Each transfer function writes its argument, or else reads what was written in its place. */
static uint64_t transfer_integer(struct stream *stream, uint64_t number)
{
    if (!stream->out)
        return varint_take(&stream->in);
    varint_put(stream->out, number);
    return number;
}

#define TRANSFER(stream, field) \
    ((field) = (__typeof__(field))transfer_integer(stream, (uint64_t)(field)))

/* Allocates the items while reading. While writing, they exist already. */
#define MAKE_ROOM(stream, items, count) \
    ((items) = (stream)->out ? (items) : arena_alloc((stream)->arena, count, sizeof(*(items))))

/* Transfers the length of an array, and makes room for its items. */
#define TRANSFER_COUNT(stream, items, count) \
    (TRANSFER(stream, count), MAKE_ROOM(stream, items, count))

static void transfer_double(struct stream *stream, double *value)
{
    if (stream->out)
        short_double_put(stream->out, *value);
    else
        *value = short_double_take(&stream->in);
}

static const void *transfer_bytes(struct stream *stream, const void *bytes, size_t *count)
{
    if (!stream->out)
        return varint_take_bytes(&stream->in, count);
    varint_put_bytes(stream->out, bytes, *count);
    return bytes;
}

/* The text may be NULL. */
static void transfer_text(struct stream *stream, const char **text)
{
    size_t count = *text ? strlen(*text) + 1 : 0;
    const char *const bytes = transfer_bytes(stream, *text, &count);

    *text = count ? bytes : NULL;
}

static void transfer_columns(struct stream *stream, struct run_builder *run)
{
    TRANSFER(stream, run->number_limit);
    TRANSFER_COUNT(stream, run->columns, run->column_count);
    for (size_t i = 0; i < run->column_count; i++) {
        struct import_column *const column = MAKE_ROOM(stream, run->columns[i], 1);
        uint32_t *const ids[] = {&column->number,       &column->socket, &column->die,
                                 &column->core,         &column->node,   &column->type,
                                 &column->is_unmeasured};

        column->index = i;
        transfer_text(stream, &column->name);
        for (size_t id = 0; id < COUNT_OF(ids); id++)
            TRANSFER(stream, *ids[id]);
        if (transfer_integer(stream, column == run->total))
            run->total = column;
    }
}

static void transfer_event(struct stream *stream, struct import_event *event)
{
    transfer_text(stream, &event->name);
    transfer_text(stream, &event->counter);
    transfer_text(stream, &event->unit);
    TRANSFER(stream, event->role);
    TRANSFER(stream, event->domain);
    TRANSFER(stream, event->aggregation);
    TRANSFER(stream, event->level);
    TRANSFER(stream, event->omits_zeros);
    TRANSFER(stream, event->needs_kernel);
    TRANSFER(stream, event->is_of_machine);
    TRANSFER(stream, event->decimals);
    transfer_double(stream, &event->scale);
    transfer_double(stream, &event->spread);
    TRANSFER_COUNT(stream, event->series, event->series_count);
    for (size_t i = 0; i < event->series_count; i++) {
        if (!transfer_integer(stream, event->series[i] != NULL))
            continue;

        struct byte_buffer *const encoded = &MAKE_ROOM(stream, event->series[i], 1)->encoded;

        series_flush(event->series[i]);
        encoded->at = (uint8_t *)transfer_bytes(stream, encoded->at, &encoded->count);
    }
}

static const struct formula *transfer_formula(struct stream *stream,
                                              const struct import_group *group,
                                              const struct formula *formula)
{
    struct formula node = formula ? *formula : (struct formula){0};

    TRANSFER(stream, node.kind);
    if (node.kind == FORMULA_NUMBER) {
        transfer_double(stream, &node.number);
    } else if (node.kind == FORMULA_INPUT) {
        TRANSFER(stream, node.input);
        if (node.input >= INPUT_FIRST_EVENT)
            return &group->events[node.input - INPUT_FIRST_EVENT]->input;
        node.name = node.input == INPUT_TIME ? "time" : "cpus";
    } else {
        /* The table of functions is static, so an address in it stays valid. */
        const size_t bytes = sizeof(const struct formula_function *);

        memmove((void *)&node.function,
                transfer_bytes(stream, (const void *)&node.function, &(size_t){bytes}), bytes);
        TRANSFER_COUNT(stream, node.arguments, node.argument_count);
        for (size_t i = 0; i < node.argument_count; i++)
            node.arguments[i] = transfer_formula(stream, group, node.arguments[i]);
    }
    return formula ?: ARENA_COPY(stream->arena, &node, 1);
}

static void transfer_group(struct stream *stream, struct import_group *group)
{
    transfer_text(stream, &group->name);
    transfer_text(stream, &group->summary);
    transfer_text(stream, &group->help);
    TRANSFER_COUNT(stream, group->events, group->event_count);
    for (size_t i = 0; i < group->event_count; i++)
        transfer_event(stream, MAKE_ROOM(stream, group->events[i], 1));
    TRANSFER_COUNT(stream, group->metrics, group->metric_count);
    for (size_t i = 0; i < group->metric_count; i++) {
        struct import_metric *const metric = &group->metrics[i];

        transfer_text(stream, &metric->name);
        TRANSFER(stream, metric->is_evidence);
        metric->formula = transfer_formula(stream, group, metric->formula);
    }
}

static void transfer_rank(struct stream *stream, const struct mpi_rank **rank)
{
    struct mpi_rank copy = *rank ? **rank : (struct mpi_rank){0};

    if (!transfer_integer(stream, *rank != NULL))
        return;
    TRANSFER(stream, copy.number);
    TRANSFER(stream, copy.count);
    *rank = *rank ?: ARENA_COPY(stream->arena, &copy, 1);
}

static void transfer_run(struct stream *stream, struct run_builder *run)
{
    const char **const texts[] = {&run->label, &run->host, &run->cpu_name, &run->command,
                                  &run->target};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        transfer_text(stream, texts[i]);
    TRANSFER(stream, run->scope);
    TRANSFER(stream, run->mode);
    transfer_rank(stream, &run->rank);
    TRANSFER(stream, run->finest);
    for (enum by by = 0; by < BY_COUNT; by++)
        TRANSFER(stream, run->supports_by[by]);
    TRANSFER(stream, run->run_count);
    transfer_double(stream, &run->start_unix_s);
    transfer_double(stream, &run->time_spread);
    TRANSFER_COUNT(stream, run->core_types.names, run->core_types.count);
    for (size_t i = 0; i < run->core_types.count; i++)
        transfer_text(stream, &run->core_types.names[i]);
    transfer_columns(stream, run);
    TRANSFER(stream, run->start_ns);
    TRANSFER_COUNT(stream, run->ends_ns, run->interval_count);
    for (size_t i = 0; i < run->interval_count; i++)
        TRANSFER(stream, run->ends_ns[i]);
    TRANSFER(stream, run->event_count);
    TRANSFER(stream, run->series_count);
    TRANSFER_COUNT(stream, run->groups, run->group_count);
    for (size_t i = 0; i < run->group_count; i++)
        transfer_group(stream, &run->groups[i]);
}

struct byte_buffer import_serialize(struct run_builder *builder)
{
    struct byte_buffer buffer = {0};

    transfer_run(&(struct stream){.out = &buffer}, builder);
    return buffer;
}

const struct history *import_deserialize(const struct store *store, struct arena *arena,
                                         const void *bytes)
{
    struct run_builder *const run = ARENA_NEW(arena, struct run_builder, 1);

    transfer_run(&(struct stream){.in = {.next = bytes}, .arena = arena}, run);
    return run_builder_history(arena, run, store->format->name);
}
