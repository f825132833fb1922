#include "percore/snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

uint64_t step_floor_ns(uint64_t time_ns)
{
    return time_ns - time_ns % EVIDENCE_PERIOD_NS;
}

void snapshot_set_schema(struct snapshot *snapshot, const struct schema *schema)
{
    const size_t kept = snapshot->schema ? snapshot->schema->reading_count : 0;

    if (snapshot->capacity < schema->reading_count) {
        snapshot->capacity = schema->reading_count;
        snapshot->readings =
            must_have(reallocarray(snapshot->readings, snapshot->capacity, sizeof(struct reading)));
    }
    for (size_t i = kept; i < schema->reading_count; i++)
        snapshot->readings[i] = (struct reading){0};
    snapshot->schema = schema;
}

void snapshot_copy(struct snapshot *copy, const struct snapshot *original)
{
    snapshot_set_schema(copy, original->schema);
    copy->time_ns = original->time_ns;
    memcpy(copy->readings, original->readings,
           original->schema->reading_count * sizeof(struct reading));
}

void snapshot_swap(struct snapshot *a, struct snapshot *b)
{
    const struct snapshot spare = *a;

    *a = *b;
    *b = spare;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->readings);
    *snapshot = (struct snapshot){0};
}

struct reading snapshot_difference(const struct snapshot *from, const struct snapshot *to,
                                   uint32_t reading)
{
    struct reading gain = to->readings[reading];

    if (reading < from->schema->reading_count) {
        const struct reading *const start = &from->readings[reading];

        /* Counts wrap at 64 bits in recordings of release 0.1. Imported ones may fall. */
        gain.count = gain.count < start->count && !to->schema->origin
                         ? (uint64_t)(gain.count - start->count)
                         : gain.count - start->count;
        gain.enabled_ns -= start->enabled_ns;
        gain.running_ns -= start->running_ns;
        gain.counted_ns -= start->counted_ns;
        gain.watched_ns -= start->watched_ns;
    }
    return gain;
}

void reading_add(struct reading *total, uint64_t count, uint64_t enabled_ns, uint64_t running_ns)
{
    total->enabled_ns += enabled_ns;
    if (running_ns == 0)
        return;
    total->count += running_ns < enabled_ns
                        ? ((uint128)count * enabled_ns + running_ns / 2) / running_ns
                        : count;
    total->running_ns += running_ns;
    total->counted_ns += enabled_ns;
}

void reading_accumulate(struct reading *total, const struct reading *gain)
{
    total->count += gain->count;
    total->enabled_ns += gain->enabled_ns;
    total->running_ns += gain->running_ns;
    total->counted_ns += gain->counted_ns;
    total->watched_ns += gain->watched_ns;
}

struct cpuset snapshot_cpus_between(const struct snapshot *from, const struct snapshot *to)
{
    const struct schema *const schema = to->schema;
    struct cpuset cpus = cpuset_from_list(&schema->measured);

    for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit && !schema->origin; cpu++)
        if (schema->presence_of_cpu[cpu] != NO_READING &&
            snapshot_difference(from, to, schema->presence_of_cpu[cpu]).watched_ns)
            cpuset_add(&cpus, cpu);
    return cpus;
}
