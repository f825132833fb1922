#include "pump.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "percore/base/arena.h"

bool pump_start(struct pump *pump, const char *name, void *(*run)(void *), void *argument,
                struct error *error)
{
    sigset_t all, previous;

    pump->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (pump->stop_fd < 0)
        return error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %m");
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    const int cause = pthread_create(&pump->thread, NULL, run, argument);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (cause) {
        close(pump->stop_fd);
        return error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %s", strerror(cause));
    }
    pthread_setname_np(pump->thread, name);
    pump->runs = true;
    return true;
}

int pump_await(const struct pump *pump, int fd, short events, int timeout_ms)
{
    struct pollfd waits[] = {{fd, events, 0}, {pump->stop_fd, POLLIN, 0}};

    (void)TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), timeout_ms));
    return waits[1].revents ? 0 : waits[0].revents;
}

void pump_stop(struct pump *pump)
{
    if (!pump->runs)
        return;
    eventfd_write(pump->stop_fd, 1);
    pthread_join(pump->thread, NULL);
    close(pump->stop_fd);
    pump->runs = false;
}
