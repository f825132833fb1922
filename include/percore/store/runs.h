/* Manages a store's runs. A history is far larger than its text, so text runs are kept packed. */
#pragma once

#include "percore/store/format.h"

/* Adds a run that is unpacked only while it is being read. Neither argument is copied. */
void store_add_packed_run(struct store *store, const char *label, const void *packed);

/*
 * Returns a run's history with just one group: the file's own group of that name, or else `group`
 * bound to the file's events. From then on, all schemas of the run last as long as the store.
 */
struct history *store_regroup(struct store *store, const struct run *run,
                              const struct group *group);

/* Binds a group to the events that the run has at that time. Fails as bind_require does. */
bool store_bind_at(struct store *store, const struct run *run, const struct group *group,
                   uint64_t time_ns, struct bound_group *bound, struct error *error);

/* For store_open: applies the settings' window and groups to each run. */
bool store_filter_runs(struct store *store, struct error *error);

/* For store_close. */
void store_free_runs(struct store *store);
