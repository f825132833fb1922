/* How to start a command, and the code that runs in the child between fork and exec. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "percore/base/cpuset.h"
#include "percore/base/sysfs.h"

enum workload_io {
    WORKLOAD_IO_INHERIT,
    WORKLOAD_IO_STDOUT_TO_STDERR,
    /* The live view has the terminal, so the command reads nothing and its output is kept. */
    WORKLOAD_IO_SCROLLBACK,
};

/* percore changes these settings in its own process, and restores them for the command. */
struct saved_process_state {
    sigset_t signal_mask;
    sigset_t ignored_signals;
    struct rlimit open_files;
    struct cpuset affinity;
};

/* The main thread gets the first CPU, and each new thread of a process gets the next. */
struct thread_pinning {
    struct cpu_list cpus;
    uint64_t skip_mask; /* With bit i set, the i-th new thread takes no CPU and may run on all. */
};

struct launch {
    char *const *command;
    enum workload_io io;
    const struct saved_process_state *saved_state;
    const struct cpuset *pin; /* the CPUs for all of the command's threads, or NULL */
    /* If not NULL, this replaces `pin`, and OpenMP's variables are set to match. */
    const struct thread_pinning *thread_pinning;
    struct name_list variables; /* "NAME=VALUE"; each replaces a namesake in the environment */
    int kept_fd; /* The command inherits this descriptor of percore's, unless it is 0. */
};

/* What the forked child needs beyond the struct launch. */
struct launch_child {
    char *const *environment;
    int control_fd;    /* A byte arrives here to release the child, and a failure goes back. */
    int scrollback_fd; /* or -1 */
    bool is_traced;    /* The child sends a byte as soon as the tracer may attach. */
};

struct launch_failure {
    enum launch_step {
        LAUNCH_REDIRECT,
        LAUNCH_BECOME_USER,
        LAUNCH_EXECUTE,
    } step;
    int cause; /* an errno */
};

/* Call this before percore changes any of the settings. */
struct saved_process_state process_state_save(void);

/* Tells whether the program is set-user-ID or set-group-ID to someone else. */
bool command_changes_identity(const char *name);

/* Forks with all signals blocked in the child, so that none of percore's handlers runs there. */
pid_t fork_with_signals_blocked(void);

/* Waits to be released, then execs. It does not allocate: another thread may have held a lock. */
_Noreturn void launch_exec(const struct launch *launch, const struct launch_child *child);
