#include "percore/workload/spool.h"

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

struct spool {
    int write_fd, read_fd;
    struct io_thread io;
    pthread_mutex_t lock; /* guards the ring and its span, and keeps reads in order */
    char *ring;           /* Untouched pages take no memory. */
    struct spool_span span;
};

/* Returns the address of an offset, and cuts `bytes` to what lies before the ring's end. */
static char *piece_at(const struct spool *spool, off_t offset, size_t *bytes)
{
    const size_t index = (size_t)(offset % SPOOL_LIMIT_BYTES);

    *bytes = MIN(*bytes, SPOOL_LIMIT_BYTES - index);
    return spool->ring + index;
}

struct spool_span spool_span(struct spool *spool)
{
    int waiting_bytes = 0;

    pthread_mutex_lock(&spool->lock);
    ioctl(spool->read_fd, FIONREAD, &waiting_bytes);
    while (waiting_bytes > 0) {
        size_t room = (size_t)waiting_bytes;
        char *const piece = piece_at(spool, spool->span.end, &room);
        const ssize_t length = read(spool->read_fd, piece, room);

        if (length <= 0)
            break;
        spool->span.end += length;
        waiting_bytes -= (int)length;
    }
    spool->span.start = MAX(0, spool->span.end - SPOOL_LIMIT_BYTES);

    const struct spool_span span = spool->span;

    pthread_mutex_unlock(&spool->lock);
    return span;
}

static void *empty_pipe(void *argument)
{
    struct spool *const spool = argument;

    while (io_thread_poll(&spool->io, spool->read_fd, POLLIN, -1) & POLLIN)
        spool_span(spool);
    return NULL;
}

struct spool *spool_open(int *write_fd, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, STATUS_UNMEASURABLE, "cannot keep the command's output: %m");
        return NULL;
    }
    fchmod(ends[1], 0622); /* Under sudo, the command must be able to open /dev/stdout. */

    struct spool *const spool = must_have(malloc(sizeof(*spool)));

    *spool = (struct spool){ends[1], ends[0], .lock = PTHREAD_MUTEX_INITIALIZER,
                            .ring = must_have(malloc(SPOOL_LIMIT_BYTES))};
    *write_fd = ends[1];
    return spool;
}

bool spool_start(struct spool *spool, struct error *error)
{
    close(spool->write_fd);
    spool->write_fd = -1;
    return io_thread_start(&spool->io, "percore-spool", empty_pipe, spool, error);
}

/* The lock must be held. */
static size_t copy_out(const struct spool *spool, off_t offset, char *buffer, size_t bytes)
{
    if (offset < spool->span.start || offset > spool->span.end)
        return 0;
    bytes = MIN(bytes, (size_t)(spool->span.end - offset));

    size_t first_bytes = bytes;
    const char *const first = piece_at(spool, offset, &first_bytes);

    memcpy(mempcpy(buffer, first, first_bytes), spool->ring, bytes - first_bytes);
    return bytes;
}

size_t spool_read(struct spool *spool, off_t offset, char *buffer, size_t bytes)
{
    pthread_mutex_lock(&spool->lock);
    bytes = copy_out(spool, offset, buffer, bytes);
    pthread_mutex_unlock(&spool->lock);
    return bytes;
}

char *spool_copy(struct spool *spool, struct spool_span *span)
{
    char *const bytes = must_have(malloc(SPOOL_LIMIT_BYTES));

    pthread_mutex_lock(&spool->lock);
    *span = spool->span;
    copy_out(spool, span->start, bytes, SPOOL_LIMIT_BYTES);
    pthread_mutex_unlock(&spool->lock);
    return bytes;
}

/* Leaves a `cat` to read the pipe, or a surviving child would die of SIGPIPE after our exit. */
static void hand_over_to_cat(const struct spool *spool, int fd)
{
    struct pollfd pipe_end = {.fd = spool->read_fd, .events = POLLIN};
    sigset_t none;

    poll(&pipe_end, 1, 0);
    if (pipe_end.revents == POLLHUP || fork() != 0)
        return;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (user_become() && dup2(spool->read_fd, STDIN_FILENO) >= 0 && dup2(fd, STDOUT_FILENO) >= 0)
        execlp("cat", "cat", NULL);
    _exit(EXIT_FAILURE);
}

bool spool_print(struct spool *spool, int fd, const volatile sig_atomic_t *interrupted,
                 struct error *error)
{
    io_thread_stop(&spool->io);

    const struct spool_span span = spool_span(spool);

    for (off_t offset = span.start; offset < span.end;) {
        if (*interrupted)
            return error_set(
                error, (enum status)(STATUS_SIGNAL_BASE + *interrupted),
                "interrupted; %jd of the %jd bytes of the command's output were printed",
                (intmax_t)(offset - span.start), (intmax_t)span.end);

        size_t bytes = (size_t)MIN(span.end - offset, PRINT_BYTES);
        const char *const piece = piece_at(spool, offset, &bytes);
        const ssize_t written = write(fd, piece, bytes);

        if (written >= 0)
            offset += written;
        else if (errno != EINTR)
            return error_set(error, STATUS_BAD_INPUT, "cannot print the command's output: %m");
    }
    hand_over_to_cat(spool, fd);
    return !span.start ||
           error_set(error, STATUS_BAD_INPUT,
                     "the first %jd bytes of the command's output are missing, as the live view "
                     "keeps the last %d MiB; for all of it, use -- sh -c 'COMMAND >FILE'",
                     (intmax_t)span.start, SPOOL_LIMIT_BYTES >> 20);
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    io_thread_stop(&spool->io);
    if (spool->write_fd >= 0)
        close(spool->write_fd);
    close(spool->read_fd);
    free(spool->ring);
    free(spool);
}
