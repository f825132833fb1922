/*
 * Most sources read plain values from files. This turns such values into readings, and hides
 * wrap-around, resets and gaps; a source says only how one value is opened and read.
 */
#pragma once

#include "common.h"

#define WRAP_32_BITS (UINT64_C(1) << 32)

/* One reading's supply. */
struct polled_value {
    const struct quantity *quantity;
    uint32_t cpu;
    size_t part;        /* of several values that add up to one reading, from 0 */
    const void *shared; /* what the poller's prepare made */

    /* The poller's open may set these. */
    bool forbidden; /* by --passive: it may be opened, to learn if it exists, but not read */
    size_t part_count;
    bool is_flag; /* a level of 1 for an interval in which the value was not 0 at either end */
    uint64_t
        sample_ns;     /* a level that tells of only this long before a read, not of all the time */
    int fd;            /* closed with the reader */
    double scale;      /* starts as the quantity's */
    bool is_sampled;   /* a time that rests on what the CPU did at each tick, on this kernel */
    uint64_t modulus;  /* at which the value wraps to 0; 0 if it never does */
    uint64_t rounding; /* the true value never falls, but the one that is read may, by this much */
    const void *detail; /* these two are the poller's own */
    uint64_t constant;
};

enum polled_result {
    POLLED_OK,
    POLLED_COMPLETE,  /* a value that lacks nothing, not even what blind spells have hidden */
    POLLED_RESTARTED, /* a value, but not one that continues the last */
    POLLED_BLIND,     /* the same, and what it missed is unlike what other reads saw */
    POLLED_ENDED,     /* what it counted is gone, so it gains nothing any more */
    POLLED_FAILED,
    POLLED_LOST, /* it will not answer again unless it is reopened */
};

struct poller {
    bool interrupts;       /* a read interrupts the tap's CPU */
    bool driver_picks_cpu; /* or any other of its package */

    /*
     * Where one file serves all taps: `prepare` makes the state, and may leave a descriptor to be
     * closed with it; `refresh` updates the state before each round of reads.
     */
    void *(*prepare)(struct arena *arena, const struct source_context *context, int *fd);
    enum polled_result (*refresh)(void *shared);
    void (*take_over)(void *shared, const void *previous); /* optional: from the last reader's */

    /* Optional. When it fails, errno is as the failing call left it. */
    struct availability (*open)(const struct source_context *context, struct polled_value *value);
    enum polled_result (*read)(void *shared, const struct polled_value *value, uint64_t *raw);
    const char *unreadable; /* the cause to give when there is no value */
};

struct availability polled_probe(const struct source_context *context, struct request *request,
                                 uint32_t cpu);
struct reader *polled_open(const struct source *source, struct open_context *context,
                           struct error *error);
void polled_start(struct reader *reader, struct reader *previous, struct read_context *context);
void polled_read(struct reader *reader, struct read_context *context);
void polled_close(struct reader *reader);

#define POLLED_BY(its_poller)                                                                   \
    .poller = &(its_poller), .probe = polled_probe, .open = polled_open, .start = polled_start, \
    .read = polled_read, .close = polled_close

/* The number at the start of a text, which may be NULL. */
enum polled_result polled_parse_number(const char *text, uint64_t *raw);

/* A poller's read for a tap whose file holds one number. */
enum polled_result polled_read_number(void *shared, const struct polled_value *value,
                                      uint64_t *raw);

/* For a poller's open: the verdict on tap->fd, just opened and not yet read. */
struct availability polled_check_open(const struct polled_value *value, const char *if_missing,
                                      const char *if_denied);

/* A file that is read whole, again and again, without allocating. */
struct polled_file {
    int fd;
    char *text;
    size_t capacity;
};

/* Takes the descriptor, which may be -1, and leaves room for the file to grow. */
struct polled_file polled_file_new(struct arena *arena, int fd, size_t spare_bytes);
void *polled_fields_new(struct arena *arena, int fd); /* the same, as a state for tap_read_field */
/* TAP_LOST once the file has outgrown its room. */
enum polled_result polled_file_refresh(void *polled_file);

/* A poller's read where the state is a polled_file of "KEY value" lines, the key in `text`. */
enum polled_result polled_read_field(void *polled_file, const struct polled_value *value,
                                     uint64_t *raw);
