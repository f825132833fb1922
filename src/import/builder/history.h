/* The steps from an unpacked draft to a history. They point into the draft, and copy nothing. */
#pragma once

#include "run_builder.h"

/* `tool` is the format's name. */
const struct history *run_builder_history(struct arena *arena, struct run_builder *draft,
                                          const char *tool);

/* Numbers the place of the Totals too. */
struct machine *run_builder_machine(struct arena *arena, struct run_builder *draft,
                                    struct cpu_list *measured);

/* Whether every interval has an end after the one before. */
bool run_builder_has_time(const struct run_builder *draft);

/* A history whose readings are added one by one, and are kept only where they change. */
struct timeline;

/*
 * The schema's reading_count grows with each reading. Reading 0 tells that all CPUs are online, and
 * counts the intervals.
 */
struct timeline *timeline_new(struct arena *arena, const struct run_builder *draft,
                              struct schema *schema);

/* Adds the readings of an event, and gives its channel their indexes and scale. */
void timeline_add(struct timeline *timeline, const struct run_builder *draft,
                  const struct import_event *event, struct channel *channel);

const struct history *timeline_history(const struct timeline *timeline);
