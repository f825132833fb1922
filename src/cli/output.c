#include "output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/caller.h"

bool output_open(const struct options *options, struct report *report, struct error *error)
{
    *report = (struct report){
        .stream = options->output ? caller_create(options->output, 0, error) : stdout,
        .format = options->format,
    };
    return report->stream != NULL;
}

/* A device has no length. */
bool output_empty(const struct options *options, struct report *report, struct error *error)
{
    return !options->output || ftruncate(fileno(report->stream), 0) == 0 || errno == EINVAL ||
           error_set(error, STATUS_BAD_INPUT, "cannot empty %s: %m", options->output);
}

bool output_close(const struct options *options, struct report *report, struct error *error)
{
    int cause = report_flush(report) ? 0 : errno;

    if (options->output && fclose(report->stream) != 0)
        cause = cause ?: errno;
    /* A reader that has seen enough, such as head, is no failure. */
    return !cause || cause == EPIPE ||
           error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                     options->output ?: "standard output", strerror(cause));
}

bool output_spares(const struct options *options, const char *input, struct error *error)
{
    const bool is_stdin = strcmp(input, "-") == 0;
    struct stat a, b;

    if (options->output && (is_stdin ? fstat(STDIN_FILENO, &a) == 0 : caller_stat(input, &a)) &&
        caller_stat(options->output, &b) && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
        a.st_ino == b.st_ino)
        return error_set(error, STATUS_BAD_INPUT, "-o would overwrite the input, %s",
                         is_stdin ? "standard input" : input);
    return true;
}
