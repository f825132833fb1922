/* Reads a tracepoint's description in tracefs, and takes fields out of its records. */
#pragma once

#include "percore/snapshot/schema.h"

#define MOUNT_TRACEFS "sudo mount -t tracefs tracefs /sys/kernel/tracing"

struct tracepoint_field {
    size_t offset, bytes; /* 0 bytes if this kernel has no such field */
};

/* Returns a file of tracefs, wherever that is mounted. A failure gives NULL and sets errno. */
const char *tracefs_text(struct arena *arena, const char *path);

/* Parses a `format` file, and finds the field of each name. Only numbers count as fields. */
bool tracepoint_format_parse(const char *text, uint64_t *id, const char *const *names,
                             struct tracepoint_field *fields, size_t field_count);

/* The record need not be aligned. Fails if it is too short. A missing field gives 0. */
bool tracepoint_field_take(const struct tracepoint_field *field, const unsigned char *raw,
                           size_t raw_bytes, uint64_t *value);
