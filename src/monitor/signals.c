#include "signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

enum {
    WATCHDOG_S = 1,
};

static volatile sig_atomic_t caught, command_pid;

static void pass_on(pid_t process, pid_t thread, void *context)
{
    (void)context;
    if (thread == process)
        kill(process, caught);
}

static void watchdog(int number)
{
    if (number != SIGALRM) {
        caught = number;
        alarm(WATCHDOG_S);
    } else if (caught) {
        if (command_pid)
            process_each_thread(command_pid, true, pass_on, NULL);
        _exit(STATUS_SIGNAL_BASE + caught);
    }
}

bool signals_open(struct signals *signals, const sigset_t *ignored, struct error *error)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
    const struct sigaction action = {.sa_handler = watchdog, .sa_flags = SA_RESTART};

    sigemptyset(&signals->ending);
    for (size_t i = 0; i < COUNT_OF(ending); i++)
        if (ending[i] != SIGHUP || !sigismember(ignored, SIGHUP)) /* This respects nohup. */
            sigaddset(&signals->ending, ending[i]);

    sigset_t watched = signals->ending;

    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    for (int number = 1; !signals->has_screen && number < SIGRTMIN; number++)
        if (number == SIGALRM || sigismember(&signals->ending, number))
            sigaction(number, &action, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* The write then fails with an error that can be reported. */
    signals->fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    return signals->fd >= 0 ||
           error_set(error, STATUS_UNMEASURABLE, "cannot watch for signals: %m");
}

bool signals_relay(struct signals *signals)
{
    struct signalfd_siginfo info;
    bool ending = false;

    while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
        const int number = (int)info.ssi_signo;
        /* The terminal sends the signals of its keys to the whole process group. */
        const bool command_has_it =
            info.ssi_code == SI_KERNEL && number != SIGHUP && !signals->has_screen;

        if (number == SIGCHLD)
            continue;
        ending = true;
        signals->received = number;
        if (signals->command && !command_has_it)
            workload_signal(signals->command, number);
    }
    return ending;
}

void signals_arm_watchdog(const struct signals *signals)
{
    if (signals->has_screen) /* The watchdog's _exit would not restore the terminal. */
        return;
    command_pid = signals->command ? workload_pid(signals->command) : 0;
    sigprocmask(SIG_UNBLOCK, &signals->ending, NULL);
}

void signals_disarm_watchdog(const struct signals *signals)
{
    sigprocmask(SIG_BLOCK, &signals->ending, NULL);
    if (!caught)
        return;
    alarm(0);
    raise(caught); /* The signal is blocked now, so it goes to the signalfd. */
    caught = 0;
}

int signals_check(struct signals *signals)
{
    signals_disarm_watchdog(signals);
    signals_relay(signals);
    return signals->received;
}
