/* The ranges of values on which bars, colours and plots are drawn. */
#pragma once

struct scale {
    double low, high;
};

/* Returns a scale with round ends that holds zero, `low` and `high`. */
struct scale scale_from_zero(double low, double high, const char *unit);

/* Returns a scale with round ends that is just wide enough for `low` and `high`. */
struct scale scale_stretched(double low, double high);

/* Returns where a value lies on a scale, limited to the range from 0 to 1. */
double scale_fraction(struct scale scale, double value);
