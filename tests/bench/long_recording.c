/*
 * Writes a recording of 256 CPUs at 1 s, with random counts, for measuring how files are read.
 * It has the first group and the evidence of a smaller recording. Of every ten seconds, the first
 * TROUBLED have findings.
 *
 *   long_recording MODEL SECONDS TROUBLED FILE
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "percore/snapshot/ring.h"
#include "percore/store/recording/recorder.h"
#include "percore/store/store.h"

enum {
    CPUS = 256,
    CPUS_PER_SOCKET = 128,
};

static const struct machine *widen_machine(struct arena *arena, const struct machine *model)
{
    struct machine *const machine = ARENA_COPY(arena, model, 1);

    machine->cpu_limit = CPUS;
    machine->cpus = ARENA_NEW(arena, struct cpu, CPUS);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        const uint32_t socket = cpu / CPUS_PER_SOCKET, first = socket * CPUS_PER_SOCKET;

        machine->cpus[cpu] = (struct cpu){.known = true,
                                          .socket = socket,
                                          .core = (cpu - first) / 2,
                                          .instance = {cpu, cpu / 2 * 2, first, first, 0}};
        cpuset_add(&machine->online, cpu);
    }
    return machine;
}

static const uint32_t *place_readings(struct arena *arena, struct schema *schema,
                                      enum domain domain, bool used)
{
    uint32_t *const map = ARENA_NEW(arena, uint32_t, CPUS);

    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        const uint32_t first_cpu = schema->machine->cpus[cpu].instance[domain];

        if (!used)
            map[cpu] = NO_READING;
        else
            map[cpu] = first_cpu == cpu ? (uint32_t)schema->reading_count++ : map[first_cpu];
    }
    return map;
}

static bool uses(const struct bound_group *group, size_t channel)
{
    for (size_t i = 0; i < group->event_count; i++)
        for (size_t j = 0; j < group->events[i].bindings->term_count; j++)
            if (group->events[i].bindings->terms[j].channel == channel)
                return true;
    return false;
}

static const struct schema *widen(struct arena *arena, const struct schema *model)
{
    struct schema *const schema = ARENA_COPY(arena, model, 1);
    struct channel *const channels = ARENA_COPY(arena, model->channels, model->channel_count);

    schema->machine = widen_machine(arena, model->machine);
    schema->measured = cpuset_to_list(arena, &schema->machine->online);
    schema->channels = channels;
    schema->group_count = 1;
    schema->reading_count = 0;
    schema->presence_of_cpu = place_readings(arena, schema, DOMAIN_CPU, true);
    for (size_t i = 0; i < model->channel_count; i++)
        channels[i].reading_of_cpu = place_readings(
            arena, schema, channels[i].domain, uses(model->groups, i) || uses(model->evidence, i));
    return schema;
}

/* Tells whether a channel causes a finding when its count is random, and none when it is zero. */
static bool tells_of_trouble(const struct channel *channel)
{
    return strstr(channel->name, "steal") || strstr(channel->name, "_limit") ||
           strstr(channel->name, "throttle") || strstr(channel->name, "cpufreq.base");
}

/* Adds a second. A CPU's counters are read together, microseconds after the previous CPU's. */
static void pass_a_second(struct snapshot *snapshot, bool troubled, unsigned short seed[3])
{
    const struct schema *const schema = snapshot->schema;

    snapshot->time_ns += NS_PER_S;
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        const uint64_t enabled_ns = NS_PER_S - 20000 + (uint64_t)nrand48(seed) % 40000;

        snapshot->readings[schema->presence_of_cpu[cpu]].watched_ns += NS_PER_S;
        for (size_t i = 0; i < schema->channel_count; i++) {
            const struct channel *const channel = &schema->channels[i];

            if (channel->reading_of_cpu[cpu] == NO_READING ||
                schema->machine->cpus[cpu].instance[channel->domain] != cpu)
                continue;

            struct reading *const total = &snapshot->readings[channel->reading_of_cpu[cpu]];
            const bool counts = troubled || !tells_of_trouble(channel);

            reading_add(total, counts ? (uint64_t)nrand48(seed) : 0, enabled_ns, enabled_ns);
            total->watched_ns += enabled_ns;
        }
    }
}

int main(int argc, char **argv)
{
    struct error error = {.text = "usage: long_recording MODEL SECONDS TROUBLED FILE"};
    struct store *const model =
        argc == 5 ? store_open(argv[1], &(struct store_settings){0}, &error) : NULL;
    struct recorder *const recorder = model ? recorder_open(argv[4], true, &error) : NULL;
    struct ring *const ring = ring_new(0);
    struct snapshot first = {0}, snapshot = {0};
    unsigned short seed[3] = {1};

    if (!recorder)
        errx(2, "%s", error.text);
    model->runs->history->at(model->runs->history, 0, &first);
    snapshot_set_schema(&snapshot, widen(&model->arena, first.schema));
    ring_reserve(ring, snapshot.schema);
    ring_keep(ring, &snapshot);
    for (long second = 0; second <= strtol(argv[2], NULL, 10); second++) {
        ring_write(ring, &snapshot);
        recorder_follow(recorder, ring_history(ring));
        pass_a_second(&snapshot, second % 10 < strtol(argv[3], NULL, 10), seed);
    }
    error = recorder_close(recorder).failure;
    if (error.status)
        errx(2, "%s", error.text);
    snapshot_free(&first);
    snapshot_free(&snapshot);
    ring_free(ring);
    store_close(model);
    return 0;
}
