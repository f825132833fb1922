#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/caller.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Opened anew, /dev/stderr would write over a log that others append to. -1 for any other file. */
static int standard_descriptor_of(const char *path)
{
    struct stat named, ours;

    if (!caller_stat(path, &named) || S_ISCHR(named.st_mode))
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &ours) == 0 && is_same_file(&named, &ours))
            return fd;
    return -1;
}

static FILE *open_file(const struct options *options, struct error *error)
{
    const int fd = standard_descriptor_of(options->output);

    if (fd >= 0) {
        FILE *const stream = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");

        if (!stream)
            caller_fail("write", options->output, error);
        return stream;
    }
    return caller_create(options->output, 0, error);
}

bool output_open(const struct options *options, struct report *report, struct error *error)
{
    *report = (struct report){
        .stream = options->output ? open_file(options, error) : stdout,
        .format = options->format,
    };
    return report->stream != NULL;
}

/* A device has no length. */
bool output_empty(const struct options *options, struct report *report, struct error *error)
{
    return !options->output || standard_descriptor_of(options->output) >= 0 ||
           ftruncate(fileno(report->stream), 0) == 0 || errno == EINVAL ||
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
        caller_stat(options->output, &b) && S_ISREG(a.st_mode) && is_same_file(&a, &b))
        return error_set(error, STATUS_BAD_INPUT, "-o would overwrite the input, %s",
                         is_stdin ? "standard input" : input);
    return true;
}
