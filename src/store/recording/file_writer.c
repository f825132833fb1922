#include "file_writer.h"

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
    WRITE_TIMEOUT_MS = 20, /* long enough for a reader that keeps up to empty the pipe */
};

static bool fail(struct file_writer *writer)
{
    return !writer->failure->status &&
           error_set(writer->failure, STATUS_BAD_INPUT, "cannot write to %.600s: %m", writer->name);
}

static int open_file(struct file_writer *writer, const char *path)
{
    const int fd = user_open(path, O_WRONLY | O_CREAT | O_EXCL);

    writer->created = fd >= 0;
    return fd < 0 && errno == EEXIST ? user_open(path, O_WRONLY | O_NONBLOCK) : fd;
}

bool file_writer_open(struct file_writer *writer, const char *path, bool overwrite,
                      struct error *error)
{
    const bool is_stdout = strcmp(path, "-") == 0;
    struct stat status;

    writer->name = must_have(strdup(is_stdout ? "standard output" : path));
    writer->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_file(writer, path);
    if (writer->fd < 0 || fstat(writer->fd, &status) != 0)
        return user_fail("write", writer->name, error);
    writer->is_stream = !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode);
    /* Writing to a pipe or device destroys no data, so it does not need --force. */
    writer->must_truncate = !is_stdout && !writer->created && !writer->is_stream;
    if (writer->must_truncate && !overwrite)
        return error_set(error, STATUS_BAD_INPUT, "%.600s exists; --force overwrites it", path);
    return !isatty(writer->fd) ||
           error_set(error, STATUS_BAD_INPUT, "%.600s is a terminal, and a recording is not text",
                     writer->name);
}

void file_writer_append(struct file_writer *writer)
{
    writer->must_truncate = false;
    lseek(writer->fd, 0, SEEK_END);
}

/* Standard output is shared, so it must stay blocking. A writable pipe takes PIPE_BUF at once. */
bool file_writer_flush(struct file_writer *writer, int timeout_ms)
{
    struct pollfd room = {writer->fd, POLLOUT, 0};
    size_t done = 0;

    while (done < writer->backlog_bytes && !writer->failure->status &&
           poll(&room, 1, done ? MAX(timeout_ms, WRITE_TIMEOUT_MS) : timeout_ms) > 0) {
        const ssize_t written =
            write(writer->fd, writer->backlog + done, MIN(writer->backlog_bytes - done, PIPE_BUF));

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EAGAIN && errno != EINTR)
            fail(writer);
    }
    writer->backlog_bytes = writer->failure->status ? 0 : writer->backlog_bytes - done;
    if (writer->backlog_bytes)
        memmove(writer->backlog, writer->backlog + done, writer->backlog_bytes);
    return !writer->backlog_bytes;
}

bool file_writer_write(struct file_writer *writer, const void *bytes, size_t length)
{
    if (writer->failure->status || (writer->must_truncate && ftruncate(writer->fd, 0) != 0))
        return fail(writer);
    writer->must_truncate = false;
    if (!writer->is_stream)
        return file_write(writer->fd, bytes, length) || fail(writer);
    writer->backlog = must_have(realloc(writer->backlog, writer->backlog_bytes + length));
    memcpy(writer->backlog + writer->backlog_bytes, bytes, length);
    writer->backlog_bytes += length;
    file_writer_flush(writer, 0);
    return !writer->failure->status;
}

void file_writer_close(struct file_writer *writer, bool keep)
{
    if (writer->backlog_bytes)
        error_set(writer->failure, STATUS_BAD_INPUT,
                  "the recording is cut short, because the reader of %.600s has stopped reading",
                  writer->name);
    if (writer->created && !keep)
        user_unlink(writer->name);
    if (writer->fd >= 0 && close(writer->fd) != 0)
        fail(writer);
    free(writer->backlog);
    free(writer->name);
}
