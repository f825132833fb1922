/* Watches for the end of processes that percore did not start. */
#pragma once

#include "percore/base/arena.h"
#include "percore/base/process.h"

/* A zeroed struct is empty. */
struct attached {
    struct attached_process {
        pid_t pid;
        int stat_fd; /* the stat file of its main thread */
    } * processes;
    size_t count;
};

/* Fails if there is no such process, or it has ended. */
bool attached_add(struct arena *arena, struct attached *attached, pid_t pid, struct error *error);

/* Returns the first process that still runs, or 0 once all have ended. */
pid_t attached_first_living(const struct attached *attached);

void attached_close(const struct attached *attached);
