#include "consumer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "accounting/schedule.h"
#include "percore/base/number.h"

#define SWEEP_PERIOD_NS (8 * NS_PER_S)

enum {
    MOST_CHARGES = 4096,
    MOST_ENDED_TASKS = 2048,
    PROBE_PAUSE_US = 50,
    PROBE_PAUSES = 40,
};

bool consumer_init(struct consumer *consumer, const struct target *target, uint32_t cpu_count,
                   size_t ring_bytes)
{
    const bool has_rings = rings_init(&consumer->rings, cpu_count, ring_bytes);

    accounting_init(&consumer->accounting, target, cpu_count);
    merge_init(&consumer->merge, &consumer->rings);
    consumer->cpu_counts = must_have(calloc(cpu_count, sizeof(*consumer->cpu_counts)));
    for (size_t i = 0; i < cpu_count; i++)
        consumer->cpu_counts[i] = (struct cpu_counts){&consumer->rings, .are_sampled = true};
    consumer->thread_counts.unclone_fd = -1;
    polling_init(&consumer->polling);
    return has_rings;
}

void consumer_free(struct consumer *consumer)
{
    thread_counts_free(&consumer->thread_counts);
    for (size_t i = 0; i < consumer->accounting.cpu_count; i++)
        cpu_counts_free(&consumer->cpu_counts[i]);
    free(consumer->cpu_counts);
    polling_free(&consumer->polling);
    merge_free(&consumer->merge);
    rings_free(&consumer->rings);
    accounting_free(&consumer->accounting);
}

void consumer_read(struct consumer *consumer, uint64_t until_ns)
{
    struct accounting *const accounting = &consumer->accounting;
    struct record record;

    merge_begin(&consumer->merge, until_ns);
    for (uint32_t number; merge_next(&consumer->merge, &number, &record);) {
        struct cpu_account *const cpu = &accounting->cpus[number];

        /* A report names its thread only by an id, which is about to be reused. */
        if (record.kind == RECORD_FORK && task_table_find(&accounting->tasks, record.subject.tid))
            thread_counts_collect(&consumer->thread_counts, accounting, record.time_ns);

        struct task *const task = schedule_follow(accounting, cpu, &record);

        cpu_counts_follow(&consumer->cpu_counts[number], accounting, cpu, task, &record);
        if (record.kind == RECORD_COUNTS && accounting->target->scope == SCOPE_TASK)
            thread_counts_follow_sample(&consumer->thread_counts, accounting, number, task,
                                        &record);
    }
    thread_counts_collect(&consumer->thread_counts, accounting, until_ns);
}

static bool lacks_runner(const struct cpu_account *cpu, const struct cpuset *stopped)
{
    return (cpu->mode == CPU_EXACT || cpu->mode == CPU_SWITCH_SAMPLES) &&
           (!cpu->running || schedule_is_lost(cpu)) &&
           !(stopped && cpuset_has(stopped, cpu->number));
}

/* Whoever wrote a CPU's next record has run since its last. Returns false if there is none yet. */
static bool peek_at_runner(struct consumer *consumer, struct cpu_account *cpu)
{
    struct record next;

    if (!merge_peek(&consumer->merge, cpu->number, &next))
        return false;
    if (!cpu->running && next.kind != RECORD_LOST)
        cpu->running = schedule_task(&consumer->accounting, cpu,
                                     next.kind == RECORD_SWITCH_IN ? next.subject : next.running);
    return true;
}

/* A thread that never leaves its CPU writes no record, so a timer must interrupt it once. */
static void learn_runners(struct consumer *consumer, const struct cpuset *stopped)
{
    struct accounting *const accounting = &consumer->accounting;
    bool waits = accounting->is_cpu_wide;

    for (int pauses = 0; waits && pauses <= PROBE_PAUSES; pauses++) {
        if (pauses)
            usleep(PROBE_PAUSE_US);
        waits = false;
        for (struct cpu_account *cpu = accounting->cpus;
             cpu < accounting->cpus + accounting->cpu_count; cpu++) {
            if (!lacks_runner(cpu, stopped) || peek_at_runner(consumer, cpu))
                continue;
            if (!pauses)
                rings_probe(&consumer->rings, cpu->number);
            waits |= !cpu->running;
        }
    }
}

/* What a CPU did after it went offline is unknown only if it is back. */
static void note_stop(struct accounting *accounting, struct cpu_account *cpu)
{
    if (cpu_online_stamp(cpu->number))
        schedule_lose(accounting, cpu);
    else
        schedule_change_mode(cpu, CPU_UNWATCHED, MAX(cpu->since_ns, 1));
}

void consumer_advance(struct consumer *consumer, uint64_t until_ns, const struct cpuset *stopped)
{
    struct accounting *const accounting = &consumer->accounting;

    consumer_read(consumer, until_ns);
    for (struct cpu_account *cpu = accounting->cpus; cpu < accounting->cpus + accounting->cpu_count;
         cpu++) {
        if (accounting->is_cpu_wide && stopped && cpuset_has(stopped, cpu->number))
            note_stop(accounting, cpu);
        schedule_apply_mode(accounting, cpu, until_ns);
    }
    learn_runners(consumer, stopped);
    for (struct cpu_account *cpu = accounting->cpus; cpu < accounting->cpus + accounting->cpu_count;
         cpu++)
        schedule_advance(accounting, cpu, until_ns);
}

static void sweep_if_due(struct consumer *consumer)
{
    struct accounting *const accounting = &consumer->accounting;
    const uint64_t now_ns = consumer->merge.until_ns;
    const size_t ended_count = accounting->tasks.ended_count;

    if (!ended_count ||
        (ended_count < MOST_ENDED_TASKS / 2 && now_ns - consumer->swept_ns < SWEEP_PERIOD_NS))
        return;
    for (size_t i = 0; i < accounting->cpu_count; i++)
        cpu_counts_keep_tasks(&consumer->cpu_counts[i]);
    thread_counts_keep_tasks(&consumer->thread_counts);
    accounting_sweep(accounting, now_ns);
    consumer->swept_ns = now_ns;
}

static bool misses_time(const struct accounting *accounting)
{
    for (size_t i = 0; i < accounting->cpu_count && !accounting->is_cpu_wide; i++)
        if (accounting->cpus[i].is_incomplete[THIS_INTERVAL] || accounting->cpus[i].was_polled)
            return true;
    return false;
}

static void flush(struct consumer *consumer, const struct interval_end *end,
                  struct breakdown_sum *sum)
{
    struct accounting *const accounting = &consumer->accounting;
    const bool polls_time = misses_time(accounting);

    polling_scan_if_due(&consumer->polling, accounting);
    if (polls_time)
        polling_add_missed_time(accounting);
    thread_counts_settle(&consumer->thread_counts, accounting, end, polls_time);
    polling_complete(&consumer->polling, accounting);
    accounting_flush(accounting, sum);
    sweep_if_due(consumer);
}

void consumer_flush(struct consumer *consumer, struct breakdown_sum *sum)
{
    flush(consumer, NULL, sum);
}

bool consumer_is_full(const struct consumer *consumer)
{
    return consumer->accounting.charges[THIS_INTERVAL].charge_count > MOST_CHARGES ||
           consumer->accounting.tasks.ended_count > MOST_ENDED_TASKS;
}

/*
 * Time ends at the sample's clock. Each group ends when the sampler read it, a little later, so the
 * records in between give counts to this interval and time to the next.
 */
void consumer_end_interval(struct consumer *consumer, const struct interval_end *end,
                           struct breakdown_sum *sum)
{
    struct accounting *const accounting = &consumer->accounting;

    for (size_t i = 0; i < accounting->cpu_count; i++)
        cpu_counts_expect_end(&consumer->cpu_counts[i], end->clock_ns);
    consumer_advance(consumer, end->clock_ns, end->hotplugged);
    accounting->interval = NEXT_INTERVAL;
    accounting->start_ns = accounting->start_ns ?: end->clock_ns;
    consumer_read(consumer, end->read_ns);
    learn_runners(consumer, end->hotplugged);
    for (size_t i = 0; i < accounting->cpu_count; i++)
        cpu_counts_end(&consumer->cpu_counts[i], accounting, &accounting->cpus[i], end->clock_ns);
    flush(consumer, end, sum);
    for (struct cpu_account *cpu = accounting->cpus; cpu < accounting->cpus + accounting->cpu_count;
         cpu++) {
        cpu->tick_count = 0;
        cpu->was_polled = cpu->mode == CPU_POLLED;
    }
}
