/*
 * Gives each new thread of a command its CPU. A process of ours traces the command, so the kernel
 * holds each thread before its first instruction, however the program was linked. It is no thread
 * of percore, whose own waits would then see the stops.
 */
#pragma once

#include "percore/workload/launch.h"

struct pinner;

/* Adds OpenMP's variables to the command's environment. The list must outlive the pinner. */
struct pinner *pinner_new(struct arena *arena, const struct thread_pinning *pinning,
                          char *const **environment);

/* Returns the tracing process, or -1. */
pid_t pinner_start(struct pinner *pinner, pid_t command, struct error *error);

/* Notes what was done to the environment; and, at the end, what could not be pinned. */
void pinner_announce(const struct pinner *pinner);
void pinner_report(const struct pinner *pinner);

/* If it is still needed, the tracer stays until all that it traces has ended. Accepts NULL. */
void pinner_free(struct pinner *pinner, bool is_needed);
