/* Turns a theme's colours into the nearest ones that a terminal has. */
#include <limits.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/term/theme.h"

enum {
    BLACK = 0,
    WHITE = 7,
    BRIGHT = 8,
    CUBE_START = 16,
    GREY_START = 232,
    GREY_COUNT = 24,
    DIRECT_COLOURS = 1 << 24,
};

struct rgb {
    int red, green, blue;
};

static struct rgb split(int32_t colour)
{
    return (struct rgb){colour >> 16 & 0xff, colour >> 8 & 0xff, colour & 0xff};
}

/* Gives a named colour its usual RGB value. Bit 0 of its number is red, 1 green and 2 blue. */
static int32_t as_rgb(int32_t colour)
{
    if (colour < COLOUR_NAMED)
        return colour;
    return (colour & 1 ? 0xcd0000 : 0) | (colour & 2 ? 0xcd00 : 0) | (colour & 4 ? 0xcd : 0) |
           (colour & BRIGHT ? 0x323232 : 0);
}

static int distance(struct rgb a, struct rgb b)
{
    const int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;

    return 3 * red * red + 4 * green * green + 2 * blue * blue;
}

static int cube_level(int step)
{
    return step ? 55 + 40 * step : 0;
}

static int nearest_of_256(struct rgb wanted)
{
    int best = 0, best_distance = INT_MAX;

    for (int number = CUBE_START; number < GREY_START + GREY_COUNT; number++) {
        const int cube = number - CUBE_START, grey = 8 + 10 * (number - GREY_START);
        const struct rgb offered =
            number < GREY_START ? (struct rgb){cube_level(cube / 36), cube_level(cube / 6 % 6),
                                               cube_level(cube % 6)}
                                : (struct rgb){grey, grey, grey};

        if (distance(wanted, offered) < best_distance) {
            best_distance = distance(wanted, offered);
            best = number;
        }
    }
    return best;
}

/* Chooses by hue, because choosing by distance would turn every soft colour grey. */
static int nearest_of_16(struct rgb rgb)
{
    const int high = MAX(rgb.red, MAX(rgb.green, rgb.blue));
    const int low = MIN(rgb.red, MIN(rgb.green, rgb.blue));
    const int middle = (high + low) / 2;

    if (high - low < 48)
        return middle < 64    ? BLACK
               : middle < 150 ? BLACK + BRIGHT
                              : WHITE + BRIGHT * (middle > 230);
    return (rgb.red > middle) + 2 * (rgb.green > middle) + 4 * (rgb.blue > middle) +
           BRIGHT * (high > 220);
}

static int32_t nearest_colour(int32_t colour, int colour_count)
{
    if (colour == COLOUR_DEFAULT || colour_count < 8)
        return COLOUR_DEFAULT;
    /*
     * Direct-colour entries take up to 256 of the lowest numbers as palette indexes. So pure blues
     * and black get a trace of green, and a bright named colour becomes its normal twin.
     */
    if (colour_count >= DIRECT_COLOURS)
        return colour >= COLOUR_NAMED ? colour % BRIGHT : colour <= 0xff ? colour | 0x100 : colour;
    if (colour_count >= 256 && colour < COLOUR_NAMED)
        return nearest_of_256(split(colour));

    const int named = colour >= COLOUR_NAMED ? colour - COLOUR_NAMED : nearest_of_16(split(colour));

    return colour_count >= 16 ? named : named % BRIGHT;
}

static int32_t colour_over(int32_t colour, int32_t beneath)
{
    return colour == COLOUR_DEFAULT ? beneath : colour;
}

/* Returns near black or near white, whichever is easier to read on the background. */
static int32_t contrast_to(int32_t background)
{
    const struct rgb rgb = split(as_rgb(background));
    /* These are the weights of sRGB's luminance, with squares in place of its gamma curve. */
    const double luminance =
        0.21 * rgb.red * rgb.red + 0.72 * rgb.green * rgb.green + 0.07 * rgb.blue * rgb.blue;

    return luminance > 112 * 112 ? 0x080808 : 0xeeeeee;
}

enum role role_of_heat(double fraction)
{
    /* The offset keeps round values off the edge of a step, where they would flicker. */
    return (enum role)(ROLE_HEAT + clamp((int)(fraction * HEAT_ROLES + 0.05), 0, HEAT_ROLES - 1));
}

struct style theme_resolve(const struct theme *theme, enum role role, enum role backdrop,
                           int colour_count)
{
    const struct style base = theme->styles[ROLE_TEXT], top = theme->styles[role];
    struct style beneath = theme->styles[backdrop];

    if (backdrop >= ROLE_LINE && beneath.foreground != COLOUR_DEFAULT)
        beneath = (struct style){contrast_to(beneath.foreground), beneath.foreground, 0};

    /* A backdrop's own text colour overrides the role's, so that the text stays readable. */
    const int32_t imposed = backdrop == ROLE_TEXT ? COLOUR_DEFAULT : beneath.foreground;
    const int32_t foreground = colour_over(imposed, colour_over(top.foreground, base.foreground));
    const int32_t own_background = role == ROLE_TEXT ? COLOUR_DEFAULT : top.background;
    const int32_t background =
        colour_over(own_background, colour_over(beneath.background, base.background));
    /* The terminal's default text may be light or dark, so a coloured background replaces it. */
    const bool unknown_contrast = foreground == COLOUR_DEFAULT && background != COLOUR_DEFAULT;
    struct style style = {
        nearest_colour(unknown_contrast ? contrast_to(background) : foreground, colour_count),
        nearest_colour(background, colour_count), top.attributes | beneath.attributes};

    /* With few colours, dark grey text may turn black, or text may match its background. */
    if (background == COLOUR_DEFAULT && style.foreground == BLACK && colour_count < 256) {
        style.foreground = COLOUR_DEFAULT;
        style.attributes |= ATTRIBUTE_DIM;
    } else if (style.foreground == style.background && style.foreground != COLOUR_DEFAULT) {
        style.foreground = nearest_colour(contrast_to(background), colour_count);
    }
    return style;
}
