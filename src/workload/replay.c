#include "replay.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io_thread.h"
#include "percore/base/user.h"

enum {
    KEPT_LIMIT_BYTES = 1 << 30,
    CHUNK_BYTES = 65536, /* the usual size of a pipe */
    END_TIMEOUT_MS = 1000,
};

struct replay {
    int fd;        /* the number that the command reads */
    int source_fd; /* what stood there at first */
    int inlet_fd;  /* of this run's pipe */
    const char *folder;
    struct io_thread io;

    /* While the thread runs, the rest is its own. */
    int kept_fd; /* an unlinked file; -1 until a run has shown that it reads */
    off_t kept_bytes;
    size_t sampled_bytes; /* the most that a run has read while nothing was kept */
    bool source_has_ended;
    struct error failure;
};

struct replay *replay_new(struct arena *arena, int fd)
{
    const char *const named = secure_getenv("TMPDIR");
    const struct replay replay = {.fd = fd,
                                  .source_fd = -1,
                                  .inlet_fd = -1,
                                  .kept_fd = -1,
                                  .folder = named && *named ? named : P_tmpdir};

    return ARENA_COPY(arena, &replay, 1);
}

bool replay_rewind(struct replay *replay, struct error *error)
{
    int ends[2];

    if (replay->source_fd < 0)
        replay->source_fd = fcntl(replay->fd, F_DUPFD_CLOEXEC, 0);
    if (replay->source_fd < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, STATUS_UNMEASURABLE, "cannot pass on the command's input: %m");
    fchmod(ends[0], 0644); /* so that a command that runs as sudo's caller can open /dev/stdin */
    dup2(ends[0], replay->fd);
    close(ends[0]);
    replay->inlet_fd = ends[1];
    return true;
}

/* Copies the start of the source to the command, and leaves it in the source too. */
static ssize_t copy_sample(const struct replay *replay)
{
    char bytes[PIPE_BUF];
    const ssize_t length = recv(replay->source_fd, bytes, sizeof(bytes), MSG_PEEK | MSG_DONTWAIT);

    if (length < 0 && errno == ENOTSOCK)
        return tee(replay->source_fd, replay->inlet_fd, PIPE_BUF, SPLICE_F_NONBLOCK);
    return length > 0 ? write(replay->inlet_fd, bytes, (size_t)length) : length;
}

/*
 * Finds out whether the command reads its input at all. Returns the length of the sample once it
 * has read all of that, else 0. A pipe of one page has room only when it is empty.
 */
static size_t offer_sample(struct replay *replay)
{
    int unread_bytes = 0;

    fcntl(replay->inlet_fd, F_SETPIPE_SZ, PIPE_BUF);

    const ssize_t length =
        io_thread_poll(&replay->io, replay->source_fd, POLLIN, -1) ? copy_sample(replay) : 0;

    if (length <= 0)
        return 0;
    if (io_thread_poll(&replay->io, replay->inlet_fd, POLLOUT, -1)) {
        fcntl(replay->inlet_fd, F_SETPIPE_SZ, CHUNK_BYTES);
        return replay->sampled_bytes = (size_t)length;
    }
    ioctl(replay->inlet_fd, FIONREAD, &unread_bytes);
    replay->sampled_bytes = MAX(replay->sampled_bytes, (size_t)(length - unread_bytes));
    return 0;
}

static bool fail_keeping(struct replay *replay)
{
    return error_set(&replay->failure, STATUS_BAD_INPUT,
                     "cannot keep the command's input for its next run in %.600s: %m; TMPDIR "
                     "chooses the folder, and input from a file needs none",
                     replay->folder);
}

static bool keep(struct replay *replay, const char *bytes, size_t length)
{
    if (replay->kept_bytes + (off_t)length > KEPT_LIMIT_BYTES)
        return error_set(&replay->failure, STATUS_BAD_INPUT,
                         "the command reads more than %d MiB from a pipe, which is the most that "
                         "is kept for its next run; give it a file",
                         KEPT_LIMIT_BYTES >> 20);
    if (replay->kept_fd < 0)
        replay->kept_fd = user_open_temporary(replay->folder);
    while (length) {
        const ssize_t written = replay->kept_fd < 0 ? -1 : write(replay->kept_fd, bytes, length);

        if (written < 0)
            return fail_keeping(replay);
        bytes += written;
        length -= (size_t)written;
        replay->kept_bytes += written;
    }
    return true;
}

/* False at the end of the source or of the run, and on a failure. */
static bool keep_more(struct replay *replay)
{
    char bytes[CHUNK_BYTES];

    if (replay->source_has_ended || !io_thread_poll(&replay->io, replay->source_fd, POLLIN, -1))
        return false;

    const ssize_t length = read(replay->source_fd, bytes, sizeof(bytes));

    if (length < 0)
        return error_set(&replay->failure, STATUS_BAD_INPUT, "cannot read the command's input: %m");
    replay->source_has_ended = length == 0;
    return length && keep(replay, bytes, (size_t)length);
}

static void feed_from(struct replay *replay, loff_t offset)
{
    while (io_thread_poll(&replay->io, replay->inlet_fd, POLLOUT, -1)) {
        if (offset >= replay->kept_bytes && !keep_more(replay))
            return;
        if (offset < replay->kept_bytes &&
            splice(replay->kept_fd, &offset, replay->inlet_fd, NULL,
                   (size_t)(replay->kept_bytes - offset), SPLICE_F_NONBLOCK) < 0 &&
            errno != EAGAIN) {
            fail_keeping(replay);
            return;
        }
    }
}

static void close_inlet(struct replay *replay)
{
    if (replay->inlet_fd >= 0)
        close(replay->inlet_fd);
    replay->inlet_fd = -1;
}

static void *feed(void *argument)
{
    struct replay *const replay = argument;
    const size_t sample_bytes = replay->kept_bytes ? 0 : offer_sample(replay);

    if (replay->kept_bytes || sample_bytes)
        feed_from(replay, (loff_t)sample_bytes);
    /* The command is ended first, so that it does not take a part of its input for the whole. */
    if (replay->failure.status) {
        kill(getpid(), SIGTERM);
        io_thread_poll(&replay->io, -1, 0, END_TIMEOUT_MS);
    }
    close_inlet(replay);
    return NULL;
}

bool replay_start(struct replay *replay, struct error *error)
{
    return io_thread_start(&replay->io, "percore-input", feed, replay, error);
}

bool replay_stop(struct replay *replay, struct error *error)
{
    io_thread_stop(&replay->io);
    close_inlet(replay);
    if (replay->failure.status)
        *error = replay->failure;
    return !replay->failure.status;
}

void replay_close(struct replay *replay)
{
    struct pollfd source = {replay->source_fd, POLLIN, 0};
    char bytes[PIPE_BUF];

    replay_stop(replay, &(struct error){0});
    if (replay->source_fd < 0)
        return;
    /* Whoever reads next finds what a single run would have left. */
    if (!replay->kept_bytes && replay->sampled_bytes && poll(&source, 1, 0) > 0)
        (void)TEMP_FAILURE_RETRY(read(replay->source_fd, bytes, replay->sampled_bytes));
    if (replay->kept_fd >= 0)
        close(replay->kept_fd);
    dup2(replay->source_fd, replay->fd);
    close(replay->source_fd);
}
