/* The user who started percore. Under sudo, their files and commands get their rights alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/stat.h>

#include "percore/base/arena.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Call once, before any thread starts. With `keep_root`, sudo's caller is ignored. */
bool user_init(bool keep_root, struct error *error);

/* The name of the user behind sudo, or NULL. */
const char *user_sudo_name(void);

/* open(2) with the caller's rights, closed on exec; a new file is theirs. */
int user_open(const char *path, int flags);
int user_open_at(int folder_fd, const char *path, int flags);

/* On failure errno is set. */
bool user_mkdir(const char *path);

/* With the caller's rights too. On failure errno is set. */
bool user_rename(const char *from, const char *to);
bool user_unlink(const char *path);
bool user_stat(const char *path, struct stat *status);

/* A new file without a name, for reading and writing; -1 and errno on failure. */
int user_open_temporary(const char *folder);

/* Fails with "cannot VERB PATH" and the cause in errno. */
bool user_fail(const char *verb, const char *path, struct error *error);

/* Opens a file for writing; `flags` is O_TRUNC, O_EXCL or 0. */
FILE *user_create(const char *path, int flags, struct error *error);

/* A whole text file, without a byte-order mark. NULL if it is larger or holds a NUL. */
char *user_read_text(struct arena *arena, const char *path, size_t limit_bytes,
                     struct error *error);

/* Whether user_read_text has read this file, under whatever name. Main thread only. */
bool user_has_read(const struct stat *file);

bool is_same_file(const struct stat *a, const struct stat *b);

/* The caller's home directory, or NULL. */
const char *user_home(void);

/* "$XDG_CONFIG_HOME/percore/NAME", or its default in the caller's home; NULL without either. */
const char *user_config_path(struct arena *arena, const char *name);
const char *user_data_path(struct arena *arena, const char *name);

/* In a forked child: takes the caller's identity for good. On failure errno is set. */
bool user_become(void);

/* The environment for a command: ours, with the caller's HOME, USER and LOGNAME under sudo. */
char **user_environment(struct arena *arena);
