#include "tasks.h"

#include <math.h>

#include "quotas.h"

/* A thread that waits longer than this many times its CPU time has a low priority. */
#define MOST_WAIT_RATIO 4
/* A turn on a contested CPU lasts at least 0.7 ms, and a wake-up some microseconds. */
#define LONG_WAIT_NS 500e3
#define KNOWN_PERCENT 50
/* By default the kernel stops a real-time thread for 50 ms in each second, to let others run. */
#define REAL_TIME_PERCENT 85
#define REAL_TIME_WAIT_NS 20e6

struct cpu_tasks {
    struct cpu_waiting waiting;
    double known_percent; /* The time of the tasks whose waiting is known. */
    bool has_real_time_hog;
};

/* A task that the breakdown has folded into its cgroup has no name left. */
static void suspect_task(struct suspects *suspects, const struct key *key, double weight_ns)
{
    const struct key other = key_other(key->owner, OTHER_FOLDED);

    if (key->kind != KEY_IDLE)
        suspects_add(suspects, key->kind <= KEY_COMMAND ? key : &other, weight_ns, NULL);
}

static struct culprits *blame_tasks(struct causes *causes, const struct effect *effect,
                                    bool only_strangers)
{
    const struct breakdown *const tasks = causes_breakdown(causes, BREAKDOWN_TASKS);
    struct suspects suspects = {.arena = causes->arena};

    EACH_ITEM(item, tasks)
        if (!only_strangers || item->key.owner == OWNER_OTHERS)
            suspect_task(&suspects, &item->key, item_amount(item, KEY_TIME_NS, &effect->cpus));
    return causes_select(causes, &suspects, tasks, effect->percent);
}

double tasks_intruding_percent(struct causes *causes, const struct cpuset *cpus)
{
    const struct breakdown *const tasks = causes_breakdown(causes, BREAKDOWN_TASKS);
    double percent = 0;

    EACH_ITEM(item, tasks) {
        if (item->key.owner != OWNER_OTHERS || item->key.kind > KEY_CGROUP)
            continue;
        EACH_ENTRY(entry, item) {
            const struct key_count *const time = breakdown_entry_find(entry, KEY_TIME_NS);

            /* /proc tells only a task's last CPU. */
            if (time && !(time->estimates & ESTIMATE_POLLED) && entry_is_on(entry, cpus))
                percent += percent_of_breakdown((double)time->count, tasks);
        }
    }
    return percent;
}

struct culprits *blame_runners(struct causes *causes, const struct effect *effect)
{
    return blame_tasks(causes, effect, false);
}

struct culprits *blame_intruders(struct causes *causes, const struct effect *effect)
{
    return blame_tasks(causes, effect, true);
}

/* The kernel counts the time for which a quota stops a thread as waiting, but that is no queue. */
static bool contests(struct causes *causes, const struct key *key)
{
    return key->owner != OWNER_PERCORE && !quotas_throttle_task(causes, key);
}

/* A normal thread that fills a CPU beside background work waits only for one time slice at once. */
static bool is_real_time_hog(const struct breakdown_item *item, const struct breakdown_entry *entry,
                             const struct breakdown *tasks)
{
    return item->key.kind == KEY_THREAD && breakdown_entry_find(entry, KEY_SWITCHES) &&
           percent_of_breakdown(entry_amount(entry, KEY_TIME_NS), tasks) >= REAL_TIME_PERCENT &&
           entry_amount(entry, KEY_WAIT_NS) >=
               REAL_TIME_WAIT_NS * fmax(entry_amount(entry, KEY_SWITCHES), 1);
}

/* A thread that a real-time thread starves has not chosen to give way. */
static double contested_ns(const struct cpu_tasks *cpu, const struct breakdown_entry *entry)
{
    return fmin(entry_amount(entry, KEY_WAIT_NS),
                cpu->has_real_time_hog ? INFINITY
                                       : MOST_WAIT_RATIO * entry_amount(entry, KEY_TIME_NS));
}

static void add_waiting(struct cpu_tasks *cpu, const struct breakdown_entry *entry,
                        bool is_contesting, const struct breakdown *tasks)
{
    const double wait_ns = entry_amount(entry, KEY_WAIT_NS);
    const double percent =
        is_contesting ? percent_of_breakdown(contested_ns(cpu, entry), tasks) : 0;

    cpu->known_percent += percent_of_breakdown(entry_amount(entry, KEY_TIME_NS), tasks);
    cpu->waiting.all_percent += percent_of_breakdown(wait_ns, tasks);
    cpu->waiting.contested_percent += percent;
    if (breakdown_entry_find(entry, KEY_SWITCHES) &&
        wait_ns >= LONG_WAIT_NS * entry_amount(entry, KEY_SWITCHES))
        cpu->waiting.long_percent += percent;
}

static const struct cpu_tasks *sum_by_cpu(struct causes *causes)
{
    const struct breakdown *const tasks = causes_breakdown(causes, BREAKDOWN_TASKS);
    struct cpu_tasks *const cpus = ARENA_NEW(causes->arena, struct cpu_tasks, causes->cpu_limit);

    EACH_ITEM(item, tasks)
        EACH_ENTRY(entry, item)
            if (entry->cpu < causes->cpu_limit && is_real_time_hog(item, entry, tasks))
                cpus[entry->cpu].has_real_time_hog = true;
    EACH_ITEM(item, tasks) {
        const bool is_contesting = contests(causes, &item->key);

        EACH_ENTRY(entry, item) {
            if (entry->cpu >= causes->cpu_limit || item->key.kind == KEY_IDLE ||
                !breakdown_entry_find(entry, KEY_WAIT_NS))
                continue;
            add_waiting(&cpus[entry->cpu], entry, is_contesting, tasks);
            if (item->key.owner == OWNER_OTHERS)
                cpus[entry->cpu].waiting.intruding_percent +=
                    percent_of_breakdown(entry_amount(entry, KEY_TIME_NS), tasks);
        }
    }
    return cpus;
}

const struct cpu_waiting *tasks_waiting(struct causes *causes, uint32_t cpu)
{
    causes->tasks = causes->tasks ?: sum_by_cpu(causes);
    return causes->tasks[cpu].known_percent >= KNOWN_PERCENT ? &causes->tasks[cpu].waiting : NULL;
}

struct culprits *blame_waiters(struct causes *causes, const struct effect *effect)
{
    const struct breakdown *const tasks = causes_breakdown(causes, BREAKDOWN_TASKS);
    struct suspects suspects = {.arena = causes->arena};

    causes->tasks = causes->tasks ?: sum_by_cpu(causes);
    EACH_ITEM(item, tasks) {
        double weight_ns = 0;

        /* A real-time hog hardly waits, but is the cause. */
        EACH_ENTRY(entry, item)
            if (entry->cpu < causes->cpu_limit && entry_is_on(entry, &effect->cpus))
                weight_ns += is_real_time_hog(item, entry, tasks)
                                 ? entry_amount(entry, KEY_TIME_NS)
                                 : contested_ns(&causes->tasks[entry->cpu], entry);
        if (weight_ns > 0 && contests(causes, &item->key))
            suspect_task(&suspects, &item->key, weight_ns);
    }
    return causes_select(causes, &suspects, tasks, effect->percent);
}
