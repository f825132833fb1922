/*
 * Writes a recording at 1 s, with random counts, for measuring its size and how it is read. It has
 * the first group and the evidence of a smaller recording. Of every ten seconds, the first TROUBLED
 * have findings. With `server`, it also has the breakdowns of a modelled idle server.
 * INTERVAL takes the place of 1 s. In the interval that ends at SPIKE_END, SPIKE_CPU makes a
 * million context switches a second.
 *
 *   long_recording MODEL CPUS SECONDS TROUBLED bare|server FILE [INTERVAL SPIKE_CPU SPIKE_END]
 */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/snapshot/ring.h"
#include "percore/store/recording/recorder.h"
#include "percore/store/store.h"

enum {
    CPUS_PER_SOCKET = 128,
    SPIKE_NS_PER_SWITCH = 1000,

    /* The idle server has these for every 8 CPUs, but its cgroups and interrupts only once. */
    THREADS = 300,
    REGULAR_THREADS = 20, /* Each runs every second, on any CPU. */
    OCCASIONAL_RUNS = 19, /* of other threads in a second; there is one new process too */
    THREADS_PER_PROCESS = 3,
    CGROUPS = 30,
    ACTIVE_CGROUPS = 15,
    IRQS = 6,
};

static uint32_t cpu_count, spike_cpu;
static uint64_t interval_ns = NS_PER_S, spike_end_ns;
static unsigned short seed[3] = {1};

static const struct machine *widen_machine(struct arena *arena, const struct machine *model)
{
    struct machine *const machine = ARENA_COPY(arena, model, 1);

    machine->cpu_limit = cpu_count;
    machine->cpus = ARENA_NEW(arena, struct cpu, cpu_count);
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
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
    uint32_t *const map = ARENA_NEW(arena, uint32_t, cpu_count);

    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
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

/* Returns a count that is about what the model's channel gained in a second, on its first CPU. */
static uint64_t like_model(const struct snapshot *model, size_t channel, uint64_t enabled_ns)
{
    const char *const name = model->schema->channels[channel].name;
    const bool is_clock = strstr(name, "tsc") || strstr(name, "total");
    const uint32_t reading = model->schema->channels[channel].reading_of_cpu[0];

    if (reading == NO_READING)
        return 0;
    return (uint64_t)((double)model->readings[reading].count / (double)model->time_ns *
                      (double)enabled_ns *
                      (is_clock ? 1 + erand48(seed) / 1e6 : 0.5 + erand48(seed)));
}

static bool has_spike(const struct channel *channel, uint32_t cpu, uint64_t end_ns)
{
    return end_ns == spike_end_ns && cpu == spike_cpu && strstr(channel->name, "switches");
}

/* Adds an interval. A CPU's counters are read together, microseconds after the previous CPU's. */
static void pass_an_interval(struct snapshot *snapshot, const struct snapshot *model, bool troubled)
{
    const struct schema *const schema = snapshot->schema;

    snapshot->time_ns += interval_ns;
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
        const uint64_t enabled_ns = interval_ns - 20000 + (uint64_t)nrand48(seed) % 40000;

        snapshot->readings[schema->presence_of_cpu[cpu]].watched_ns += interval_ns;
        for (size_t i = 0; i < schema->channel_count; i++) {
            const struct channel *const channel = &schema->channels[i];

            if (channel->reading_of_cpu[cpu] == NO_READING ||
                schema->machine->cpus[cpu].instance[channel->domain] != cpu)
                continue;

            struct reading *const total = &snapshot->readings[channel->reading_of_cpu[cpu]];
            const uint64_t trouble = troubled ? (uint64_t)nrand48(seed) : 0;
            const uint64_t count =
                tells_of_trouble(channel) ? trouble : like_model(model, i, enabled_ns);

            reading_add(total,
                        has_spike(channel, cpu, snapshot->time_ns)
                            ? enabled_ns / SPIKE_NS_PER_SWITCH
                            : count,
                        enabled_ns, enabled_ns);
            total->watched_ns += enabled_ns;
        }
    }
}

/* Returns a number from `low` to `high`, of which each order of magnitude is equally likely. */
static uint64_t between(double low, double high)
{
    return (uint64_t)(low * pow(high / low, erand48(seed)));
}

/* Adds a dozen counters. Those that count the same clock differ by when they were read. */
static void add_run(struct breakdown_sum *sum, struct key key, uint32_t cpu, uint64_t time_ns)
{
    const bool is_idle = key.kind == KEY_IDLE;
    const uint64_t active_ns = is_idle ? between(1e5, 1e6) : time_ns;
    const uint64_t switches = between(1, 12), cycles = active_ns * between(1000, 3500) / 1000;
    const uint64_t quantities[] = {time_ns, is_idle ? 0 : between(1e3, 1e5), switches,
                                   is_idle ? 0 : between(0.1, 1.5),
                                   is_idle ? 0 : between(0.01, 20)};
    const uint64_t channels[] = {cycles + between(100, 999),
                                 cycles * between(200, 1500) / 1000,
                                 active_ns * 31 / 10 + between(100, 999),
                                 switches,
                                 time_ns * 31 / 10 + between(100, 999),
                                 cycles + between(100, 999),
                                 active_ns * 31 / 10 + between(100, 999)};
    struct key_count counts[COUNT_OF(quantities) + COUNT_OF(channels)], *next = counts;

    for (uint32_t i = 0; i < COUNT_OF(quantities); i++)
        *next++ = (struct key_count){i, 0, quantities[i], .covered = time_ns};
    for (uint32_t i = 0; i < COUNT_OF(channels); i++)
        *next++ = (struct key_count){KEY_FIRST_CHANNEL + i, 0, channels[i], .covered = time_ns};
    breakdown_sum_add(sum, &key, cpu, counts, COUNT_OF(counts));
}

static const char *cgroup_of(struct arena *arena, uint32_t process)
{
    return arena_printf(arena, "/system.slice/%x.service", process % CGROUPS * 2654435761U);
}

static struct key thread_of(struct arena *arena, uint32_t number)
{
    const uint32_t process = number / THREADS_PER_PROCESS;

    return (struct key){KEY_THREAD,
                        .tid = (int32_t)number + 500,
                        .pid = (int32_t)process * THREADS_PER_PROCESS + 500,
                        .thread_serial = number + 1,
                        .process_serial = process * THREADS_PER_PROCESS + 1,
                        .name = arena_printf(arena, "%x", number * 2654435761U),
                        .command = arena_printf(arena, "%x", process % 100 * 2246822519U),
                        .cgroup = cgroup_of(arena, process)};
}

static void fill_tasks(struct arena *arena, struct breakdown_sum *sum)
{
    static uint32_t started;

    for (uint32_t first = 0; first < cpu_count; first += 8) {
        for (uint32_t i = 0; i <= REGULAR_THREADS + OCCASIONAL_RUNS; i++) {
            uint32_t number = first / 8 * THREADS;

            if (i < REGULAR_THREADS)
                number += i * (THREADS / REGULAR_THREADS);
            else if (i < REGULAR_THREADS + OCCASIONAL_RUNS)
                number += (uint32_t)nrand48(seed) % THREADS;
            else
                number = cpu_count * THREADS + THREADS_PER_PROCESS * started++;
            add_run(sum, thread_of(arena, number), first + (uint32_t)nrand48(seed) % 8,
                    between(1e4, 1e6));
        }
    }
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        add_run(sum, key_idle(), cpu, interval_ns - between(1e5, 3e6));
}

static void fill_cgroups(struct arena *arena, struct breakdown_sum *sum)
{
    const uint64_t polled_ns = interval_ns + between(1e3, 1e5);

    for (uint32_t i = 0; i < ACTIVE_CGROUPS; i++) {
        const struct key key = {KEY_CGROUP, .name = "", .command = "",
                                .cgroup = cgroup_of(arena, i)};
        const struct key_count counts[] = {
            {KEY_POLLED_NS, 0, polled_ns, .covered = polled_ns},
            {KEY_PRESSURE_CPU_NS, 0, between(1, 100) * NS_PER_US, .covered = polled_ns},
            {KEY_PRESSURE_MEMORY_NS, 0, 0, .covered = polled_ns},
            {KEY_PRESSURE_IO_NS, 0, 0, .covered = polled_ns}};

        breakdown_sum_add(sum, &key, NO_CPU, counts, COUNT_OF(counts));
    }
}

static void fill_irqs(struct arena *arena, struct breakdown_sum *sum)
{
    for (uint32_t i = 0; i < IRQS * cpu_count; i++) {
        const struct key key = {KEY_IRQ, .name = arena_printf(arena, "source%u", i % IRQS),
                                .command = "", .cgroup = ""};
        const uint64_t count = between(1, 200);

        breakdown_sum_add(sum, &key, i / IRQS,
                          &(struct key_count){KEY_INTERRUPTS, 0, count, .covered = count}, 1);
    }
}

static void log_an_interval(struct breakdown_log *log, uint64_t end_ns)
{
    static void (*const fills[])(struct arena *,
                                 struct breakdown_sum *) = {fill_tasks, fill_cgroups, fill_irqs};
    struct arena arena = {0};

    for (enum breakdown_kind kind = 0; kind < COUNT_OF(fills); kind++) {
        struct breakdown_sum *const sum = breakdown_sum_new(kind, STORED_KEY_LIMIT);

        fills[kind](&arena, sum);
        breakdown_sum_append(
            sum,
            &(struct breakdown){kind, {end_ns - interval_ns, end_ns}, .watched_ns = interval_ns});
        breakdown_log_append(log, breakdown_sum_result(sum));
        breakdown_sum_free(sum);
    }
    arena_free(&arena);
}

int main(int argc, char **argv)
{
    struct error error = {.text = "usage: long_recording MODEL CPUS SECONDS TROUBLED bare|server "
                                  "FILE [INTERVAL SPIKE_CPU SPIKE_END]"};
    struct store *const model =
        argc == 7 || argc == 10 ? store_open(argv[1], &(struct store_settings){0}, &error) : NULL;
    struct recorder *const recorder = model ? recorder_open(argv[6], true, &error) : NULL;
    struct ring *const ring = ring_new(0);
    struct breakdown_log *const log = breakdown_log_new(0);
    struct snapshot last = {0}, snapshot = {0};

    if (!recorder)
        errx(2, "%s", error.text);
    cpu_count = (uint32_t)strtoul(argv[2], NULL, 10);
    if (argc == 10) {
        interval_ns = strtoull(argv[7], NULL, 10) * NS_PER_S;
        spike_cpu = (uint32_t)strtoul(argv[8], NULL, 10);
        spike_end_ns = strtoull(argv[9], NULL, 10) * NS_PER_S;
    }
    model->runs->history->at(model->runs->history, HISTORY_LATEST, &last);
    snapshot_set_schema(&snapshot, widen(&model->arena, last.schema));
    ring_reserve(ring, snapshot.schema);
    ring_keep(ring, &snapshot);
    ring_set_breakdowns(ring, breakdown_log_store(log));
    for (long second = 0; second <= strtol(argv[3], NULL, 10);
         second += (long)(interval_ns / NS_PER_S)) {
        if (second && strcmp(argv[5], "server") == 0)
            log_an_interval(log, snapshot.time_ns);
        ring_write(ring, &snapshot);
        recorder_follow(recorder, ring_history(ring));
        pass_an_interval(&snapshot, &last, second % 10 < strtol(argv[4], NULL, 10));
    }
    error = recorder_close(recorder).failure;
    if (error.status)
        errx(2, "%s", error.text);
    snapshot_free(&last);
    snapshot_free(&snapshot);
    breakdown_log_free(log);
    ring_free(ring);
    store_close(model);
    return 0;
}
