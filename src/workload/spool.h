/*
 * Keeps a command's output in an unlinked file. It goes through a pipe, which a thread empties:
 * given the file itself, a script's `echo >/dev/stderr` would truncate it.
 */
#pragma once

#include <stdbool.h>

#include "percore/base/error.h"

struct spool;

struct spool *spool_open(struct error *error);

/* The pipe's end for the command. */
int spool_inlet_fd(const struct spool *spool);

/* Call after the fork, with all signals blocked: closes our inlet and starts the thread. */
bool spool_start(struct spool *spool, struct error *error);

/* The file, with everything that has been written so far. */
int spool_file_fd(struct spool *spool);

/* Call once, at the end. What is written later is passed on by a `cat` that outlives us. */
bool spool_print(struct spool *spool, int fd, struct error *error);

/* Accepts NULL. */
void spool_free(struct spool *spool);
