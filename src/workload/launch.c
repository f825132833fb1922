#include "percore/workload/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "percore/base/user.h"
#include "pinner.h"

struct saved_process_state process_state_save(void)
{
    struct saved_process_state saved = {0};
    struct sigaction action;

    pthread_sigmask(SIG_BLOCK, NULL, &saved.signal_mask);
    sigemptyset(&saved.ignored_signals);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&saved.ignored_signals, number);
    getrlimit(RLIMIT_NOFILE, &saved.open_files);
    affinity_get(0, &saved.affinity);
    return saved;
}

static bool replace_terminal(int fd, int replacement)
{
    return !isatty(fd) || dup2(replacement, fd) == fd;
}

static bool redirect(const struct child_plan *plan)
{
    if (plan->io == WORKLOAD_IO_STDOUT_TO_STDERR)
        return dup2(STDERR_FILENO, STDOUT_FILENO) == STDOUT_FILENO;
    if (plan->io != WORKLOAD_IO_SPOOL)
        return true;

    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    /* In a session of its own, the command has no /dev/tty to write on. */
    return nothing >= 0 && setsid() >= 0 && replace_terminal(STDIN_FILENO, nothing) &&
           replace_terminal(STDOUT_FILENO, plan->spool_fd) &&
           replace_terminal(STDERR_FILENO, plan->spool_fd);
}

static bool find_program(const char *name, struct stat *file)
{
    const char *folder = getenv("PATH") ?: _PATH_DEFPATH;
    char path[PATH_MAX];

    if (strchr(name, '/'))
        return stat(name, file) == 0;
    for (;; folder++) {
        const int length = (int)strcspn(folder, ":");

        snprintf(path, sizeof(path), "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (stat(path, file) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

bool command_changes_identity(const char *name)
{
    const bool is_ours = !user_sudo_name();
    struct stat file;

    return find_program(name, &file) &&
           (((file.st_mode & S_ISUID) && !(is_ours && file.st_uid == getuid())) ||
            ((file.st_mode & S_ISGID) && !(is_ours && file.st_gid == getgid())));
}

static struct child_failure execute(const struct child_plan *plan)
{
    /* Only now, so that percore could open counters on a process of its own user. */
    if (!user_become())
        return (struct child_failure){CHILD_BECOME_USER, errno};
    sigprocmask(SIG_SETMASK, &plan->saved_state->signal_mask, NULL);
    execvpe(plan->command[0], plan->command, plan->environment);

    const int cause = errno;
    struct stat file;
    /* execvp also says EACCES when a folder of PATH is closed to us; shells say "not found". */
    const bool missing =
        cause == EACCES && !strchr(plan->command[0], '/') && !find_program(plan->command[0], &file);

    return (struct child_failure){CHILD_EXECUTE, missing ? ENOENT : cause};
}

void child_run(const struct child_plan *plan)
{
    const bool redirected = redirect(plan);
    struct child_failure failure = {CHILD_REDIRECT, errno};
    char byte;

    for (int number = 1; number < NSIG; number++)
        signal(number,
               sigismember(&plan->saved_state->ignored_signals, number) == 1 ? SIG_IGN : SIG_DFL);
    setrlimit(RLIMIT_NOFILE, &plan->saved_state->open_files);
    if (plan->traced) {
        pinner_admit();
        send(plan->control_fd, "", 1, MSG_NOSIGNAL);
    }

    /* The end of the stream means that percore has given up or died. */
    if (TEMP_FAILURE_RETRY(read(plan->control_fd, &byte, 1)) != 1)
        _exit(STATUS_CANNOT_EXECUTE);
    if (redirected)
        failure = execute(plan);
    send(plan->control_fd, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(failure.cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE);
}
