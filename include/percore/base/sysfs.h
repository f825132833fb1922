/* Reading /sys and /proc, below the --sysroot if there is one. Paths are printf formats. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/arena.h"
#include "percore/base/cpuset.h"

/* NULL means the running system. The text must outlive all reads. */
void sysroot_set(const char *directory);
bool sysroot_is_set(void);

/* Read-only and closed on exec; -1 and errno on failure. Does not allocate. */
int sysfs_open(const char *path, ...) PRINTF_LIKE(1);
bool sysfs_exists(const char *path, ...) PRINTF_LIKE(1);

/* The whole file without white space at its ends; NULL and errno on failure. */
char *sysfs_text(struct arena *arena, const char *path, ...) PRINTF_LIKE(2);
bool sysfs_integer(int64_t *value, const char *path, ...) PRINTF_LIKE(2);
bool sysfs_cpuset(struct cpuset *set, const char *path, ...) PRINTF_LIKE(2);

struct name_list {
    const char **names;
    size_t count;
};

/* A directory's entries, without dot files; "cpu2" comes before "cpu10". Empty on failure. */
struct name_list sysfs_list(struct arena *arena, const char *path, ...) PRINTF_LIKE(2);

/*
 * All but sysfs_open take a file that cannot be read for one that is not there. This fails,
 * once, if any of them met a real fault, after which a default would be a wrong number.
 */
bool sysfs_check(struct error *error);

/* Reads an open file anew from its start, as far as fits, and ends it with a NUL. */
bool sysfs_reread(int fd, char *buffer, size_t buffer_bytes);

/* In lines of "KEY: value" or "KEY value", where the value of KEY starts; else NULL. */
const char *sysfs_field(const char *text, const char *key);
