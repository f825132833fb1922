/* Assertions on the cells of tables. Include cmocka first. */
#pragma once

#include <math.h>

#include "percore/metric/table.h"

#define assert_value(cell, expected)                                            \
    do {                                                                        \
        assert_string_equal(absence_names[(cell).absence], "");                 \
        if (fabs((cell).value - (expected)) > 1e-12 * fabs((double)(expected))) \
            fail_msg("%.17g is not %.17g", (cell).value, (double)(expected));   \
    } while (0)
#define assert_absent(cell, reason) assert_string_equal(absence_names[(cell).absence], reason)

static inline const struct row *metric(const struct table *table, size_t index)
{
    return &table->rows[ROW_METRIC][index];
}
