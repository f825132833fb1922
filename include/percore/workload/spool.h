/*
 * Keeps the output of a command while the screen has its terminal. A thread empties the command's
 * pipe into a ring in memory, so the command never waits and no disk can fill up.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "percore/base/error.h"

enum {
    SPOOL_LIMIT_BYTES = 64 << 20, /* as in a terminal's scrollback, the oldest then give way */
};

/* Offsets count all that the command has written. */
struct spool_span {
    off_t start, end;
};

struct spool;

/* Creates the pipe, and gives the end that the command writes to. */
struct spool *spool_open(int *write_fd, struct error *error);

/* Call after the fork: closes our inlet and starts the thread. */
bool spool_start(struct spool *spool, struct error *error);

/* What is kept, with everything that has been written so far. */
struct spool_span spool_span(struct spool *spool);

/* Copies at most `bytes`, and returns how many; none from an offset that is no longer kept. */
size_t spool_read(struct spool *spool, off_t offset, char *buffer, size_t bytes);

/* All that is kept at one moment, for free(). */
char *spool_copy(struct spool *spool, struct spool_span *span);

/*
 * Call once, at the end. It fails unless the whole output was printed, and ends early once a signal
 * handler has set `interrupted`. What is written later is passed on by a `cat` that outlives us.
 */
bool spool_print(struct spool *spool, int fd, const volatile sig_atomic_t *interrupted,
                 struct error *error);

/* Accepts NULL. */
void spool_free(struct spool *spool);
