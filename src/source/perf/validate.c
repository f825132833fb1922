/*
 * A group that opens may never run: the kernel checks it against an empty PMU, while the NMI
 * watchdog or a hypervisor may hold counters. So each candidate is tried as a pinned group, which
 * is put on the counters at once or not at all.
 */
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf.h"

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

static bool runs(const struct perf_validator *validator, const struct perf_group *group)
{
    int *const fds = ARENA_NEW(validator->arena, int, group->count);
    const size_t bytes = PERF_VALUES_BYTES(group->count);
    size_t opened = 0;

    for (; opened < group->count; opened++) {
        fds[opened] = perf_open(group->members[opened].encoding, validator->context->target->mode,
                                &validator->location, opened ? fds[0] : -1);
        if (fds[opened] < 0)
            break;
    }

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

/* A copy with one more generic event, which only takes up a counter. */
static struct perf_group with_filler(struct arena *arena, const struct perf_group *group,
                                     enum perf_hw_id event)
{
    const struct encoding filler = {group->members[0].encoding->pmus, 1, PERF_TYPE_HARDWARE,
                                    .config = {event}};
    struct perf_group filled = {.multiplexed = group->multiplexed};

    for (size_t i = 0; i < group->count; i++)
        perf_group_append(arena, &filled, group->members[i]);
    perf_group_append(arena, &filled,
                      (struct perf_member){.encoding = ARENA_COPY(arena, &filler, 1)});
    return filled;
}

/*
 * A trial beside an idle sibling has all four counters, so two fillers stand in for the half that
 * the sibling will take away. The driver itself halves them for a lineup that has such an event.
 */
static bool runs_in_half(const struct perf_validator *validator, const struct perf_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (perf_halves_counters(validator->context->machine, group->members[i].encoding))
            return runs(validator, group);

    const struct perf_group one_more =
        with_filler(validator->arena, group, PERF_COUNT_HW_BRANCH_MISSES);
    const struct perf_group two_more =
        with_filler(validator->arena, &one_more, PERF_COUNT_HW_BRANCH_MISSES);

    return runs(validator, &two_more);
}

bool perf_group_fits(const struct perf_validator *validator, const struct perf_group *group)
{
    return has_right_leader(validator, group) &&
           (validator->halved ? runs_in_half(validator, group) : runs(validator, group));
}

/* Only one counter can count reference cycles, so lineups that all have them run one at a time. */
void perf_group_make_exclusive(const struct perf_validator *validator, struct perf_group *group)
{
    const struct perf_group filled =
        with_filler(validator->arena, group, PERF_COUNT_HW_REF_CPU_CYCLES);

    if (runs(validator, &filled))
        *group = filled;
}

size_t perf_free_counters(const struct source_context *context, const struct encoding *encoding,
                          uint32_t cpu)
{
    enum {
        MOST_COUNTERS = 64
    };
    struct perf_validator validator = {.arena = context->arena, .context = context};
    struct perf_group copies = {0};

    perf_validator_begin(&validator, cpu);
    do
        perf_group_append(validator.arena, &copies, (struct perf_member){.encoding = encoding});
    while (copies.count <= MOST_COUNTERS && runs(&validator, &copies));
    perf_validator_end(&validator);
    return copies.count - 1;
}
