#include "schedule.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/number.h"

/* A longer time for a switch's samples means that the hypervisor took the CPU away. */
#define LONGEST_SAMPLING_NS (100 * NS_PER_US)

enum {
    COST_SMOOTHING = 32, /* about this many switches are in the mean */
};

struct task *schedule_task(struct accounting *accounting, struct cpu_account *cpu,
                           struct task_id id)
{
    struct task *const others = cpu->others[OWNER_OTHERS];

    if (id.tid == 0)
        return accounting->hides_tasks ? &others[OTHER_HIDDEN] : &cpu->idle;
    /* In a pid namespace, a reaped task may be any from outside, whose exit leaves no record. */
    if (id.tid < 0 || id.pid <= 0)
        return accounting->hides_tasks ? &others[OTHER_HIDDEN] : cpu->dying ?: &others[OTHER_UNSEEN];
    return task_table_get(&accounting->tasks, id);
}

bool schedule_is_lost(const struct cpu_account *cpu)
{
    return cpu->running == &cpu->others[OWNER_OTHERS][OTHER_LOST];
}

static void set_exact_since(struct accounting *accounting, struct cpu_account *cpu,
                            uint64_t time_ns)
{
    cpu->exact_since_ns = cpu->mode == CPU_EXACT ? time_ns : UINT64_MAX;
    accounting->all_exact_since_ns = 0;
    for (size_t i = 0; i < accounting->cpu_count; i++)
        if (accounting->cpus[i].is_online)
            accounting->all_exact_since_ns =
                MAX(accounting->all_exact_since_ns, accounting->cpus[i].exact_since_ns);
}

/* Once the list is full, a tick takes the place of another, which its time picks at random. */
static void add_tick(struct cpu_account *cpu, struct task *task, uint64_t time_ns)
{
    if (!cpu->ticks)
        cpu->ticks = must_have(calloc(MOST_TICKS, sizeof(struct task *)));
    cpu->ticks[cpu->tick_count < MOST_TICKS ? cpu->tick_count++ : time_ns % MOST_TICKS] = task;
}

static void charge_time(struct accounting *accounting, struct cpu_account *cpu, uint64_t time_ns)
{
    const uint64_t gain_ns = time_ns - MIN(cpu->since_ns, time_ns);

    cpu->since_ns += gain_ns;
    if (!gain_ns || cpu->mode == CPU_UNWATCHED || cpu->mode == CPU_POLLED)
        return;
    /* The timer may miss a thread altogether, so even its exact part of this time is not all. */
    cpu->is_incomplete[accounting->interval] |= schedule_is_lost(cpu) || cpu->mode == CPU_SAMPLED;
    /* Between the workload's own records, the CPU may have run anyone or nobody. */
    if (!accounting->is_cpu_wide && (!cpu->running || schedule_is_lost(cpu)))
        return;

    struct task *const task = cpu->running ?: &cpu->others[OWNER_OTHERS][OTHER_UNSEEN];
    struct key_count *const counts =
        accounting_charge(accounting, accounting->interval, task, cpu)->counts;

    counts[KEY_TIME_NS].count += gain_ns;
    if (cpu->mode == CPU_SAMPLED)
        counts[KEY_TIME_NS].estimates |= ESTIMATE_SAMPLED;
    /* The ticks that were lost must get their share of the counts too. */
    for (uint64_t i = 0; cpu->mode == CPU_SAMPLED && schedule_is_lost(cpu) &&
                         i < MIN(gain_ns / STORM_TICK_NS, MOST_TICKS);
         i++)
        add_tick(cpu, accounting_other(accounting, cpu, OTHER_LOST), time_ns + i);
    if (cpu->mode != CPU_EXACT)
        counts[KEY_PREEMPTIONS].estimates |= ESTIMATE_POLLED;
}

void schedule_change_mode(struct cpu_account *cpu, enum cpu_mode mode, uint64_t time_ns)
{
    cpu->next_mode = mode;
    cpu->change_ns = time_ns;
}

void schedule_apply_mode(struct accounting *accounting, struct cpu_account *cpu, uint64_t time_ns)
{
    if (!cpu->change_ns || cpu->change_ns > time_ns)
        return;
    charge_time(accounting, cpu, cpu->change_ns);
    /* In a storm, the last thread that is known stands in until the first tick. */
    if (cpu->next_mode != CPU_SAMPLED &&
        !(cpu->mode == CPU_EXACT && cpu->next_mode == CPU_SWITCH_SAMPLES))
        cpu->running = cpu->first_guess;
    cpu->first_guess = NULL;
    cpu->was_polled |= cpu->next_mode == CPU_POLLED;
    cpu->mode = cpu->next_mode;
    set_exact_since(accounting, cpu, cpu->change_ns);
    cpu->change_ns = 0;
}

void schedule_advance(struct accounting *accounting, struct cpu_account *cpu, uint64_t time_ns)
{
    schedule_apply_mode(accounting, cpu, time_ns);
    charge_time(accounting, cpu, time_ns);
}

void schedule_lose(struct accounting *accounting, struct cpu_account *cpu)
{
    accounting->tasks.losses++;
    cpu->running = &cpu->others[OWNER_OTHERS][OTHER_LOST];
    set_exact_since(accounting, cpu, UINT64_MAX);
}

/* Whether a record's id can be that of a task. An exec from a later thread swaps two tids. */
static bool may_be(const struct task *task, struct task_id id)
{
    return task && task->kind == KEY_THREAD &&
           (id.tid == REAPED_ID || (id.pid == task->process->pid && id.tid == task->tid) ||
            (id.pid == task->process->pid && id.tid == id.pid));
}

/* Returns the task that wrote a record, and learns from that who runs. */
static struct task *identify(struct accounting *accounting, struct cpu_account *cpu,
                             const struct record *record)
{
    const bool follows = cpu->mode == CPU_EXACT && record->kind != RECORD_SWITCH_IN;
    struct task *const task = follows && may_be(cpu->running, record->running)
                                  ? cpu->running
                                  : schedule_task(accounting, cpu, record->running);

    if (schedule_is_lost(cpu)) {
        charge_time(accounting, cpu, record->time_ns);
        cpu->running = NULL;
        set_exact_since(accounting, cpu, record->time_ns);
    }
    /* A group's sample may come after the one that told of the switch. */
    if (cpu->mode == CPU_EXACT ? record->kind != RECORD_SWITCH_IN
                               : cpu->mode == CPU_SWITCH_SAMPLES && record->kind != RECORD_COUNTS)
        cpu->running = task;
    if (record->cgroup_id && record->cgroup_id != task->cgroup_id) {
        task->cgroup_id = record->cgroup_id;
        task->has_moved = true;
    }
    task->seen_ns = record->time_ns;
    return task;
}

static void arrive(struct accounting *accounting, struct cpu_account *cpu, struct task *task,
                   uint64_t time_ns)
{
    cpu->running = task;
    cpu->arrived_ns = time_ns;
    if (task->kind != KEY_THREAD)
        return;

    struct charge *const charge = accounting_charge(accounting, accounting->interval, task, cpu);
    /* Meanwhile it may have run on a CPU that gives no records. */
    const uint64_t known_since_ns =
        task->runnable_cpu == cpu->number ? cpu->exact_since_ns : accounting->all_exact_since_ns;

    if (task->runnable_ns && task->runnable_ns >= known_since_ns) {
        const uint64_t from_ns = MAX(task->runnable_ns, accounting->start_ns);

        /* The kernel's total also has the part from before the start. */
        task->totals.counts[KEY_WAIT_NS] += from_ns - task->runnable_ns;
        charge->counts[KEY_WAIT_NS].count += time_ns - MIN(from_ns, time_ns);
    } else {
        charge->wakeups++;
    }
    task->runnable_ns = 0;
    task->seen_ns = time_ns;
}

static void leave(struct accounting *accounting, struct cpu_account *cpu,
                  const struct record *record)
{
    struct task *const task = cpu->running;
    struct charge *const charge = accounting_charge(accounting, accounting->interval, task, cpu);
    const bool was_preempted = record->was_preempted && task->kind == KEY_THREAD;

    charge_time(accounting, cpu, record->time_ns);
    charge->counts[KEY_SWITCHES].count++;
    charge->counts[KEY_PREEMPTIONS].count += was_preempted;
    charge->wakeups += record->kind == RECORD_LEAVING;
    task->runnable_ns = was_preempted ? record->time_ns : 0;
    task->runnable_cpu = cpu->number;
    if (task->has_ended && was_preempted)
        cpu->dying = task;
    cpu->running = NULL;
    cpu->switch_count++;
}

/* The kernel samples the groups just before it writes the switch record. */
static void time_samples(struct cpu_account *cpu, uint64_t time_ns)
{
    const uint64_t cost_ns = cpu->first_sample_ns ? time_ns - cpu->first_sample_ns : 0;

    if (cost_ns < LONGEST_SAMPLING_NS)
        cpu->sampling_cost_ns =
            (cpu->sampling_cost_ns * (COST_SMOOTHING - 1) + cost_ns) / COST_SMOOTHING;
    cpu->first_sample_ns = 0;
}

/*
 * Where only the workload gives records, the time from a preemption to another thread's start is
 * what the kernel takes to exchange their counters. A stranger may run in between, so the least
 * counts.
 */
static void time_exchange(struct cpu_account *cpu, const struct task *task,
                          const struct record *record)
{
    const uint64_t cost_ns = record->time_ns - cpu->preempted_ns;

    if (record->kind == RECORD_SWITCH_IN && task->runnable_ns != cpu->preempted_ns &&
        cost_ns < LONGEST_SAMPLING_NS)
        cpu->sampling_cost_ns = MIN(cost_ns, cpu->sampling_cost_ns + cost_ns / COST_SMOOTHING);
    cpu->preempted_ns = record->was_preempted ? record->time_ns : 0;
}

static void follow_switch(struct accounting *accounting, struct cpu_account *cpu, struct task *task,
                          const struct record *record)
{
    if (!accounting->is_cpu_wide)
        time_exchange(cpu, task, record);
    else if (record->kind == RECORD_SWITCH_OUT)
        time_samples(cpu, record->time_ns);
    if (record->kind == RECORD_SWITCH_OUT) {
        leave(accounting, cpu, record);
        if (record->has_subject)
            arrive(accounting, cpu, schedule_task(accounting, cpu, record->subject),
                   record->time_ns);
    } else if (!record->has_subject || !cpu->running) {
        cpu->running = record->has_subject ? schedule_task(accounting, cpu, record->subject) : NULL;
        charge_time(accounting, cpu, record->time_ns);
        arrive(accounting, cpu, task, record->time_ns);
    } else if (cpu->running != task &&
               !may_be(cpu->running,
                       record->running)) { /* The outgoing thread has left no record. */
        leave(accounting, cpu, record);
        arrive(accounting, cpu, task, record->time_ns);
    }
}

static void follow_tick(struct accounting *accounting, struct cpu_account *cpu, struct task *task,
                        uint64_t time_ns)
{
    cpu->running = task;
    charge_time(accounting, cpu, time_ns);
    add_tick(cpu, task, time_ns);
}

static void follow_exit(struct accounting *accounting, struct cpu_account *cpu, struct task *task,
                        const struct record *record)
{
    task_table_end(&accounting->tasks, task);
    cpu->dying = task;
    if (!accounting->is_cpu_wide && cpu->mode == CPU_EXACT) { /* Its events end here. */
        leave(accounting, cpu, record);
        accounting_charge(accounting, accounting->interval, task, cpu)->lacks_exit =
            task->tid == task->process->pid;
    }
    if (cpu->mode == CPU_POLLED) /* Its time since /proc was last read goes to `other`. */
        accounting_charge(accounting, accounting->interval, task, cpu)
            ->counts[KEY_TIME_NS]
            .estimates |= ESTIMATE_INCOMPLETE;
}

static void follow_task(struct accounting *accounting, struct cpu_account *cpu, struct task *task,
                        const struct record *record)
{
    struct task_table *const table = &accounting->tasks;
    struct task *subject = task;

    if (record->subject.tid <= 0 || record->subject.pid <= 0)
        return;
    if (record->kind == RECORD_FORK) {
        subject = task_table_fork(table, task, record->subject);
        subject->runnable_ns = record->time_ns;
        subject->runnable_cpu = NO_CPU;
    } else if (record->kind == RECORD_EXEC) {
        subject = task_table_exec(table, task, record->subject);
        subject->cgroup_read_ns = 0;
        cpu->running = cpu->running == task ? subject : cpu->running;
    } else if (record->kind == RECORD_RENAME) {
        subject = task_table_get(table, record->subject);
    } else if (task->kind == KEY_THREAD) {
        follow_exit(accounting, cpu, task, record);
    }
    if (record->kind == RECORD_EXEC || record->kind == RECORD_RENAME)
        task_set_name(table, subject, record->name);
    subject->seen_ns = record->time_ns;
}

struct task *schedule_follow(struct accounting *accounting, struct cpu_account *cpu,
                             const struct record *record)
{
    schedule_apply_mode(accounting, cpu, record->time_ns);
    if (record->kind == RECORD_LOST) {
        schedule_lose(accounting, cpu);
        return cpu->running;
    }
    /* The workload's first record need not be a switch: its events start at its exec. */
    if (!accounting->is_cpu_wide && !cpu->running)
        charge_time(accounting, cpu, record->time_ns);

    struct task *const task = identify(accounting, cpu, record);

    if (record->kind == RECORD_SWITCH_OUT || record->kind == RECORD_SWITCH_IN) {
        if (cpu->mode == CPU_EXACT)
            follow_switch(accounting, cpu, task, record);
    } else if (record->kind == RECORD_LEAVING && cpu->mode == CPU_SWITCH_SAMPLES) {
        leave(accounting, cpu, record);
    } else if (record->kind == RECORD_TICK && cpu->mode == CPU_SAMPLED) {
        follow_tick(accounting, cpu, task, record->time_ns);
    } else if (record->kind == RECORD_COUNTS && accounting->is_cpu_wide) {
        cpu->first_sample_ns = cpu->first_sample_ns ?: record->time_ns;
    } else if (record->kind >= RECORD_FORK && record->kind <= RECORD_EXIT) {
        follow_task(accounting, cpu, task, record);
    }
    return task;
}
