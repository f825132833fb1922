#include "descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "percore/base/number.h"

/* A process in vfork or in a slow system call does not stop soon. */
#define STOP_TIMEOUT_NS (100 * NS_PER_MS)

/* This avoids process_each_thread, because a PID read below a --sysroot must never get a signal. */
static struct pid_list children_of(struct arena *arena, pid_t parent)
{
    struct pid_list children = {0};
    const char *const folder = arena_printf(arena, "/proc/%d/task", parent);
    DIR *const threads = process_ids_are_ours() ? opendir(folder) : NULL;
    char *word = NULL;
    size_t capacity = 0;

    if (!threads)
        return children;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        FILE *const file =
            fopen(arena_printf(arena, "%s/%s/children", folder, thread->d_name), "re");

        if (!file)
            continue;
        while (getdelim(&word, &capacity, ' ', file) > 0) {
            const pid_t child = (pid_t)strtol(word, NULL, 10);

            if (child > 0)
                *ARENA_PUSH(arena, children.pids, children.count) = child;
        }
        fclose(file);
    }
    free(word);
    closedir(threads);
    return children;
}

struct pid_list descendants_begin(struct arena *arena)
{
    /* If SIGCHLD was inherited as ignored, the kernel would discard the command's exit status. */
    struct sigaction action;

    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    return children_of(arena, getpid());
}

void descendants_end(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 0UL);
}

void descendants_reap_orphans(pid_t command)
{
    siginfo_t ended = {0};

    while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid &&
           ended.si_pid != command)
        waitpid(ended.si_pid, NULL, 0);
}

struct pid_list descendants_survivors(struct arena *arena, pid_t command,
                                      const struct pid_list *earlier_children)
{
    struct pid_list survivors = {0};

    /* Look again after reaping a child, which may have left orphans, as a daemon's fork does. */
    for (bool any_ended = true; any_ended && !survivors.count;) {
        const struct pid_list children = children_of(arena, getpid());

        any_ended = false;
        for (size_t i = 0; i < children.count; i++) {
            const pid_t child = children.pids[i];

            if (child == command || pid_list_has(earlier_children, child))
                continue;

            const pid_t reaped = waitpid(child, NULL, WNOHANG);

            any_ended |= reaped > 0;
            if (!reaped)
                *ARENA_PUSH(arena, survivors.pids, survivors.count) = child;
        }
    }
    return survivors;
}

static void stop_process(struct arena *arena, struct pid_list *stopped, pid_t pid)
{
    kill(pid, SIGSTOP);
    *ARENA_PUSH(arena, stopped->pids, stopped->count) = pid;
}

/* Parents stop before their children, so that no shell sees its job stop. */
static void stop_new_descendants(struct arena *arena, struct pid_list *stopped,
                                 const struct pid_list *earlier_children)
{
    for (size_t next = 0; next <= stopped->count; next++) {
        const struct pid_list children =
            children_of(arena, next ? stopped->pids[next - 1] : getpid());

        for (size_t i = 0; i < children.count; i++)
            if (!pid_list_has(stopped, children.pids[i]) &&
                !pid_list_has(earlier_children, children.pids[i]))
                stop_process(arena, stopped, children.pids[i]);
    }
}

static bool all_have_stopped(const struct pid_list *stopped)
{
    struct process_stat stat;

    for (size_t i = 0; i < stopped->count; i++)
        if (process_read_stat(stopped->pids[i], 0, &stat) && !strchr("TtZX", stat.state))
            return false;
    return true;
}

/* The descendants are stopped first, or a child that is forked meanwhile would be missed. */
void descendants_signal(pid_t command, const struct pid_list *earlier_children, int signal_number)
{
    const uint64_t deadline_ns = clock_now_ns() + STOP_TIMEOUT_NS;
    struct arena arena = {0};
    struct pid_list stopped = {0};

    if (command)
        stop_process(&arena, &stopped, command);
    for (;;) {
        const size_t known = stopped.count;
        const bool had_stopped = all_have_stopped(&stopped);

        stop_new_descendants(&arena, &stopped, earlier_children);
        if ((had_stopped && stopped.count == known) || clock_now_ns() > deadline_ns)
            break;
        usleep(1000);
    }
    for (size_t i = 0; i < stopped.count; i++)
        kill(stopped.pids[i], signal_number);
    if (signal_number != SIGSTOP && signal_number != SIGTSTP)
        for (size_t i = stopped.count; i-- > 0;)
            kill(stopped.pids[i], SIGCONT);
    arena_free(&arena);
}
