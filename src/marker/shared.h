/*
 * Finds the memory that percore shares, and hands out its records and lanes. Nothing here waits for
 * another thread. Like all of the library's own names, these have a prefix, since the static
 * library puts them among those of the user's program.
 */
#pragma once

#include <stdbool.h>

#include "percore/marker/layout.h"

#pragma GCC visibility push(hidden)

/* It is set once the library knows that the program runs outside percore. */
extern atomic_bool percore_shared_is_absent;

/* Returns NULL outside percore. */
struct marker_header *percore_shared_attach(void);

/* Describes the calling thread, and gives it a lane. */
struct marker_thread percore_shared_join(struct marker_header *header);
void percore_shared_leave(struct marker_header *header, const struct marker_thread *thread);

/* Returns a record of zeros in the state MARKER_CLAIMED, or NULL if the first `limit` are taken. */
struct marker_record *percore_shared_claim(struct marker_header *header, uint32_t limit);
/* Discards a thread's records of one region. */
void percore_shared_discard(struct marker_header *header, const struct marker_thread *thread,
                            const char *name);

#pragma GCC visibility pop
