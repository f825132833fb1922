/* Computes the rows of a table from its measurements. */
#pragma once

#include "measurement.h"
#include "percore/metric/row.h"

/* Allocates the working memory for evaluating rows. Rows do not point into it. */
struct evaluator *evaluator_new(struct arena *scratch, const struct measurements *measurements,
                                enum by by, size_t column_count);

struct row evaluate_row(struct arena *arena, struct evaluator *evaluator,
                        const struct bound_metric *metric);

/* Returns the inputs of the last row's formula in a column, or NULL if it had no CPU to use. */
const double *evaluator_inputs(const struct evaluator *evaluator, size_t column);

/* Whether a metric combines counts of the whole machine with those of a task or cgroup. */
bool metric_mixes_scopes(const struct bound_group *group, const struct bound_metric *metric);
