#include "validate.h"

#include <sys/ioctl.h>
#include <unistd.h>

/*
 * From Sandy Bridge to Haswell, the events 0xd0 to 0xd3 (retired loads and stores) leak into the
 * counters of the core's other thread. Linux works around that by halving the counters.
 */
bool perf_halves_counters(const struct machine *machine, const struct encoding *encoding)
{
    static const char models[] = "\x2a\x2d\x3a\x3e\x3c\x3f\x45\x46";
    const uint8_t low_byte = (uint8_t)encoding->config[0];

    if (!machine_is_intel_model(machine, models) || !machine->smt ||
        encoding->pmus[0]->kind != PMU_CORE)
        return false;
    if (encoding->type == PERF_TYPE_HW_CACHE)
        return (low_byte == PERF_COUNT_HW_CACHE_L1D || low_byte == PERF_COUNT_HW_CACHE_DTLB) &&
               encoding->config[0] >> 16 == PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    return low_byte >= 0xd0 && low_byte <= 0xd3;
}

void perf_validator_begin(struct perf_validator *validator, uint32_t cpu)
{
    const bool own_thread = validator->context->target->scope == SCOPE_TASK;
    struct cpuset there = {0};

    validator->location =
        (struct perf_location){.pid = own_thread ? 0 : -1, .cpu = (int)cpu, .pinned = true};
    cpuset_add(&there, cpu);
    affinity_get(0, &validator->affinity);
    if (own_thread && !affinity_set(0, &there))
        validator->location.cpu = -1;
}

void perf_validator_end(const struct perf_validator *validator)
{
    if (validator->location.pid == 0)
        affinity_set(0, &validator->affinity);
}

bool perf_group_runs(const struct perf_validator *validator, const struct perf_group *group)
{
    int *const fds = ARENA_NEW(validator->arena, int, group->count);
    const size_t bytes = PERF_VALUES_BYTES(group->count);
    const size_t opened =
        perf_group_open(group, validator->context->target->mode, &validator->location, fds);
    const bool ran = opened == group->count && ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
                     read(fds[0], arena_alloc(validator->arena, bytes, 1), bytes) == (ssize_t)bytes;

    for (size_t i = 0; i < opened; i++)
        close(fds[i]);
    return ran;
}

/* The kernel counts each top-down event in the mode of its leader, whatever its own is. */
static bool has_right_leader(const struct perf_validator *validator, const struct perf_group *group)
{
    for (size_t i = 1; i < group->count; i++) {
        const struct encoding *const wanted = group->members[i].encoding->leader;

        if (wanted &&
            !perf_same_event(wanted, group->members[0].encoding, validator->context->target->mode))
            return false;
    }
    return true;
}

/* Returns a copy of the group with further generic events, which only take up counters. */
static struct perf_group with_fillers(struct arena *arena, const struct perf_group *group,
                                      enum perf_hw_id event, size_t count)
{
    const struct encoding filler = {group->members[0].encoding->pmus, 1, PERF_TYPE_HARDWARE,
                                    .config = {event}};
    struct perf_group filled = {.multiplexed = group->multiplexed};

    for (size_t i = 0; i < group->count; i++)
        perf_group_append(arena, &filled, group->members[i]);
    for (size_t i = 0; i < count; i++)
        perf_group_append(arena, &filled,
                          (struct perf_member){.encoding = ARENA_COPY(arena, &filler, 1)});
    return filled;
}

/*
 * While the other thread is idle, a group gets all four counters. So two fillers stand in for the
 * half that it will lose. If the group has a halving event, the driver applies the limit itself.
 */
static bool runs_in_half(const struct perf_validator *validator, const struct perf_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (perf_halves_counters(validator->context->machine, group->members[i].encoding))
            return validator->runs(validator, group);

    const struct perf_group filled =
        with_fillers(validator->arena, group, PERF_COUNT_HW_BRANCH_MISSES, 2);

    return validator->runs(validator, &filled);
}

bool perf_group_fits(const struct perf_validator *validator, const struct perf_group *group)
{
    return has_right_leader(validator, group) &&
           (validator->halved ? runs_in_half(validator, group) : validator->runs(validator, group));
}

/* Only one counter can count reference cycles, so groups that all have them run one at a time. */
void perf_group_make_exclusive(const struct perf_validator *validator, struct perf_group *group)
{
    const struct perf_group filled =
        with_fillers(validator->arena, group, PERF_COUNT_HW_REF_CPU_CYCLES, 1);

    if (validator->runs(validator, &filled))
        *group = filled;
}
