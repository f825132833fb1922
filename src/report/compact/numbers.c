#include "numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From here on, a value has a prefix. */
#define LEAST_PREFIXED 99999.5
/* A column whose values are closer together than this is not coloured, since none stands out. */
#define EVEN_RATIO 0.75

/* Rounds to some significant digits, as in "12.3k" or "5.0m". Beyond the prefixes it is "1e+30". */
static const char *with_prefix(struct arena *arena, double magnitude, int digits)
{
    static const char *const prefixes[] = {"p", "n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    const int first_exponent = -12;
    /* printf rounds first, so that 999.6 becomes 1.00k and not 1000. */
    const char *const rounded = arena_printf(arena, "%.*e", digits - 1, magnitude);
    const int above_first = (int)strtol(strchr(rounded, 'e') + 1, NULL, 10) - first_exponent;
    const int thousands = above_first / 3, decimals = digits - 1 - above_first % 3;

    if (above_first < 0 || thousands >= (int)COUNT_OF(prefixes))
        return rounded;
    /* Two digits of 413 would be written as 410, which claims three. */
    if (decimals < 0)
        return arena_printf(arena, "%.0f%s", magnitude / pow(10, 3 * thousands + first_exponent),
                            prefixes[thousands]);
    return arena_printf(arena, "%.*f%s", decimals,
                        strtod(rounded, NULL) / pow(10, 3 * thousands + first_exponent),
                        prefixes[thousands]);
}

/* Formats a magnitude by itself. It has no prefix where plain digits are as short. */
static const char *with_digits(struct arena *arena, double magnitude, int digits)
{
    if (magnitude < LEAST_PREFIXED && (magnitude == trunc(magnitude) || magnitude >= 999.5))
        return arena_printf(arena, "%.0f", magnitude);
    if (magnitude >= (digits > 2 ? 0.001 : 0.01) && magnitude < 1)
        return arena_printf(arena, "%#.*g", digits, magnitude);
    return with_prefix(arena, magnitude, digits);
}

const char *number_format_alone(struct arena *arena, double value)
{
    return arena_printf(arena, "%s%s", value < 0 ? "-" : "", with_digits(arena, fabs(value), 4));
}

static int decimals_of(const struct number_scale *scale, bool is_bounded)
{
    if (is_bounded)
        return scale->most < 9.995 ? 2 : 1;
    return scale->most < 0.9995 ? 3 : scale->most < 99.995 ? 2 : scale->most < 999.95 ? 1 : 0;
}

static const char *on_scale(struct arena *arena, const struct grid_cell *cell,
                            const struct number_scale *scale)
{
    const double magnitude = fabs(cell->value);
    int decimals = scale->decimals;

    if (scale->most >= LEAST_PREFIXED || magnitude >= LEAST_PREFIXED)
        return with_digits(arena, magnitude, magnitude < 1 ? 2 : 3);
    /* Rounding would change a small value by over a tenth. That is harmless only out of 100. */
    if (!cell->is_bounded && magnitude > 0 && magnitude < 5 * pow(10, -decimals))
        return with_digits(arena, magnitude, 2);
    /* A mean of whole numbers may have a fraction, and a Total may have more digits. */
    if (!scale->has_fractions && magnitude != trunc(magnitude))
        decimals = 1;
    for (;; decimals--) {
        const char *const text = arena_printf(arena, "%.*f", decimals, magnitude);

        if (strlen(text) <= NUMBER_CELLS)
            return text;
    }
}

static enum tone heat_of(const struct grid_cell *cell, const struct number_scale *scale)
{
    const double fraction = fabs(cell->value) / (cell->is_bounded ? 100 : scale->most);

    if (!cell->is_bounded && scale->least >= EVEN_RATIO * scale->most)
        return TONE_PLAIN;
    return fraction >= 0.75   ? TONE_HOT
           : fraction >= 0.5  ? TONE_WARM
           : fraction >= 0.25 ? TONE_MILD
                              : TONE_PLAIN;
}

static void widen(struct number_scale *scale, double value)
{
    scale->least = scale->has_values ? fmin(scale->least, fabs(value)) : fabs(value);
    scale->most = fmax(scale->most, fabs(value));
    scale->has_fractions |= value != trunc(value);
    scale->has_values = true;
}

static void format_cell(struct arena *arena, struct grid_cell *cell,
                        const struct number_scale *scale, bool has_heat)
{
    if (cell->is_measured && cell->absence) {
        cell->text = absence_signs[cell->absence];
    } else if (cell->is_measured) {
        const char *const digits = on_scale(arena, cell, scale);
        const bool is_negative = cell->value < 0 && strpbrk(digits, "123456789");

        cell->text = arena_printf(arena, "%s%s%s", cell->is_estimate ? "~" : "",
                                  is_negative ? "-" : "", digits);
        cell->tone = has_heat ? heat_of(cell, scale) : TONE_PLAIN;
    } else if (!isnan(cell->value)) {
        cell->text = number_format_alone(arena, cell->value);
    }
}

void numbers_format_column(const struct grid *grid, size_t column, struct number_scale *scale)
{
    const struct grid_row *const end = grid->rows + grid->row_count;
    const bool had_fractions = scale->has_fractions;

    for (const struct grid_row *row = grid->rows + 1; row < end; row++)
        if (row->cells[column].is_measured && !row->cells[column].absence && !row->is_aside)
            widen(scale, row->cells[column].value);
    if (scale->has_fractions && !had_fractions)
        scale->decimals = decimals_of(scale, grid->rows[1].cells[column].is_bounded);
    for (const struct grid_row *row = grid->rows + 1; row < end; row++)
        format_cell(grid->arena, &row->cells[column], scale, !row->is_aside);
}
