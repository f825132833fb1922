#include "percore/workload/scrollback.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io_thread.h"
#include "percore/base/arena.h"
#include "percore/base/user.h"

enum {
    PRINT_BYTES = 4096, /* written between checks for an interruption */
};

struct scrollback {
    int write_fd, read_fd;
    struct io_thread io;
    pthread_mutex_t lock; /* guards the ring and its span, and keeps reads in order */
    char *ring;           /* Untouched pages take no memory. */
    struct scrollback_span span;
};

/* Returns the address of an offset, and cuts `bytes` to what lies before the ring's end. */
static char *piece_at(const struct scrollback *scrollback, off_t offset, size_t *bytes)
{
    const size_t index = (size_t)(offset % SCROLLBACK_LIMIT_BYTES);

    *bytes = MIN(*bytes, SCROLLBACK_LIMIT_BYTES - index);
    return scrollback->ring + index;
}

struct scrollback_span scrollback_span(struct scrollback *scrollback)
{
    int waiting_bytes = 0;

    pthread_mutex_lock(&scrollback->lock);
    ioctl(scrollback->read_fd, FIONREAD, &waiting_bytes);
    while (waiting_bytes > 0) {
        size_t room = (size_t)waiting_bytes;
        char *const piece = piece_at(scrollback, scrollback->span.end, &room);
        const ssize_t length = read(scrollback->read_fd, piece, room);

        if (length <= 0)
            break;
        scrollback->span.end += length;
        waiting_bytes -= (int)length;
    }
    scrollback->span.start = MAX(0, scrollback->span.end - SCROLLBACK_LIMIT_BYTES);

    const struct scrollback_span span = scrollback->span;

    pthread_mutex_unlock(&scrollback->lock);
    return span;
}

static void *empty_pipe(void *argument)
{
    struct scrollback *const scrollback = argument;

    while (io_thread_poll(&scrollback->io, scrollback->read_fd, POLLIN, -1) & POLLIN)
        scrollback_span(scrollback);
    return NULL;
}

struct scrollback *scrollback_open(int *write_fd, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, STATUS_UNMEASURABLE, "cannot keep the command's output: %m");
        return NULL;
    }
    fchmod(ends[1], 0622); /* Under sudo, the command must be able to open /dev/stdout. */

    struct scrollback *const scrollback = must_have(malloc(sizeof(*scrollback)));

    *scrollback = (struct scrollback){ends[1], ends[0], .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .ring = must_have(malloc(SCROLLBACK_LIMIT_BYTES))};
    *write_fd = ends[1];
    return scrollback;
}

bool scrollback_start(struct scrollback *scrollback, struct error *error)
{
    close(scrollback->write_fd);
    scrollback->write_fd = -1;
    return io_thread_start(&scrollback->io, "percore-spool", empty_pipe, scrollback, error);
}

/* The lock must be held. */
static size_t copy_out(const struct scrollback *scrollback, off_t offset, char *buffer,
                       size_t bytes)
{
    if (offset < scrollback->span.start || offset > scrollback->span.end)
        return 0;
    bytes = MIN(bytes, (size_t)(scrollback->span.end - offset));

    size_t first_bytes = bytes;
    const char *const first = piece_at(scrollback, offset, &first_bytes);

    memcpy(mempcpy(buffer, first, first_bytes), scrollback->ring, bytes - first_bytes);
    return bytes;
}

size_t scrollback_read(struct scrollback *scrollback, off_t offset, char *buffer, size_t bytes)
{
    pthread_mutex_lock(&scrollback->lock);
    bytes = copy_out(scrollback, offset, buffer, bytes);
    pthread_mutex_unlock(&scrollback->lock);
    return bytes;
}

char *scrollback_copy(struct scrollback *scrollback, struct scrollback_span *span)
{
    char *const bytes = must_have(malloc(SCROLLBACK_LIMIT_BYTES));

    pthread_mutex_lock(&scrollback->lock);
    *span = scrollback->span;
    copy_out(scrollback, span->start, bytes, SCROLLBACK_LIMIT_BYTES);
    pthread_mutex_unlock(&scrollback->lock);
    return bytes;
}

/* Leaves a `cat` to read the pipe, or a surviving child would die of SIGPIPE after our exit. */
static void hand_over_to_cat(const struct scrollback *scrollback, int fd)
{
    struct pollfd pipe_end = {.fd = scrollback->read_fd, .events = POLLIN};
    sigset_t none;

    poll(&pipe_end, 1, 0);
    if (pipe_end.revents == POLLHUP || fork() != 0)
        return;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (user_become() && dup2(scrollback->read_fd, STDIN_FILENO) >= 0 &&
        dup2(fd, STDOUT_FILENO) >= 0)
        execlp("cat", "cat", NULL);
    _exit(EXIT_FAILURE);
}

bool scrollback_print(struct scrollback *scrollback, int fd,
                      const volatile sig_atomic_t *interrupted, struct error *error)
{
    io_thread_stop(&scrollback->io);

    const struct scrollback_span span = scrollback_span(scrollback);

    for (off_t offset = span.start; offset < span.end;) {
        if (*interrupted)
            return error_set(
                error, (enum status)(STATUS_SIGNAL_BASE + *interrupted),
                "interrupted; %jd of the %jd bytes of the command's output were printed",
                (intmax_t)(offset - span.start), (intmax_t)span.end);

        size_t bytes = (size_t)MIN(span.end - offset, PRINT_BYTES);
        const char *const piece = piece_at(scrollback, offset, &bytes);
        const ssize_t written = write(fd, piece, bytes);

        if (written >= 0)
            offset += written;
        else if (errno != EINTR)
            return error_set(error, STATUS_BAD_INPUT, "cannot print the command's output: %m");
    }
    hand_over_to_cat(scrollback, fd);
    return !span.start ||
           error_set(error, STATUS_BAD_INPUT,
                     "the first %jd bytes of the command's output are missing, as the live view "
                     "keeps the last %d MiB; for all of it, use -- sh -c 'COMMAND >FILE'",
                     (intmax_t)span.start, SCROLLBACK_LIMIT_BYTES >> 20);
}

void scrollback_free(struct scrollback *scrollback)
{
    if (!scrollback)
        return;
    io_thread_stop(&scrollback->io);
    if (scrollback->write_fd >= 0)
        close(scrollback->write_fd);
    close(scrollback->read_fd);
    free(scrollback->ring);
    free(scrollback);
}
