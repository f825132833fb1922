/*
 * Finds the function at an address of a process or of the kernel. It is told of the processes'
 * forks, execs and mappings in the order of time, and reads /proc for what came before. A file is
 * loaded when an address first lies in it, so a call may take long. All times are CLOCK_MONOTONIC.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "percore/symbols/function.h"
#include "percore/symbols/mapping.h"

struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

void symbols_note_fork(struct symbols *symbols, pid_t pid, pid_t parent, uint64_t time_ns);
void symbols_note_exec(struct symbols *symbols, pid_t pid, uint64_t time_ns);
void symbols_note_mapping(struct symbols *symbols, pid_t pid, const struct mapping *mapping);

/* Tells of an exec ahead of its turn. For earlier addresses, /proc would show the wrong program. */
void symbols_expect_exec(struct symbols *symbols, pid_t pid, uint64_t time_ns);

/* Tells that some of the above were lost, so that /proc is read again. */
void symbols_note_loss(struct symbols *symbols);

/* Tells that the kernel has gained or lost code that is in no module, such as a BPF program. */
void symbols_note_kernel_code(struct symbols *symbols);

/* The names last until the next symbols_sweep. */
struct function symbols_find(struct symbols *symbols, pid_t pid, pid_t tid, uint64_t address,
                             uint64_t time_ns);
struct function symbols_find_in_kernel(struct symbols *symbols, uint64_t address);

/*
 * Call this every so often, when all before a time has been told and looked up. It frees what is
 * no longer needed, and lets the files that change be read again.
 */
void symbols_sweep(struct symbols *symbols, uint64_t reached_ns);
