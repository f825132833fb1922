/* The process that pinner.h describes. */
#pragma once

#include <stdatomic.h>

#include "percore/workload/launch.h"

/* In memory that the tracer shares with percore. */
struct tracer_counts {
    _Atomic uint32_t wrapped; /* threads that came after the list was used up */
    _Atomic uint32_t refused; /* by the kernel */
    const char *_Atomic
        affinity_variable; /* of a program that ran; a constant, so valid in both processes */
};

struct tracer_plan {
    struct thread_pinning pinning;
    pid_t command;
    int fd_limit;  /* above every descriptor that percore has open */
    int result_fd; /* gets an errno, or 0 once the command is traced */
    struct tracer_counts *counts;
};

/* The name in "NAME=VALUE" if that makes OpenMP place its threads itself; else NULL. */
const char *openmp_affinity_variable(const char *variable);

/* All signals must be blocked. Does not call malloc, as another thread may have held its lock. */
_Noreturn void tracer_run(const struct tracer_plan *plan);
