#include "format.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "layout.h"
#include "percore/base/number.h"

enum {
    DIGITS_WIDTH = NUMBER_WIDTH - 1,
    SMALLEST_PREFIX = -4,
    LARGEST_PREFIX = 6,
};

#define FULL_COVERAGE 0.9995

/* Works like "%.*f%s" for a magnitude below a million, at a fraction of the cost of printf. */
static const char *fixed_point(struct canvas *canvas, double magnitude, int decimals,
                               const char *suffix)
{
    static const double powers[] = {1, 10, 100, 1000};
    char text[16], *first = text + sizeof(text);
    uint32_t digits = (uint32_t)lround(magnitude * powers[decimals]);

    for (int written = 0; digits || written <= decimals; written++, digits /= 10) {
        if (decimals && written == decimals)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }

    const size_t length = (size_t)(text + sizeof(text) - first);
    char *const result = arena_alloc(&canvas->arena, length + strlen(suffix) + 1, 1);

    memcpy(mempcpy(result, first, length), suffix, strlen(suffix) + 1);
    return result;
}

static const char *with_prefix(struct canvas *canvas, double magnitude, int width)
{
    const char *const prefixes[] = {"p", "n", canvas->glyphs->micro, "m", "", "k", "M", "G", "T",
                                    "P", "E"};
    const double rounded = magnitude / 0.9995; /* 999.6 is shown as 1.00k. */
    const int power = (int)floor(log10(fmin(rounded, 1e300)) / 3);

    if (power < SMALLEST_PREFIX)
        return "0";
    if (power > LARGEST_PREFIX)
        return "huge";

    const double scaled = magnitude / pow(1000, power);
    const char *const prefix = prefixes[power - SMALLEST_PREFIX];
    int decimals = MAX(0, width - 3);

    while (decimals > 0 && (int)strlen(fixed_point(canvas, scaled, decimals, "")) >= width)
        decimals--;
    return fixed_point(canvas, scaled, decimals, prefix);
}

static const char *digits_of(struct canvas *canvas, double magnitude, struct scale scale, int width)
{
    const double top = fmax(fabs(scale.low), fabs(scale.high));
    const int most_decimals = top < 1 ? 3 : top <= 10 ? 2 : top < 1000 ? 1 : 0;

    /* Tiny ratios get a prefix and are not rounded to 0, since they may be what matters. */
    if (top < 0.01 || top > 100000 || (top < 1 && magnitude < 0.01))
        return magnitude == 0 ? "0" : with_prefix(canvas, magnitude, width);
    for (int decimals = most_decimals; decimals >= 0 && magnitude < 1e6; decimals--) {
        const char *const text = fixed_point(canvas, magnitude, decimals, "");

        if ((int)strlen(text) <= width)
            return text;
    }
    return with_prefix(canvas, magnitude, width);
}

/* Formats a value with its sign, after a mark that may be empty. */
static const char *with_marks(struct canvas *canvas, const char *mark, double value,
                              struct scale scale, bool with_sign)
{
    const bool two_marks = *mark && (value < 0 || with_sign);
    const char *const digits = digits_of(canvas, fabs(value), scale, DIGITS_WIDTH - two_marks);
    const bool zero = !digits[strspn(digits, "0.")];
    const char *const sign = zero ? "" : value < 0 ? "-" : with_sign ? "+" : "";

    return *mark || *sign ? canvas_printf(canvas, "%s%s%s", mark, sign, digits) : digits;
}

const char *format_value(struct canvas *canvas, double value, struct scale scale)
{
    return with_marks(canvas, "", value, scale, false);
}

bool cell_is_estimate(const struct cell *cell)
{
    return cell->absence == PRESENT && cell->coverage < FULL_COVERAGE;
}

const char *format_cell(struct canvas *canvas, const struct cell *cell, struct scale scale,
                        bool with_sign)
{
    if (cell->absence == PRESENT)
        return with_marks(canvas, cell_is_estimate(cell) ? "~" : "", cell->value, scale, with_sign);
    return cell->absence == ABSENT_SHARED ? canvas->glyphs->shared : absence_signs[cell->absence];
}

const char *format_time(struct canvas *canvas, uint64_t time_ns)
{
    const uint32_t seconds = (uint32_t)((time_ns + NS_PER_S / 20) / NS_PER_S);

    if (seconds < 600)
        return fixed_point(canvas, seconds_from_ns(time_ns), 1, " s");
    if (seconds < 3600)
        return canvas_printf(canvas, "%u:%02u", seconds / 60, seconds % 60);
    return canvas_printf(canvas, "%u:%02u:%02u", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

const char *format_sample_time(struct canvas *canvas, uint64_t time_ns, uint64_t step_ns)
{
    if (!step_ns || step_ns > 90 * NS_PER_MS)
        return format_time(canvas, time_ns);
    return canvas_printf(canvas, "%.*f s", step_ns < NS_PER_MS ? 6 : 3, seconds_from_ns(time_ns));
}

const char *format_duration(struct canvas *canvas, uint64_t length_ns)
{
    const double seconds = seconds_from_ns(length_ns);

    if (seconds >= 600)
        return format_time(canvas, length_ns);
    return seconds < 0.9995 ? canvas_printf(canvas, "%.3g ms", seconds * 1000)
                            : canvas_printf(canvas, "%.3g s", seconds);
}
