/* One number that a poller reads from a file or register, and helpers for common file formats. */
#pragma once

#include "common.h"

#define WRAP_32_BITS (UINT64_C(1) << 32)
/* A file gains a line when a CPU comes online. */
#define SPARE_BYTES_PER_CPU 256

/* The outcome of a read. The results before POLLED_ENDED come with a number. */
enum polled_result {
    POLLED_OK,
    POLLED_COMPLETE,  /* The number also includes all that earlier blind reads have missed. */
    POLLED_RESTARTED, /* The number does not continue the last, so the gain is estimated. */
    POLLED_BLIND,     /* The gain is unknown, and cannot be estimated from other intervals. */
    POLLED_ENDED,     /* The counted thing is gone, so the gain is 0 from now on. */
    POLLED_FAILED,    /* There is no number this time. */
    POLLED_LOST,      /* There will be no number until the source is reopened. */
};

/* A file that is read whole, again and again, without allocating. */
struct polled_file {
    int fd;
    char *text;
    size_t capacity;
    uint64_t read_ns; /* when the last read began */
    struct read_timer timer;
    const struct polled_file *second; /* If not NULL, it is read at the same moment. */
};

struct polled_value {
    const struct quantity *quantity;
    uint32_t cpu;
    size_t part;                    /* its index among the values that add up to one reading */
    void *shared;                   /* what the poller's `prepare` returned */
    const struct polled_file *file; /* the file at the poller's `path` */

    /* The poller's `open` may set the rest. */
    int fd;             /* It is closed with the reader. */
    bool forbidden;     /* Under --passive, the file may be opened but not read. */
    size_t part_count;  /* If it is above 1, `open` is called for each further part. */
    double scale;       /* It starts as the quantity's scale. */
    bool is_flag;       /* The level is 1 if the number was not 0 at both ends of an interval. */
    bool is_sampled;    /* On this kernel the time rests on what the CPU did at each tick. */
    bool is_own;        /* In this scope it describes the target, and not the whole machine. */
    uint64_t sample_ns; /* If not 0, a level describes only this much time before the read. */
    uint64_t modulus;   /* The number wraps to 0 here; 0 if it never does. */
    uint64_t rounding;  /* Rounding may make the number fall by this much. */
    const void *detail; /* for the poller's own use */
    uint64_t constant;  /* for the poller's own use */
};

/* Returns the availability of a value whose `fd` has just been opened, with errno unchanged. */
struct availability polled_check_open(const struct polled_value *value, const char *if_missing,
                                      const char *if_denied);

/* Parses the number at the start of a text, which may be NULL. */
enum polled_result polled_parse_number(const char *text, uint64_t *raw);

/* A poller's `read` for a value whose own file holds one number. */
enum polled_result polled_read_number(const struct polled_value *value, uint64_t *raw);

/* A poller's `read` for a shared file of "KEY number" lines. The key is the quantity's `text`. */
enum polled_result polled_read_field(const struct polled_value *value, uint64_t *raw);

/* Sizes a buffer that leaves the file room to grow. The descriptor may be -1. */
struct polled_file polled_file_new(struct arena *arena, int fd, size_t spare_bytes);

/* Reads the file. Returns POLLED_LOST if it has outgrown the buffer, which a new plan enlarges. */
enum polled_result polled_file_refresh(struct polled_file *file);
