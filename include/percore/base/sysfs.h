/* Reads /sys and /proc, below the --sysroot if there is one. Paths are printf formats. */
#pragma once

#include "percore/base/cpuset.h"

/* NULL means the running system. The text must outlive all reads. */
void sysroot_set(const char *directory);
bool sysroot_is_set(void);

/* Opens a file to read, closed on exec, without allocating. A failure gives -1 and sets errno. */
int sysfs_open(const char *path, ...) PRINTF_LIKE(1);
bool sysfs_exists(const char *path, ...) PRINTF_LIKE(1);

/* Reads as much of a file as fits, without allocating. Any thread may call it. */
bool sysfs_read(char *buffer, size_t buffer_bytes, const char *path, ...) PRINTF_LIKE(3);

/* Returns the whole file, trimmed of white space. A failure gives NULL and sets errno. */
char *sysfs_text(struct arena *arena, const char *path, ...) PRINTF_LIKE(2);
bool sysfs_integer(int64_t *value, const char *path, ...) PRINTF_LIKE(2);
bool sysfs_cpuset(struct cpuset *set, const char *path, ...) PRINTF_LIKE(2);

struct name_list {
    const char **names;
    size_t count;
};

/* Lists a folder without its dot files, "cpu2" before "cpu10". A failure gives an empty list. */
struct name_list sysfs_list(struct arena *arena, const char *path, ...) PRINTF_LIKE(2);

/*
 * The functions above, except sysfs_open and sysfs_read, treat an unreadable file as absent. This
 * fails, once, if any of them met a real fault such as EIO, after which a default would be a wrong
 * number.
 */
bool sysfs_check(struct error *error);

/* Reads an open file again from its start, as far as it fits, and appends a NUL. */
bool sysfs_reread(int fd, char *buffer, size_t buffer_bytes);

/* Finds the value of KEY in lines of "KEY: value" or "KEY value". Returns NULL without one. */
const char *sysfs_field(const char *text, const char *key);
