/* Writes numbers in few characters, with SI prefixes, and gives them their heat. */
#pragma once

#include "percore/report/grid.h"

/* The most characters that a measured value takes, without its marks. */
enum {
    NUMBER_CELLS = 5,
};

/* What is known of the values of a column. They get the same decimals, so that they line up. */
struct number_scale {
    bool has_values;
    bool has_fractions;
    double least, most; /* magnitudes */
    int decimals;       /* They are chosen once, and a value that is too long for them has fewer. */
};

/* Formats a number that shares no scale to four digits, as in "17", "0.1250" or "1.235G". */
const char *number_format_alone(struct arena *arena, double value);

/* Widens a scale to hold a column of a grid, and then sets the texts and tones of its cells. */
void numbers_format_column(const struct grid *grid, size_t column, struct number_scale *scale);
