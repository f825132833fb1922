#include "figure.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"

enum {
    DIGITS_WIDTH = NUMBER_WIDTH - 1,
    SMALLEST_PREFIX = -4,
    LARGEST_PREFIX = 6,
};

#define FULL_COVERAGE 0.9995

/* The next of 1, 1.5, 2, 3, 4, 5, 6 and 8 times a power of ten. */
static double round_up(double magnitude)
{
    static const double steps[] = {1, 1.5, 2, 3, 4, 5, 6, 8};
    const double power = pow(10, floor(log10(magnitude)));

    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (magnitude <= steps[i] * power * 1.005) /* jitter must not tip a round value over */
            return steps[i] * power;
    return 10 * power;
}

struct scale scale_from_zero(double low, double high, const char *unit)
{
    if ((strcmp(unit, "%") == 0 || strcmp(unit, "C") == 0) && high < 110)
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
    return fmin(1, fmax(0, (value - scale.low) / (scale.high - scale.low)));
}

static const char *with_prefix(struct canvas *canvas, double magnitude, int width)
{
    const char *const prefixes[] = {"p", "n", canvas->glyphs->micro, "m", "", "k", "M", "G", "T",
                                    "P", "E"};
    const double rounded = magnitude * 1.0005; /* 999.6 is 1.00k */
    const int power = (int)floor(log10(rounded) / 3);

    if (power < SMALLEST_PREFIX)
        return "0";
    if (power > LARGEST_PREFIX)
        return rounded < 9e99 ? canvas_printf(canvas, "1e%.0f", log10(magnitude)) : "huge";

    const double unit = pow(1000, power);
    const int whole_digits = 1 + (rounded >= 10 * unit) + (rounded >= 100 * unit);

    return canvas_printf(canvas, "%.*f%s", MAX(0, width - 2 - whole_digits), magnitude / unit,
                         prefixes[power - SMALLEST_PREFIX]);
}

static const char *digits_of(struct canvas *canvas, double magnitude, struct scale scale, int width)
{
    const double top = fmax(fabs(scale.low), fabs(scale.high));
    const int most_decimals = top <= 1 ? 3 : top <= 10 ? 2 : top < 1000 ? 1 : 0;

    if (top < 0.01 || top > 100000)
        return magnitude == 0 ? "0" : with_prefix(canvas, magnitude, width);
    for (int decimals = most_decimals; decimals >= 0 && magnitude < 1e6; decimals--) {
        const char *const text = canvas_printf(canvas, "%.*f", decimals, magnitude);

        if ((int)strlen(text) <= width)
            return text;
    }
    return with_prefix(canvas, magnitude, width);
}

static const char *marked(struct canvas *canvas, const char *mark, double value, struct scale scale,
                          bool with_sign)
{
    const bool two_marks = *mark && (value < 0 || with_sign);
    const char *const digits = digits_of(canvas, fabs(value), scale, DIGITS_WIDTH - two_marks);
    const bool zero = !digits[strspn(digits, "0.")];
    const char *const sign = zero ? "" : value < 0 ? "-" : with_sign ? "+" : "";

    return *mark || *sign ? canvas_printf(canvas, "%s%s%s", mark, sign, digits) : digits;
}

const char *figure_of_value(struct canvas *canvas, double value, struct scale scale)
{
    return marked(canvas, "", value, scale, false);
}

bool cell_is_estimate(const struct cell *cell)
{
    return cell->absence == PRESENT && cell->coverage < FULL_COVERAGE;
}

const char *figure_of_cell(struct canvas *canvas, const struct cell *cell, struct scale scale,
                           bool with_sign)
{
    static const char *const signs[ABSENCE_COUNT] = {
        [ABSENT_OFFLINE] = "off",     [ABSENT_UNSUPPORTED] = "n/a", [ABSENT_DENIED] = "denied",
        [ABSENT_NOT_COUNTED] = "n/c", [ABSENT_UNDEFINED] = "-",
    };

    if (cell->absence == PRESENT)
        return marked(canvas, cell_is_estimate(cell) ? "~" : "", cell->value, scale, with_sign);
    return cell->absence == ABSENT_SHARED ? canvas->glyphs->shared : signs[cell->absence];
}

const char *figure_of_time(struct canvas *canvas, uint64_t time_ns)
{
    const uint32_t seconds = (uint32_t)((time_ns + NS_PER_S / 20) / NS_PER_S);

    if (seconds < 600)
        return canvas_printf(canvas, "%.1f s", seconds_from_ns(time_ns));
    if (seconds < 3600)
        return canvas_printf(canvas, "%u:%02u", seconds / 60, seconds % 60);
    return canvas_printf(canvas, "%u:%02u:%02u", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

const char *figure_of_length(struct canvas *canvas, uint64_t length_ns)
{
    const double seconds = seconds_from_ns(length_ns);

    if (seconds >= 600)
        return figure_of_time(canvas, length_ns);
    return seconds < 0.9995 ? canvas_printf(canvas, "%.3g ms", seconds * 1000)
                            : canvas_printf(canvas, "%.3g s", seconds);
}
