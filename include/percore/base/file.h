/* Reads or writes all of a buffer, however many system calls that takes. A failure sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool file_read_at(int fd, void *buffer, size_t bytes, uint64_t offset);
bool file_write(int fd, const void *buffer, size_t bytes);
