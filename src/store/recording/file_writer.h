/* Writes a recording's bytes to a file or pipe, and buffers what a pipe cannot take yet. */
#pragma once

#include <stdint.h>

#include "percore/base/error.h"

struct file_writer {
    char *name;
    int fd;
    bool is_stream;     /* a pipe, socket or device, which may stop taking bytes */
    bool created;       /* the file did not exist before */
    bool must_truncate; /* the file still has its old content */
    uint8_t *backlog;
    size_t backlog_bytes;
    struct error *failure; /* receives the first failure, after which nothing is written */
};

/* Opens the path as recorder_open describes. Call file_writer_close even if this fails. */
bool file_writer_open(struct file_writer *writer, const char *path, bool overwrite,
                      struct error *error);

/* Writes or buffers the bytes, and waits only briefly for a pipe. Returns false on a failure. */
bool file_writer_write(struct file_writer *writer, const void *bytes, size_t length);

/* Writes the backlog. Returns false if some is left because the reader took nothing in time. */
bool file_writer_flush(struct file_writer *writer, int timeout_ms);

/* Closes the file; a remaining backlog is a failure. Without `keep`, a new file is removed. */
void file_writer_close(struct file_writer *writer, bool keep);
/* Keeps what the file has, and writes after it. */
void file_writer_append(struct file_writer *writer);
