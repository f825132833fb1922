#include "table.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/heap.h"

/* A process may also appear without a new id, as when /proc stops hiding it. */
#define LONGEST_LISTING_PERIOD_NS (5 * NS_PER_S)

static bool is_in_extent(const struct process_table *table, const struct process *process,
                         enum extent extent)
{
    if (table->spares_new_tasks && process->is_in_tree && table->scan.target->is_command)
        return false;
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

    if (pid != tid || pid <= 0 || process_find(table->processes, listing->known_count, pid) ||
        !process_init(&process, &table->scan, pid))
        return;
    process_identify(&process);
    *HEAP_PUSH(table->processes, table->count) = process;
}

static bool list_extent(struct listing *listing, enum extent extent)
{
    const struct scan *const scan = &listing->table->scan;
    const struct process_tree *const tree = &scan->target->tree;

    if (extent == ONLY_THE_TREE) {
        add_process(tree->root, tree->without_root ? tree->root : 0, listing);
        return process_each_in_tree(tree, add_process, listing) > 0;
    }

    DIR *const folder = opendir("/proc");

    for (const struct dirent *entry;
         folder && !scan_must_stop(scan) && (entry = readdir(folder));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        add_process(pid, pid, listing);
    }
    return folder && closedir(folder) == 0 && !scan_must_stop(scan);
}

/* A walk may meet a process twice, if its parent ends meanwhile. */
static void sort_and_drop_twins(struct process_table *table)
{
    size_t kept = 0;

    qsort(table->processes, table->count, sizeof(*table->processes), process_compare_pids);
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
        process = process_parent(table->processes, table->count, process);
    }
    return false;
}

/* A process that began after the last listing is counted from 0, and any other from now. */
static void admit_new_processes(struct process_table *table, enum extent extent)
{
    const struct census *const all = &table->censuses[ALL_PROCESSES];
    const bool is_first_round = !table->first_ticks;
    struct process *const end = table->processes + table->count;

    for (struct process *process = table->processes; process < end; process++) {
        if (process->found_ns != table->scan.now_ns || process->updated_ns)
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

/* A child that was read before its parent may have been reaped between the two reads. */
static void find_just_reaped(const struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct process *const child = &table->processes[i];
        const struct process *const parent = process_parent(table->processes, table->count, child);

        if (parent && (parent->has_ended || process_has_reaped(parent)))
            child->has_ended |= !process_id_exists(child);
    }
}

/*
 * Returns whether one of their ids belongs to a new process, or may soon without a sign of that in
 * /proc/loadavg.
 */
static bool drop_ended_processes(struct process_table *table)
{
    bool is_reused = false;
    size_t kept = 0;

    for (size_t i = 0; i < table->count; i++) {
        struct process *const process = &table->processes[i];

        if (process->has_ended) {
            for (size_t j = 0; j < EXTENT_COUNT; j++)
                is_reused |= table->censuses[j].last_pid == (uint64_t)process->pid;
            is_reused |= process_id_exists(process);
            process_free(process);
        } else if (kept++ != i) {
            table->processes[kept - 1] = *process;
        }
    }
    table->count = kept;
    return is_reused;
}

static void read_extent(struct process_table *table, enum extent extent)
{
    struct scan *const scan = &table->scan;

    if (!table->spares_new_tasks)
        find_new_processes(table, extent);
    for (size_t i = 0; i < table->count && !scan_must_stop(scan); i++) {
        struct process *const process = &table->processes[i];

        if (process->updated_ns == scan->now_ns || !is_in_extent(table, process, extent))
            continue;
        process->updated_ns = scan->now_ns;
        process_update(process, scan);
    }
}

/* The workload must be read on time. Outsiders can take long, so they come second and give way. */
static void read_tree_first(struct process_table *table)
{
    read_extent(table, ONLY_THE_TREE);
    table->scan.waiting_ends = table->waiting_ends;
    read_extent(table, ALL_PROCESSES);
    table->scan.waiting_ends = NULL;
}

void process_table_update(struct process_table *table, enum extent extent)
{
    struct scan *const scan = &table->scan;
    struct census before[EXTENT_COUNT];
    bool any_ended = false, any_reaped = false;

    arena_free(&scan->arena);
    scan->gains = NULL;
    scan->gain_count = 0;
    scan->now_ns = clock_now_ns();
    table->unclaimed[1] = table->unclaimed[0];
    table->unclaimed[0] = (struct usage){0};
    memcpy(before, table->censuses, sizeof(before));
    if (extent == ALL_PROCESSES && scan->target->scope == SCOPE_TASK)
        read_tree_first(table);
    else
        read_extent(table, extent);
    for (const struct process *it = table->processes; it < table->processes + table->count; it++) {
        any_ended |= it->updated_ns == scan->now_ns && it->has_ended;
        any_reaped |= it->updated_ns == scan->now_ns && process_has_reaped(it);
    }
    if (any_reaped)
        find_just_reaped(table);
    if (!any_ended && !any_reaped)
        return;
    reaping_settle(&(struct reaping){scan, table->processes, table->count, table->unclaimed});
    if (!drop_ended_processes(table))
        return;
    /* This round's listings may have taken the new process for the old, so the next must repeat
     * them. */
    for (size_t i = 0; i < EXTENT_COUNT; i++) {
        table->censuses[i].listed_ticks = before[i].listed_ticks;
        table->censuses[i].task_count = 0;
    }
}

void process_table_free(struct process_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        process_free(&table->processes[i]);
    free(table->processes);
    arena_free(&table->scan.arena);
}
