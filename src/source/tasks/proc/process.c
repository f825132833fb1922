#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/heap.h"
#include "source/tasks/cgroup_path.h"
#include "thread_files.h"

/* A task is mostly moved just after its start. Later, its cgroup is read only this often. */
#define CGROUP_PERIOD_NS (NS_PER_S / 2)

static bool read_clock(const struct process *process, uint64_t *time_ns)
{
    struct timespec time;

    if (clock_gettime(process->clock, &time) != 0)
        return false;
    *time_ns = (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
    return true;
}

bool process_init(struct process *process, struct scan *scan, pid_t pid)
{
    *process = (struct process){pid, .serial = ++scan->last_serial, .found_ns = scan->now_ns};
    return clock_getcpuclockid(pid, &process->clock) == 0;
}

void process_free(struct process *process)
{
    for (size_t i = 0; i < process->thread_count; i++)
        free(process->threads[i].cgroup);
    free(process->threads);
    process->threads = NULL;
    process->thread_count = 0;
}

bool process_id_exists(const struct process *process)
{
    uint64_t time_ns;

    return read_clock(process, &time_ns);
}

bool process_identify(struct process *process)
{
    struct process_stat stat;

    if (!process_read_stat(process->pid, process->pid, &stat))
        return false;
    process->has_ended |= process->is_identified && stat.start_ticks != process->start_ticks;
    if (process->has_ended)
        return false;
    process->parent = stat.parent;
    process->start_ticks = stat.start_ticks;
    return process->is_identified = true;
}

/* Reads the usage of all threads together, also of those that have ended. */
static bool read_whole(const struct process *process, uint64_t time_ns, struct usage *usage)
{
    struct process_stat stat;

    if (!process_read_stat(process->pid, 0, &stat) || stat.start_ticks != process->start_ticks)
        return false;
    *usage = lasting_usage(time_ns, stat.faults, stat.user_ticks, stat.system_ticks);
    return true;
}

static int compare_tids(const void *left, const void *right)
{
    return ((const struct thread *)left)->tid - ((const struct thread *)right)->tid;
}

static struct thread *find_thread(const struct process *process, size_t sorted_count, pid_t tid)
{
    return sorted_count ? bsearch(&(struct thread){.tid = tid}, process->threads, sorted_count,
                                  sizeof(*process->threads), compare_tids)
                        : NULL;
}

struct listing {
    struct process *process;
    size_t known_count;
};

static void add_thread(pid_t pid, pid_t tid, void *context)
{
    const struct listing *const listing = context;
    struct process *const process = listing->process;

    (void)pid;
    if (!find_thread(process, listing->known_count, tid))
        *HEAP_PUSH(process->threads, process->thread_count) = (struct thread){tid, .cpu = NO_CPU};
}

static bool list_threads(struct process *process)
{
    struct listing listing = {process, process->thread_count};
    const bool is_listed = process_each_thread(process->pid, false, add_thread, &listing);

    if (process->thread_count > listing.known_count)
        qsort(process->threads, process->thread_count, sizeof(*process->threads), compare_tids);
    return is_listed;
}

static void drop_ended_threads(struct process *process)
{
    size_t kept = 0;

    for (size_t i = 0; i < process->thread_count; i++) {
        if (process->threads[i].has_ended)
            free(process->threads[i].cgroup);
        else
            process->threads[kept++] = process->threads[i];
    }
    process->thread_count = kept;
}

static struct gain empty_gain(const struct process *process, const struct thread *thread,
                              struct scan *scan)
{
    const struct thread *const first = find_thread(process, process->thread_count, process->pid);
    const struct thread *const known = thread ?: first;
    const char *const cgroup = known && known->cgroup ? known->cgroup : "";
    const bool is_workload = scan->target->scope == SCOPE_CGROUP
                                 ? cgroup_holds(scan->target, cgroup)
                                 : process->is_in_tree;
    const enum key_owner owner = process->pid == getpid() ? OWNER_PERCORE : OWNER_OTHERS;
    const struct key key = {
        thread ? KEY_THREAD : KEY_PROCESS,
        is_workload ? OWNER_WORKLOAD : owner,
        .tid = thread ? thread->tid : 0,
        .pid = process->pid,
        .thread_serial = thread ? thread->serial : 0,
        .process_serial = process->serial,
        .name = arena_strdup(&scan->arena, thread ? thread->name : ""),
        .command = arena_strdup(&scan->arena, first ? first->name : ""),
        .cgroup = arena_strdup(&scan->arena, cgroup),
    };

    return (struct gain){key, .quantities = LASTING_QUANTITIES,
                         .cpu = thread ? thread->cpu : NO_CPU, .earlier_cpu = NO_CPU,
                         .affinity_tid = known ? known->tid : 0};
}

struct gain process_empty_gain(const struct process *process, struct scan *scan)
{
    return empty_gain(process, process->thread_count == 1 ? process->threads : NULL, scan);
}

static void update_cgroup(const struct process *process, struct thread *thread, struct scan *scan)
{
    if (scan->now_ns < thread->cgroup_due_ns)
        return;

    const char *const path = cgroup_path_of(&scan->arena, process->pid, thread->tid);
    const bool is_steady =
        scan->target->scope != SCOPE_CGROUP && scan->now_ns - process->found_ns > CGROUP_PERIOD_NS;

    if (!path)
        return;
    free(thread->cgroup);
    thread->cgroup = must_have(strdup(path));
    thread->cgroup_due_ns = is_steady ? scan->now_ns + CGROUP_PERIOD_NS : 0;
}

/* When another thread calls exec, it takes over the first one's id but keeps its own totals. */
static bool continues(const struct process *process, const struct usage *before,
                      const struct usage *now)
{
    const uint64_t time_ns =
        process->own.of[KEY_TIME_NS] + now->of[KEY_TIME_NS] - before->of[KEY_TIME_NS];
    uint64_t clock_ns = process->clock_ns;

    if (process->thread_count > 1 && time_ns > clock_ns + TICK_NS)
        read_clock(process, &clock_ns);
    return now->of[KEY_TIME_NS] >= before->of[KEY_TIME_NS] &&
           (process->thread_count == 1 ||
            time_ns <= clock_ns + 2 * TICK_NS * process->thread_count);
}

static void add_gain(struct process *process, const struct thread *thread, struct scan *scan,
                     const struct usage *usage, uint32_t earlier_cpu)
{
    struct gain gain = empty_gain(process, thread, scan);

    gain.usage = usage_beyond(usage, &thread->usage);
    gain.quantities = scan->quantities;
    gain.earlier_cpu = earlier_cpu;
    if (MAX(usage->of[KEY_PREEMPTIONS], thread->usage.of[KEY_PREEMPTIONS]) == UNKNOWN_COUNT)
        gain.quantities &= ~OF_QUANTITY(KEY_PREEMPTIONS);
    usage_add(&process->own, &gain.usage);
    process->switch_count += gain.usage.of[KEY_SWITCHES];
    if (gain.usage.of[KEY_TIME_NS])
        *ARENA_PUSH(&scan->arena, scan->gains, scan->gain_count) = gain;
}

/* Returns false if the thread may still be there, but could not be read. */
static bool update_thread(struct process *process, struct thread *thread, struct scan *scan)
{
    if (scan_must_stop(scan)) {
        errno = EINTR;
        return false;
    }

    struct usage usage = {0};
    struct process_stat stat;
    const enum thread_state state = thread_read_files(
        process->pid, thread->tid, scan->quantities,
        thread->is_read ? thread->usage.of[KEY_TIME_NS] : UNKNOWN_COUNT, &usage, &stat);

    thread->has_run = state == THREAD_RAN;
    thread->has_ended = state == THREAD_UNREADABLE && (errno == ENOENT || errno == ESRCH);
    if (state != THREAD_RAN)
        return state == THREAD_SLEPT || thread->has_ended;
    if (thread->tid == process->pid && stat.start_ticks != process->start_ticks) {
        process->has_ended = true;
        return false;
    }
    if (!thread->is_read || stat.start_ticks != thread->start_ticks) {
        char *const old_cgroup = thread->cgroup;

        *thread =
            (struct thread){thread->tid,     ++scan->last_serial, NO_CPU,
                            .is_read = true, .has_run = true,     .start_ticks = stat.start_ticks};
        thread->cgroup = NULL;
        free(old_cgroup);
    }

    const uint32_t earlier_cpu = thread->cpu;

    if (strcmp(thread->name, stat.name) != 0)
        thread->cgroup_due_ns = 0;
    memcpy(thread->name, stat.name, sizeof(thread->name));
    thread->cpu = stat.last_cpu;
    thread->is_runnable = stat.state == 'R';
    process->parent = stat.parent;
    process->reaped =
        lasting_usage((stat.reaped_user_ticks + stat.reaped_system_ticks) * TICK_NS,
                      stat.reaped_faults, stat.reaped_user_ticks, stat.reaped_system_ticks);
    if (process->is_counting || process->is_in_tree || scan->target->scope == SCOPE_CGROUP)
        update_cgroup(process, thread, scan);
    if (process->is_counting &&
        (thread->tid != process->pid || continues(process, &thread->usage, &usage)))
        add_gain(process, thread, scan, &usage, earlier_cpu);
    thread->usage = usage;
    return true;
}

void process_start_counting(struct process *process, struct scan *scan)
{
    uint64_t time_ns = 0;
    bool is_read =
        !scan_must_stop(scan) && read_clock(process, &process->clock_ns) && list_threads(process);

    for (size_t i = 0; is_read && i < process->thread_count; i++)
        is_read = update_thread(process, &process->threads[i], scan);
    drop_ended_threads(process);
    /* Read after the threads, the clock has nothing that would later seem to be an ended one's. */
    process->is_counting =
        is_read && read_clock(process, &time_ns) && read_whole(process, time_ns, &process->own);
    process->settled = process->reaped;
}

/* What the clock has beyond the living threads was used by threads that have ended. */
static void credit_ended_threads(struct process *process, struct scan *scan)
{
    const bool is_exact = scan->quantities & OF_QUANTITY(KEY_WAIT_NS);
    const uint64_t rounding_ns = is_exact ? 0 : 2 * TICK_NS * process->thread_count;
    struct thread *first = find_thread(process, process->thread_count, process->pid);
    const struct thread *ended = NULL;
    size_t ended_count = 0;
    struct usage whole;

    if (!first || process->clock_ns <= process->own.of[KEY_TIME_NS] + rounding_ns ||
        !read_whole(process, process->clock_ns - rounding_ns, &whole))
        return;
    for (size_t i = 0; i < process->thread_count; i++) {
        ended = process->threads[i].has_ended ? &process->threads[i] : ended;
        ended_count += process->threads[i].has_ended;
    }
    update_cgroup(process, first, scan);

    const bool is_certain = ended_count == 1 && ended->is_read && !scan->has_new_tasks;
    struct gain gain = empty_gain(process, is_certain ? ended : NULL, scan);

    gain.usage = usage_beyond(&whole, &process->own);
    usage_add(&process->own, &gain.usage);
    *ARENA_PUSH(&scan->arena, scan->gains, scan->gain_count) = gain;
}

static bool is_explained(const struct process *process)
{
    return process->has_ended || process->own.of[KEY_TIME_NS] >= process->clock_ns;
}

/* Reads those that ran last time, then the others, then new ones, until the clock is explained. */
static bool update_threads(struct process *process, struct scan *scan)
{
    bool *const had_run = ARENA_NEW(&scan->arena, bool, process->thread_count);
    struct thread *first;
    bool is_read = true;

    for (size_t i = 0; i < process->thread_count && !process->has_ended; i++)
        if ((had_run[i] = process->threads[i].has_run))
            is_read &= update_thread(process, &process->threads[i], scan);
    for (size_t i = 0; i < process->thread_count && !is_explained(process); i++)
        if (!had_run[i])
            is_read &= update_thread(process, &process->threads[i], scan);
    if (is_explained(process))
        return is_read;
    is_read &= list_threads(process);
    /* The first thread names the command. Its id is not the lowest once ids have wrapped. */
    if ((first = find_thread(process, process->thread_count, process->pid)) && !first->is_read)
        is_read &= update_thread(process, first, scan);
    for (size_t i = 0; i < process->thread_count; i++)
        if (!process->threads[i].is_read && !process->threads[i].has_ended)
            is_read &= update_thread(process, &process->threads[i], scan);
    if (is_read)
        credit_ended_threads(process, scan);
    return is_read;
}

void process_update(struct process *process, struct scan *scan)
{
    const uint64_t before_ns = process->clock_ns;
    uint64_t clock_ns = 0;

    /* A clock that runs backwards is that of a new process with the same id. */
    process->has_ended |= !read_clock(process, &clock_ns) || clock_ns < before_ns;
    if (process->has_ended || clock_ns == before_ns)
        return;
    process->clock_ns = clock_ns;
    process->switch_count = 0;
    if (!process->is_counting) {
        if (process_identify(process))
            process_start_counting(process, scan);
        return;
    }

    const bool is_read = update_threads(process, scan);
    const struct thread *const first = find_thread(process, process->thread_count, process->pid);

    /* The first thread lasts as long as the process. If it is missing, /proc now hides both. */
    if (!first || first->has_ended || (!is_read && (errno == EPERM || errno == EACCES))) {
        process->is_counting = false;
        return;
    }
    /* If time or descriptors ran out, the next round tries again. */
    if (!is_read)
        process->clock_ns = before_ns;
    drop_ended_threads(process);
}

int process_compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

struct process *process_find(struct process *processes, size_t count, pid_t pid)
{
    const struct process wanted = {.pid = pid};

    return count ? bsearch(&wanted, processes, count, sizeof(wanted), process_compare_pids) : NULL;
}

/* A parent is never younger than its child, unless its id has been reused. */
struct process *process_parent(struct process *processes, size_t count, const struct process *child)
{
    struct process *const parent = process_find(processes, count, child->parent);

    return parent && parent->start_ticks <= child->start_ticks ? parent : NULL;
}
