#include "percore/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats.h"
#include "percore/base/file.h"
#include "percore/base/user.h"

enum {
    QUOTED_BYTES = 60,
};

struct open_store {
    struct store store; /* first, so that it converts */
    struct store_input input;
};

static bool fail_too_large(const struct store *store, struct error *error)
{
    return error_set(error, STATUS_BAD_INPUT,
                     "%s is larger than %d MiB, the limit for all but a recording in a file",
                     store->name, STORE_TEXT_LIMIT_BYTES >> 20);
}

/* Formats read at any offset, so what comes from a pipe is kept in memory. */
static bool copy_to_memory(const struct store *store, struct store_input *input,
                           struct error *error)
{
    const int stream = input->fd;
    char buffer[1 << 16];
    ssize_t count = -1;

    input->fd = memfd_create("percore-input", MFD_CLOEXEC);
    while (input->fd >= 0 && input->size_bytes <= STORE_TEXT_LIMIT_BYTES &&
           (count = read(stream, buffer, sizeof(buffer))) > 0 &&
           file_write(input->fd, buffer, (size_t)count))
        input->size_bytes += (uint64_t)count;
    if (input->size_bytes > STORE_TEXT_LIMIT_BYTES)
        fail_too_large(store, error);
    else if (count != 0)
        error_set(error, STATUS_BAD_INPUT, "cannot read %s: %m", store->name);
    close(stream);
    return count == 0;
}

static bool prepare_input(const struct store *store, struct store_input *input, struct error *error)
{
    struct stat status;

    if (fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        lseek(input->fd, 0, SEEK_CUR) == 0)
        input->size_bytes = (uint64_t)status.st_size;
    else if (!copy_to_memory(store, input, error))
        return false;
    return input->size_bytes || error_set(error, STATUS_BAD_INPUT, "%s is empty", store->name);
}

static bool load_text(const struct store *store, struct store_input *input, struct error *error)
{
    if (input->size_bytes > STORE_TEXT_LIMIT_BYTES)
        return fail_too_large(store, error);
    input->text = must_have(malloc(input->size_bytes + 1));
    input->text[input->size_bytes] = '\0';
    return file_read_at(input->fd, input->text, input->size_bytes, 0) ||
           error_set(error, STATUS_BAD_INPUT, "cannot read %s: %m", store->name);
}

static bool fail_unknown(const struct store *store, const char *text, const char *names,
                         struct error *error)
{
    const char *const first = text + strspn(text, " \t\r\n");
    size_t line_number = 1;

    for (; text < first; text++)
        line_number += *text == '\n';
    return error_set(
        error, STATUS_BAD_INPUT,
        "%s is in none of the formats that percore reads: %s. It starts, in line %zu, with '%.*s'",
        store->name, names, line_number, (int)MIN(strcspn(first, "\r\n"), QUOTED_BYTES), first);
}

static bool choose_format(struct store *store, struct store_input *input, struct error *error)
{
    const char *names = recording_format.name;

    if (recording_format.recognise(input)) {
        store->format = &recording_format;
        return true;
    }
    if (!load_text(store, input, error))
        return false;
    for (const struct store_format *const *format = store->settings.text_formats; format && *format;
         format++) {
        if ((*format)->recognise(input)) {
            store->format = *format;
            return true;
        }
        names = text_join(&store->arena, names, ", ", (*format)->name);
    }
    return fail_unknown(store, input->text, names, error);
}

bool store_is_recording(const char *path)
{
    struct stat status;
    const bool is_plain = user_stat(path, &status) && S_ISREG(status.st_mode);
    const struct store_input input = {.fd = is_plain ? user_open(path, O_RDONLY) : -1};

    if (input.fd < 0)
        return false;

    const bool recognised = recording_format.recognise(&input);

    close(input.fd);
    return recognised;
}

static bool read_runs(struct store *store, const struct store_input *input, struct error *error)
{
    if (!store->format->read(store, input, error))
        return error_prefix(error, "%s%s", store->name,
                            text_starts_with(error->text, "line ") ? ", " : ": ");
    return store->run_count ||
           error_set(error, STATUS_BAD_INPUT, "%s holds no measurement", store->name);
}

struct store *store_open_fd(int fd, const char *name, const struct store_settings *settings,
                            struct error *error)
{
    struct open_store *const opened = must_have(calloc(1, sizeof(*opened)));
    struct store *const store = &opened->store;
    struct store_input *const input = &opened->input;

    store->name = arena_strdup(&store->arena, name);
    store->settings = *settings;
    input->fd = fd;

    const bool has_runs = store_compile_label(store, error) && prepare_input(store, input, error) &&
                          choose_format(store, input, error) && read_runs(store, input, error);

    free(input->text);
    input->text = NULL;
    if (has_runs && store_select_runs(store, error))
        return store;
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, const struct store_settings *settings,
                         struct error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const char *const name = is_stdin ? "standard input" : path;
    const int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : user_open(path, O_RDONLY);

    if (fd >= 0)
        return store_open_fd(fd, name, settings, error);
    user_fail("read", name, error);
    return NULL;
}

void store_close(struct store *store)
{
    struct open_store *const opened = (struct open_store *)store;

    if (!store)
        return;
    if (store->label_regex)
        regfree(store->label_regex);
    if (store->format && store->format->close)
        store->format->close(store);
    if (opened->input.fd >= 0)
        close(opened->input.fd);
    store_free_runs(store);
    arena_free(&store->arena);
    free(opened);
}
