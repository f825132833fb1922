/* The file or pipe that a recording goes to. What a pipe's reader has not taken waits here. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/error.h"

struct file_writer {
    char *name;
    int fd;
    bool is_stream;           /* a pipe, socket or device, which may stop taking bytes */
    bool created, must_empty; /* the file is ours, or holds something older */
    uint8_t *backlog;
    size_t backlog_bytes;
    struct error *failure; /* gets the first fault, after which nothing is written */
};

/* As recorder_open describes. Call outlet_close even on failure. */
bool file_writer_open(struct file_writer *writer, const char *path, bool overwrite,
                      struct error *error);

/* False on a failure. It waits only briefly for a pipe. */
bool file_writer_write(struct file_writer *writer, const void *bytes, size_t length);

/* False if some of the backlog is left, because the reader took nothing for that long. */
bool file_writer_flush(struct file_writer *writer, int timeout_ms);

/* A backlog is a failure now. Unless it is `wanted`, a file that we created is removed. */
void file_writer_close(struct file_writer *writer, bool wanted);
