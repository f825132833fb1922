/*
 * A group that opens may never run: the kernel checks it against an empty PMU, while the NMI
 * watchdog or a hypervisor may hold counters. So each candidate is tried as a pinned group, which
 * is put on the counters at once or not at all.
 */
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf.h"

void trial_begin_on_cpu(struct trial *trial, uint32_t cpu)
{
    const bool own_thread = trial->setting->target->scope == SCOPE_TASK;
    struct cpuset there = {0};

    trial->site = (struct perf_site){.pid = own_thread ? 0 : -1, .cpu = (int)cpu, .pinned = true};
    cpuset_add(&there, cpu);
    affinity_get(0, &trial->affinity);
    if (own_thread && !affinity_set(0, &there))
        trial->site.cpu = -1;
}

void trial_end_on_cpu(const struct trial *trial)
{
    if (trial->site.pid == 0)
        affinity_set(0, &trial->affinity);
}

static bool runs(const struct trial *trial, const struct lineup *lineup)
{
    int *const fds = ARENA_NEW(trial->arena, int, lineup->count);
    const size_t bytes = PERF_VALUES_BYTES(lineup->count);
    size_t opened = 0;

    for (; opened < lineup->count; opened++) {
        fds[opened] = perf_open(lineup->members[opened].encoding, trial->setting->target->mode,
                                &trial->site, opened ? fds[0] : -1);
        if (fds[opened] < 0)
            break;
    }

    const bool ran = opened == lineup->count && ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
                     read(fds[0], arena_alloc(trial->arena, bytes, 1), bytes) == (ssize_t)bytes;

    for (size_t i = 0; i < opened; i++)
        close(fds[i]);
    return ran;
}

/* The kernel counts each top-down event in the mode of its leader, whatever its own is. */
static bool has_right_leader(const struct trial *trial, const struct lineup *lineup)
{
    for (size_t i = 1; i < lineup->count; i++) {
        const struct encoding *const wanted = lineup->members[i].encoding->leader;

        if (wanted &&
            !perf_same_event(wanted, lineup->members[0].encoding, trial->setting->target->mode))
            return false;
    }
    return true;
}

/* A copy with one more generic event, which only takes up a counter. */
static struct lineup with_filler(struct arena *arena, const struct lineup *lineup,
                                 enum perf_hw_id event)
{
    const struct encoding filler = {lineup->members[0].encoding->pmus, 1, PERF_TYPE_HARDWARE,
                                    .config = {event}};
    struct lineup filled = {.takes_turns = lineup->takes_turns};

    for (size_t i = 0; i < lineup->count; i++)
        lineup_append(arena, &filled, lineup->members[i]);
    lineup_append(arena, &filled, (struct member){.encoding = ARENA_COPY(arena, &filler, 1)});
    return filled;
}

/*
 * A trial beside an idle sibling has all four counters, so two fillers stand in for the half that
 * the sibling will take away. The driver itself halves them for a lineup that has such an event.
 */
static bool runs_in_half(const struct trial *trial, const struct lineup *lineup)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (perf_halves_counters(trial->setting->machine, lineup->members[i].encoding))
            return runs(trial, lineup);

    const struct lineup one_more = with_filler(trial->arena, lineup, PERF_COUNT_HW_BRANCH_MISSES);
    const struct lineup two_more =
        with_filler(trial->arena, &one_more, PERF_COUNT_HW_BRANCH_MISSES);

    return runs(trial, &two_more);
}

bool trial_fits(const struct trial *trial, const struct lineup *lineup)
{
    return has_right_leader(trial, lineup) &&
           (trial->halved ? runs_in_half(trial, lineup) : runs(trial, lineup));
}

/* Only one counter can count reference cycles, so lineups that all have them run one at a time. */
void trial_keep_apart(const struct trial *trial, struct lineup *lineup)
{
    const struct lineup filled = with_filler(trial->arena, lineup, PERF_COUNT_HW_REF_CPU_CYCLES);

    if (runs(trial, &filled))
        *lineup = filled;
}

size_t perf_free_counters(const struct source_context *setting, const struct encoding *encoding,
                          uint32_t cpu)
{
    enum {
        MOST_COUNTERS = 64
    };
    struct trial trial = {.arena = setting->arena, .setting = setting};
    struct lineup copies = {0};

    trial_begin_on_cpu(&trial, cpu);
    do
        lineup_append(trial.arena, &copies, (struct member){.encoding = encoding});
    while (copies.count <= MOST_COUNTERS && runs(&trial, &copies));
    trial_end_on_cpu(&trial);
    return copies.count - 1;
}
