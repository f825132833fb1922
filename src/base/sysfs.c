#include "percore/base/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/base/varint.h"

enum {
    READ_BYTES = 4096,
};

static const char *sysroot;
static struct error failure;

void sysroot_set(const char *directory)
{
    sysroot = directory;
}

bool sysroot_is_set(void)
{
    return sysroot != NULL;
}

/* A path below the sysroot. A path that is too long is made empty, so that opening it fails. */
struct path {
    char text[PATH_MAX];
};

__attribute__((format(printf, 1, 0))) static struct path format_path(const char *format,
                                                                     va_list arguments)
{
    struct path path;
    size_t length = (size_t)snprintf(path.text, PATH_MAX, "%s", sysroot ? sysroot : "");

    if (length < PATH_MAX)
        length += (size_t)vsnprintf(path.text + length, PATH_MAX - length, format, arguments);
    if (length >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

/* Declares a path, formatted from the variable arguments of the enclosing function. */
#define PATH_OF_ARGUMENTS(name, format)                      \
    va_list arguments;                                       \
    va_start(arguments, format);                             \
    const struct path name = format_path(format, arguments); \
    va_end(arguments)

/* A sysroot is opened with the user's rights, because its symbolic links may lead anywhere. */
static int open_path(const struct path *path)
{
    return sysroot ? user_open(path->text, O_RDONLY | O_NONBLOCK)
                   : open(path->text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Keeps the first real fault. Other errors only mean that the file is absent or forbidden. */
static void remember_failure(const struct path *path)
{
    const int cause = errno;

    if (!failure.status && (cause == EIO || cause == ENOMEM || cause == EMFILE || cause == ENFILE))
        error_set(&failure, STATUS_UNMEASURABLE, "cannot read %.900s: %m", path->text);
    errno = cause;
}

bool sysfs_check(struct error *error)
{
    const bool failed = failure.status;

    if (failed)
        *error = failure;
    failure.status = STATUS_OK;
    return !failed;
}

/* Returns false with errno set. A zero byte also ends the text, so /dev/zero does no harm. */
static bool read_to_end(int fd, struct byte_buffer *bytes)
{
    for (;;) {
        uint8_t *const room = byte_buffer_reserve(bytes, READ_BYTES + 1);
        const ssize_t count = read(fd, room, READ_BYTES);

        room[MAX(count, 0)] = '\0';
        if (count <= 0 || memchr(room, '\0', (size_t)count))
            return count >= 0;
        bytes->count += (size_t)count;
    }
}

static char *read_path(struct arena *arena, const struct path *path)
{
    const int fd = open_path(path);
    struct byte_buffer bytes = {0};
    char *text = NULL;

    if (fd >= 0 && read_to_end(fd, &bytes))
        text = arena_strdup(arena, text_trim((char *)bytes.at));
    else
        remember_failure(path);

    const int cause = errno;

    free(bytes.at);
    if (fd >= 0)
        close(fd);
    errno = cause;
    return text;
}

int sysfs_open(const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);
    return open_path(&full);
}

bool sysfs_read(char *buffer, size_t buffer_bytes, const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);

    const int fd = open_path(&full);

    *buffer = '\0';
    if (fd < 0)
        return false;

    const bool has_text = sysfs_reread(fd, buffer, buffer_bytes);
    const int cause = errno;

    close(fd);
    errno = cause;
    return has_text;
}

bool sysfs_exists(const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);

    const int fd = open_path(&full);

    if (fd < 0)
        remember_failure(&full);
    return fd >= 0 ? close(fd) == 0 : errno == EACCES;
}

char *sysfs_text(struct arena *arena, const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);
    return read_path(arena, &full);
}

bool sysfs_integer(int64_t *value, const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);

    struct arena arena = {0};
    const char *const text = read_path(&arena, &full);
    char *end = NULL;
    const int64_t parsed = text ? strtoll(text, &end, 0) : 0;
    const bool valid = end != text && !*end;

    if (valid)
        *value = parsed;
    arena_free(&arena);
    return valid;
}

bool sysfs_cpuset(struct cpuset *set, const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);

    struct arena arena = {0};
    const char *const text = read_path(&arena, &full);
    const bool valid = text && cpuset_parse(text, set);

    if (!valid)
        *set = (struct cpuset){0};
    arena_free(&arena);
    return valid;
}

struct name_list sysfs_list(struct arena *arena, const char *path, ...)
{
    PATH_OF_ARGUMENTS(full, path);

    struct name_list list = {0};
    struct dirent **entries = NULL;
    const int fd = open_path(&full);
    const int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, NULL, versionsort);

    if (count < 0)
        remember_failure(&full);
    if (fd >= 0)
        close(fd);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            *ARENA_PUSH(arena, list.names, list.count) = arena_strdup(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return list;
}

bool sysfs_reread(int fd, char *buffer, size_t buffer_bytes)
{
    const ssize_t length = pread(fd, buffer, buffer_bytes - 1, 0);

    buffer[length > 0 ? length : 0] = '\0';
    return length > 0;
}

const char *sysfs_field(const char *text, const char *key)
{
    const size_t key_length = strlen(key);

    for (const char *line = text; line && *line; line += *line == '\n') {
        if (strncmp(line, key, key_length) == 0) {
            const char *value = line + key_length;
            const size_t gap = strspn(value, ": \t");

            /* "model" must not match "model name : x". */
            const char *const colon = strpbrk(value, ":\n");

            if (gap && (!colon || *colon != ':' || colon < value + gap))
                return value + gap;
        }
        line = strchrnul(line, '\n');
    }
    return NULL;
}
