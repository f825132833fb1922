/* The file formats that several pollers read. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "polled.h"

enum {
    CHUNK_BYTES = 4096
};

enum tap_result tap_parse_number(const char *text, uint64_t *value)
{
    if (!text || !isdigit((unsigned char)*text))
        return TAP_NOTHING;
    *value = strtoull(text, NULL, 10);
    return TAP_VALUE;
}

enum tap_result tap_read_number(void *state, const struct tap *tap, uint64_t *value)
{
    char text[32];

    (void)state;
    errno = 0;
    if (!sysfs_reread(tap->fd, text, sizeof(text)))
        return errno == ENODEV ? TAP_LOST : TAP_NOTHING;
    return tap_parse_number(text, value);
}

struct availability tap_check_open(const struct tap *tap, const char *if_missing,
                                   const char *if_denied)
{
    if (tap->fd >= 0)
        return tap->forbidden ? availability_passive() : availability_present;
    return is_refusal(errno) ? availability_denied(if_denied, remedy_sudo)
                             : availability_unsupported(if_missing);
}

struct polled_file polled_file_new(struct arena *arena, int fd, size_t spare_bytes)
{
    struct polled_file file = {.fd = fd, .capacity = CHUNK_BYTES + spare_bytes};
    char chunk[CHUNK_BYTES];

    for (ssize_t length; fd >= 0 && (length = read(fd, chunk, sizeof(chunk))) > 0;)
        file.capacity += 2 * (size_t)length;
    file.text = arena_alloc(arena, file.capacity, 1);
    return file;
}

void *polled_fields_new(struct arena *arena, int fd)
{
    const struct polled_file file = polled_file_new(arena, fd, 0);

    return ARENA_COPY(arena, &file, 1);
}

enum tap_result polled_file_refresh(void *polled_file)
{
    const struct polled_file *const file = polled_file;
    size_t filled = 0;
    ssize_t length;

    while ((length = pread(file->fd, file->text + filled, file->capacity - 1 - filled,
                           (off_t)filled)) > 0)
        filled += (size_t)length;
    file->text[filled] = '\0';
    if (length < 0)
        return TAP_NOTHING;
    return filled < file->capacity - 1 ? TAP_VALUE : TAP_LOST;
}

enum tap_result tap_read_field(void *polled_file, const struct tap *tap, uint64_t *value)
{
    const struct polled_file *const file = polled_file;

    return tap_parse_number(sysfs_field(file->text, tap->quantity->text), value);
}
