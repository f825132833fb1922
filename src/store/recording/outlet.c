#include "outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/file.h"
#include "percore/base/user.h"

enum {
    WRITE_PATIENCE_MS = 20, /* lets a reader that keeps up empty the pipe */
};

static bool fail(struct outlet *outlet)
{
    return !outlet->failure->status &&
           error_set(outlet->failure, STATUS_BAD_INPUT, "cannot write to %.600s: %m", outlet->name);
}

static int open_file(struct outlet *outlet, const char *path)
{
    const int fd = user_open(path, O_WRONLY | O_CREAT | O_EXCL);

    outlet->created = fd >= 0;
    return fd < 0 && errno == EEXIST ? user_open(path, O_WRONLY | O_NONBLOCK) : fd;
}

bool outlet_open(struct outlet *outlet, const char *path, bool overwrite, struct error *error)
{
    const bool is_stdout = strcmp(path, "-") == 0;
    struct stat status;

    outlet->name = must_have(strdup(is_stdout ? "standard output" : path));
    outlet->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_file(outlet, path);
    if (outlet->fd < 0 || fstat(outlet->fd, &status) != 0)
        return user_fail("write", outlet->name, error);
    outlet->is_stream = !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode);
    /* A pipe or device has nothing to lose, so it needs no leave. */
    outlet->must_empty = !is_stdout && !outlet->created && !outlet->is_stream;
    if (outlet->must_empty && !overwrite)
        return error_set(error, STATUS_BAD_INPUT, "%.600s exists; --force overwrites it", path);
    return !isatty(outlet->fd) ||
           error_set(error, STATUS_BAD_INPUT, "%.600s is a terminal, and a recording is not text",
                     outlet->name);
}

/* Standard output is shared and must stay blocking, but a pipe with room takes PIPE_BUF at once. */
bool outlet_flush(struct outlet *outlet, int patience_ms)
{
    struct pollfd room = {outlet->fd, POLLOUT, 0};
    size_t done = 0;

    while (done < outlet->backlog_bytes && !outlet->failure->status &&
           poll(&room, 1, done ? MAX(patience_ms, WRITE_PATIENCE_MS) : patience_ms) > 0) {
        const ssize_t written =
            write(outlet->fd, outlet->backlog + done, MIN(outlet->backlog_bytes - done, PIPE_BUF));

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EAGAIN && errno != EINTR)
            fail(outlet);
    }
    outlet->backlog_bytes = outlet->failure->status ? 0 : outlet->backlog_bytes - done;
    if (outlet->backlog_bytes)
        memmove(outlet->backlog, outlet->backlog + done, outlet->backlog_bytes);
    return !outlet->backlog_bytes;
}

bool outlet_write(struct outlet *outlet, const void *bytes, size_t length)
{
    if (outlet->failure->status || (outlet->must_empty && ftruncate(outlet->fd, 0) != 0))
        return fail(outlet);
    outlet->must_empty = false;
    if (!outlet->is_stream)
        return file_write(outlet->fd, bytes, length) || fail(outlet);
    outlet->backlog = must_have(realloc(outlet->backlog, outlet->backlog_bytes + length));
    memcpy(outlet->backlog + outlet->backlog_bytes, bytes, length);
    outlet->backlog_bytes += length;
    outlet_flush(outlet, 0);
    return !outlet->failure->status;
}

void outlet_close(struct outlet *outlet, bool wanted)
{
    if (outlet->backlog_bytes)
        error_set(outlet->failure, STATUS_BAD_INPUT,
                  "the recording is cut short, because the reader of %.600s has stopped reading",
                  outlet->name);
    if (outlet->created && !wanted)
        user_unlink(outlet->name);
    if (outlet->fd >= 0 && close(outlet->fd) != 0)
        fail(outlet);
    free(outlet->backlog);
    free(outlet->name);
}
