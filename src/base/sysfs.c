#include "percore/base/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/caller.h"
#include "percore/base/text.h"

static const char *sysroot;

void sysroot_set(const char *directory)
{
    sysroot = directory;
}

bool sysroot_is_set(void)
{
    return sysroot != NULL;
}

__attribute__((format(printf, 1, 0))) static int open_formatted(const char *format,
                                                                va_list arguments)
{
    char path[PATH_MAX];
    size_t length = (size_t)snprintf(path, sizeof(path), "%s", sysroot ? sysroot : "");

    if (length < sizeof(path))
        length += (size_t)vsnprintf(path + length, sizeof(path) - length, format, arguments);
    if (length >= sizeof(path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    /* A sysroot is the user's, and its links may lead anywhere. */
    return sysroot ? caller_open(path, O_RDONLY | O_NONBLOCK)
                   : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Opens the path that the enclosing function's variable arguments spell. */
#define OPEN_ARGUMENTS(format)                                \
    ({                                                        \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        const int opened = open_formatted(format, arguments); \
        va_end(arguments);                                    \
        opened;                                               \
    })

/* Takes the descriptor, which may be -1. */
static char *read_and_close(struct arena *arena, int fd)
{
    if (fd < 0)
        return NULL;

    FILE *const file = must_have(fdopen(fd, "r"));
    char *content = NULL;
    size_t capacity = 0;
    const bool empty = getdelim(&content, &capacity, '\0', file) < 0;
    const int cause = errno;
    char *text = NULL;

    if (!ferror(file))
        text = arena_strdup(arena, empty ? "" : text_trim(content));
    free(content);
    fclose(file);
    errno = cause;
    return text;
}

int sysfs_open(const char *path, ...)
{
    return OPEN_ARGUMENTS(path);
}

bool sysfs_exists(const char *path, ...)
{
    const int fd = OPEN_ARGUMENTS(path);

    return fd >= 0 ? close(fd) == 0 : errno == EACCES;
}

char *sysfs_text(struct arena *arena, const char *path, ...)
{
    return read_and_close(arena, OPEN_ARGUMENTS(path));
}

bool sysfs_integer(int64_t *value, const char *path, ...)
{
    struct arena arena = {0};
    const char *const text = read_and_close(&arena, OPEN_ARGUMENTS(path));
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
    struct arena arena = {0};
    const char *const text = read_and_close(&arena, OPEN_ARGUMENTS(path));
    const bool valid = text && cpuset_parse(text, set);

    if (!valid)
        *set = (struct cpuset){0};
    arena_free(&arena);
    return valid;
}

struct name_list sysfs_list(struct arena *arena, const char *path, ...)
{
    struct name_list list = {0};
    const int fd = OPEN_ARGUMENTS(path);

    if (fd < 0)
        return list;

    struct dirent **entries = NULL;
    const int count = scandirat(fd, ".", &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            *ARENA_PUSH(arena, list.names, list.count) = arena_strdup(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    close(fd);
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
