#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "percore/base/arena.h"
#include "percore/base/caller.h"

enum {
    CHUNK_BYTES = 65536,
};

struct spool {
    int file_fd, inlet_fd, outlet_fd, stop_fd;
    pthread_t thread;
    bool started;
    pthread_mutex_t lock; /* keeps the bytes in order, and guards write_errno */
    int write_errno;
};

static bool write_all(int fd, const char *bytes, size_t length)
{
    while (length) {
        const ssize_t written = write(fd, bytes, length);

        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return true;
}

/* Moves what the pipe holds now, even to a full disk, so that the command never blocks. */
static int drain(struct spool *spool)
{
    char bytes[CHUNK_BYTES];
    int waiting_bytes = 0;

    pthread_mutex_lock(&spool->lock);
    ioctl(spool->outlet_fd, FIONREAD, &waiting_bytes);
    while (waiting_bytes > 0) {
        const ssize_t length = read(spool->outlet_fd, bytes, sizeof(bytes));

        if (length <= 0)
            break;
        if (!spool->write_errno && !write_all(spool->file_fd, bytes, (size_t)length))
            spool->write_errno = errno;
        waiting_bytes -= (int)length;
    }

    const int write_errno = spool->write_errno;

    pthread_mutex_unlock(&spool->lock);
    return write_errno;
}

static void *pump(void *argument)
{
    struct spool *const spool = argument;
    struct pollfd waits[] = {{.fd = spool->outlet_fd, .events = POLLIN},
                             {.fd = spool->stop_fd, .events = POLLIN}};

    while (!waits[1].revents && waits[0].revents != POLLHUP)
        if (poll(waits, COUNT_OF(waits), -1) > 0)
            drain(spool);
    return NULL;
}

struct spool *spool_open(struct error *error)
{
    const char *const named = secure_getenv("TMPDIR");
    const char *const folder = named && *named ? named : P_tmpdir;
    struct spool *const spool = must_have(malloc(sizeof(*spool)));
    int ends[2] = {-1, -1};

    *spool = (struct spool){.stop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};
    spool->file_fd = caller_open_temporary(folder);
    /* The pipe's mode lets a command that runs as sudo's caller open /dev/stdout. */
    if (spool->file_fd >= 0 && pipe2(ends, O_CLOEXEC) == 0 && fchmod(ends[1], 0622) == 0)
        spool->stop_fd = eventfd(0, EFD_CLOEXEC);
    spool->outlet_fd = ends[0];
    spool->inlet_fd = ends[1];
    if (spool->stop_fd >= 0)
        return spool;
    error_set(error, STATUS_UNMEASURABLE,
              "cannot keep the command's output in %.600s: %s; TMPDIR chooses the folder", folder,
              strerror(errno));
    spool_free(spool);
    return NULL;
}

int spool_inlet_fd(const struct spool *spool)
{
    return spool->inlet_fd;
}

bool spool_start(struct spool *spool, struct error *error)
{
    close(spool->inlet_fd);
    spool->inlet_fd = -1;

    const int cause = pthread_create(&spool->thread, NULL, pump, spool);

    if (cause)
        return error_set(error, STATUS_UNMEASURABLE, "cannot start a thread: %s", strerror(cause));
    pthread_setname_np(spool->thread, "percore-spool");
    spool->started = true;
    return true;
}

int spool_file_fd(struct spool *spool)
{
    drain(spool);
    return spool->file_fd;
}

static void stop_pump(struct spool *spool)
{
    if (spool->started) {
        eventfd_write(spool->stop_fd, 1);
        pthread_join(spool->thread, NULL);
    }
    spool->started = false;
}

/* A child that the command left behind would die of SIGPIPE once we have gone. */
static void leave_relay(const struct spool *spool, int fd)
{
    struct pollfd outlet = {.fd = spool->outlet_fd, .events = POLLIN};
    sigset_t none;

    poll(&outlet, 1, 0);
    if (outlet.revents == POLLHUP || fork() != 0)
        return;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (caller_become() && dup2(spool->outlet_fd, STDIN_FILENO) >= 0 &&
        dup2(fd, STDOUT_FILENO) >= 0)
        execlp("cat", "cat", NULL);
    _exit(EXIT_FAILURE);
}

bool spool_print(struct spool *spool, int fd, struct error *error)
{
    stop_pump(spool);

    const int write_errno = drain(spool);
    struct stat file = {0};
    char bytes[CHUNK_BYTES];

    fstat(spool->file_fd, &file);
    for (off_t offset = 0; offset < file.st_size;) {
        const ssize_t length = pread(spool->file_fd, bytes, sizeof(bytes), offset);

        if (length <= 0 || !write_all(fd, bytes, (size_t)length))
            return error_set(error, STATUS_BAD_INPUT, "cannot print the command's output: %s",
                             strerror(errno));
        offset += length;
    }
    leave_relay(spool, fd);
    return !write_errno ||
           error_set(error, STATUS_UNMEASURABLE,
                     "the command's output after %lld bytes could not be kept: %s; TMPDIR chooses "
                     "the folder",
                     (long long)file.st_size, strerror(write_errno));
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    stop_pump(spool);

    const int fds[] = {spool->file_fd, spool->inlet_fd, spool->outlet_fd, spool->stop_fd};

    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(spool);
}
