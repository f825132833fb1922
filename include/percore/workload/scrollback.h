/*
 * Keeps a command's output while the live view has the terminal. A thread empties the command's
 * pipe into a ring buffer in memory, so the command never blocks and no disk fills up.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "percore/base/error.h"

enum {
    SCROLLBACK_LIMIT_BYTES = 64 << 20, /* Beyond this, the oldest bytes are dropped. */
};

/* A range of the output. Offsets count from the first byte that the command wrote. */
struct scrollback_span {
    off_t start, end;
};

struct scrollback;

/* Creates the pipe, and gives the end that the command writes to. */
struct scrollback *scrollback_open(int *write_fd, struct error *error);

/* Call this after the fork. It closes percore's write end and starts the thread. */
bool scrollback_start(struct scrollback *scrollback, struct error *error);

/* Reads what waits in the pipe, and returns the range that is kept. */
struct scrollback_span scrollback_span(struct scrollback *scrollback);

/* Copies at most `bytes` and returns their number, which is 0 if the offset has been dropped. */
size_t scrollback_read(struct scrollback *scrollback, off_t offset, char *buffer, size_t bytes);

/* Returns a copy of all that is kept, and its range. Pass the copy to free(). */
char *scrollback_copy(struct scrollback *scrollback, struct scrollback_span *span);

/*
 * Prints the output, once, at the end. It fails unless all was printed, and stops when a signal
 * handler sets `interrupted`. Later output is passed on by a `cat` that outlives percore.
 */
bool scrollback_print(struct scrollback *scrollback, int fd,
                      const volatile sig_atomic_t *interrupted, struct error *error);

/* Accepts NULL. */
void scrollback_free(struct scrollback *scrollback);
