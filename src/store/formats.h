/* The formats that store_open knows. */
#pragma once

#include "percore/store/store.h"

extern const struct store_format recording_format;

bool store_compile_label(struct store *store, struct error *error);

/* Narrows a run to the window and the groups of the store's settings. */
bool store_select(struct store *store, struct arena *arena, struct run *run, struct error *error);

/* ---- runs.c ---- */

/* Narrows each run, now or whenever it is unpacked. */
bool store_select_runs(struct store *store, struct error *error);

/* Keeps a run unpacked until the store is closed, and sets its `with_own_groups`. */
void store_keep_run(struct store *store, const struct run *run);

void store_free_runs(struct store *store);
