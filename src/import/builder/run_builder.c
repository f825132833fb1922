#include "run_builder.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"
#include "percore/store/runs.h"

/* A tool that has just started may end its first interval late, by a factor and a fixed time. */
#define LATEST_END_STEPS 1.9
#define LATEST_END_EXTRA_S 0.05

enum {
    MOST_REPEATS = 256,   /* of one name in one column */
    CELL_LIMIT = 1 << 23, /* events times columns, in a run */
};

struct run_builder *run_builder_new(struct import *import)
{
    struct run_builder *const builder = must_have(malloc(sizeof(*builder)));

    *builder = (struct run_builder){
        .label = import->label ?: "",
        .host = "",
        .cpu_name = "",
        .scope = SCOPE_UNKNOWN,
        .mode = MODE_UNKNOWN,
        .run_count = 1,
        .time_spread = NAN,
        .import = import,
    };
    return builder;
}

static void free_builder(struct run_builder *builder)
{
    for (size_t i = 0; i < builder->group_count; i++) {
        for (size_t j = 0; j < builder->groups[i].event_count; j++) {
            const struct import_event *const event = builder->groups[i].events[j];

            for (size_t column = 0; column < event->series_count; column++)
                if (event->series[column])
                    free(event->series[column]->encoded.at);
        }
    }
    free(builder->ends_ns);
    arena_free(&builder->arena);
    free(builder);
}

void run_builder_finish(struct run_builder *builder)
{
    if (!builder)
        return;

    struct store *const store = builder->import->store;
    const bool is_kept = !builder->import->has_failed && builder->event_count &&
                         builder->interval_count &&
                         builder->column_count > (builder->total != NULL);
    const struct byte_buffer buffer = is_kept ? import_serialize(builder) : (struct byte_buffer){0};

    /* The builder goes before the bytes are copied, so that the run is never held three times. */
    free_builder(builder);

    const uint8_t *const bytes = ARENA_COPY(&store->arena, buffer.at, buffer.count);
    struct byte_cursor label = {.next = bytes};

    if (is_kept)
        store_add_packed_run(store, varint_take_bytes(&label, &(size_t){0}), bytes);
    free(buffer.at);
}

static const char *copy_name(struct run_builder *builder, const char *name)
{
    if (strlen(name) > IMPORT_NAME_LIMIT_BYTES)
        import_fail(builder->import, "a name is longer than %d bytes", IMPORT_NAME_LIMIT_BYTES);
    return arena_strdup(&builder->arena, name);
}

struct import_group *run_builder_find_group(const struct run_builder *builder, const char *name)
{
    for (size_t i = 0; i < builder->group_count; i++)
        if (strcasecmp(builder->groups[i].name, name) == 0)
            return &builder->groups[i];
    return NULL;
}

void run_builder_use_group(struct run_builder *builder, const char *name)
{
    builder->group = run_builder_find_group(builder, name);
    if (builder->group)
        return;
    if (builder->group_count == IMPORT_GROUP_LIMIT)
        import_fail(builder->import, "a run has more than %d groups", IMPORT_GROUP_LIMIT);
    builder->group = ARENA_PUSH(&builder->arena, builder->groups, builder->group_count);
    *builder->group =
        (struct import_group){.name = copy_name(builder, name), .summary = "", .help = ""};
}

void run_builder_set_end(struct run_builder *builder, size_t interval, double end_s)
{
    builder->ends_ns[interval] = end_s > 0 && end_s < IMPORT_LONGEST_S ? import_ns(end_s) : 0;
}

void run_builder_add_interval(struct run_builder *builder, double end_s)
{
    *HEAP_PUSH(builder->ends_ns, builder->interval_count) = 0;
    run_builder_set_end(builder, builder->interval_count - 1, end_s);
    builder->watched_ns = 0;
}

void run_builder_add_first_interval(struct run_builder *builder, double end_s, double length_s)
{
    run_builder_add_interval(builder, isnan(length_s) ? 0 : end_s);
    if (isnan(length_s)) {
        import_note(builder->import, "this seems to be the end of a longer log, and nothing tells "
                                     "when this interval began, so the run has no times");
    } else if (builder->ends_ns[0] && length_s > 0 && length_s < end_s) {
        builder->start_ns = builder->ends_ns[0] - import_ns(length_s);
        import_note(builder->import,
                    "this is the end of a longer log, so its first interval is taken to last %g s",
                    length_s);
    }
}

uint64_t import_ns(double seconds)
{
    return (uint64_t)llround(seconds * (double)NS_PER_S);
}

bool import_is_one_interval(double span_s, double step_s)
{
    return span_s < LATEST_END_STEPS * step_s + LATEST_END_EXTRA_S;
}

static struct import_column *add_column(struct run_builder *builder, const char *name,
                                        size_t number)
{
    const struct import_column column = {
        .index = builder->column_count, .name = name, .number = (uint32_t)number};

    if (number >= IMPORT_COLUMN_LIMIT)
        import_fail(builder->import, "CPUs and other columns are limited to %d",
                    IMPORT_COLUMN_LIMIT);
    builder->number_limit = MAX(builder->number_limit, number + 1);
    return *ARENA_PUSH(&builder->arena, builder->columns, builder->column_count) =
               ARENA_COPY(&builder->arena, &column, 1);
}

struct import_column *run_builder_cpu(struct run_builder *builder, unsigned cpu)
{
    char key[16];

    snprintf(key, sizeof(key), "%u", cpu);

    void **const slot = name_index_slot(&builder->arena, &builder->columns_by_name, key);

    return *slot = *slot ?: add_column(builder, NULL, cpu);
}

struct import_column *run_builder_column(struct run_builder *builder, const char *name)
{
    void **const slot = name_index_slot(&builder->arena, &builder->columns_by_name, name);

    return *slot = *slot ?: add_column(builder, copy_name(builder, name), builder->column_count);
}

struct import_column *run_builder_total(struct run_builder *builder)
{
    return builder->total = builder->total ?: add_column(builder, NULL, 0);
}

static struct import_event *add_event(struct run_builder *builder, enum event_role role,
                                      const char *name, const char *counter)
{
    struct import_group *const group = builder->group;
    struct import_event *const event = ARENA_NEW(&builder->arena, struct import_event, 1);
    void **const first = name_index_slot(&builder->arena, &group->by_key, name);

    *event = (struct import_event){
        .unit = "",
        .aggregation = role == EVENT_IMPORTED ? AGGREGATE_NONE : AGGREGATE_SUM,
        .level = role == EVENT_IMPORTED,
        .scale = 1,
        .spread = NAN,
        .name = copy_name(builder, name),
        .counter = copy_name(builder, counter),
        .role = role,
        .input = {.kind = FORMULA_INPUT, .input = INPUT_FIRST_EVENT + group->event_count},
    };
    *first = *first ?: event;
    *ARENA_PUSH(&builder->arena, group->events, group->event_count) = event;
    if (++builder->event_count > IMPORT_EVENT_LIMIT)
        import_fail(builder->import, "a run has more than %d events", IMPORT_EVENT_LIMIT);
    if (role == EVENT_IMPORTED)
        *ARENA_PUSH(&builder->arena, group->metrics, group->metric_count) =
            (struct import_metric){event->name, &event->input, false};
    return event;
}

struct import_event *run_builder_event(struct run_builder *builder, enum event_role role,
                                       const char *name, const char *counter)
{
    char key[2 * IMPORT_NAME_LIMIT_BYTES + 16];

    /* Real event names hold no newline, so this key collides with none of them. */
    snprintf(key, sizeof(key), "%d\n%s\n%s", role, name, counter);

    void **const slot = name_index_slot(&builder->arena, &builder->group->by_key, key);

    return *slot = *slot ?: add_event(builder, role, name, counter);
}

struct import_event *run_builder_next_event(struct run_builder *builder, enum event_role role,
                                            const char *name, const struct import_column *column)
{
    struct import_event *event = run_builder_event(builder, role, name, "");
    char numbered[IMPORT_NAME_LIMIT_BYTES + 16];

    for (int use = 2; run_builder_sample(builder, event, column) && use <= MOST_REPEATS; use++) {
        snprintf(numbered, sizeof(numbered), "%s#%d", name, use);
        event = run_builder_event(builder, role, numbered, "");
    }
    return event;
}

struct import_event *run_builder_find(const struct run_builder *builder, const char *name)
{
    return name_index_find(&builder->group->by_key, name);
}

bool import_event_has_column(const struct import_event *event, const struct import_column *column)
{
    return column->index < event->series_count && event->series[column->index];
}

struct import_sample *run_builder_sample(const struct run_builder *builder,
                                         const struct import_event *event,
                                         const struct import_column *column)
{
    struct import_sample *const last =
        event && import_event_has_column(event, column) ? event->series[column->index]->last : NULL;

    return last && last->interval + 1 == builder->interval_count ? last : NULL;
}

struct import_sample *run_builder_put(struct run_builder *builder, struct import_event *event,
                                      const struct import_column *column,
                                      struct parsed_number number)
{
    if (run_builder_sample(builder, event, column))
        import_fail(builder->import, "%s has a second value in the same column", event->name);
    if (builder->event_count * builder->number_limit > CELL_LIMIT)
        import_fail(builder->import, "events times columns are more than %d", CELL_LIMIT);
    while (event->series_count <= column->index)
        *ARENA_PUSH(&builder->arena, event->series, event->series_count) = NULL;
    if (!event->series[column->index]) {
        event->series[column->index] = ARENA_NEW(&builder->arena, struct series, 1);
        builder->series_count++;
    }
    event->decimals = MAX(event->decimals, number.decimals);

    struct import_sample *const sample = series_add(&builder->arena, event->series[column->index],
                                                    builder->interval_count - 1, number.value);

    sample->watched_ns = builder->watched_ns;
    return sample;
}
