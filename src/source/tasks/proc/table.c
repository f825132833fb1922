#include "table.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/heap.h"

/* A process may also appear without a new id, as when /proc stops hiding it. */
#define LONGEST_LISTING_PERIOD_NS (5 * NS_PER_S)
/* The user and the system time of reaped children are each rounded down to ticks. */
#define REAPED_ROUNDING_NS (2 * TICK_NS)

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static struct process *find_among(const struct process_table *table, size_t count, pid_t pid)
{
    return count ? bsearch(&(struct process){.pid = pid}, table->processes, count,
                           sizeof(*table->processes), compare_pids)
                 : NULL;
}

/* A parent is never younger than its child, unless its id has been reused. */
static struct process *parent_of(const struct process_table *table, const struct process *child)
{
    struct process *const parent = find_among(table, table->count, child->parent);

    return parent && parent->start_ticks <= child->start_ticks ? parent : NULL;
}

static bool is_in_extent(const struct process_table *table, const struct process *process,
                         enum extent extent)
{
    return extent == ALL_PROCESSES || process->is_in_tree ||
           process->pid == table->scan.target->tree.root;
}

/* The last id is 0 if it is not known, as in a sandbox that shows only zeros. */
static struct census take_census(const struct process_table *table)
{
    struct census census = {.listed_ns = table->scan.now_ns};
    struct timespec boot = {0};
    char text[128], *rest;

    clock_gettime(CLOCK_BOOTTIME, &boot);
    census.listed_ticks = ((uint64_t)boot.tv_sec * NS_PER_S + (uint64_t)boot.tv_nsec) / TICK_NS;
    if (!table->doubts_loadavg && sysfs_read(text, sizeof(text), "/proc/loadavg") &&
        (rest = strchr(text, '/'))) {
        census.task_count = strtoull(rest + 1, &rest, 10);
        census.last_pid = strtoull(rest, NULL, 10);
    }
    return census;
}

struct listing {
    struct process_table *table;
    size_t known_count;
};

static void add_process(pid_t pid, pid_t tid, void *context)
{
    const struct listing *const listing = context;
    struct process_table *const table = listing->table;
    struct process process;

    if (pid == tid && pid > 0 && !find_among(table, listing->known_count, pid) &&
        process_init(&process, &table->scan, pid))
        *HEAP_PUSH(table->processes, table->count) = process;
}

static bool list_extent(struct listing *listing, enum extent extent)
{
    const struct process_tree *const tree = &listing->table->scan.target->tree;

    if (extent == ONLY_THE_TREE) {
        add_process(tree->root, tree->without_root ? tree->root : 0, listing);
        return process_each_in_tree(tree, add_process, listing) > 0;
    }

    DIR *const folder = opendir("/proc");

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        add_process(pid, pid, listing);
    }
    return folder && closedir(folder) == 0;
}

/* A walk may meet a process twice, if its parent ends meanwhile. */
static void sort_and_drop_twins(struct process_table *table)
{
    size_t kept = 0;

    qsort(table->processes, table->count, sizeof(*table->processes), compare_pids);
    for (size_t i = 0; i < table->count; i++)
        if (!kept || table->processes[kept - 1].pid != table->processes[i].pid)
            table->processes[kept++] = table->processes[i];
    table->count = kept;
}

static bool belongs_to_tree(const struct process_table *table, const struct process *process,
                            bool is_first_round)
{
    const struct process_tree *const tree = &table->scan.target->tree;

    for (size_t depth = 0; process && tree->root && depth < table->count; depth++) {
        if (process->is_in_tree)
            return true;
        if (tree->without_root && process->parent == tree->root)
            return !pid_list_has(&tree->earlier_children, process->pid);
        /* Later, a process with the id of a root is another one. */
        if (!tree->without_root && is_first_round &&
            (process->pid == tree->root || pid_list_has(&tree->more_roots, process->pid)))
            return true;
        process = parent_of(table, process);
    }
    return false;
}

/* A process that began after the last listing is counted from 0, and any other from now. */
static void admit_new_processes(struct process_table *table, enum extent extent)
{
    const struct census *const all = &table->censuses[ALL_PROCESSES];
    const bool is_first_round = !table->first_ticks;
    struct process *const end = table->processes + table->count;

    for (struct process *process = table->processes; process < end; process++)
        if (process->found_ns == table->scan.now_ns)
            process_identify(process);
    for (struct process *process = table->processes; process < end; process++) {
        if (process->found_ns != table->scan.now_ns)
            continue;
        process->is_in_tree = extent == ONLY_THE_TREE
                                  ? process->pid != getpid()
                                  : belongs_to_tree(table, process, is_first_round);
        if (!process->is_identified)
            continue;
        if (process->is_in_tree)
            process->is_counting = !is_first_round && process->start_ticks >= table->first_ticks;
        else
            process->is_counting = all->listed_ns && process->start_ticks >= all->listed_ticks;
        if (!process->is_counting)
            process_start_counting(process, &table->scan);
    }
}

static void find_new_processes(struct process_table *table, enum extent extent)
{
    struct census *const last = &table->censuses[extent];
    const struct census census = take_census(table);
    struct listing listing = {table, table->count};

    table->scan.has_new_tasks = !census.last_pid || census.last_pid != last->last_pid;
    if (!table->scan.has_new_tasks && census.task_count == last->task_count &&
        census.listed_ns - last->listed_ns < LONGEST_LISTING_PERIOD_NS)
        return;

    const bool is_listed = list_extent(&listing, extent);

    if (table->count > listing.known_count) {
        sort_and_drop_twins(table);
        admit_new_processes(table, extent);
    }
    if (is_listed)
        *last = census;
    table->first_ticks = table->first_ticks ?: census.listed_ticks;
}

/* A living process, and its descendants that have ended in this round. */
struct estate {
    struct usage known; /* what those had used when they were last read */
    const struct process *deceased;
    size_t deceased_count;
};

static void bequeath(struct process_table *table, const struct process *ended,
                     struct estate *estates)
{
    const struct process *heir = ended;
    struct usage *known = &table->unclaimed[0];

    for (size_t depth = 0; heir && heir->has_ended; depth++)
        heir = depth < table->count ? parent_of(table, heir) : NULL;
    if (heir) {
        struct estate *const estate = &estates[heir - table->processes];

        estate->deceased = ended;
        estate->deceased_count++;
        known = &estate->known;
    }
    usage_add(known, &ended->own);
    usage_add(known, &ended->settled);
    if (!ended->is_identified)
        known->of[KEY_TIME_NS] += ended->clock_ns;
}

/* One that slept may have woken to start children of its own, as a shell does. */
static bool is_running_on(const struct process *process)
{
    return process->thread_count == 1 && process->threads->is_runnable;
}

/*
 * The kernel adds all that a child has used to its parent when that reaps it. The part beyond our
 * last read goes to the child if no other can have been reaped, and else to `other`. A child may
 * also have gone to another parent, or have been reaped just after we read its own. Its known
 * usage then stays unclaimed for a round, and is taken off whatever appears elsewhere.
 */
static void settle(struct process_table *table, struct process *heir, const struct estate *estate)
{
    struct usage rest = usage_beyond(&heir->reaped, &heir->settled);

    if (!rest.of[KEY_TIME_NS] && !rest.of[KEY_FAULTS])
        return;
    usage_add(&heir->settled, &rest);
    for (size_t age = COUNT_OF(table->unclaimed); age-- > 0;) {
        const struct usage claimed = rest;

        rest = usage_beyond(&claimed, &table->unclaimed[age]);
        table->unclaimed[age] = usage_beyond(&table->unclaimed[age], &claimed);
    }

    const struct process *const child = estate->deceased_count == 1 ? estate->deceased : NULL;
    /* To start a child and also wait for it, a parent must have left the CPU twice. */
    const bool is_certain =
        child && child->is_counting && child->thread_count &&
        (!table->scan.has_new_tasks ||
         (heir->switch_count <= 1 && table->scan.quantities & OF_QUANTITY(KEY_SWITCHES) &&
          !child->reaped.of[KEY_FAULTS] && is_running_on(child)));
    struct gain gain = process_empty_gain(is_certain ? child : heir, &table->scan);
    const struct process_tree *const tree = &table->scan.target->tree;

    if (!is_certain) {
        gain.key = key_other(gain.key.owner, OTHER_UNSEEN);
        gain.cpu = NO_CPU;
    }
    if (gain.key.owner == OWNER_PERCORE) {
        gain.key.owner = tree->without_root && table->scan.target->scope != SCOPE_CGROUP
                             ? OWNER_WORKLOAD
                             : OWNER_OTHERS;
        gain.affinity_tid = 0;
    }
    gain.usage = rest;
    if (rest.of[KEY_TIME_NS] || rest.of[KEY_FAULTS])
        *ARENA_PUSH(&table->scan.arena, table->scan.gains, table->scan.gain_count) = gain;
}

/* A child's known usage counts as settled. Rounding may put that a little ahead of the parent. */
static void inherit(struct process_table *table, struct process *heir, const struct estate *estate)
{
    struct usage expected = heir->settled;

    usage_add(&expected, &estate->known);

    const struct usage missing = usage_beyond(&expected, &heir->reaped);

    if (missing.of[KEY_TIME_NS] <= REAPED_ROUNDING_NS && !missing.of[KEY_FAULTS]) {
        heir->settled = expected;
        return;
    }
    usage_add(&table->unclaimed[0], &missing);
    heir->settled = usage_beyond(&expected, &missing);
}

static bool has_reaped(const struct process *process)
{
    return process->reaped.of[KEY_TIME_NS] > process->settled.of[KEY_TIME_NS] ||
           process->reaped.of[KEY_FAULTS] > process->settled.of[KEY_FAULTS];
}

static void settle_ended_processes(struct process_table *table)
{
    struct process *const processes = table->processes;
    struct estate *const estates = ARENA_NEW(&table->scan.arena, struct estate, table->count);

    for (size_t i = 0; i < table->count; i++) {
        const struct process *const parent = parent_of(table, &processes[i]);

        if (processes[i].has_ended)
            bequeath(table, &processes[i], estates);
        else if (parent && parent->has_ended)
            process_identify(&processes[i]); /* An orphan has a new parent. */
    }
    for (size_t i = 0; i < table->count; i++)
        if (estates[i].deceased_count)
            inherit(table, &processes[i], &estates[i]);
    for (size_t i = 0; i < table->count; i++)
        if (!processes[i].has_ended && processes[i].is_counting)
            settle(table, &processes[i], &estates[i]);
}

static void drop_ended_processes(struct process_table *table)
{
    size_t kept = 0;

    for (size_t i = 0; i < table->count; i++) {
        if (table->processes[i].has_ended)
            process_free(&table->processes[i]);
        else if (kept++ != i)
            table->processes[kept - 1] = table->processes[i];
    }
    table->count = kept;
}

void process_table_update(struct process_table *table, enum extent extent)
{
    struct scan *const scan = &table->scan;
    bool any_ended = false, any_reaped = false;

    arena_free(&scan->arena);
    scan->gains = NULL;
    scan->gain_count = 0;
    scan->now_ns = clock_now_ns();
    table->unclaimed[1] = table->unclaimed[0];
    table->unclaimed[0] = (struct usage){0};
    find_new_processes(table, extent);
    for (size_t i = 0; i < table->count; i++) {
        struct process *const process = &table->processes[i];

        if (!is_in_extent(table, process, extent))
            continue;
        process_update(process, scan);
        any_ended |= process->has_ended;
        any_reaped |= has_reaped(process);
    }
    /* A child that was read before its parent may have been reaped between the two reads. */
    for (size_t i = 0; any_reaped && i < table->count; i++)
        if (is_in_extent(table, &table->processes[i], extent))
            process_check_ended(&table->processes[i]);
    if (!any_ended && !any_reaped)
        return;
    settle_ended_processes(table);
    drop_ended_processes(table);
    /* A process that has the id of an ended one is found only by the next listing. */
    if (scan->has_new_tasks)
        table->censuses[extent].task_count = 0;
}

void process_table_free(struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        process_free(&table->processes[i]);
    free(table->processes);
    arena_free(&table->scan.arena);
}
