#include "accounting.h"

#include <stdlib.h>

#include "percore/base/heap.h"

void accounting_init(struct accounting *accounting, const struct target *target, uint32_t cpu_count)
{
    *accounting =
        (struct accounting){target, .cpu_count = cpu_count, .all_exact_since_ns = UINT64_MAX};
    task_table_init(&accounting->tasks);
    accounting->cpus = must_have(calloc(cpu_count, sizeof(*accounting->cpus)));
    for (uint32_t i = 0; i < cpu_count; i++) {
        struct cpu_account *const cpu = &accounting->cpus[i];

        cpu->number = i;
        cpu->exact_since_ns = UINT64_MAX;
        cpu->idle.kind = KEY_IDLE;
        for (enum key_owner owner = 0; owner < COUNT_OF(cpu->others); owner++)
            for (enum other_cause cause = 0; cause < OTHER_CAUSE_COUNT; cause++)
                cpu->others[owner][cause] = (struct task){KEY_OTHER, owner, .cause = cause};
    }
}

void accounting_free_notes(struct accounting *accounting)
{
    for (struct cpu_account *cpu = accounting->cpus; cpu < accounting->cpus + accounting->cpu_count;
         cpu++) {
        task_free_notes(&cpu->idle);
        for (enum key_owner owner = 0; owner < COUNT_OF(cpu->others); owner++)
            for (enum other_cause cause = 0; cause < OTHER_CAUSE_COUNT; cause++)
                task_free_notes(&cpu->others[owner][cause]);
    }
    TASK_TABLE_EACH(task, &accounting->tasks)
        task_free_notes(task);
}

void accounting_free(struct accounting *accounting)
{
    accounting_free_notes(accounting);
    for (size_t i = 0; i < INTERVAL_COUNT; i++)
        arena_free(&accounting->charges[i].arena);
    for (size_t i = 0; i < accounting->cpu_count; i++) {
        free(accounting->cpus[i].channels);
        free((void *)accounting->cpus[i].ticks);
    }
    free(accounting->cpus);
    task_table_free(&accounting->tasks);
}

struct charge *accounting_charge(struct accounting *accounting, enum interval interval,
                                 struct task *task, const struct cpu_account *cpu)
{
    struct interval_charges *const all = &accounting->charges[interval];
    struct charge *charge = task->charges[interval];

    while (charge && charge->cpu != cpu->number)
        charge = charge->next;
    if (charge)
        return charge;
    if (!task->charges[interval])
        *ARENA_PUSH(&all->arena, all->tasks, all->task_count) = task;
    charge = arena_alloc(&all->arena, 1,
                         sizeof(*charge) +
                             (TASK_QUANTITY_COUNT + cpu->channel_count) * sizeof(*charge->counts));
    charge->next = task->charges[interval];
    charge->cpu = cpu->number;
    all->charge_count++;
    return task->charges[interval] = charge;
}

bool accounting_counts(const struct accounting *accounting, const struct task *task)
{
    return task && (accounting->target->scope == SCOPE_SYSTEM || task->owner == OWNER_WORKLOAD);
}

struct task *accounting_other(const struct accounting *accounting, struct cpu_account *cpu,
                              enum other_cause cause)
{
    return &cpu->others[accounting->target->scope == SCOPE_SYSTEM ? OWNER_OTHERS : OWNER_WORKLOAD]
                       [cause];
}

size_t accounting_place_channel(struct cpu_account *cpu, uint32_t counter)
{
    size_t index = 0;

    while (index < cpu->channel_count && cpu->channels[index].counter != counter)
        index++;
    if (index == cpu->channel_count)
        *HEAP_PUSH(cpu->channels, cpu->channel_count) = (struct cpu_channel){.counter = counter};
    return TASK_QUANTITY_COUNT + index;
}

/* Whether a count of 0 would be a measured value, for all of the task's time. */
static bool is_always_known(const struct accounting *accounting, const struct cpu_account *cpu,
                            const struct task *task, size_t place)
{
    if (place < TASK_QUANTITY_COUNT)
        return place == KEY_TIME_NS || (place <= KEY_PREEMPTIONS && task->kind == KEY_THREAD);

    const struct cpu_channel *const channel = &cpu->channels[place - TASK_QUANTITY_COUNT];

    /* Where tasks are hidden, idle time is known from /proc, but not what was counted in it. */
    if (!accounting_counts(accounting, task) || (task->kind == KEY_IDLE && accounting->hides_tasks))
        return false;
    return task->kind == KEY_OTHER ? channel->adds_up : channel->covers_all;
}

/* Moves the counts that are known to the front, and returns their number. */
static size_t finish_counts(const struct accounting *accounting, const struct task *task,
                            struct charge *charge)
{
    const struct cpu_account *const cpu = &accounting->cpus[charge->cpu];
    const uint64_t time_ns = charge->counts[KEY_TIME_NS].count;
    size_t known = 0;

    for (size_t i = 0; i < TASK_QUANTITY_COUNT + cpu->channel_count; i++) {
        struct key_count count = charge->counts[i];
        const bool is_quantity = i < TASK_QUANTITY_COUNT;

        if (is_always_known(accounting, cpu, task, i) || (is_quantity && count.count))
            count.covered = time_ns;
        else if (!count.count && !count.covered && !(count.estimates & ESTIMATE_UNSCALED))
            continue;
        count.counter = is_quantity ? (uint32_t)i : cpu->channels[i - TASK_QUANTITY_COUNT].counter;
        if (cpu->is_incomplete[THIS_INTERVAL] && task->kind != KEY_OTHER)
            count.estimates |= ESTIMATE_INCOMPLETE;
        if (i == KEY_TIME_NS && charge->lacks_exit)
            count.estimates |= ESTIMATE_INCOMPLETE;
        charge->counts[known++] = count;
    }
    return known;
}

void accounting_flush(struct accounting *accounting, struct breakdown_sum *sum)
{
    struct interval_charges *const done = &accounting->charges[THIS_INTERVAL];
    struct interval_charges *const next = &accounting->charges[NEXT_INTERVAL];

    for (size_t i = 0; i < done->task_count; i++) {
        struct task *const task = done->tasks[i];
        const struct key key = task_key(task);

        for (struct charge *charge = task->charges[THIS_INTERVAL]; charge; charge = charge->next)
            breakdown_sum_add(sum, &key, charge->cpu, charge->counts,
                              finish_counts(accounting, task, charge));
        task->charges[THIS_INTERVAL] = NULL;
    }
    for (size_t i = 0; i < next->task_count; i++) {
        next->tasks[i]->charges[THIS_INTERVAL] = next->tasks[i]->charges[NEXT_INTERVAL];
        next->tasks[i]->charges[NEXT_INTERVAL] = NULL;
    }
    arena_free(&done->arena);
    *done = *next;
    *next = (struct interval_charges){0};
    for (size_t i = 0; i < accounting->cpu_count && accounting->interval == NEXT_INTERVAL; i++) {
        bool *const is_incomplete = accounting->cpus[i].is_incomplete;

        is_incomplete[THIS_INTERVAL] = is_incomplete[NEXT_INTERVAL];
        is_incomplete[NEXT_INTERVAL] = false;
    }
    accounting->interval = THIS_INTERVAL;
}

void accounting_sweep(struct accounting *accounting, uint64_t now_ns)
{
    const struct interval_charges *const open = &accounting->charges[THIS_INTERVAL];

    for (size_t i = 0; i < open->task_count; i++)
        open->tasks[i]->is_kept = true;
    for (const struct cpu_account *cpu = accounting->cpus;
         cpu < accounting->cpus + accounting->cpu_count; cpu++) {
        if (cpu->running)
            cpu->running->is_kept = true;
        if (cpu->first_guess)
            cpu->first_guess->is_kept = true;
        if (cpu->dying)
            cpu->dying->is_kept = true;
        for (size_t i = 0; i < cpu->tick_count; i++)
            cpu->ticks[i]->is_kept = true;
    }
    task_table_sweep(&accounting->tasks, now_ns);
}
