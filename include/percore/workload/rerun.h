/*
 * Gives each run of a command the same input. It works on percore's own descriptors, which the
 * command inherits: standard input, and those that its words name, such as the /dev/fd/63 of a
 * shell's <(...). A file is rewound, a pipe is replayed, and a terminal is left as it is.
 */
#pragma once

#include "percore/base/arena.h"

/* Zeroed is empty. */
struct rerun {
    struct arena arena;
    struct rerun_input *inputs;
};

/* Call before each run's command is forked. */
bool rerun_rewind(struct rerun *rerun, char *const *command, struct error *error);

/* Call before it is released. If a pipe cannot be kept, percore gets SIGTERM to end the run. */
bool rerun_feed(struct rerun *rerun, struct error *error);

/* Call after it has ended. Fails if the run did not get its input, or the next would not. */
bool rerun_stop(struct rerun *rerun, struct error *error);

void rerun_free(struct rerun *rerun);
