#include "percore/workload/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "percore/base/file.h"
#include "percore/base/user.h"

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

pid_t fork_with_signals_blocked(void)
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    const pid_t pid = fork();

    if (pid != 0)
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return pid;
}

static bool replace_terminal(int fd, int replacement)
{
    return !isatty(fd) || dup2(replacement, fd) == fd;
}

static bool redirect(enum workload_io io, int scrollback_fd)
{
    if (io == WORKLOAD_IO_STDOUT_TO_STDERR)
        return dup2(STDERR_FILENO, STDOUT_FILENO) == STDOUT_FILENO;
    if (io != WORKLOAD_IO_SCROLLBACK)
        return true;

    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    /* In a session of its own, the command has no /dev/tty to write on. */
    return nothing >= 0 && setsid() >= 0 && replace_terminal(STDIN_FILENO, nothing) &&
           replace_terminal(STDOUT_FILENO, scrollback_fd) &&
           replace_terminal(STDERR_FILENO, scrollback_fd);
}

bool command_changes_identity(const char *name)
{
    const bool is_ours = !user_sudo_name();
    struct stat file;

    return file_find_program(name, (char[PATH_MAX]){0}, &file) &&
           (((file.st_mode & S_ISUID) && !(is_ours && file.st_uid == getuid())) ||
            ((file.st_mode & S_ISGID) && !(is_ours && file.st_gid == getgid())));
}

static struct launch_failure execute(const struct launch *launch, char *const *environment)
{
    /* Rights are dropped only now, so that percore could first open counters on the child. */
    if (!user_become())
        return (struct launch_failure){LAUNCH_BECOME_USER, errno};
    sigprocmask(SIG_SETMASK, &launch->saved_state->signal_mask, NULL);
    execvpe(launch->command[0], launch->command, environment);

    const int cause = errno;
    struct stat file;
    /* execvp also gives EACCES for an unreadable folder of PATH. Shells then say "not found". */
    const bool missing = cause == EACCES && !strchr(launch->command[0], '/') &&
                         !file_find_program(launch->command[0], (char[PATH_MAX]){0}, &file);

    return (struct launch_failure){LAUNCH_EXECUTE, missing ? ENOENT : cause};
}

void launch_exec(const struct launch *launch, const struct launch_child *child)
{
    const bool redirected = redirect(launch->io, child->scrollback_fd);
    struct launch_failure failure = {LAUNCH_REDIRECT, errno};
    char byte;

    for (int number = 1; number < NSIG; number++)
        signal(number,
               sigismember(&launch->saved_state->ignored_signals, number) == 1 ? SIG_IGN : SIG_DFL);
    if (launch->kept_fd)
        fcntl(launch->kept_fd, F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &launch->saved_state->open_files);
    if (child->is_traced) {
        /* Yama lets only ancestors trace, and file capabilities make a process undumpable. */
        prctl(PR_SET_PTRACER, (unsigned long)getppid());
        prctl(PR_SET_DUMPABLE, 1UL);
        send(child->control_fd, "", 1, MSG_NOSIGNAL);
    }

    /* The end of the stream means that percore has given up or died. */
    if (TEMP_FAILURE_RETRY(read(child->control_fd, &byte, 1)) != 1)
        _exit(STATUS_CANNOT_EXECUTE);
    if (redirected)
        failure = execute(launch, child->environment);
    send(child->control_fd, &failure, sizeof(failure), MSG_NOSIGNAL);
    _exit(failure.cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE);
}
