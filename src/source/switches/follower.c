#include "follower.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "tally/schedule.h"

#define SWEEP_PERIOD_NS (8 * NS_PER_S)

enum {
    MOST_CHARGES = 4096,
    MOST_ENDED_TASKS = 2048,
    PROBE_PAUSE_US = 50,
    PROBE_PAUSES = 40,
};

bool follower_init(struct follower *follower, const struct target *target, uint32_t cpu_count,
                   size_t ring_bytes)
{
    const bool has_rings = rings_init(&follower->rings, cpu_count, ring_bytes);

    tally_init(&follower->tally, target, cpu_count);
    merge_init(&follower->merge, &follower->rings);
    follower->cpu_counts = must_have(calloc(cpu_count, sizeof(*follower->cpu_counts)));
    for (size_t i = 0; i < cpu_count; i++)
        follower->cpu_counts[i] = (struct cpu_counts){&follower->rings, .are_sampled = true};
    follower->thread_counts.unclone_fd = -1;
    polling_init(&follower->polling);
    return has_rings;
}

void follower_free(struct follower *follower)
{
    thread_counts_free(&follower->thread_counts);
    for (size_t i = 0; i < follower->tally.cpu_count; i++)
        cpu_counts_free(&follower->cpu_counts[i]);
    free(follower->cpu_counts);
    polling_free(&follower->polling);
    merge_free(&follower->merge);
    rings_free(&follower->rings);
    tally_free(&follower->tally);
}

void follower_read(struct follower *follower, uint64_t until_ns)
{
    struct tally *const tally = &follower->tally;
    struct record record;

    merge_begin(&follower->merge, until_ns);
    for (uint32_t number; merge_next(&follower->merge, &number, &record);) {
        struct cpu_account *const cpu = &tally->cpus[number];

        /* A report names its thread only by an id, which is about to be reused. */
        if (record.kind == RECORD_FORK && task_table_find(&tally->tasks, record.subject.tid))
            thread_counts_collect(&follower->thread_counts, tally, record.time_ns);

        struct task *const task = schedule_follow(tally, cpu, &record);

        cpu_counts_follow(&follower->cpu_counts[number], tally, cpu, task, &record);
        if (record.kind == RECORD_COUNTS && tally->target->scope == SCOPE_TASK)
            thread_counts_follow_sample(&follower->thread_counts, tally, number, task, &record);
    }
    thread_counts_collect(&follower->thread_counts, tally, until_ns);
}

static bool lacks_runner(const struct cpu_account *cpu, const struct cpuset *stopped)
{
    return (cpu->mode == CPU_EXACT || cpu->mode == CPU_QUIET) &&
           (!cpu->running || schedule_is_lost(cpu)) &&
           !(stopped && cpuset_has(stopped, cpu->number));
}

/* Whoever wrote a CPU's next record has run since its last. Returns false if there is none yet. */
static bool peek_at_runner(struct follower *follower, struct cpu_account *cpu)
{
    struct record next;

    if (!merge_peek(&follower->merge, cpu->number, &next))
        return false;
    if (!cpu->running && next.kind != RECORD_LOST)
        cpu->running = schedule_task(&follower->tally, cpu,
                                     next.kind == RECORD_SWITCH_IN ? next.subject : next.running);
    return true;
}

/* A thread that never leaves its CPU writes no record, so a timer must interrupt it once. */
static void learn_runners(struct follower *follower, const struct cpuset *stopped)
{
    struct tally *const tally = &follower->tally;
    bool waits = tally->is_cpu_wide;

    for (int pauses = 0; waits && pauses <= PROBE_PAUSES; pauses++) {
        if (pauses)
            usleep(PROBE_PAUSE_US);
        waits = false;
        for (struct cpu_account *cpu = tally->cpus; cpu < tally->cpus + tally->cpu_count; cpu++) {
            if (!lacks_runner(cpu, stopped) || peek_at_runner(follower, cpu))
                continue;
            if (!pauses)
                rings_probe(&follower->rings, cpu->number);
            waits |= !cpu->running;
        }
    }
}

/* What a CPU did after it went offline is unknown only if it is back. */
static void note_stop(struct tally *tally, struct cpu_account *cpu)
{
    if (cpu_online_stamp(cpu->number))
        schedule_lose(tally, cpu);
    else
        schedule_change_mode(cpu, CPU_UNWATCHED, MAX(cpu->since_ns, 1));
}

void follower_advance(struct follower *follower, uint64_t until_ns, const struct cpuset *stopped)
{
    struct tally *const tally = &follower->tally;

    follower_read(follower, until_ns);
    for (struct cpu_account *cpu = tally->cpus; cpu < tally->cpus + tally->cpu_count; cpu++) {
        if (tally->is_cpu_wide && stopped && cpuset_has(stopped, cpu->number))
            note_stop(tally, cpu);
        schedule_apply_mode(tally, cpu, until_ns);
    }
    learn_runners(follower, stopped);
    for (struct cpu_account *cpu = tally->cpus; cpu < tally->cpus + tally->cpu_count; cpu++)
        schedule_advance(tally, cpu, until_ns);
}

static void sweep_if_due(struct follower *follower)
{
    struct tally *const tally = &follower->tally;
    const uint64_t now_ns = follower->merge.until_ns;
    const size_t ended_count = tally->tasks.ended_count;

    if (!ended_count ||
        (ended_count < MOST_ENDED_TASKS / 2 && now_ns - follower->swept_ns < SWEEP_PERIOD_NS))
        return;
    for (size_t i = 0; i < tally->cpu_count; i++)
        cpu_counts_keep_tasks(&follower->cpu_counts[i]);
    thread_counts_keep_tasks(&follower->thread_counts);
    tally_sweep(tally, now_ns);
    follower->swept_ns = now_ns;
}

static bool misses_time(const struct tally *tally)
{
    for (size_t i = 0; i < tally->cpu_count && !tally->is_cpu_wide; i++)
        if (tally->cpus[i].is_incomplete[THIS_INTERVAL] || tally->cpus[i].was_polled)
            return true;
    return false;
}

static void flush(struct follower *follower, const struct interval_end *end,
                  struct breakdown_sum *sum)
{
    struct tally *const tally = &follower->tally;
    const bool polls_time = misses_time(tally);

    polling_scan_if_due(&follower->polling, tally);
    if (polls_time)
        polling_add_missed_time(tally);
    thread_counts_settle(&follower->thread_counts, tally, end, polls_time);
    polling_complete(&follower->polling, tally);
    tally_flush(tally, sum);
    sweep_if_due(follower);
}

void follower_flush(struct follower *follower, struct breakdown_sum *sum)
{
    flush(follower, NULL, sum);
}

bool follower_is_full(const struct follower *follower)
{
    return follower->tally.charges[THIS_INTERVAL].charge_count > MOST_CHARGES ||
           follower->tally.tasks.ended_count > MOST_ENDED_TASKS;
}

/*
 * Time ends at the sample's clock. Each group ends when the sampler read it, a little later, so the
 * records in between give counts to this interval and time to the next.
 */
void follower_end_interval(struct follower *follower, const struct interval_end *end,
                           struct breakdown_sum *sum)
{
    struct tally *const tally = &follower->tally;

    for (size_t i = 0; i < tally->cpu_count; i++)
        cpu_counts_expect_end(&follower->cpu_counts[i], end->clock_ns);
    follower_advance(follower, end->clock_ns, end->hotplugged);
    tally->interval = NEXT_INTERVAL;
    follower_read(follower, end->read_ns);
    learn_runners(follower, end->hotplugged);
    for (size_t i = 0; i < tally->cpu_count; i++)
        cpu_counts_end(&follower->cpu_counts[i], tally, &tally->cpus[i], end->clock_ns);
    flush(follower, end, sum);
    for (struct cpu_account *cpu = tally->cpus; cpu < tally->cpus + tally->cpu_count; cpu++) {
        cpu->tick_count = 0;
        cpu->was_polled = cpu->mode == CPU_POLLED;
    }
}
