/* Means of several runs, and how far they can be trusted. */
#pragma once

/* The statistics of one value over some runs. A zeroed struct has no runs. */
struct moments {
    double count, mean;
    double squares; /* The sum of squared distances from the mean; NaN if it is not known. */
};

/* A value and its 95 % confidence interval. Where noise is unknown, both bounds are NaN. */
struct estimate {
    double value, low, high;
};

/* `spread` is the standard error as a fraction of the mean; with one run it is ignored. */
struct moments moments_of(double count, double mean, double spread);

/* Adds the runs of `more` to those of `pool`. */
void moments_pool(struct moments *pool, struct moments more);

/* These return NaN if it is not known. The spread is the standard error over the mean. */
double moments_mean(struct moments moments);
double moments_spread(struct moments moments);

struct estimate estimate_mean(struct moments moments);

/* Returns the mean of `other` less that of `base`, with the interval of Welch's t-test. */
struct estimate estimate_difference(struct moments base, struct moments other);

/* Returns the two-sided 95 % critical value of Student's t, for at least 1 degree of freedom. */
double student_bound(double freedom);
