/* Reads the files of one thread in /proc. */
#pragma once

#include "gain.h"
#include "percore/base/process.h"

#define UNKNOWN_COUNT UINT64_MAX

enum thread_state {
    THREAD_UNREADABLE, /* errno tells why. */
    THREAD_SLEPT,
    THREAD_RAN,
};

/*
 * Fills in a zeroed usage, with the quantities whose bits are given. If the thread's CPU time still
 * is `known_ns`, it reads no further. The preemptions may be UNKNOWN_COUNT.
 */
enum thread_state thread_read_files(pid_t pid, pid_t tid, uint32_t quantities, uint64_t known_ns,
                                    struct usage *usage, struct process_stat *stat);

struct usage lasting_usage(uint64_t time_ns, uint64_t faults, uint64_t user_ticks,
                           uint64_t system_ticks);
