/* Adds metrics that percore computes from the events of an imported run. */
#pragma once

#include "run_builder.h"

/* These add a metric, or evidence for findings, if the group has the events of the formula. */
void run_builder_derive(struct run_builder *builder, const char *name, const char *formula);
void run_builder_add_evidence(struct run_builder *builder, const char *name, const char *formula);

/*
 * Binds the names in a formula to the group's events. Returns NULL if an event is missing. A
 * formula of percore's group `home` may name that group's counters; else `home` is NULL.
 */
const struct formula *run_builder_bind(struct run_builder *builder, const struct formula *formula,
                                       const struct group *home);

/* Parses and binds a formula, whose syntax must be right. */
const struct formula *run_builder_parse(struct run_builder *builder, const char *formula);

/* Adds a metric with a bound formula, unless that is NULL. */
void run_builder_add_metric(struct run_builder *builder, const char *name,
                            const struct formula *bound);

/* Evaluates a bound formula for one column in the latest interval. `time` has no value yet. */
double run_builder_evaluate(const struct run_builder *builder, const struct formula *bound,
                            const struct import_column *column);

/* Returns percore's own group of the same name as the current group, or NULL. */
const struct group *run_builder_built_in_group(struct run_builder *builder);
