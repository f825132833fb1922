/* Keeps a finished run as a few bytes until it is shown, since a log may hold very many runs. */
#pragma once

#include "imported_run.h"

/* The caller frees the result. Its first item, for varint_take_bytes, is the run's label. */
struct byte_buffer import_serialize(struct run_builder *builder);

/* Makes a history of a serialized run. This is the `unpack` of every imported format. */
const struct history *import_deserialize(const struct store *store, struct arena *arena,
                                         const void *bytes);
