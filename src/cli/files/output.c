#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "overwrite.h"
#include "percore/base/user.h"

/* What lies behind the stream. stdio remembers that a write failed, but not why. */
static struct sink {
    int fd;
    const char *unopened_path; /* a plain file; until it is opened, `fd` holds a place for it */
    int write_errno;
} sink;

static bool open_plain_file(void)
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
    size_t done = 0;

    (void)cookie;
    while (open_plain_file() && !sink.write_errno && done < count) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(sink.fd, bytes + done, count - done));

        if (written < 0)
            sink.write_errno = errno;
        else
            done += (size_t)written;
    }
    return (ssize_t)done;
}

static int sink_close(void *cookie)
{
    (void)cookie;
    return sink.fd > STDERR_FILENO ? close(sink.fd) : 0;
}

/* Opened anew, /dev/stderr would write over a log that others append to. -1 for any other file. */
static int standard_descriptor_of(const struct stat *file)
{
    struct stat ours;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !S_ISCHR(file->st_mode); fd++)
        if (fstat(fd, &ours) == 0 && is_same_file(file, &ours))
            return fd;
    return -1;
}

/* Only making a file shows that it can be made. The name may be a link to where it is to be. */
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

bool output_open(const struct options *options, struct report *report, struct error *error)
{
    const cookie_io_functions_t functions = {.write = sink_write, .close = sink_close};

    *report = (struct report){.format = options->format};
    if (!overwrite_check_command(options, error) || !overwrite_check_texts(options, error))
        return false;
    sink = options->output ? sink_of_path(options->output) : (struct sink){.fd = STDOUT_FILENO};
    if (sink.fd < 0)
        return user_fail("write", options->output, error);

    /* Tables ask a terminal's stream for its width. */
    if (isatty(sink.fd))
        report->stream = options->output ? must_have(fdopen(sink.fd, "w")) : stdout;
    else
        report->stream = must_have(fopencookie(NULL, "w", functions));
    return true;
}

bool output_empty(const struct options *options, struct report *report, struct error *error)
{
    (void)report;
    if (sink.unopened_path && !overwrite_check_texts(options, error))
        return false;
    return open_plain_file() || error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                                          options->output, strerror(sink.write_errno));
}

bool output_close(const struct options *options, struct report *report, struct error *error)
{
    int cause = report_flush(report) ? 0 : errno;

    cause = sink.write_errno ?: cause;
    if (report->stream != stdout && fclose(report->stream) != 0)
        cause = cause ?: errno;
    /* A reader that has seen enough, such as head, is no failure. */
    return !cause || cause == EPIPE ||
           error_set(error, STATUS_BAD_INPUT, "cannot write to %s: %s",
                     options->output ?: "standard output", strerror(cause));
}

void output_abandon(struct report *report)
{
    if (report->stream && report->stream != stdout)
        fclose(report->stream);
}

bool output_spares(const struct options *options, const char *input, struct error *error)
{
    return overwrite_check_input(options, input, error);
}
