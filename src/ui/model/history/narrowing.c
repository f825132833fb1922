#include "narrowing.h"

#include <stdlib.h>

struct narrowed_schema {
    struct schema schema;
    const struct schema *whole;
    struct cpuset cpus;
    const struct narrowed_schema *next;
};

/* Tables point to schemas, so each is kept until the run is closed. */
struct narrowed_schemas {
    struct arena arena;
    const struct narrowed_schema *first;
};

static struct schema narrow(struct arena *arena, const struct schema *whole,
                            const struct cpuset *cpus)
{
    const uint32_t limit = whole->machine->cpu_limit;
    struct schema schema = *whole;

    schema.measured = (struct cpu_list){0};
    for (size_t i = 0; i < whole->measured.count; i++)
        if (cpuset_has(cpus, whole->measured.cpus[i]))
            *ARENA_PUSH(arena, schema.measured.cpus, schema.measured.count) =
                whole->measured.cpus[i];
    if (!schema.measured.count)
        return *whole;
    if (whole->presence_of_cpu) {
        uint32_t *const presence = ARENA_NEW(arena, uint32_t, limit);

        for (uint32_t cpu = 0; cpu < limit; cpu++)
            presence[cpu] = cpuset_has(cpus, cpu) ? whole->presence_of_cpu[cpu] : NO_READING;
        schema.presence_of_cpu = presence;
    }
    if (whole->origin) { /* A file's own Totals are those of all its CPUs. */
        struct origin *const origin = ARENA_COPY(arena, whole->origin, 1);

        origin->total_cpu = CPU_LIMIT;
        schema.origin = origin;
    }
    return schema;
}

static const struct schema *schema_for(const struct narrowing *narrowing,
                                       const struct schema *schema)
{
    struct narrowed_schemas *const schemas = narrowing->schemas;

    for (const struct narrowed_schema *made = schemas->first; made; made = made->next)
        if (schema == &made->schema)
            schema = made->whole;
    if (cpuset_next(&narrowing->cpus, 0) == CPU_LIMIT)
        return schema;
    for (const struct narrowed_schema *made = schemas->first; made; made = made->next)
        if (made->whole == schema && cpuset_equal(&made->cpus, &narrowing->cpus))
            return &made->schema;

    struct narrowed_schema *const made = ARENA_NEW(&schemas->arena, struct narrowed_schema, 1);

    *made = (struct narrowed_schema){narrow(&schemas->arena, schema, &narrowing->cpus), schema,
                                     narrowing->cpus, schemas->first};
    schemas->first = made;
    return &made->schema;
}

struct snapshot narrowing_apply(const struct narrowing *narrowing, const struct snapshot *snapshot)
{
    struct snapshot narrowed = *snapshot;

    narrowed.schema = schema_for(narrowing, snapshot->schema);
    return narrowed;
}

static struct history_span span(const struct history *history)
{
    const struct history *const whole = ((const struct narrowing *)history)->whole;

    return whole->span(whole);
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct narrowing *const narrowing = (const struct narrowing *)history;

    narrowing->whole->at(narrowing->whole, time_ns, snapshot);
    *snapshot = narrowing_apply(narrowing, snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct narrowing *const narrowing = (const struct narrowing *)history;
    const bool found = narrowing->whole->next(narrowing->whole, time_ns, snapshot);

    if (found)
        *snapshot = narrowing_apply(narrowing, snapshot);
    return found;
}

void narrowing_set(struct narrowing *narrowing, const struct history *whole,
                   const struct cpuset *cpus)
{
    narrowing->history = (struct history){span, at, next, .breakdowns = whole->breakdowns};
    narrowing->whole = whole;
    narrowing->cpus = *cpus;
    if (!narrowing->schemas)
        narrowing->schemas = must_have(calloc(1, sizeof(*narrowing->schemas)));
}

void narrowing_free(struct narrowing *narrowing)
{
    if (narrowing->schemas)
        arena_free(&narrowing->schemas->arena);
    free(narrowing->schemas);
    *narrowing = (struct narrowing){0};
}
