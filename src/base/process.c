#include "percore/base/process.h"

#include <dirent.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "percore/base/sysfs.h"

/* The fields of a stat file are numbered as in proc(5). */
enum {
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS,
    FIELD_REAPED_MINOR_FAULTS,
    FIELD_MAJOR_FAULTS,
    FIELD_REAPED_MAJOR_FAULTS,
    FIELD_USER,
    FIELD_SYSTEM,
    FIELD_REAPED_USER,
    FIELD_REAPED_SYSTEM,
    FIELD_THREAD_COUNT = 20,
    FIELD_START = 22,
    FIELD_IGNORED_SIGNALS = 33,
    FIELD_LAST_CPU = 39,
};

enum {
    FLAG_EXITING = 4,  /* the kernel's PF_EXITING */
    DEPTH_LIMIT = 256, /* Each level takes a kilobyte of stack and two descriptors. */
};

struct walk {
    struct process_tree tree;
    bool descendants;
    thread_visitor *visit;
    void *context;
    size_t depth;
    uint64_t id_sum;
};

static bool parse_stat(const char *text, struct process_stat *stat)
{
    /* The name may hold any character, but the last ')' of the line always ends it. */
    const char *const opening = strchr(text, '(');
    const char *const closing = strrchr(text, ')');
    uint64_t fields[FIELD_LAST_CPU + 1];

    if (!opening || !closing || closing < opening || strlen(closing) < strlen(") R "))
        return false;

    const char *rest = closing + strlen(") R");

    for (size_t i = FIELD_PARENT; i < COUNT_OF(fields); i++) {
        char *end;

        fields[i] = strtoull(rest, &end, 10);
        if (end == rest)
            return false;
        rest = end;
    }
    *stat = (struct process_stat){
        .state = closing[2],
        .parent = (pid_t)fields[FIELD_PARENT],
        .start_ticks = fields[FIELD_START],
        .is_ending = fields[FIELD_FLAGS] & FLAG_EXITING,
        .faults = fields[FIELD_MINOR_FAULTS] + fields[FIELD_MAJOR_FAULTS],
        .user_ticks = fields[FIELD_USER],
        .system_ticks = fields[FIELD_SYSTEM],
        .reaped_faults = fields[FIELD_REAPED_MINOR_FAULTS] + fields[FIELD_REAPED_MAJOR_FAULTS],
        .reaped_user_ticks = fields[FIELD_REAPED_USER],
        .reaped_system_ticks = fields[FIELD_REAPED_SYSTEM],
        .thread_count = (uint32_t)fields[FIELD_THREAD_COUNT],
        .ignores_children = fields[FIELD_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1,
        .last_cpu = (uint32_t)fields[FIELD_LAST_CPU],
    };
    snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(closing - opening - 1), opening + 1);
    return true;
}

bool process_reread_stat(int fd, struct process_stat *stat)
{
    char text[2048];

    return sysfs_reread(fd, text, sizeof(text)) && parse_stat(text, stat);
}

bool process_read_stat(pid_t process, pid_t thread, struct process_stat *stat)
{
    const int fd = thread ? sysfs_open("/proc/%d/task/%d/stat", process, thread)
                          : sysfs_open("/proc/%d/stat", process);

    if (fd < 0)
        return false;

    const bool valid = process_reread_stat(fd, stat);

    close(fd);
    return valid;
}

struct thread_schedstat process_parse_schedstat(const char *text)
{
    struct thread_schedstat totals;
    char *rest;

    totals.time_ns = strtoull(text, &rest, 10);
    totals.wait_ns = strtoull(rest, &rest, 10);
    totals.turns = strtoull(rest, NULL, 10);
    return totals;
}

bool process_parse_switches(const char *status, struct thread_switches *switches)
{
    const char *const voluntary = sysfs_field(status, "voluntary_ctxt_switches");
    const char *const forced =
        voluntary ? sysfs_field(voluntary, "nonvoluntary_ctxt_switches") : NULL;

    if (!forced || !strchr(forced, '\n'))
        return false;
    switches->preemptions = strtoull(forced, NULL, 10);
    switches->all = strtoull(voluntary, NULL, 10) + switches->preemptions;
    return true;
}

static bool walk_process(struct walk *walk, pid_t process);

static void walk_children(struct walk *walk, pid_t process, pid_t thread)
{
    const int fd = sysfs_open("/proc/%d/task/%d/children", process, thread);
    char bytes[256];
    uint32_t child = 0; /* A PID may be split over two reads. A space ends it. */

    if (fd < 0)
        return;
    walk->depth++;
    for (ssize_t length; (length = read(fd, bytes, sizeof(bytes))) > 0;) {
        for (ssize_t i = 0; i < length; i++) {
            if (bytes[i] >= '0' && bytes[i] <= '9') {
                child = child * 10 + (uint32_t)(bytes[i] - '0');
            } else if (child) {
                if (pid_list_has(&walk->tree.earlier_children, (pid_t)child))
                    walk->id_sum += child;
                else
                    walk_process(walk, (pid_t)child);
                child = 0;
            }
        }
    }
    walk->depth--;
    close(fd);
}

static bool walk_process(struct walk *walk, pid_t process)
{
    const int fd = sysfs_open("/proc/%d/task", process);
    alignas(struct dirent64) char entries[768];
    bool found = false;

    if (fd < 0)
        return false;
    for (ssize_t length; (length = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0;) {
        for (ssize_t offset = 0; offset < length;) {
            const struct dirent64 *const entry = (const void *)(entries + offset);
            const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

            offset += entry->d_reclen;
            if (thread <= 0)
                continue;
            found = true;
            if (walk->depth || !walk->tree.without_root)
                walk->visit(process, thread, walk->context);
            if (walk->descendants && walk->depth < DEPTH_LIMIT)
                walk_children(walk, process, thread);
        }
    }
    close(fd);
    return found;
}

bool process_each_thread(pid_t process, bool descendants, thread_visitor *visit, void *context)
{
    struct walk walk = {.descendants = descendants, .visit = visit, .context = context};

    return walk_process(&walk, process);
}

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->pids[i] == pid)
            return true;
    return false;
}

uint64_t process_each_in_tree(const struct process_tree *tree, thread_visitor *visit, void *context)
{
    struct walk walk = {*tree, .descendants = true, .visit = visit, .context = context};

    for (size_t i = 0; i <= tree->more_roots.count; i++) {
        const pid_t root = i ? tree->more_roots.pids[i - 1] : tree->root;

        if (walk_process(&walk, root))
            walk.id_sum += (uint64_t)root;
    }
    return walk.id_sum;
}

bool process_ids_are_ours(void)
{
    char link[16] = "";

    return readlink("/proc/self", link, sizeof(link) - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

bool process_namespace_hides_tasks(void)
{
    const ino_t first_namespace = 0xEFFFFFFC; /* The kernel gives it this inode. */
    struct stat namespace;

    return stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != first_namespace;
}

/* The kernel's own threads are then hidden too. */
bool process_list_is_partial(void)
{
    struct process_stat stat;

    return !process_read_stat(2, 0, &stat) || strcmp(stat.name, "kthreadd") != 0;
}
