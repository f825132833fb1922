#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options/breakdown.h"
#include "overwrite.h"
#include "percore/base/file.h"
#include "percore/base/user.h"

/* The file behind the stream. It keeps errno, since stdio only remembers that a write failed. */
static struct sink {
    int fd;
    const char *unopened_path; /* a regular file; until it is opened, `fd` reserves a descriptor */
    int write_errno;
} sink;

static bool open_regular_file(void)
{
    if (sink.unopened_path) {
        close(sink.fd);
        sink.fd = user_open(sink.unopened_path, O_WRONLY | O_CREAT | O_TRUNC);
        sink.write_errno = sink.fd < 0 ? errno : 0;
        sink.unopened_path = NULL;
    }
    return sink.fd >= 0;
}

static ssize_t sink_write(void *cookie, const char *bytes, size_t count)
{
    (void)cookie;
    if (open_regular_file() && !sink.write_errno && !file_write(sink.fd, bytes, count))
        sink.write_errno = errno;
    return sink.write_errno ? 0 : (ssize_t)count;
}

static int sink_close(void *cookie)
{
    (void)cookie;
    return sink.fd > STDERR_FILENO ? close(sink.fd) : 0;
}

/* Returns stdout or stderr if it is this file, or -1. Reopening would overwrite a shared log. */
static int standard_descriptor_of(const struct stat *file)
{
    struct stat ours;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !S_ISCHR(file->st_mode); fd++)
        if (fstat(fd, &ours) == 0 && is_same_file(file, &ours))
            return fd;
    return -1;
}

/* Proves that a file can be created by making and removing it. The path may be a dead link. */
static int try_new_file(const char *path)
{
    const int fd = user_open(path, O_WRONLY | O_CREAT);
    char target[PATH_MAX];

    if (fd >= 0)
        user_unlink(realpath(path, target) ?: path);
    return fd;
}

static struct sink sink_of_path(const char *path)
{
    struct stat file;

    if (!user_stat(path, &file))
        return (struct sink){errno == ENOENT ? try_new_file(path) : -1, .unopened_path = path};

    const int standard_fd = standard_descriptor_of(&file);

    if (standard_fd >= 0)
        return (struct sink){.fd = standard_fd};
    return (struct sink){user_open(path, O_WRONLY),
                         .unopened_path = S_ISREG(file.st_mode) ? path : NULL};
}

bool output_prepare(struct options *options, struct error *error)
{
    if (options->output && strcmp(options->output, "-") == 0)
        options->output = NULL;
    if (options->output) {
        options->output = report_expand_path(options->arena, options->output, error);
        if (!options->output)
            return false;
        if (!options->monitor.overwrite && store_is_recording(options->output))
            return error_set(error, STATUS_BAD_INPUT, "%s is a recording; --force overwrites it",
                             options->output);
        if (!options->format_named)
            options->format = format_of_path(options->output);
    }
    if (!breakdown_check_options(options, error))
        return false;
    return options->format != FORMAT_PROMETHEUS ||
           !(options->timeline || options->run_count || options->warmup_count) ||
           error_set(error, STATUS_BAD_INPUT,
                     "the format prometheus holds one moment of one run, so it does not go with "
                     "--timeline, -r or --warmup");
}

bool output_open(const struct options *options, struct report *report, struct error *error)
{
    const cookie_io_functions_t functions = {.write = sink_write, .close = sink_close};

    *report = (struct report){.format = options->format};
    if (!overwrite_check_command(options, error) || !overwrite_check_texts(options, error))
        return false;
    sink = options->output ? sink_of_path(options->output) : (struct sink){.fd = STDOUT_FILENO};
    if (sink.fd < 0)
        return user_fail("write", options->output, error);

    if (isatty(sink.fd) && options->format == FORMAT_TABLE && !options->format_named)
        report->format = FORMAT_COMPACT;
    /* A terminal needs a stream with a real descriptor, which tables ask for the width. */
    if (isatty(sink.fd))
        report->stream = options->output ? must_have(fdopen(sink.fd, "w")) : stdout;
    else
        report->stream = must_have(fopencookie(NULL, "w", functions));
    return true;
}

bool output_truncate(const struct options *options, struct error *error)
{
    if (sink.unopened_path && !overwrite_check_texts(options, error))
        return false;
    return open_regular_file() || error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                                            options->output, strerror(sink.write_errno));
}

bool output_close(const struct options *options, struct report *report, struct error *error)
{
    if (!report->stream)
        return true;

    int cause = report_finish(report) ? 0 : errno;

    cause = sink.write_errno ?: cause;
    if (report->stream != stdout && fclose(report->stream) != 0)
        cause = cause ?: errno;
    /* It is no failure if a reader such as head has closed the pipe. */
    return !cause || cause == EPIPE ||
           error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                     options->output ?: "standard output", strerror(cause));
}
