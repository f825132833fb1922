/* Means of several runs, and how far they can be trusted. */
#pragma once

#include <stdbool.h>

/* Zeroed is empty. */
struct moments {
    double count, mean;
    double squares; /* the sum of squared distances from the mean; NaN if it is not known */
};

/* A value and its 95 % confidence interval. Where noise is unknown, both bounds are NaN. */
struct estimate {
    double value, low, high;
};

/* `spread` is the standard error as a fraction of the mean; with one run it is ignored. */
struct moments moments_of(double count, double mean, double spread);

/* Gives what all the runs of both would have given. */
void moments_pool(struct moments *pool, struct moments more);

/* The standard error as a fraction of the mean; NaN if it is not known. */
double moments_spread(struct moments moments);

struct estimate estimate_mean(struct moments moments);

/* The mean of `other` less that of `base`, with Welch's interval. */
struct estimate estimate_difference(struct moments base, struct moments other);

/* Student's t stays between minus and plus this 95 % of the time. `freedom` is at least 1. */
double student_bound(double freedom);
