/*
 * Pins each new thread of a command to its own CPU. A helper process follows the command with
 * ptrace, so the kernel holds each thread before its first instruction, however the program was
 * linked. The helper is not a thread, because percore's own waitpid would then see the stops.
 */
#pragma once

#include "percore/workload/launch.h"

struct pinner;

/* Adds OpenMP's variables to the command's environment. The list must outlive the pinner. */
struct pinner *pinner_new(struct arena *arena, const struct thread_pinning *pinning,
                          char *const **environment);

/* Starts the helper process. Returns its PID, or -1. */
pid_t pinner_start(struct pinner *pinner, pid_t command, struct error *error);

/* The first prints the variables that were added. The second warns of threads left unpinned. */
void pinner_announce(const struct pinner *pinner);
void pinner_report(const struct pinner *pinner);

/* With `is_needed`, the helper lives on until all that it traces has ended. Accepts NULL. */
void pinner_free(struct pinner *pinner, bool is_needed);
