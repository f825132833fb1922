#include "task_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/cgroup.h"
#include "percore/base/number.h"
#include "source/tasks/cgroup_path.h"

#define CGROUP_PERIOD_NS NS_PER_S
/* Most threads that wake run only for a moment, and reading their cgroup would take longer. */
#define LONGEST_CGROUP_PERIOD_NS (30 * NS_PER_S)
#define TIME_WORTH_A_READ_NS (10 * NS_PER_MS)
/* The kernel gives the folders of cgroups this type of handle. */
#define KERNFS_HANDLE 0xfe

static bool read_file(const struct task *task, const char *name, char *text, size_t text_bytes)
{
    return sysfs_read(text, text_bytes, "/proc/%d/task/%d/%s", task->process->pid, task->tid, name);
}

void kept_files_close(const struct kept_files *kept)
{
    for (size_t i = 0; i < KEPT_FILE_COUNT; i++)
        if (kept->files[i].serial)
            close(kept->files[i].fd);
}

static bool read_kept_file(const struct task *task, struct kept_files *kept, const char *name,
                           char *text, size_t text_bytes)
{
    struct kept_file *const file = &kept->files[task->serial % KEPT_FILE_COUNT];

    if (file->serial != task->serial || file->tid != task->tid) {
        if (file->serial)
            close(file->fd);
        file->fd = sysfs_open("/proc/%d/task/%d/%s", task->process->pid, task->tid, name);
        file->serial = file->fd < 0 ? 0 : task->serial;
        file->tid = task->tid;
    }
    return file->serial && sysfs_reread(file->fd, text, text_bytes) && *text;
}

bool task_read_times(const struct task *task, struct kept_files *kept, uint64_t *totals)
{
    char text[80];

    if (!(kept ? read_kept_file(task, kept, "schedstat", text, sizeof(text))
               : read_file(task, "schedstat", text, sizeof(text))))
        return false;

    const struct thread_schedstat schedstat = process_parse_schedstat(text);

    totals[KEY_TIME_NS] = schedstat.time_ns;
    totals[KEY_WAIT_NS] = schedstat.wait_ns;
    /* A kernel that does not keep these figures prints zeros. */
    return strcmp(text, "0 0 0\n") != 0;
}

bool task_read_switches(const struct task *task, uint64_t *totals)
{
    struct thread_switches switches;
    char text[16384];

    if (!read_file(task, "status", text, sizeof(text)) || !process_parse_switches(text, &switches))
        return false;
    totals[KEY_SWITCHES] = switches.all;
    totals[KEY_PREEMPTIONS] = switches.preemptions;
    return true;
}

bool task_read_modes(const struct task *task, uint64_t *totals)
{
    struct process_stat stat;

    if (!process_read_stat(task->process->pid, task->tid, &stat))
        return false;
    totals[KEY_USER_NS] = stat.user_ticks;
    totals[KEY_SYSTEM_NS] = stat.system_ticks;
    return true;
}

bool task_read_time(const struct task *task, uint64_t *totals)
{
    uint64_t now[KEY_SYSTEM_NS + 1];

    if (task_read_times(task, NULL, now))
        totals[KEY_TIME_NS] = now[KEY_TIME_NS];
    else if (task_read_modes(task, now))
        totals[KEY_TIME_NS] = (now[KEY_USER_NS] + now[KEY_SYSTEM_NS]) * TICK_NS;
    else
        return false;
    return true;
}

static void read_name(struct task_table *table, struct task *task)
{
    char name[TASK_NAME_BYTES + 1];

    errno = 0;
    if (!read_file(task, "comm", name, sizeof(name))) {
        /* A thread that is slow to exit comes back without a name, and has no exit record left. */
        if (!task->named_after && (errno == ENOENT || errno == ESRCH))
            task_table_end(table, task);
        return;
    }
    name[strlen(name) - (*name != '\0')] = '\0'; /* Only the last newline is no part of it. */
    task_set_name(table, task, name);
}

/* Finds a cgroup by the id in a sample. It takes CAP_DAC_READ_SEARCH, and gives NULL otherwise. */
static const char *find_cgroup(struct arena *arena, uint64_t id)
{
    const char *const controller = cgroup_mounted_root("perf_event") ? "perf_event" : CGROUP_V2;
    const char *const root = cgroup_mounted_root(controller);
    const char *const mount = root ? cgroup_folder(arena, controller, root) : NULL;
    const int mount_fd = mount ? open(mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    struct file_handle *const handle = arena_alloc(arena, 1, sizeof(*handle) + sizeof(id));
    char folder[PATH_MAX] = {0};

    if (mount_fd < 0)
        return NULL;
    handle->handle_bytes = sizeof(id);
    handle->handle_type = KERNFS_HANDLE;
    memcpy(handle->f_handle, &id, sizeof(id));

    const int fd = open_by_handle_at(mount_fd, handle, O_PATH | O_CLOEXEC);

    close(mount_fd);
    if (fd < 0)
        return NULL;

    const bool has_folder =
        readlink(arena_printf(arena, "/proc/self/fd/%d", fd), folder, sizeof(folder) - 1) > 0;

    close(fd);
    if (!has_folder || !cgroup_is_within(folder, mount))
        return NULL;

    const char *const below = folder + strlen(mount);

    return *below ? arena_printf(arena, "%s%s", strcmp(root, "/") == 0 ? "" : root, below) : root;
}

/* Beside the controller `cpu` of version 1, the sampled hierarchy counts only if it tells more. */
static const char *sampled_cgroup(struct arena *arena, const struct task *task)
{
    const char *const path = task->has_moved ? find_cgroup(arena, task->cgroup_id) : NULL;

    return path && (!task->cgroup || !cgroup_mounted_root("cpu") ||
                    cgroup_is_within(path, task->cgroup))
               ? path
               : NULL;
}

static void set_cgroup(struct task *task, const struct target *target, const char *path)
{
    if (!path)
        return;
    task_set_cgroup(task, path);
    if (target->scope == SCOPE_CGROUP && cgroup_holds(target, path))
        task->owner = OWNER_WORKLOAD;
    else if (target->scope == SCOPE_CGROUP && !task->was_counted)
        task->owner = task->process->pid == getpid() ? OWNER_PERCORE : OWNER_OTHERS;
}

static bool is_cgroup_due(const struct task *task, const struct target *target, uint64_t now_ns)
{
    const bool matters = task->time_since_cgroup_ns >= TIME_WORTH_A_READ_NS ||
                         target->scope == SCOPE_CGROUP ||
                         target->tracking[BREAKDOWN_TASKS] == TRACKING_NAMED;

    return !task->cgroup_read_ns ||
           now_ns - task->cgroup_read_ns >= (matters ? CGROUP_PERIOD_NS : LONGEST_CGROUP_PERIOD_NS);
}

void task_refresh(struct task_table *table, struct task *task, const struct target *target,
                  uint64_t now_ns)
{
    if (task->named_after != table->losses && (!task->has_ended || !task->named_after))
        read_name(table, task);
    if (task->has_moved || (!task->has_ended && is_cgroup_due(task, target, now_ns))) {
        struct arena arena = {0};
        const char *const path =
            task->has_ended ? NULL : cgroup_path_of(&arena, task->process->pid, task->tid);

        set_cgroup(task, target, path ?: sampled_cgroup(&arena, task));
        task->cgroup_read_ns = now_ns;
        task->time_since_cgroup_ns = 0;
        arena_free(&arena);
    }
    task->has_moved = task->was_counted = false;
}

static void add_thread(pid_t process, pid_t thread, void *context)
{
    const struct task_scan *const scan = context;
    struct task *const task = task_table_get(scan->table, (struct task_id){process, thread});
    const struct task *const first = task_table_find(scan->table, process);
    struct task_totals *const totals = &task->totals;

    task->is_kept = true;
    if (process == getpid() && task->owner != OWNER_WORKLOAD)
        task->owner = OWNER_PERCORE;
    /* Threads are nearly always in one cgroup. Each is read for itself once it runs. */
    if (first && first != task && first->cgroup && !task->cgroup) {
        set_cgroup(task, scan->target, first->cgroup);
        read_name(scan->table, task);
    } else if (scan->wants_cgroups) {
        task_refresh(scan->table, task, scan->target, scan->now_ns);
    } else {
        read_name(scan->table, task);
    }
    if (!(totals->known & OF_QUANTITY(KEY_WAIT_NS)) && task_read_times(task, NULL, totals->counts))
        totals->known |= OF_QUANTITY(KEY_TIME_NS) | OF_QUANTITY(KEY_WAIT_NS);
    if (scan->only_workload && !(totals->known & OF_QUANTITY(KEY_TIME_NS)) &&
        task_read_time(task, totals->counts))
        totals->known |= OF_QUANTITY(KEY_TIME_NS);
    if (scan->wants_modes && !totals->counts[KEY_USER_NS] && !totals->counts[KEY_SYSTEM_NS])
        task_read_modes(task, totals->counts);
}

static void add_workload_thread(pid_t process, pid_t thread, void *context)
{
    const struct task_scan *const scan = context;
    struct task *const task = task_table_get(scan->table, (struct task_id){process, thread});

    if (!task->is_kept)
        add_thread(process, thread, context);
    task->owner = OWNER_WORKLOAD;
}

static bool add_all_threads(const struct task_scan *scan)
{
    DIR *const folder = opendir("/proc");

    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);

        if (process > 0)
            process_each_thread(process, false, add_thread, (void *)scan);
    }
    closedir(folder);
    return true;
}

void task_files_scan(const struct task_scan *scan)
{
    const struct target *const target = scan->target;
    const bool has_listed = scan->only_workload || add_all_threads(scan);

    if (target->tree.root && target->scope != SCOPE_CGROUP)
        process_each_in_tree(&target->tree, add_workload_thread, (void *)scan);
    TASK_TABLE_EACH(task, scan->table) {
        char state[2];

        /* An orphan of a process of -p has left the tree, and still runs. */
        if (has_listed && !task->is_kept && !read_file(task, "comm", state, sizeof(state)))
            task_table_end(scan->table, task);
        task->is_kept = false;
    }
}
