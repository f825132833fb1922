/* Describes the failure that ends an operation: its message and its exit status. */
#pragma once

#include <stdbool.h>

/* percore's own exit statuses. */
enum status {
    STATUS_OK = 0,
    STATUS_LIMIT_BROKEN = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_UNMEASURABLE = 3,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct error {
    enum status status;
    char text[1024]; /* one line that names the cause */
};

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* These return false, so that `return error_set(...)` fails a function. */
bool error_set(struct error *error, enum status status, const char *format, ...) PRINTF_LIKE(3);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
