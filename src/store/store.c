#include "percore/store/store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/file.h"
#include "percore/base/heap.h"
#include "percore/base/note.h"
#include "percore/base/user.h"
#include "store/recording/recording.h"

enum {
    QUOTED_BYTES = 60, /* how much of an unknown file an error shows */
};

static bool compile_label(struct store *store, struct error *error)
{
    const char *const pattern = store->settings.label_pattern;
    regex_t *const regex = ARENA_NEW(&store->arena, regex_t, 1);
    char cause[128];

    if (!pattern)
        return true;

    const int fault = regcomp(regex, pattern, REG_EXTENDED);

    store->label_regex = fault ? NULL : regex;
    regerror(fault, regex, cause, sizeof(cause));
    return !fault || error_set(error, STATUS_BAD_INPUT, "--label '%s': %s", pattern, cause);
}

static bool fail_too_large(const struct store *store, struct error *error)
{
    return error_set(error, STATUS_BAD_INPUT,
                     "%s is larger than %d MiB, the limit for all but a recording in a file",
                     store->name, STORE_TEXT_LIMIT_BYTES >> 20);
}

/* Copies a pipe into a file in memory, because a recording is read at any offset. */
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

static bool choose_format(struct store *store, struct error *error)
{
    const char *names = "a recording";

    for (const struct store_format *const *format = store->settings.text_formats; format && *format;
         format++) {
        if ((*format)->recognise(&store->input)) {
            store->format = *format;
            return true;
        }
        names = text_join(&store->arena, names, ", ", (*format)->name);
    }
    return fail_unknown(store, store->input.text, names, error);
}

static bool fail_empty(const struct store *store, struct error *error)
{
    return error_set(error, STATUS_BAD_INPUT, "%s holds no measurement", store->name);
}

static bool read_text(struct store *store, struct error *error)
{
    if (!load_text(store, &store->input, error) || !choose_format(store, error))
        return false;
    if (!store->format->read(store, &store->input, error))
        return error_prefix(error, "%s%s", store->name,
                            text_starts_with(error->text, "line ") ? ", " : ": ");
    return store->run_count || store->stored_run_count || fail_empty(store, error);
}

/* A file holds one recording, or one for each run of -r. --label is matched against its name. */
static bool read_recordings(struct store *store, struct error *error)
{
    const char *const label = store_match_label(store, &store->arena, store->name);
    struct recording_place place = {store->name, store->input.fd,
                                    .size_bytes = store->input.size_bytes};

    if (store->label_regex && !label)
        note("the name %s does not match --label '%s'", store->name, store->settings.label_pattern);
    do {
        const struct history *const recording = recording_open(&place, error);

        if (!recording && !store->recording_count)
            return error_prefix(error, "%s: ", store->name);
        if (!recording) {
            note("%s: run %zu is not read: %s", store->name, store->recording_count + 1,
                 error->text);
            break;
        }
        *ARENA_PUSH(&store->arena, store->recordings, store->recording_count) = recording;
        *HEAP_PUSH(store->runs, store->run_count) =
            (struct run){label ?: history_schema_at(recording, 0)->label, .history = recording};
    } while (place.size_bytes);
    return true;
}

bool store_make_runs(struct store *store, struct error *error)
{
    if (store->run_count)
        return true;
    if (!store->format->make_runs(store, error))
        return error_prefix(error, "%s: ", store->name);
    return store->run_count ? store_filter_runs(store, error) : fail_empty(store, error);
}

bool store_is_recording(const char *path)
{
    struct stat status;
    const int fd =
        user_stat(path, &status) && S_ISREG(status.st_mode) ? user_open(path, O_RDONLY) : -1;

    if (fd < 0)
        return false;

    const bool recognised = recording_recognise(fd, &(uint32_t){0});

    close(fd);
    return recognised;
}

struct store *store_open_fd(int fd, const char *name, const struct store_settings *settings,
                            struct error *error)
{
    struct store *const store = must_have(calloc(1, sizeof(*store)));

    store->name = arena_strdup(&store->arena, name);
    store->settings = *settings;
    store->input.fd = fd;

    const bool has_runs =
        compile_label(store, error) && prepare_input(store, &store->input, error) &&
        (recording_recognise(store->input.fd, &(uint32_t){0}) ? read_recordings(store, error)
                                                              : read_text(store, error));

    free(store->input.text);
    store->input.text = NULL;
    if (has_runs && (store->run_count ? store_filter_runs(store, error)
                                      : settings->accepts_tables || store_make_runs(store, error)))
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
    if (!store)
        return;
    if (store->label_regex)
        regfree(store->label_regex);
    for (size_t i = 0; i < store->recording_count; i++)
        recording_close(store->recordings[i]);
    if (store->input.fd >= 0)
        close(store->input.fd);
    store_free_runs(store);
    arena_free(&store->arena);
    free(store);
}
