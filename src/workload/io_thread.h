/* A thread that moves a command's input or output, so that the main thread never waits for it. */
#pragma once

#include <pthread.h>

#include "percore/base/error.h"

/* A zeroed struct is a thread that does not run. */
struct io_thread {
    pthread_t thread;
    int stop_fd;
    bool runs;
};

/* The thread blocks all signals, and inherits the calling thread's affinity. */
bool io_thread_start(struct io_thread *io, const char *name, void *(*run)(void *), void *argument,
                     struct error *error);

/* The thread polls one descriptor with this. Returns revents, or 0 on a timeout or a stop. */
int io_thread_poll(const struct io_thread *io, int fd, short events, int timeout_ms);

/* Asks the thread to stop, if it runs, and joins it. */
void io_thread_stop(struct io_thread *io);
