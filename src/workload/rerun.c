#include "percore/workload/rerun.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay.h"

struct rerun_input {
    int fd;
    off_t start;           /* of a file; else -1 */
    struct replay *replay; /* of a pipe or socket; else NULL */
};

/* One that closes on exec is percore's own, and one that is open for writing is no input. */
static bool is_inherited_input(int fd)
{
    return fcntl(fd, F_GETFD) == 0 &&
           (fd == STDIN_FILENO || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY);
}

static void add_input(struct rerun *rerun, int fd)
{
    struct stat status;

    for (size_t i = 0; i < rerun->input_count; i++)
        if (rerun->inputs[i].fd == fd)
            return;
    if (!is_inherited_input(fd) || fstat(fd, &status) != 0)
        return;

    const bool is_stream = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);

    *ARENA_PUSH(&rerun->arena, rerun->inputs, rerun->input_count) = (struct rerun_input){
        fd, lseek(fd, 0, SEEK_CUR), is_stream ? replay_new(&rerun->arena, fd) : NULL};
}

/* Other pipes are left alone: replaying that of make's jobserver would multiply its tokens. */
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
    for (size_t i = 0; i < rerun->input_count; i++) {
        const struct rerun_input *const input = &rerun->inputs[i];

        if (input->replay && !replay_rewind(input->replay, error))
            return false;
        if (input->start >= 0 && lseek(input->fd, input->start, SEEK_SET) < 0)
            return error_set(error, STATUS_BAD_INPUT, "cannot rewind the command's input: %m");
    }
    return true;
}

bool rerun_feed(struct rerun *rerun, struct error *error)
{
    for (size_t i = 0; i < rerun->input_count; i++)
        if (rerun->inputs[i].replay && !replay_start(rerun->inputs[i].replay, error))
            return false;
    return true;
}

bool rerun_stop(struct rerun *rerun, struct error *error)
{
    bool whole = true;

    for (size_t i = 0; i < rerun->input_count; i++)
        if (rerun->inputs[i].replay)
            whole &= replay_stop(rerun->inputs[i].replay, error);
    return whole;
}

void rerun_free(struct rerun *rerun)
{
    for (size_t i = 0; i < rerun->input_count; i++)
        if (rerun->inputs[i].replay)
            replay_close(rerun->inputs[i].replay);
    arena_free(&rerun->arena);
}
