/* Opens files of measurements: recordings and other tools' output, recognised by their content. */
#pragma once

#include "percore/store/runs.h"

/* The path "-" is standard input. Warnings are printed as notes, also by later reads. */
struct store *store_open(const char *path, const struct store_settings *settings,
                         struct error *error);

/* Works as store_open does, but takes over an open descriptor. */
struct store *store_open_fd(int fd, const char *name, const struct store_settings *settings,
                            struct error *error);

/* Gives a store of JSON its runs with their histories. Any other has them already. */
bool store_make_runs(struct store *store, struct error *error);
/* Tells whether the path is a regular file that starts as a recording does. */
bool store_is_recording(const char *path);

/* Frees the store with its histories and schemas. Accepts NULL. */
void store_close(struct store *store);
