#include "percore/workload/rerun.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io_thread.h"
#include "percore/base/file.h"
#include "percore/base/user.h"

enum {
    KEPT_LIMIT_BYTES = 1 << 30,
    CHUNK_BYTES = 65536, /* the usual size of a pipe */
    END_TIMEOUT_MS = 1000,
};

struct rerun_input {
    struct rerun_input *next;
    int fd;         /* the number that the command reads */
    off_t start;    /* the offset at which a file began, or -1 */
    bool is_stream; /* It is a pipe or socket. The fields below serve only those. */
    int source_fd;  /* the original pipe or socket */
    int write_fd;   /* of this run's pipe */
    struct io_thread io;

    /* While the thread runs, only it may touch the rest. */
    int kept_fd; /* an unlinked file with the input so far; -1 until a run has read its input */
    off_t kept_bytes;
    size_t peeked_bytes; /* the most that a run has read while nothing was kept */
    bool source_has_ended;
    struct error failure;
};

static const char *temporary_folder(void)
{
    const char *const named = secure_getenv("TMPDIR");

    return named && *named ? named : P_tmpdir;
}

/* Puts a new, empty pipe in the place of the descriptor. */
static bool replace_pipe(struct rerun_input *input, struct error *error)
{
    int ends[2];

    if (input->source_fd < 0)
        input->source_fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    if (input->source_fd < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, STATUS_UNMEASURABLE, "cannot pass on the command's input: %m");
    fchmod(ends[0], 0644); /* Under sudo, the command must be able to open /dev/stdin. */
    dup2(ends[0], input->fd);
    close(ends[0]);
    input->write_fd = ends[1];
    return true;
}

/* Copies the first bytes of the source to the command, without consuming them. */
static ssize_t peek_source(const struct rerun_input *input)
{
    char bytes[PIPE_BUF];
    const ssize_t length = recv(input->source_fd, bytes, sizeof(bytes), MSG_PEEK | MSG_DONTWAIT);

    if (length < 0 && errno == ENOTSOCK)
        return tee(input->source_fd, input->write_fd, PIPE_BUF, SPLICE_F_NONBLOCK);
    return length > 0 ? write(input->write_fd, bytes, (size_t)length) : length;
}

/*
 * Finds out whether the command reads its input at all. Returns the number of bytes offered once it
 * has read them all, or else 0. A pipe of one page is writable only when it is empty.
 */
static size_t offer_first_bytes(struct rerun_input *input)
{
    int unread_bytes = 0;

    fcntl(input->write_fd, F_SETPIPE_SZ, PIPE_BUF);

    const ssize_t length =
        io_thread_poll(&input->io, input->source_fd, POLLIN, -1) ? peek_source(input) : 0;

    if (length <= 0)
        return 0;
    if (io_thread_poll(&input->io, input->write_fd, POLLOUT, -1)) {
        fcntl(input->write_fd, F_SETPIPE_SZ, CHUNK_BYTES);
        return input->peeked_bytes = (size_t)length;
    }
    ioctl(input->write_fd, FIONREAD, &unread_bytes);
    input->peeked_bytes = MAX(input->peeked_bytes, (size_t)(length - unread_bytes));
    return 0;
}

static bool fail_keeping(struct rerun_input *input)
{
    return error_set(&input->failure, STATUS_BAD_INPUT,
                     "cannot keep the command's input for its next run in %.600s: %m; TMPDIR "
                     "chooses the folder, and input from a file needs none",
                     temporary_folder());
}

static bool keep(struct rerun_input *input, const char *bytes, size_t length)
{
    if (input->kept_bytes + (off_t)length > KEPT_LIMIT_BYTES)
        return error_set(&input->failure, STATUS_BAD_INPUT,
                         "the command reads more than %d MiB from a pipe, which is the most that "
                         "is kept for its next run; give it a file",
                         KEPT_LIMIT_BYTES >> 20);
    if (input->kept_fd < 0)
        input->kept_fd = user_open_temporary(temporary_folder());
    if (input->kept_fd < 0 || !file_write(input->kept_fd, bytes, length))
        return fail_keeping(input);
    input->kept_bytes += (off_t)length;
    return true;
}

/* Reads more of the source into the file. Returns false at its end, on a stop and on failure. */
static bool keep_more(struct rerun_input *input)
{
    char bytes[CHUNK_BYTES];

    if (input->source_has_ended || !io_thread_poll(&input->io, input->source_fd, POLLIN, -1))
        return false;

    const ssize_t length = read(input->source_fd, bytes, sizeof(bytes));

    if (length < 0)
        return error_set(&input->failure, STATUS_BAD_INPUT, "cannot read the command's input: %m");
    input->source_has_ended = length == 0;
    return length && keep(input, bytes, (size_t)length);
}

static void feed_from(struct rerun_input *input, loff_t offset)
{
    while (io_thread_poll(&input->io, input->write_fd, POLLOUT, -1)) {
        if (offset >= input->kept_bytes && !keep_more(input))
            return;
        if (offset < input->kept_bytes &&
            splice(input->kept_fd, &offset, input->write_fd, NULL,
                   (size_t)(input->kept_bytes - offset), SPLICE_F_NONBLOCK) < 0 &&
            errno != EAGAIN) {
            fail_keeping(input);
            return;
        }
    }
}

static void close_pipe(struct rerun_input *input)
{
    if (input->write_fd >= 0)
        close(input->write_fd);
    input->write_fd = -1;
}

static void *feed(void *argument)
{
    struct rerun_input *const input = argument;
    const size_t first_bytes = input->kept_bytes ? 0 : offer_first_bytes(input);

    if (input->kept_bytes || first_bytes)
        feed_from(input, (loff_t)first_bytes);
    /* End the run before closing the pipe, or the command would take part of its input for all. */
    if (input->failure.status) {
        kill(getpid(), SIGTERM);
        io_thread_poll(&input->io, -1, 0, END_TIMEOUT_MS);
    }
    close_pipe(input);
    return NULL;
}

/* A descriptor that closes on exec is percore's own, and a writable one is not input. */
static bool is_inherited_input(int fd)
{
    return fcntl(fd, F_GETFD) == 0 &&
           (fd == STDIN_FILENO || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY);
}

static void add_input(struct rerun *rerun, int fd)
{
    struct rerun_input **link = &rerun->inputs;
    struct stat status;

    while (*link && (*link)->fd != fd)
        link = &(*link)->next;
    if (*link || !is_inherited_input(fd) || fstat(fd, &status) != 0)
        return;
    *link = ARENA_NEW(&rerun->arena, struct rerun_input, 1);
    (*link)->fd = fd;
    (*link)->start = lseek(fd, 0, SEEK_CUR);
    (*link)->is_stream = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    (*link)->source_fd = (*link)->write_fd = (*link)->kept_fd = -1;
}

/* Only named descriptors count, because replaying make's jobserver would multiply its tokens. */
static void add_named_inputs(struct rerun *rerun, const char *word)
{
    static const char *const prefixes[] = {"/dev/fd/", "/proc/self/fd/", "<&"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        for (const char *rest = word; (rest = strstr(rest, prefixes[i]));) {
            rest += strlen(prefixes[i]);

            const unsigned long fd = strtoul(rest, NULL, 10);

            if (fd <= INT_MAX)
                add_input(rerun, (int)fd);
        }
    }
}

bool rerun_rewind(struct rerun *rerun, char *const *command, struct error *error)
{
    add_input(rerun, STDIN_FILENO);
    for (; *command; command++)
        add_named_inputs(rerun, *command);
    for (struct rerun_input *input = rerun->inputs; input; input = input->next) {
        if (input->is_stream && !replace_pipe(input, error))
            return false;
        if (input->start >= 0 && lseek(input->fd, input->start, SEEK_SET) < 0)
            return error_set(error, STATUS_BAD_INPUT, "cannot rewind the command's input: %m");
    }
    return true;
}

bool rerun_feed(struct rerun *rerun, struct error *error)
{
    for (struct rerun_input *input = rerun->inputs; input; input = input->next)
        if (input->is_stream && !io_thread_start(&input->io, "percore-input", feed, input, error))
            return false;
    return true;
}

bool rerun_stop(struct rerun *rerun, struct error *error)
{
    bool whole = true;

    for (struct rerun_input *input = rerun->inputs; input; input = input->next) {
        io_thread_stop(&input->io);
        close_pipe(input);
        if (input->failure.status) {
            *error = input->failure;
            whole = false;
        }
    }
    return whole;
}

/* Puts the original pipe back, so that its next reader finds what a single run would have left. */
static void restore_source(const struct rerun_input *input)
{
    struct pollfd source = {input->source_fd, POLLIN, 0};
    char bytes[PIPE_BUF];

    if (!input->kept_bytes && input->peeked_bytes && poll(&source, 1, 0) > 0)
        (void)TEMP_FAILURE_RETRY(read(input->source_fd, bytes, input->peeked_bytes));
    if (input->kept_fd >= 0)
        close(input->kept_fd);
    dup2(input->source_fd, input->fd);
    close(input->source_fd);
}

void rerun_free(struct rerun *rerun)
{
    rerun_stop(rerun, &(struct error){0});
    for (const struct rerun_input *input = rerun->inputs; input; input = input->next)
        if (input->source_fd >= 0)
            restore_source(input);
    arena_free(&rerun->arena);
    rerun->inputs = NULL;
}
