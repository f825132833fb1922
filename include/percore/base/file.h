/* Small helpers for files. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* These read or write a whole buffer, however many calls that takes. A failure sets errno. */
bool file_read_at(int fd, void *buffer, size_t bytes, uint64_t offset);
bool file_write(int fd, const void *buffer, size_t bytes);

/* Looks a program up in PATH, unless its name has a '/'. */
bool file_find_program(const char *name, char path[PATH_MAX], struct stat *file);
