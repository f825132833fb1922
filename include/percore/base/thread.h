/* Starts threads that leave all signals to the main thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The name may have 15 characters. On failure errno is set. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
