/* The command that percore starts, or the process that it watches. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "percore/base/cpuset.h"
#include "percore/base/process.h"
#include "percore/workload/spool.h"

enum workload_io {
    WORKLOAD_IO_INHERIT,
    WORKLOAD_IO_STDOUT_TO_STDERR,
    /* The terminal is the screen's: no input from it, and output for it goes to a spool. */
    WORKLOAD_IO_SPOOL,
};

/* What percore changes in itself, and the command must get back. */
struct saved_process_state {
    sigset_t signal_mask;
    sigset_t ignored_signals;
    struct rlimit open_files;
    struct cpuset affinity;
};

/* The main thread gets the first CPU, and each new thread of a process the next. */
struct thread_pinning {
    struct cpu_list cpus;
    uint64_t skip_mask; /* with bit i, the i-th new thread takes no CPU and may run on all */
};

struct workload;

/* Call before any of them is changed. */
struct saved_process_state process_state_save(void);

/*
 * Forks the command and holds it before exec, so that counters can be opened. pin may be NULL.
 * It keeps the descriptors that percore was given, so all of our own must close on exec. Until
 * workload_free, percore adopts the command's orphans; there is one command at a time.
 */
struct workload *workload_prepare(char *const *command, const struct cpuset *pin,
                                  enum workload_io io,
                                  const struct saved_process_state *saved_state,
                                  struct error *error);

/* As workload_prepare, but it pins each thread before it runs, and sets OpenMP's variables. */
struct workload *workload_prepare_threads(char *const *command,
                                          const struct thread_pinning *pinning, enum workload_io io,
                                          const struct saved_process_state *saved_state,
                                          struct error *error);

/* Whether the program is set-user-ID or set-group-ID to someone else. */
bool command_changes_identity(const char *name);

/* Lets it exec, and waits until it has. A failure has status 126 or 127. */
bool workload_release(struct workload *workload, struct error *error);

/* Watches running processes, which percore never signals. The list must outlive the workload. */
struct workload *workload_attach(const struct pid_list *pids, struct error *error);

pid_t workload_pid(const struct workload *workload);

/* All that a command has started, orphans too; or an attached process and its later children. */
const struct process_tree *workload_tree(const struct workload *workload);

/*
 * Does not block. Reaps orphans, but leaves an ended command in /proc for the last sample.
 * A command's end raises SIGCHLD. Nothing announces that of an attached process.
 */
bool workload_has_ended(struct workload *workload);

/* Once the command has ended: whether anything that it started still runs. Reaps orphans. */
bool workload_has_survivors(struct workload *workload);

/* Sends a signal to the command and to all its descendants; stopped ones are woken to take it. */
void workload_signal(struct workload *workload, int signal_number);

/*
 * Waits for the command's end: its exit status, or 128 + N for a signal. 0 if attached. A note
 * tells of processes that it left running.
 */
int workload_wait(struct workload *workload);

/* NULL unless some of the command's output is kept from the terminal. */
struct spool *workload_spool(const struct workload *workload);

/* A command that was never released ends without having run. Accepts NULL. */
void workload_free(struct workload *workload);
