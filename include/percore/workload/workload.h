/* The workload is the command that percore starts, or the running processes that it attaches to. */
#pragma once

#include "percore/base/process.h"
#include "percore/workload/launch.h"
#include "percore/workload/scrollback.h"

struct workload;

/*
 * Forks the command and holds it before exec, so that counters can be opened. The command inherits
 * the descriptors that percore was given, so all of percore's own must close on exec. Until
 * workload_free, percore is the subreaper of the command's orphans. Only one command may exist.
 */
struct workload *workload_prepare(const struct launch *launch, struct error *error);

/* Lets the command exec, and waits until it has. A failure has status 126 or 127. */
bool workload_release(struct workload *workload, struct error *error);

/* Watches running processes, which percore never signals. The list must outlive the workload. */
struct workload *workload_attach(const struct pid_list *pids, struct error *error);

pid_t workload_pid(const struct workload *workload);

/* Returns the command's descendants, orphans too, or the attached processes' later children. */
const struct process_tree *workload_tree(const struct workload *workload);

/*
 * Does not block. It reaps orphans, but leaves an ended command in /proc for the last sample. A
 * command's end raises SIGCHLD, whereas the end of an attached process must be polled for.
 */
bool workload_has_ended(struct workload *workload);

/* Tells whether any descendant of the ended command still runs. It reaps orphans. */
bool workload_has_survivors(struct workload *workload);

/* Signals the command and all its descendants. Stopped ones are continued, so that they react. */
void workload_signal(struct workload *workload, int signal_number);

/*
 * Waits for the command, and warns of processes that it left running. Returns its exit status, 128
 * + N if signal N ended it, or 0 for an attached process.
 */
int workload_wait(struct workload *workload);

/* Returns NULL unless some of the command's output is kept from the terminal. */
struct scrollback *workload_scrollback(const struct workload *workload);

/* A command that was never released ends without having run. Accepts NULL. */
void workload_free(struct workload *workload);
