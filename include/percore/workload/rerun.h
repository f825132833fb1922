/*
 * Gives each run of a repeated command the same input. That is standard input, and descriptors that
 * the command line names, such as the /dev/fd/63 of a shell's <(...). A file is rewound, and a
 * terminal is left alone. For a pipe or socket, each run gets a new pipe, which a thread fills with
 * what earlier runs read and then with more of the source. The source is read only as the command
 * asks, because it may never end, or be meant for the script around percore.
 */
#pragma once

#include "percore/base/arena.h"

/* A zeroed struct is ready for use. */
struct rerun {
    struct arena arena;
    struct rerun_input *inputs;
};

/* Call this before each run's command is forked. */
bool rerun_rewind(struct rerun *rerun, char *const *command, struct error *error);

/* Call this before the command is released. If input cannot be kept, percore gets SIGTERM. */
bool rerun_feed(struct rerun *rerun, struct error *error);

/* Call this after the command has ended. It fails if this run or the next lacks input. */
bool rerun_stop(struct rerun *rerun, struct error *error);

void rerun_free(struct rerun *rerun);
