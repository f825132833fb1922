/* Keeps a finished run as a few bytes until it is shown, since a log may hold very many runs. */
#pragma once

#include "imported_run.h"

/* Adds the run to the store in its serialized form. */
void import_serialize(struct run_builder *builder, struct store *store);

/* Makes a history of a serialized run. This is the `unpack` of every imported format. */
const struct history *import_deserialize(const struct store *store, struct arena *arena,
                                         const void *bytes);
