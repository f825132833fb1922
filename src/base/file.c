#include "percore/base/file.h"

#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool file_read_at(int fd, void *buffer, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pread(fd, (char *)buffer + done, bytes - done, (off_t)(offset + done)));

        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_write(int fd, const void *buffer, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(write(fd, (const char *)buffer + done, bytes - done));

        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_find_program(const char *name, char path[PATH_MAX], struct stat *file)
{
    const char *folder = getenv("PATH") ?: _PATH_DEFPATH;

    snprintf(path, PATH_MAX, "%s", name);
    if (strchr(name, '/'))
        return stat(name, file) == 0;
    for (;; folder++) {
        const int length = (int)strcspn(folder, ":");

        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (stat(path, file) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}
