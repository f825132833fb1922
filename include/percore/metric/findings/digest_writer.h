/*
 * Writes the digests of a recording. It checks the rules on the snapshots that go into the file,
 * and sums up the results over ever longer periods, which a reader can then skip.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

/* The callback must store the text with the latest snapshot, where a digest_store looks for it. */
typedef void digest_callback(void *context, struct period period, const char *text);

struct digest_writer *digest_writer_new(digest_callback *keep, void *context);
void digest_writer_free(struct digest_writer *writer);

/* Takes the file's next snapshot. Findings of snapshots that were lost come from the log. */
void digest_writer_add(struct digest_writer *writer, const struct history *history,
                       const struct snapshot *snapshot);
