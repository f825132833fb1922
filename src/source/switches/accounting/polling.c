#include "polling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "hidden.h"
#include "percore/base/number.h"
#include "task_files.h"

/* Reading a thread takes about 10 us, so this keeps it near 1 % of one CPU. */
#define TIME_FOR_EACH_THREAD_NS NS_PER_MS
/* The kernel adds to a running thread's time only at its ticks. */
#define TIME_LAG_NS TICK_NS
/* Where less wait is spread over several CPUs, its place is not worth a mark. */
#define SMALL_WAIT_NS NS_PER_MS
/* In a storm, so much time on a CPU weighs as much as one wake-up elsewhere. */
#define TIME_OF_A_WAKEUP_NS (20 * NS_PER_US)

enum {
    FEWEST_THREADS = 100,
    PLENTY_OF_DESCRIPTORS = 4096,
    SCAN_PAUSE_FACTOR = 200, /* Scans then take half a percent of the time at most. */
};

void polling_init(struct polling *polling)
{
    struct rlimit limit;

    *polling = (struct polling){.polled_ns = clock_now_ns()};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= PLENTY_OF_DESCRIPTORS)
        polling->kept = must_have(calloc(1, sizeof(*polling->kept)));
}

void polling_free(const struct polling *polling)
{
    if (polling->kept)
        kept_files_close(polling->kept);
    free(polling->kept);
}

void polling_scan_if_due(struct polling *polling, struct accounting *accounting)
{
    const uint64_t start_ns = clock_now_ns();

    if (polling->scanned_losses == accounting->tasks.losses || start_ns < polling->scan_due_ns)
        return;
    task_files_scan(&(struct task_scan){&accounting->tasks, accounting->target,
                                        !accounting->is_cpu_wide, polling->wants_modes,
                                        polling->wants_cgroups, start_ns});
    if (polling->scanned_losses)
        polling->scan_due_ns = start_ns + SCAN_PAUSE_FACTOR * (clock_now_ns() - start_ns);
    polling->scanned_losses = accounting->tasks.losses;
}

/* Returns the CPU on which a thread ran last, or NULL. */
static struct cpu_account *last_cpu(const struct accounting *accounting, const struct task *task,
                                    bool *is_runnable)
{
    struct process_stat stat;

    if (!process_read_stat(task->process->pid, task->tid, &stat) ||
        stat.last_cpu >= accounting->cpu_count)
        return NULL;
    *is_runnable = stat.state == 'R';
    return &accounting->cpus[stat.last_cpu];
}

void polling_find_running(struct accounting *accounting)
{
    TASK_TABLE_EACH(task, &accounting->tasks) {
        bool is_runnable = false;
        struct cpu_account *const cpu =
            task->has_ended ? NULL : last_cpu(accounting, task, &is_runnable);

        if (cpu && is_runnable)
            cpu->first_guess = task;
    }
}

static uint64_t sum_of(const struct task *task, enum key_quantity quantity)
{
    uint64_t sum = 0;

    for (const struct charge *charge = task->charges[THIS_INTERVAL]; charge; charge = charge->next)
        sum += charge->counts[quantity].count;
    return sum;
}

void polling_add_missed_time(struct accounting *accounting)
{
    TASK_TABLE_EACH(task, &accounting->tasks) {
        const uint64_t charged_ns =
            task->totals.counts[KEY_TIME_NS] + task->totals.unpolled_ns + sum_of(task, KEY_TIME_NS);
        uint64_t now[TASK_QUANTITY_COUNT];
        bool is_runnable;

        if (task->has_ended || !(task->totals.known & OF_QUANTITY(KEY_TIME_NS)) ||
            !task_read_time(task, now) || now[KEY_TIME_NS] <= charged_ns)
            continue;

        const struct cpu_account *const cpu = last_cpu(accounting, task, &is_runnable);
        struct key_count *const counts =
            cpu ? accounting_charge(accounting, THIS_INTERVAL, task, cpu)->counts : NULL;

        if (!counts)
            continue;
        counts[KEY_TIME_NS].count += now[KEY_TIME_NS] - charged_ns;
        counts[KEY_TIME_NS].estimates |= ESTIMATE_POLLED;
        counts[KEY_PREEMPTIONS].estimates |= ESTIMATE_POLLED;
    }
}

/* Returns how likely it is that the records have missed some of a quantity in this charge. */
static uint64_t weight_of(const struct charge *charge, enum key_quantity quantity)
{
    const struct key_count *const counts = charge->counts;
    const uint64_t time_weight = 1 + counts[KEY_TIME_NS].count / TIME_OF_A_WAKEUP_NS;

    if (counts[KEY_TIME_NS].estimates)
        return time_weight;
    if (quantity == KEY_PREEMPTIONS && counts[KEY_PREEMPTIONS].estimates)
        return time_weight;
    return quantity == KEY_WAIT_NS ? charge->wakeups : 0;
}

static uint64_t total_weight(const struct task *task, enum key_quantity quantity)
{
    uint64_t weight = 0;

    for (const struct charge *charge = task->charges[THIS_INTERVAL]; charge; charge = charge->next)
        weight += weight_of(charge, quantity);
    return weight;
}

/* Shares an amount among the charges that may lack it. */
static void spread(const struct accounting *accounting, const struct task *task,
                   enum key_quantity quantity, uint64_t amount, uint32_t estimates)
{
    uint64_t weight_left = total_weight(task, quantity);

    for (struct charge *charge = task->charges[THIS_INTERVAL]; charge; charge = charge->next) {
        const uint64_t weight = weight_of(charge, quantity);

        if (!weight || !weight_left)
            continue;

        const uint64_t part = (uint64_t)((uint128)amount * weight / weight_left);

        if (weight < weight_left && amount >= SMALL_WAIT_NS)
            estimates |= ESTIMATE_POLLED;
        charge->counts[quantity].count += part;
        charge->counts[quantity].estimates |=
            estimates | (charge->counts[KEY_TIME_NS].estimates ? ESTIMATE_POLLED : 0);
        if (quantity == KEY_SWITCHES)
            accounting->cpus[charge->cpu].switch_count += part;
        amount -= part;
        weight_left -= weight;
    }
}

/* The kernel adds a wait only as it ends, so a total may gain time from before the start. */
static uint64_t longest_missing_wait_ns(const struct accounting *accounting,
                                        const struct task *task)
{
    const uint64_t tracked_ns = clock_now_ns() - accounting->start_ns;

    return tracked_ns - MIN(sum_of(task, KEY_TIME_NS) + sum_of(task, KEY_WAIT_NS), tracked_ns);
}

/*
 * Adds what the kernel's total has beyond the charges. The total is read a little after the end of
 * the interval, so the charges may later be ahead of it for a while. `share` is the part of the
 * thread's time that it spent on watched CPUs. `now` is NULL if the total could not be read.
 */
static void catch_up(const struct accounting *accounting, struct task *task,
                     enum key_quantity quantity, const uint64_t *now, double share)
{
    uint64_t *const total = &task->totals.counts[quantity];

    if (!now || !(task->totals.known & OF_QUANTITY(quantity))) {
        spread(accounting, task, quantity, 0, ESTIMATE_INCOMPLETE);
        *total = now ? now[quantity] : *total;
        task->totals.known |= now ? OF_QUANTITY(quantity) : 0;
    } else if (total_weight(task, quantity)) {
        const uint64_t missing = now[quantity] - MIN(*total, now[quantity]);
        const uint64_t own = quantity == KEY_WAIT_NS
                                 ? MIN(missing, longest_missing_wait_ns(accounting, task))
                                 : missing;

        spread(accounting, task, quantity, (uint64_t)((double)own * share),
               share < 1 || own < missing ? ESTIMATE_POLLED : 0);
        *total += missing;
    }
}

/* A preempted thread that ran on an unwatched CPU and came back seemed to wait all that time. */
static void forget_waits(struct task *task)
{
    task->totals.counts[KEY_WAIT_NS] -= sum_of(task, KEY_WAIT_NS);
    for (struct charge *charge = task->charges[THIS_INTERVAL]; charge; charge = charge->next) {
        charge->counts[KEY_WAIT_NS].count = 0;
        charge->wakeups++;
    }
}

/* Returns the part of the thread's time since the last read that it spent on watched CPUs. */
static double take_time(struct task *task, uint64_t now_ns)
{
    struct task_totals *const totals = &task->totals;
    const uint64_t ran_ns = now_ns - MIN(totals->counts[KEY_TIME_NS], now_ns);
    const uint64_t seen_ns = totals->unpolled_ns;
    /* Samples of a timer vary much more than the kernel's total. */
    const uint64_t most_ns =
        total_weight(task, KEY_SWITCHES) ? 2 * (seen_ns + TIME_LAG_NS) : seen_ns + TIME_LAG_NS;
    const bool ran_elsewhere = (totals->known & OF_QUANTITY(KEY_TIME_NS)) && ran_ns > most_ns;

    totals->counts[KEY_TIME_NS] = now_ns;
    totals->known |= OF_QUANTITY(KEY_TIME_NS);
    totals->unpolled_ns = 0;
    if (!ran_elsewhere)
        return 1;
    forget_waits(task);
    return (double)seen_ns / (double)ran_ns;
}

/* The kernel counts whole ticks of each mode, so only their ratio is used. */
static void split_modes(struct task *task, bool may_read)
{
    uint64_t now[TASK_QUANTITY_COUNT], *const last = task->totals.counts;

    /* Without new ticks, the ratio of the thread's whole life stands in. */
    if (!may_read || !task_read_modes(task, now))
        memcpy(now, last, sizeof(now));

    const bool has_grown =
        now[KEY_USER_NS] >= last[KEY_USER_NS] && now[KEY_SYSTEM_NS] >= last[KEY_SYSTEM_NS] &&
        now[KEY_USER_NS] + now[KEY_SYSTEM_NS] > last[KEY_USER_NS] + last[KEY_SYSTEM_NS];
    const uint64_t user = now[KEY_USER_NS] - (has_grown ? last[KEY_USER_NS] : 0);
    const uint64_t both = user + now[KEY_SYSTEM_NS] - (has_grown ? last[KEY_SYSTEM_NS] : 0);

    last[KEY_USER_NS] = now[KEY_USER_NS];
    last[KEY_SYSTEM_NS] = now[KEY_SYSTEM_NS];
    for (struct charge *charge = task->charges[THIS_INTERVAL]; charge && both;
         charge = charge->next) {
        const uint64_t time_ns = charge->counts[KEY_TIME_NS].count;
        const uint64_t user_ns = (uint64_t)((uint128)time_ns * user / both);

        charge->counts[KEY_USER_NS] =
            (struct key_count){0, ESTIMATE_POLLED, user_ns, .covered = time_ns};
        charge->counts[KEY_SYSTEM_NS] =
            (struct key_count){0, ESTIMATE_POLLED, time_ns - user_ns, .covered = time_ns};
    }
}

static void take_switch_rate(struct task_totals *totals, const uint64_t *now)
{
    if (now[KEY_TIME_NS] <= totals->rated_ns || now[KEY_SWITCHES] < totals->rated_switches)
        return;
    if (totals->known & OF_QUANTITY(KEY_SWITCHES))
        totals->switches_per_ns = (double)(now[KEY_SWITCHES] - totals->rated_switches + 1) /
                                  (double)(now[KEY_TIME_NS] - totals->rated_ns);
    totals->rated_ns = now[KEY_TIME_NS];
    totals->rated_switches = now[KEY_SWITCHES];
}

/* Returns whether it has read the thread. If it may not, a later interval catches up. */
static bool complete_thread(const struct polling *polling, const struct accounting *accounting,
                            struct task *task, bool may_read)
{
    const bool lacks_switches =
        total_weight(task, KEY_PREEMPTIONS) ||
        (polling->wants_baselines && !(task->totals.known & OF_QUANTITY(KEY_SWITCHES)));
    const bool lacks_wait =
        total_weight(task, KEY_WAIT_NS) || (polling->is_partial && sum_of(task, KEY_WAIT_NS));
    uint64_t now[TASK_QUANTITY_COUNT] = {0};
    double share = 1;

    may_read &= !task->has_ended;
    task->totals.unpolled_ns += sum_of(task, KEY_TIME_NS);
    for (enum key_quantity quantity = KEY_WAIT_NS; quantity <= KEY_PREEMPTIONS; quantity++)
        task->totals.counts[quantity] += sum_of(task, quantity);
    if (lacks_wait) {
        const bool has_times = may_read && task_read_times(task, polling->kept, now);

        share = has_times && polling->is_partial ? take_time(task, now[KEY_TIME_NS]) : 1;
        catch_up(accounting, task, KEY_WAIT_NS, has_times ? now : NULL, share);
    }
    if (lacks_switches) {
        const bool has_switches = may_read && task_read_switches(task, now);

        if (has_switches)
            take_switch_rate(&task->totals, now);
        catch_up(accounting, task, KEY_SWITCHES, has_switches ? now : NULL, share);
        catch_up(accounting, task, KEY_PREEMPTIONS, has_switches ? now : NULL, share);
    }
    if (polling->wants_modes)
        split_modes(task, may_read);
    return may_read && (lacks_wait || lacks_switches || polling->wants_modes);
}

void polling_complete(struct polling *polling, struct accounting *accounting)
{
    const struct interval_charges *const open = &accounting->charges[THIS_INTERVAL];
    const uint64_t now_ns = clock_now_ns();
    uint64_t reads_left =
        MAX((now_ns - polling->polled_ns) / TIME_FOR_EACH_THREAD_NS, FEWEST_THREADS);

    /* If there are too many, those that come first must differ from one interval to the next. */
    for (size_t i = 0; i < open->task_count; i++) {
        struct task *const task = open->tasks[(now_ns + i) % open->task_count];

        if (task->kind != KEY_THREAD)
            continue;
        if (!*task->process->name && task->tid != task->process->pid)
            task_refresh(&accounting->tasks,
                         task_table_get(&accounting->tasks,
                                        (struct task_id){task->process->pid, task->process->pid}),
                         accounting->target, now_ns);
        task->time_since_cgroup_ns += sum_of(task, KEY_TIME_NS);
        task_refresh(&accounting->tasks, task, accounting->target, now_ns);
        reads_left -= complete_thread(polling, accounting, task, reads_left > 0);
    }
    if (accounting->hides_tasks && polling->has_idle_ticks)
        hidden_tell_from_idle(accounting);
    polling->polled_ns = now_ns;
    polling->wants_baselines = false;
}
