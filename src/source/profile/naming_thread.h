/*
 * Loading a large file's symbols takes a second, in which the other trackers must go on and the
 * rings be emptied. So batches wait in a queue for a thread of their own.
 */
#pragma once

#include <stdatomic.h>

#include "percore/snapshot/breakdown_log.h"
#include "profile.h"

/* It appends to the log, and keeps `unfinished` as in tracker.h. On failure errno is set. */
struct naming_thread *naming_thread_start(struct profile_settings settings,
                                          struct breakdown_log *log, atomic_uint *unfinished);

/* Drops the batches that still wait. */
void naming_thread_stop(struct naming_thread *thread);

/* Takes over what the batch holds, and leaves it empty. */
void naming_thread_give(struct naming_thread *thread, struct profile_batch *batch);

/* Returns whether so much waits that no more should be given for now. */
bool naming_thread_is_swamped(struct naming_thread *thread);

/* Waits until all that was given is in the log. */
void naming_thread_finish(struct naming_thread *thread);
