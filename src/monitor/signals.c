/*
 * Signals are taken from a descriptor, which a thread that is stuck writing to a full pipe never
 * reads. So outside the monitor's waits a handler takes them, and gives the output one more second.
 */
#include <unistd.h>

#include "percore/base/process.h"
#include "state.h"

enum {
    GRACE_S = 1,
};

static volatile sig_atomic_t received, command_pid;

static void pass_on(pid_t process, pid_t thread, void *context)
{
    (void)context;
    if (thread == process)
        kill(process, received);
}

static void handle(int number)
{
    if (number != SIGALRM) {
        received = number;
        alarm(GRACE_S);
    } else if (received) {
        if (command_pid)
            process_each_thread(command_pid, true, pass_on, NULL);
        _exit(STATUS_SIGNAL_BASE + received);
    }
}

void deadline_arm(struct monitor *monitor)
{
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};

    if (monitor->settings.command_io == WORKLOAD_IO_SPOOL) /* the screen must be given back */
        return;
    for (int number = 1; !monitor->has_handlers && number < SIGRTMIN; number++)
        if (number == SIGALRM || sigismember(&monitor->ending_signals, number))
            sigaction(number, &action, NULL);
    monitor->has_handlers = true;
    sigprocmask(SIG_UNBLOCK, &monitor->ending_signals, NULL);
}

void deadline_disarm(const struct monitor *monitor)
{
    sigprocmask(SIG_BLOCK, &monitor->ending_signals, NULL);
    if (!received)
        return;
    alarm(0);
    raise(received); /* for the descriptor */
    received = 0;
}

void deadline_set_command(pid_t pid)
{
    command_pid = pid;
}
