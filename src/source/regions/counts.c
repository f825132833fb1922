#include "counts.h"

#include <math.h>
#include <sys/param.h>

/* The groups of two core types are read one after the other, so their times differ a little. */
#define LEAST_WHOLE_SHARE 0.98

struct type_times {
    double shares[CORE_TYPE_LIMIT]; /* of the CPU time */
    bool is_whole;                  /* The types' groups together ran for all of it. */
};

static const uint64_t *values_of(const struct record_gain *gain, uint32_t group)
{
    return gain->values + gain->set->shared.groups[group].first_value;
}

/* A group runs only on its own core type, so the running times tell where the thread was. */
static struct type_times times_by_type(const struct record_gain *gain, size_t type_count,
                                       uint32_t own_type)
{
    struct type_times times = {.is_whole = false};
    uint32_t groups_of_type[CORE_TYPE_LIMIT] = {0};
    double running_ns = 0, open_ns = 0;
    bool is_multiplexed = false;

    for (uint32_t i = 0; i < gain->set->shared.group_count; i++) {
        const uint32_t type = gain->set->types[i];

        if (type >= type_count)
            continue;
        times.shares[type] += (double)values_of(gain, i)[MARKER_RUNNING_NS];
        running_ns += (double)values_of(gain, i)[MARKER_RUNNING_NS];
        open_ns = fmax(open_ns, (double)values_of(gain, i)[MARKER_OPEN_NS]);
        is_multiplexed |= groups_of_type[type]++ > 0;
    }
    for (size_t type = 0; type < type_count; type++)
        times.shares[type] = running_ns > 0 ? times.shares[type] / running_ns : type == own_type;
    times.is_whole = type_count > 1 && !is_multiplexed && running_ns >= LEAST_WHOLE_SHARE * open_ns;
    return times;
}

/* Calls belong to the CPU on which they ended. Their time on another core type cannot. */
static uint32_t cpu_of_type(const struct record_gain *gain, const struct machine *machine,
                            const struct cpuset *shown_cpus, uint32_t type)
{
    if (gain->cpu == NO_CPU || machine->cpus[gain->cpu].type == type)
        return gain->cpu;
    if (gain->begin_cpu != NO_CPU && machine->cpus[gain->begin_cpu].type == type)
        return gain->begin_cpu;
    CPUSET_EACH(cpu, shown_cpus)
        if (machine->cpus[cpu].type == type)
            return cpu;
    return gain->cpu;
}

static uint64_t part_of(uint64_t amount, double share)
{
    return share >= 1 ? amount : (uint64_t)round((double)amount * share);
}

/* Each box of an uncore unit adds to one channel, so it is scaled here and counts as complete. */
static struct key_count uncore_count(const uint64_t *group, uint64_t count, uint64_t basis_ns)
{
    const double running_ns = (double)group[MARKER_RUNNING_NS];
    const double enabled_ns = (double)group[MARKER_ENABLED_NS];

    return (struct key_count){
        .estimates = running_ns < enabled_ns ? ESTIMATE_INCOMPLETE : 0,
        .count = (uint64_t)fmin(round((double)count * enabled_ns / running_ns), 0x1p63),
        .covered = basis_ns};
}

static size_t list_events(const struct record_gain *gain, const struct type_times *times,
                          uint32_t type, uint64_t basis_ns, struct key_count *counts)
{
    const struct event_set *const set = gain->set;
    const double share = times->shares[type];
    size_t count = 0;

    for (uint32_t i = 0; i < set->shared.group_count; i++) {
        const struct marker_group *const group = &set->shared.groups[i];
        const uint64_t *const values = values_of(gain, i);
        const bool is_software = set->types[i] == SOFTWARE_GROUP;
        const bool is_uncore = set->types[i] == UNCORE_GROUP && values[MARKER_RUNNING_NS];
        const uint64_t covered_ns = is_software || times->is_whole
                                        ? part_of(values[MARKER_OPEN_NS], share)
                                        : values[MARKER_RUNNING_NS];

        for (uint32_t member = 0; member < group->member_count; member++) {
            const uint32_t channel =
                set->channels[group->first_value + MARKER_FIRST_MEMBER + member];
            const uint64_t counted = values[MARKER_FIRST_MEMBER + member];

            if (channel == NO_CHANNEL || !(is_software || is_uncore || set->types[i] == type))
                continue;
            counts[count] =
                is_uncore ? uncore_count(values, part_of(counted, share), basis_ns)
                          : (struct key_count){.count = part_of(counted, is_software ? share : 1),
                                               .covered = MIN(covered_ns, basis_ns)};
            counts[count++].counter = KEY_FIRST_CHANNEL + channel;
        }
    }
    return count;
}

void record_gain_add(const struct record_gain *gain, const struct machine *machine,
                     const struct cpuset *shown_cpus, struct breakdown_sum *sum)
{
    const uint32_t own_type = gain->cpu == NO_CPU ? 0 : machine->cpus[gain->cpu].type;
    const struct type_times times = times_by_type(gain, machine->core_type_count, own_type);
    const uint64_t quantities[][2] = {
        {KEY_CALLS, gain->values[MARKER_CALLS]},
        {KEY_ELAPSED_NS, gain->values[MARKER_ELAPSED_NS]},
        {KEY_UNBEGUN_ENDS, gain->values[MARKER_UNBEGUN_ENDS]},
        {KEY_OPEN_CALLS, gain->is_left_open},
        {KEY_END_MS, gain->values[MARKER_CALLS] * gain->end_ms},
    };

    for (uint32_t type = 0; type < machine->core_type_count; type++) {
        const uint64_t basis_ns = part_of(gain->values[MARKER_CPU_TIME_NS], times.shares[type]);
        struct key_count counts[MARKER_VALUE_LIMIT + COUNT_OF(quantities)] = {
            {KEY_TIME_NS, .count = basis_ns, .covered = basis_ns}};
        size_t count = 1;

        if (type != own_type && !basis_ns)
            continue;
        for (size_t i = 0; i < COUNT_OF(quantities); i++)
            counts[count++] = (struct key_count){(uint32_t)quantities[i][0],
                                                 .count = type == own_type ? quantities[i][1] : 0,
                                                 .covered = basis_ns};
        count += list_events(gain, &times, type, basis_ns, counts + count);
        breakdown_sum_add(sum, &gain->key, cpu_of_type(gain, machine, shown_cpus, type), counts,
                          count);
    }
}
