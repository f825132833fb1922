/* The main loop of the helper process that pins a command's threads. See pinner.h. */
#pragma once

#include <stdatomic.h>

#include "percore/workload/launch.h"

/* These counts are in memory that the tracer shares with percore. */
struct tracer_counts {
    _Atomic uint32_t wrapped;              /* threads created after the CPU list was used up */
    _Atomic uint32_t refused;              /* threads that the kernel refused to pin */
    const char *_Atomic affinity_variable; /* a string constant, so valid in both processes */
};

struct tracer_plan {
    struct thread_pinning pinning;
    pid_t command;
    int fd_limit;  /* higher than every descriptor that percore has open */
    int result_fd; /* gets an errno, or 0 once the command is traced */
    struct tracer_counts *counts;
};

/* Returns the NAME of "NAME=VALUE" if that makes OpenMP pin its threads itself, or else NULL. */
const char *openmp_affinity_variable(const char *variable);

/* All signals must be blocked. It avoids malloc, whose lock another thread may have held. */
_Noreturn void tracer_run(const struct tracer_plan *plan);
