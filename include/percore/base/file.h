/* Whole reads and writes. On failure errno is set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool file_read_at(int fd, void *buffer, size_t bytes, uint64_t offset);
bool file_write(int fd, const void *buffer, size_t bytes);
