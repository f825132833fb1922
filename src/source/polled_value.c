#include "polled_value.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum polled_result polled_parse_number(const char *text, uint64_t *raw)
{
    if (!text || !isdigit((unsigned char)*text))
        return POLLED_FAILED;
    *raw = strtoull(text, NULL, 10);
    return POLLED_OK;
}

enum polled_result polled_read_number(const struct polled_value *value, uint64_t *raw)
{
    char text[32];

    errno = 0;
    if (!sysfs_reread(value->fd, text, sizeof(text)))
        return errno == ENODEV ? POLLED_LOST : POLLED_FAILED;
    return polled_parse_number(text, raw);
}

struct availability polled_check_open(const struct polled_value *value, const char *if_missing,
                                      const char *if_denied)
{
    if (value->fd >= 0)
        return value->forbidden ? availability_passive : availability_present;
    return is_refusal(errno) ? availability_denied(if_denied, remedy_sudo)
                             : availability_unsupported(if_missing);
}

struct polled_file polled_file_new(struct arena *arena, int fd, size_t spare_bytes)
{
    char chunk[4096];
    struct polled_file file = {.fd = fd, .capacity = sizeof(chunk) + spare_bytes};

    for (ssize_t length; fd >= 0 && (length = read(fd, chunk, sizeof(chunk))) > 0;)
        file.capacity += 2 * (size_t)length;
    file.text = arena_alloc(arena, file.capacity, 1);
    return file;
}

/* Leaves the text empty if the read fails. */
static enum polled_result read_whole(const struct polled_file *file)
{
    size_t filled = 0;
    ssize_t length;

    while ((length = pread(file->fd, file->text + filled, file->capacity - 1 - filled,
                           (off_t)filled)) > 0)
        filled += (size_t)length;
    file->text[length < 0 ? 0 : filled] = '\0';
    if (length < 0)
        return POLLED_FAILED;
    return filled < file->capacity - 1 ? POLLED_OK : POLLED_LOST;
}

enum polled_result polled_file_refresh(struct polled_file *file)
{
    uint64_t now_ns = clock_now_ns();
    enum polled_result result;

    do {
        file->read_ns = now_ns;
        result = read_whole(file);
        if (file->second && read_whole(file->second) == POLLED_LOST)
            result = POLLED_LOST;
    } while (read_was_paused(&file->timer, &now_ns));
    return result;
}

enum polled_result polled_read_field(const struct polled_value *value, uint64_t *raw)
{
    return polled_parse_number(sysfs_field(value->file->text, value->quantity->text), raw);
}
