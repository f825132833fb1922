/*
 * Acts for the user who started percore. Under sudo or setcap, the functions here open files and
 * start commands with that user's own rights, not with percore's.
 */
#pragma once

#include <stdio.h>
#include <sys/stat.h>

#include "percore/base/arena.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Call this once, before any thread starts. With `keep_root`, the user behind sudo is ignored. */
bool user_init(bool keep_root, struct error *error);

/* Returns the name of the user behind sudo, or NULL. */
const char *user_sudo_name(void);

/* These work like open(2) and openat(2) with O_CLOEXEC. A new file belongs to the user. */
int user_open(const char *path, int flags);
int user_open_at(int folder_fd, const char *path, int flags);

/* These work like the system calls of the same names. On failure errno is set. */
bool user_mkdir(const char *path);
bool user_rename(const char *from, const char *to);
bool user_unlink(const char *path);
bool user_stat(const char *path, struct stat *status);

/* Creates an unlinked file to read and write. A failure gives -1 and sets errno. */
int user_open_temporary(const char *folder);

/* Fails with "cannot VERB PATH" and the cause in errno. */
bool user_fail(const char *verb, const char *path, struct error *error);

/* Opens a file for writing. `flags` is O_TRUNC, O_EXCL or 0. */
FILE *user_create(const char *path, int flags, struct error *error);

/* Reads a text file without its byte-order mark. It fails beyond the limit, or at a NUL byte. */
char *user_read_text(struct arena *arena, const char *path, size_t limit_bytes,
                     struct error *error);

/* Tells whether user_read_text has read this file, by any name. Only the main thread may ask. */
bool user_has_read(const struct stat *file);

bool is_same_file(const struct stat *a, const struct stat *b);

/* Returns the user's home folder, or NULL. */
const char *user_home(void);

/* These give NAME's path in percore's XDG folder, or NULL if the user has no such folder. */
const char *user_config_path(struct arena *arena, const char *name);
const char *user_data_path(struct arena *arena, const char *name);
const char *user_cache_path(struct arena *arena, const char *name);

/* A forked child calls this to take the user's identity for good. On failure errno is set. */
bool user_become(void);

/* Returns percore's environment, under sudo with the user's HOME, USER and LOGNAME. */
char **user_environment(struct arena *arena);
