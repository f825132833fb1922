#include "tasks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/number.h"

static void add_thread(pid_t process, pid_t thread, void *context)
{
    struct task_scan *const scan = context;

    *ARENA_PUSH(&scan->arena, scan->tasks, scan->count) =
        (struct proc_task){.process = process, .thread = thread};
}

static int compare_ids(const void *left, const void *right)
{
    return ((const struct proc_task *)left)->thread - ((const struct proc_task *)right)->thread;
}

/* Returns a thread's CPU time: exact if the kernel has schedstat, and else in whole ticks. */
static uint64_t read_cpu_ns(const struct proc_task *task, const struct process_stat *stat)
{
    const int fd = sysfs_open("/proc/%d/task/%d/schedstat", task->process, task->thread);
    const uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    char text[128];
    const uint64_t exact_ns =
        fd >= 0 && sysfs_reread(fd, text, sizeof(text)) ? strtoull(text, NULL, 10) : 0;

    if (fd >= 0)
        close(fd);
    return exact_ns ?: (stat->user_ticks + stat->system_ticks) * tick_ns;
}

static void read_task(const struct task_scan *earlier, struct proc_task *task)
{
    const struct proc_task *const before =
        earlier->count ? bsearch(task, earlier->tasks, earlier->count, sizeof(*task), compare_ids)
                       : NULL;
    struct process_stat stat;

    if (!process_read_stat(task->process, task->thread, &stat))
        return;
    memcpy(task->name, stat.name, sizeof(task->name));
    task->state = stat.state;
    task->cpu = stat.last_cpu;
    task->cpu_ns = read_cpu_ns(task, &stat);
    task->read_ns = clock_now_ns();
    task->share = NAN;
    /* The time of a running thread lags by up to a tick, so it can seem to have had over 100 %. */
    if (before && before->state && before->cpu_ns <= task->cpu_ns)
        task->share = fmin(100, 100 * (double)(task->cpu_ns - before->cpu_ns) /
                                    (double)(task->read_ns - before->read_ns));
}

/* Reads one thread, or lists the threads of one process. Returns false if nothing is left. */
static bool scan_step(struct task_list *list)
{
    struct task_scan *const scan = &list->running;
    uint64_t process;

    if (scan->read_count < scan->count) {
        read_task(&list->finished, &scan->tasks[scan->read_count++]);
        return true;
    }
    if (!scan->unlisted.count)
        return false;
    if (number_parse(scan->unlisted.names[--scan->unlisted.count], &process))
        process_each_thread((pid_t)process, false, add_thread, scan);
    return true;
}

bool tasks_scan(struct task_list *list, const struct process_tree *tree, uint64_t deadline_ns)
{
    struct task_scan *const scan = &list->running;
    const bool is_new = !scan->count && !scan->unlisted.count;

    if (is_new && tree)
        process_each_in_tree(tree, add_thread, scan);
    else if (is_new)
        scan->unlisted = sysfs_list(&scan->arena, "/proc");
    while (scan_step(list))
        if (clock_now_ns() > deadline_ns)
            return false;
    if (scan->count)
        qsort(scan->tasks, scan->count, sizeof(*scan->tasks), compare_ids);
    arena_free(&list->finished.arena);
    list->finished = *scan;
    *scan = (struct task_scan){0};
    list->scan_count++;
    return true;
}

const char *task_affinity(struct task_list *list, struct proc_task *task)
{
    struct arena scratch = {0};

    if (task->affinity)
        return task->affinity;

    const char *const status =
        sysfs_text(&scratch, "/proc/%d/task/%d/status", task->process, task->thread);
    const char *const cpus = status ? sysfs_field(status, "Cpus_allowed_list") : NULL;

    task->affinity = cpus ? arena_strndup(&list->finished.arena, cpus, strcspn(cpus, "\n")) : "";
    arena_free(&scratch);
    return task->affinity;
}

void tasks_free(struct task_list *list)
{
    arena_free(&list->finished.arena);
    arena_free(&list->running.arena);
    list->finished = list->running = (struct task_scan){0};
    list->scan_count = 0;
    list->due_ns = 0;
}
