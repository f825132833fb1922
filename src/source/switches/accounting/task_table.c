#include "task_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"

/* A thread still runs after its exit record, to free its memory. So it stays for a while. */
#define LINGER_NS NS_PER_S
#define SHORTEST_LINGER_NS (20 * NS_PER_MS)

enum {
    FEWEST_BUCKETS = 256,
    MOST_LINGERING = 1024,
};

static struct task **bucket_of(const struct task_table *table, int32_t tid)
{
    return &table->buckets[(uint32_t)tid & (table->bucket_count - 1)];
}

static void link_task(struct task **list, struct task *task)
{
    task->next = *list;
    *list = task;
}

static void resize(struct task_table *table, size_t bucket_count)
{
    const struct task_table old = *table;

    table->bucket_count = bucket_count;
    table->buckets = must_have(calloc(bucket_count, sizeof(struct task *)));
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct task *task = old.buckets[i], *next; task; task = next) {
            next = task->next;
            link_task(bucket_of(table, task->tid), task);
        }
    }
    free((void *)old.buckets);
}

void task_table_init(struct task_table *table)
{
    *table = (struct task_table){.losses = 1};
    resize(table, FEWEST_BUCKETS);
}

static void free_task(struct task_table *table, struct task *task)
{
    task_free_notes(task);
    if (--task->process->thread_count == 0)
        free(task->process);
    table->count--;
    table->ended_count -= task->has_ended;
    free(task->cgroup);
    free(task);
}

static void sweep_list(struct task_table *table, struct task **list, uint64_t before_ns)
{
    for (struct task *task; (task = *list);) {
        if (before_ns == UINT64_MAX ||
            (task->has_ended && !task->is_kept && task->seen_ns < before_ns)) {
            *list = task->next;
            free_task(table, task);
        } else {
            task->is_kept = false;
            list = &task->next;
        }
    }
}

static void sweep(struct task_table *table, uint64_t before_ns)
{
    for (size_t i = 0; i < table->bucket_count; i++)
        sweep_list(table, &table->buckets[i], before_ns);
    sweep_list(table, &table->replaced, before_ns);
}

void task_table_sweep(struct task_table *table, uint64_t now_ns)
{
    const uint64_t linger_ns = table->ended_count > MOST_LINGERING ? SHORTEST_LINGER_NS : LINGER_NS;

    if (now_ns > linger_ns)
        sweep(table, now_ns - linger_ns);
}

void task_table_free(struct task_table *table)
{
    sweep(table, UINT64_MAX);
    free((void *)table->buckets);
}

struct task *task_table_find(const struct task_table *table, int32_t tid)
{
    struct task *task = *bucket_of(table, tid);

    while (task && task->tid != tid)
        task = task->next;
    return task;
}

void task_table_end(struct task_table *table, struct task *task)
{
    table->ended_count += !task->has_ended;
    table->end_count += !task->has_ended;
    task->has_ended = true;
}

static void unlink_task(const struct task_table *table, const struct task *task)
{
    struct task **place = bucket_of(table, task->tid);

    while (*place != task)
        place = &(*place)->next;
    *place = task->next;
}

static void release_id(struct task_table *table, int32_t tid)
{
    struct task *const task = task_table_find(table, tid);

    if (!task)
        return;
    task_table_end(table, task);
    unlink_task(table, task);
    link_task(&table->replaced, task);
}

/* Adds a thread to a process, or to a new one if that is NULL. */
static struct task *add(struct task_table *table, struct task_id id, struct thread_group *process)
{
    struct task *const task = must_have(calloc(1, sizeof(*task)));

    if (!process) {
        process = must_have(calloc(1, sizeof(*process)));
        process->pid = id.pid;
        process->serial = ++table->last_serial;
    }
    process->thread_count++;
    task->kind = KEY_THREAD;
    task->tid = id.tid;
    task->process = process;
    task->serial =
        id.tid == id.pid && process->thread_count == 1 ? process->serial : ++table->last_serial;
    release_id(table, id.tid);
    if (++table->count > 2 * table->bucket_count)
        resize(table, 4 * table->bucket_count);
    link_task(bucket_of(table, id.tid), task);
    return task;
}

/* Returns the thread if the table has it in this process. */
static struct task *find_in(const struct task_table *table, struct task_id id)
{
    struct task *const task = task_table_find(table, id.tid);

    return task && task->process->pid == id.pid ? task : NULL;
}

struct task *task_table_get(struct task_table *table, struct task_id id)
{
    struct task *task = find_in(table, id);

    if (task)
        return task;
    if (id.tid == id.pid)
        return add(table, id, NULL);

    const struct task_id first_id = {id.pid, id.pid};
    const struct task *const first = find_in(table, first_id) ?: add(table, first_id, NULL);

    task = add(table, id, first->process);
    task->owner = first->owner;
    return task;
}

struct task *task_table_fork(struct task_table *table, struct task *parent, struct task_id child)
{
    const bool is_thread = parent->process && parent->process->pid == child.pid;
    struct task *const task = add(table, child, is_thread ? parent->process : NULL);

    parent->has_forked = true;
    task->owner = parent->owner == OWNER_PERCORE && !is_thread ? OWNER_OTHERS : parent->owner;
    task_set_name(table, task, parent->name);
    task->named_after = parent->named_after;
    task_set_cgroup(task, parent->cgroup);
    task->cgroup_id = parent->cgroup_id;
    task->has_moved = parent->has_moved;
    task->counted_with = parent->counted_with;
    task->totals.known = UINT32_MAX;
    return task;
}

/* Returns the only living thread of a process, or NULL. */
static struct task *find_survivor(const struct task_table *table,
                                  const struct thread_group *process)
{
    TASK_TABLE_EACH(task, table)
        if (task->process == process && !task->has_ended)
            return task;
    return NULL;
}

/* An exec ends all other threads. If the first was one of those, the caller takes over its id. */
struct task *task_table_exec(struct task_table *table, struct task *running, struct task_id id)
{
    struct task *const first = task_table_get(table, id);

    if (!first->has_ended)
        return first;

    struct task *const caller = running && running->process == first->process && !running->has_ended
                                    ? running
                                    : find_survivor(table, first->process);

    if (!caller)
        return task_table_fork(table, first, id);
    release_id(table, id.tid);
    unlink_task(table, caller);
    caller->tid = id.tid;
    caller->has_forked = true; /* It is not the only thread that has had this id. */
    link_task(bucket_of(table, id.tid), caller);
    return caller;
}

struct task_note *task_find_note(const struct task *task, uint32_t group_serial)
{
    struct task_note *note = task->notes;

    while (note && note->group_serial != group_serial)
        note = note->next;
    return note;
}

struct task_note *task_note(struct task *task, uint32_t group_serial, size_t bytes)
{
    struct task_note *note = task_find_note(task, group_serial);

    if (note)
        return note;
    note = must_have(calloc(1, bytes));
    *note = (struct task_note){task->notes, group_serial};
    return task->notes = note;
}

void task_free_notes(struct task *task)
{
    for (struct task_note *note; (note = task->notes); free(note))
        task->notes = note->next;
}

void task_set_name(const struct task_table *table, struct task *task, const char *name)
{
    snprintf(task->name, sizeof(task->name), "%s", name);
    task->named_after = table->losses;
    if (task->tid == task->process->pid)
        memcpy(task->process->name, task->name, sizeof(task->name));
}

void task_set_cgroup(struct task *task, const char *path)
{
    if (path && task->cgroup && strcmp(path, task->cgroup) == 0)
        return;
    free(task->cgroup);
    task->cgroup = path ? must_have(strdup(path)) : NULL;
}

struct key task_key(const struct task *task)
{
    if (task->kind == KEY_IDLE)
        return key_idle();
    if (task->kind == KEY_OTHER || !task->named_after)
        return key_other(task->owner, task->kind == KEY_OTHER ? task->cause : OTHER_UNSEEN);
    return (struct key){.kind = KEY_THREAD,
                        .owner = task->owner,
                        .tid = task->tid,
                        .pid = task->process->pid,
                        .thread_serial = task->serial,
                        .process_serial = task->process->serial,
                        .name = task->name,
                        .command = *task->process->name ? task->process->name : task->name,
                        .cgroup = task->cgroup ?: ""};
}
