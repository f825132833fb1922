/* A thread that moves a command's input or output, so that the main thread never waits for it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "percore/base/error.h"

/* Zeroed, it does not run. */
struct io_thread {
    pthread_t thread;
    int stop_fd;
    bool runs;
};

/* The thread takes no signals, and has the caller's affinity. */
bool io_thread_start(struct io_thread *io, const char *name, void *(*run)(void *), void *argument,
                     struct error *error);

/* For the thread: as poll on one descriptor. 0 after the timeout, or once it is to stop. */
int io_thread_poll(const struct io_thread *io, int fd, short events, int timeout_ms);

/* Returns when the thread has ended. */
void io_thread_stop(struct io_thread *io);
