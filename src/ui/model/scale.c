#include "scale.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/arena.h"
#include "percore/group/label.h"

/* Rounds up to 1, 1.5, 2, 3, 4, 5, 6 or 8 times a power of ten. A value that only jitter has lifted
 * above such a step is rounded down to it. */
static double round_up(double magnitude)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 5, 6, 8};
    const double power = pow(10, floor(log10(magnitude)));

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (magnitude <= steps[i] * power * 1.005)
            return steps[i] * power;
    return 10 * power;
}

struct scale scale_from_zero(double low, double high, const char *unit)
{
    if (unit_is_bounded(unit) && high < 110)
        high = 100;
    return (struct scale){low < 0 ? -round_up(-low) : 0, high > 0 ? round_up(high) : low >= 0};
}

struct scale scale_stretched(double low, double high)
{
    const double span = fmax(high - low, fabs(high) / 100);
    const double step = span > 0 ? pow(10, floor(log10(span / 2))) : 1;

    low = floor(low / step) * step;
    return (struct scale){low, fmax(ceil(high / step) * step, low + step)};
}

double scale_fraction(struct scale scale, double value)
{
    const double fraction = (value - scale.low) / (scale.high - scale.low);

    return fraction > 0 ? MIN(fraction, 1) : 0;
}
