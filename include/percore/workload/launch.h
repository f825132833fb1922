/* The forked side of a launch. */
#pragma once

#include "percore/workload/workload.h"

struct child_plan {
    char *const *command;
    char *const *environment;
    enum workload_io io;
    const struct saved_process_state *saved_state;
    int control_fd; /* a byte arrives to release the child; a child_failure goes back */
    int spool_fd;   /* or -1 */
    bool traced;    /* it sends a byte once it may be */
};

enum child_step {
    CHILD_REDIRECT,
    CHILD_BECOME_USER,
    CHILD_EXECUTE,
};

struct child_failure {
    enum child_step step;
    int cause; /* an errno */
};

/* All signals must be blocked. Allocates nothing, as another thread may have held a lock. */
_Noreturn void child_run(const struct child_plan *plan);
