/* A thread that moves a command's input or output, so that the main thread never waits for it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "percore/base/error.h"

/* Zeroed, it does not run. */
struct pump {
    pthread_t thread;
    int stop_fd;
    bool runs;
};

/* The thread takes no signals, and has the caller's affinity. */
bool pump_start(struct pump *pump, const char *name, void *(*run)(void *), void *argument,
                struct error *error);

/* For the thread: as poll on one descriptor. 0 after the timeout, or once it is to stop. */
int pump_await(const struct pump *pump, int fd, short events, int timeout_ms);

/* Returns when the thread has ended. */
void pump_stop(struct pump *pump);
