/* What the fuzz targets have in common. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each target defines it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct store_settings;

/*
 * Opens the bytes as a file. Returns NULL if they are refused, and aborts unless that has a cause.
 */
struct store *fuzz_open(const void *data, size_t size, const struct store_settings *settings);

/* Opens the bytes as a file, and does with each run what report and view would. */
void fuzz_file(const void *data, size_t size);

struct store_format;

/* As fuzz_file, but only for what one format recognises. */
void fuzz_format(const struct store_format *format, const void *data, size_t size);
