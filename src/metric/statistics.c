#include "percore/metric/statistics.h"

#include <math.h>

#define CONFIDENCE 0.95

enum {
    SIMPSON_STEPS = 128,
    NEWTON_STEPS = 10,
};

struct moments moments_of(double count, double mean, double spread)
{
    const double error = spread * mean;

    return (struct moments){count, mean, count > 1 ? error * error * count * (count - 1) : 0};
}

void moments_pool(struct moments *pool, struct moments more)
{
    const double count = pool->count + more.count;
    const double distance = more.mean - pool->mean;

    pool->squares += more.squares + distance * distance * pool->count * more.count / count;
    pool->mean += distance * (more.count / count);
    pool->count = count;
}

double moments_mean(struct moments moments)
{
    return moments.count > 0 ? moments.mean : NAN;
}

static double variance_of_mean(struct moments moments)
{
    return moments.count > 1 ? moments.squares / (moments.count - 1) / moments.count : NAN;
}

double moments_spread(struct moments moments)
{
    const double error = sqrt(variance_of_mean(moments));
    const double spread = error == 0 ? 0 : error / fabs(moments.mean);

    return isfinite(spread) ? spread : NAN;
}

/* Student's t density, not normalised, after substituting angle = atan(t / sqrt(freedom)). */
static double density(double angle, double freedom)
{
    return pow(cos(angle), freedom - 1);
}

static double area_up_to(double angle, double freedom)
{
    const double step = angle / SIMPSON_STEPS;
    double sum = density(0, freedom) + density(angle, freedom);

    for (int i = 1; i < SIMPSON_STEPS; i++)
        sum += (i % 2 ? 4 : 2) * density(i * step, freedom);
    return sum * step / 3;
}

/* The density only falls, so Newton's method approaches the bound from below. */
double student_bound(double freedom)
{
    const double whole = sqrt(M_PI) / 2 * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    double angle = 0;

    for (int i = 0; i < NEWTON_STEPS; i++)
        angle += (CONFIDENCE * whole - area_up_to(angle, freedom)) / density(angle, freedom);
    return sqrt(freedom) * tan(angle);
}

static struct estimate estimate_around(double value, double variance, double freedom)
{
    const double margin = variance > 0 ? student_bound(freedom) * sqrt(variance) : variance;

    return (struct estimate){value, value - margin, value + margin};
}

struct estimate estimate_mean(struct moments moments)
{
    return estimate_around(moments.mean, variance_of_mean(moments), moments.count - 1);
}

struct estimate estimate_difference(struct moments base, struct moments other)
{
    const double variance = variance_of_mean(base) + variance_of_mean(other);
    const double share = variance_of_mean(base) / variance;
    const double freedom =
        1 / (share * share / (base.count - 1) + (1 - share) * (1 - share) / (other.count - 1));

    return estimate_around(other.mean - base.mean, variance, freedom);
}
