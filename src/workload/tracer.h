/* The process that pinner.h describes. */
#pragma once

#include <stdatomic.h>

#include "percore/workload/workload.h"

/* In memory that the tracer shares with percore. */
struct tracer_counts {
    _Atomic uint32_t wrapped; /* threads that came after the list was used up */
    _Atomic uint32_t refused; /* by the kernel */
};

struct tracer_plan {
    struct thread_pinning pinning;
    bool main_starts_wide; /* it gets its CPU only when it creates a thread */
    pid_t parent, command;
    int result_fd; /* gets an errno, or 0 once the command is traced */
    struct tracer_counts *counts;
};

/* All signals must be blocked. Does not call malloc, as another thread may have held its lock. */
_Noreturn void tracer_run(const struct tracer_plan *plan);
