/* Describes the failure that ends an operation: its message and its exit status. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* These are percore's own exit statuses. */
enum status {
    STATUS_OK = 0,
    STATUS_LIMIT_BROKEN = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_UNMEASURABLE = 3,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

/* What the user can do about a failure. Either part may be NULL. */
struct remedy {
    const char *advice;  /* It is printed after the cause, as in "use sudo". */
    const char *command; /* `percore doctor` offers it for pasting into a shell. */
};

/* Makes a remedy from a shell command, which must be a string literal. */
#define REMEDY_COMMAND(command) ((struct remedy){"try: " command, command})

struct error {
    enum status status;
    char text[1024];    /* One line: the cause, then any advice. */
    size_t cause_bytes; /* The length of the cause within `text`. */
    struct remedy remedy;
};

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* These return false, so that `return error_set(...)` fails a function. */
bool error_set(struct error *error, enum status status, const char *format, ...) PRINTF_LIKE(3);
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_add_remedy(struct error *error, struct remedy remedy);
