/* Parses /proc/schedstat, which has a line of the scheduler's totals for each online CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SCHEDSTAT_PATH "/proc/schedstat"

struct schedstat_line {
    uint64_t cpu, run_ns, wait_ns;
};

/* Parses the next CPU's line, and steps over it. Returns false if there is none. */
bool schedstat_next(char **rest, struct schedstat_line *line);
