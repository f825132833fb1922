#include "percore/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, enum status status, const char *format, ...)
{
    struct error result = {.status = status}; /* An argument may point into `error`. */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    result.cause_bytes = strlen(result.text);
    *error = result;
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    char prefix[sizeof(error->text)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(prefix, sizeof(prefix), format, arguments);
    va_end(arguments);
    return error_set(error, error->status, "%s%s", prefix, error->text);
}

bool error_add_remedy(struct error *error, struct remedy remedy)
{
    error->remedy = remedy;
    if (remedy.advice)
        snprintf(error->text + error->cause_bytes, sizeof(error->text) - error->cause_bytes, "; %s",
                 remedy.advice);
    return false;
}
