#include "whole_command.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/source/sources.h"

/* What the marked threads have counted of a channel on one core type, and not yet handed on. */
struct reserve {
    double count, covered_ns;
};

struct command_counts {
    const struct snapshot *from, *to;
    const struct schema *schema;
    bool *is_shown;           /* by channel */
    struct reserve *reserves; /* by core type and channel */
    struct key_count *counts;
};

void whole_command_add_tasks(const struct breakdown *tasks, struct breakdown_sum *sum)
{
    const struct key whole = key_whole_command();

    for (size_t i = 0; tasks && i < tasks->item_count; i++) {
        const struct breakdown_item *const item = &tasks->items[i];

        for (size_t j = 0; item->key.owner == OWNER_WORKLOAD && j < item->entry_count; j++)
            breakdown_sum_add(sum, &whole, item->entries[j].cpu, item->entries[j].counts,
                              item->entries[j].counter_count);
    }
}

static struct reserve *reserve_of(const struct command_counts *command, uint32_t cpu,
                                  size_t channel)
{
    const struct schema *const schema = command->schema;
    const size_t type = cpu == NO_CPU ? 0 : schema->machine->cpus[cpu].type;

    return &command->reserves[type * schema->channel_count + channel];
}

static void fill_reserves(const struct command_counts *command, const struct breakdown *threads)
{
    for (size_t i = 0; i < threads->item_count; i++) {
        for (size_t j = 0; j < threads->items[i].entry_count; j++) {
            const struct breakdown_entry *const entry = &threads->items[i].entries[j];

            for (const struct key_count *it = entry->counts;
                 it < entry->counts + entry->counter_count; it++) {
                if (it->counter < KEY_FIRST_CHANNEL)
                    continue;
                struct reserve *const reserve =
                    reserve_of(command, entry->cpu, it->counter - KEY_FIRST_CHANNEL);

                reserve->count += (double)it->count;
                reserve->covered_ns += (double)it->covered;
            }
        }
    }
}

/* The channels of findings are read too seldom to serve an interval. */
static void mark_shown(const struct command_counts *command)
{
    const struct schema *const schema = command->schema;

    for (const struct bound_group *it = schema->groups; it < schema->groups + schema->group_count;
         it++)
        for (size_t event = 0; event < it->shown_event_count; event++)
            for (size_t type = 0; type < schema->machine->core_type_count; type++)
                for (size_t i = 0; i < it->events[event].bindings[type].term_count; i++)
                    command->is_shown[it->events[event].bindings[type].terms[i].channel] = true;
}

static bool counts_the_task(const struct command_counts *command, size_t index, uint32_t cpu)
{
    const struct channel *const channel = &command->schema->channels[index];

    return command->is_shown[index] && channel->scope == SCOPE_TASK && !channel->level &&
           strcmp(channel->source, perf_source.name) == 0 &&
           channel->reading_of_cpu[cpu] != NO_READING;
}

/* A reading is already scaled up, whereas a key's count is what was counted in its covered time. */
static struct key_count count_of(const struct reading *gain, uint64_t basis_ns,
                                 struct reserve *reserve)
{
    if (gain->running_ns >= gain->enabled_ns)
        return (struct key_count){.count = (uint64_t)gain->count, .covered = basis_ns};
    const double own_ns = (double)gain->running_ns;
    const double own =
        gain->counted_ns ? (double)gain->count * own_ns / (double)gain->counted_ns : 0;
    const double taken_ns = fmin((double)basis_ns - own_ns, reserve->covered_ns);
    const double taken = taken_ns > 0 ? reserve->count * taken_ns / reserve->covered_ns : 0;

    reserve->count -= taken;
    reserve->covered_ns -= taken_ns;
    return (struct key_count){.estimates = ESTIMATE_INCOMPLETE,
                              .count = (uint64_t)round(own + taken),
                              .covered = (uint64_t)(own_ns + taken_ns)};
}

static struct reading gain_of(const struct command_counts *command, size_t channel, uint32_t cpu)
{
    return snapshot_difference(command->from, command->to,
                               command->schema->channels[channel].reading_of_cpu[cpu]);
}

/* A task's counters are enabled for as long as it runs. Returns whether the CPU has any. */
static bool add_cpu(const struct command_counts *command, uint32_t cpu, struct breakdown_sum *sum)
{
    const struct key whole = key_whole_command();
    uint64_t basis_ns = 0;
    size_t count = 1;

    for (size_t i = 0; i < command->schema->channel_count; i++)
        if (counts_the_task(command, i, cpu))
            basis_ns = MAX(basis_ns, gain_of(command, i, cpu).enabled_ns);
    command->counts[0] = (struct key_count){KEY_TIME_NS, .count = basis_ns, .covered = basis_ns};
    for (size_t i = 0; i < command->schema->channel_count; i++) {
        if (!counts_the_task(command, i, cpu))
            continue;
        const struct reading gain = gain_of(command, i, cpu);

        command->counts[count] = count_of(&gain, basis_ns, reserve_of(command, cpu, i));
        command->counts[count++].counter = KEY_FIRST_CHANNEL + (uint32_t)i;
    }
    if (count > 1 && (basis_ns || cpu == command->schema->measured.cpus[0]))
        breakdown_sum_add(sum, &whole, cpu, command->counts, count);
    return count > 1;
}

static void add_time_from_proc(const struct command_counts *command, struct breakdown_sum *sum)
{
    const struct schema *const schema = command->schema;
    const struct key whole = key_whole_command();
    const uint32_t cpu = schema->measured.cpus[0];

    for (size_t i = 0; i < schema->channel_count; i++) {
        if (strcmp(schema->channels[i].name, "process.time") != 0 ||
            schema->channels[i].reading_of_cpu[cpu] == NO_READING)
            continue;
        const uint64_t time_ns = (uint64_t)round((double)gain_of(command, i, cpu).count *
                                                 schema->channels[i].scale * (double)NS_PER_S);

        breakdown_sum_add(sum, &whole, cpu,
                          &(struct key_count){KEY_TIME_NS, ESTIMATE_POLLED, time_ns, time_ns, 0},
                          1);
    }
}

void whole_command_add_readings(const struct snapshot *from, const struct snapshot *to,
                                const struct breakdown *threads, struct breakdown_sum *sum)
{
    const struct schema *const schema = to->schema;
    struct arena arena = {0};
    const struct command_counts command = {
        from,
        to,
        schema,
        ARENA_NEW(&arena, bool, schema->channel_count),
        ARENA_NEW(&arena, struct reserve, schema->machine->core_type_count * schema->channel_count),
        ARENA_NEW(&arena, struct key_count, schema->channel_count + 1),
    };
    bool has_counters = false;

    mark_shown(&command);
    fill_reserves(&command, threads);
    for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit; cpu++)
        if (!schema->on_any_cpu || cpu == schema->measured.cpus[0])
            has_counters |= add_cpu(&command, cpu, sum);
    if (!has_counters)
        add_time_from_proc(&command, sum);
    arena_free(&arena);
}
