#include "io_thread.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "percore/base/arena.h"

bool io_thread_start(struct io_thread *io, const char *name, void *(*run)(void *), void *argument,
                     struct error *error)
{
    sigset_t all, previous;

    io->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (io->stop_fd < 0)
        return error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %m");
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    const int cause = pthread_create(&io->thread, NULL, run, argument);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (cause) {
        close(io->stop_fd);
        return error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %s", strerror(cause));
    }
    pthread_setname_np(io->thread, name);
    io->runs = true;
    return true;
}

int io_thread_poll(const struct io_thread *io, int fd, short events, int timeout_ms)
{
    struct pollfd waits[] = {{fd, events, 0}, {io->stop_fd, POLLIN, 0}};

    (void)TEMP_FAILURE_RETRY(poll(waits, COUNT_OF(waits), timeout_ms));
    return waits[1].revents ? 0 : waits[0].revents;
}

void io_thread_stop(struct io_thread *io)
{
    if (!io->runs)
        return;
    eventfd_write(io->stop_fd, 1);
    pthread_join(io->thread, NULL);
    close(io->stop_fd);
    io->runs = false;
}
