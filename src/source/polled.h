/*
 * Implements `struct source` for plain numbers in files or registers. A poller says only how one
 * value is opened and read. This module turns the numbers into readings, and handles wrap-around,
 * resets and failed reads. files/vmstat.c is the shortest example.
 */
#pragma once

#include "polled_value.h"

/*
 * Only `read` is required. `prepare`, `open` and `take_over` run on the main thread, and may
 * allocate. `refresh` and `read` follow the rules of a source's `read`.
 */
struct poller {
    const char *path; /* a file that holds all values; it is read at the start of each round */
    uint64_t modulus; /* the default for each value's modulus */
    const char *unreadable_cause; /* the cause to show if a probe reads no number */

    /* Returns the state that all values of a reader share. */
    void *(*prepare)(struct arena *arena, const struct source_context *context);
    /* Returns NULL, or a file of the shared state that is read and closed with that at `path`. */
    const struct polled_file *(*second_file)(void *shared);
    /* Copies what must survive a change of plan from the old reader's shared state. */
    void (*take_over)(void *shared, const void *previous);
    /* Updates the shared state in each round. The values are read only if it returns POLLED_OK. */
    enum polled_result (*refresh)(void *shared, const struct polled_file *file);
    /* Opens one value. On failure, errno must be as the failing call left it. */
    struct availability (*open)(const struct source_context *context, struct polled_value *value);
    enum polled_result (*read)(const struct polled_value *value, uint64_t *raw);
};

struct availability polled_probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu);
struct reader *polled_open(const struct source *source, struct open_context *context,
                           struct error *error);
void polled_start(struct reader *base, struct reader *previous, struct read_context *context);
void polled_read(struct reader *base, struct read_context *context);
void polled_close(struct reader *base);

/* Sets the callbacks in the initializer of a source. The arguments initialize its poller. */
#define POLLER(...)                                                                            \
    .poller = &(const struct poller){__VA_ARGS__}, .probe = polled_probe, .open = polled_open, \
    .start = polled_start, .read = polled_read, .close = polled_close
