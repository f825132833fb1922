#include "io_thread.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "percore/base/arena.h"
#include "percore/base/thread.h"

bool io_thread_start(struct io_thread *io, const char *name, void *(*run)(void *), void *argument,
                     struct error *error)
{
    io->stop_fd = eventfd(0, EFD_CLOEXEC);
    io->runs = io->stop_fd >= 0 && thread_start(&io->thread, name, run, argument);
    if (io->runs)
        return true;
    error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %m");
    if (io->stop_fd >= 0)
        close(io->stop_fd);
    return false;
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
