/* The command that percore starts, or the process that it watches. */
#pragma once

#include "percore/base/process.h"
#include "percore/workload/launch.h"
#include "percore/workload/spool.h"

struct workload;

/*
 * Forks the command and holds it before exec, so that counters can be opened. The command inherits
 * the descriptors that percore was given, so all of percore's own must close on exec. Until
 * workload_free, percore is the subreaper of the command's orphans. Only one command may exist.
 */
struct workload *workload_prepare(const struct launch *launch, struct error *error);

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
