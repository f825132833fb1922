/* Figures, text and themes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/embedded.h"
#include "percore/base/ini_file.h"
#include "ui/widgets/format.h"
#include "ui/widgets/layout.h"

static struct canvas canvas = {.glyphs = &ascii_glyphs};

static const char *figure(double value, double top, double coverage, bool with_sign)
{
    return format_cell(&canvas, &(struct cell){.value = value, .coverage = coverage},
                       (struct scale){0, top}, with_sign);
}

static void figures_of_one_scale_line_up(void **state)
{
    static const struct {
        double value, top;
        const char *text;
    } cases[] = {
        {2.5, 3, "2.50"},        {0.374, 0.4, "0.374"},   {100, 100, "100.0"},
        {0.04, 100, "0.0"},      {3499.7, 4000, "3500"},  {51200, 100, "51200"},
        {409600, 100, "410k"},   {8.75e9, 1e10, "8.75G"}, {17.5e6, 1e10, "17.5M"},
        {999.6e3, 1e7, "1.00M"}, {999.4e3, 1e7, "999k"},  {99.96e6, 1e9, "100M"},
        {4e-5, 1e-4, "40.0u"},   {0, 1e9, "0"},           {8.6e-5, 0.02, "86.0u"},
        {-0.001, 100, "0.0"},    {-12.34, 100, "-12.3"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(figure(cases[i].value, cases[i].top, 1, false), cases[i].text);
    assert_string_equal(figure(4e6, 5e6, 0.25, false), "~4.00M");
    assert_string_equal(figure(4e6, 5e6, 1, true), "+4.00M");
    assert_string_equal(format_cell(&canvas, &(struct cell){.absence = ABSENT_NOT_COUNTED},
                                    (struct scale){0, 1}, false),
                        "n/c");
}

static double read_back(const char *text)
{
    static const char prefixes[] = "pnum kMGTPE";
    char *end;
    const double number = strtod(text + (*text == '~'), &end);

    return *end ? number * pow(1000, (double)(strchr(prefixes, *end) - prefixes) - 4) : number;
}

static void every_figure_fits_and_reads_back(void **state)
{
    (void)state;
    for (int step = -11000; step < 20000; step++) {
        const double value = pow(10, step / 1000.0) * (step % 2 ? -1 : 1);
        const char *const text = figure(value, fabs(value), step % 3 ? 1 : 0.5, false);

        assert_in_range(strlen(text), 1, NUMBER_WIDTH);
        if (fabs(read_back(text) / value - 1) >
            (strlen(text) == NUMBER_WIDTH && *text == '~' ? 0.34 : 0.051))
            fail_msg("%g is shown as %s", value, text);
        arena_free(&canvas.arena);
    }
}

static const char *drawn(const char *text, int width)
{
    static char line[64];

    canvas_begin(&canvas, width, 1);

    struct pen pen = pen_at(&canvas, (struct rect){0, 0, width, 1}, 0);

    pen_text(&pen, ROLE_TEXT, text);
    for (int x = 0; x <= width; x++)
        line[x] = (char)(x < width ? canvas.cells[x].character : 0);
    return line;
}

static void text_is_made_harmless_and_never_cut_within_a_number(void **state)
{
    (void)state;
    assert_string_equal(drawn("at 3100 MHz", 11), "at 3100 MHz");
    assert_string_equal(drawn("at 3100 MHz", 8), "at 3100>");
    assert_string_equal(drawn("at 3100 MHz", 7), "at >");
    assert_string_equal(drawn("at 12.5k", 7), "at >");
    assert_string_equal(drawn("a\033[2J\n\xff漢", 20), "a?[2J???");
}

static void built_in_themes_stay_readable_with_any_number_of_colours(void **state)
{
    static const int counts[] = {8, 16, 256, 1 << 24};
    static const enum role backdrops[] = {ROLE_TEXT,  ROLE_STRIP, ROLE_CURSOR,
                                          ROLE_FOCUS, ROLE_HEAT,  ROLE_COUNT - 1};
    size_t themes = 0;

    (void)state;
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        struct error error;
        bool found;

        if (strcmp(file->folder, "themes") != 0)
            continue;

        const struct theme *const theme = theme_load(&canvas.arena, file->name, &found, &error);

        assert_non_null(theme);
        themes++;
        for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(backdrops) * ROLE_COUNT; i++) {
            const int count = counts[i % COUNT_OF(counts)];
            const enum role role = (enum role)(i / COUNT_OF(counts) % ROLE_COUNT);
            const struct style style =
                theme_resolve(theme, role, backdrops[i / COUNT_OF(counts) / ROLE_COUNT], count);

            assert_true(style.foreground < count && style.background < count);
            assert_true(
                style.background == COLOUR_DEFAULT ||
                (style.foreground != style.background && style.foreground != COLOUR_DEFAULT));
        }
    }
    assert_int_equal(themes, 7);
}

static const char *const coloured_themes[] = {"default", "colourblind", "contrast",
                                              "gruvbox", "light",       "nord"};

static const struct theme *built_in(const char *name)
{
    return theme_load(&canvas.arena, name, &(bool){false}, &(struct error){0});
}

/* Channel 0 is blue, 1 green and 2 red, in xterm's palette. The default background is black. */
static int palette_level(int32_t number, int channel)
{
    if (number == COLOUR_DEFAULT)
        return 0;
    assert_in_range(number, 16, 255);
    if (number >= 232)
        return 8 + 10 * (number - 232);
    return (int[]){0, 95, 135, 175, 215, 255}[(number - 16) / (int[]){1, 6, 36}[channel] % 6];
}

/* The contrast ratio as WCAG defines it, from 1 for equal colours to 21. */
static double contrast(int32_t first, int32_t second)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double luminances[] = {0.05, 0.05};

    for (int i = 0; i < 6; i++) {
        const double level = palette_level(i < 3 ? first : second, i % 3) / 255.0;

        luminances[i / 3] +=
            weights[i % 3] * (level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4));
    }
    return fmax(luminances[0], luminances[1]) / fmin(luminances[0], luminances[1]);
}

static void expect_contrast(const struct theme *theme, enum role role, enum role backdrop,
                            double least)
{
    const struct style style = theme_resolve(theme, role, backdrop, 256);
    const double ratio = contrast(style.foreground, style.background);

    if (style.foreground != COLOUR_DEFAULT && ratio < least)
        fail_msg("%s: role %d on %d has a contrast of %.2f", theme->name, role, backdrop, ratio);
}

static void text_and_the_cursor_stand_out_in_256_colours(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(coloured_themes); i++) {
        const struct theme *const theme = built_in(coloured_themes[i]);
        const struct style plain = theme_resolve(theme, ROLE_TEXT, ROLE_TEXT, 256);
        const struct style cursor = theme_resolve(theme, ROLE_TEXT, ROLE_CURSOR, 256);

        for (enum role role = 0; role < ROLE_COUNT; role++) {
            const bool is_text = role != ROLE_BORDER && role != ROLE_BAND;

            expect_contrast(theme, role, ROLE_TEXT, is_text ? 3 : 1.5);
            expect_contrast(theme, role, ROLE_STRIP, is_text ? 2 : 1);
            expect_contrast(theme, role, ROLE_CURSOR, is_text ? 2 : 1.1);
            if (role >= ROLE_HEAT || role == ROLE_FOCUS)
                expect_contrast(theme, ROLE_TEXT, role, 3.8);
        }
        assert_true(contrast(cursor.background, plain.background) > 1.15 ||
                    cursor.attributes != plain.attributes);
    }
}

/* The step of the theme's exact gradient that a colour of the palette is most like. */
static int likest_step(const struct theme *theme, int32_t number)
{
    int best = 0, least = INT32_MAX;

    for (int step = 0; step < HEAT_ROLES; step++) {
        const int32_t exact = theme->styles[ROLE_HEAT + step].foreground;
        int distance = 0;

        for (int channel = 0; channel < 3; channel++)
            distance += abs((exact >> 8 * channel & 0xff) - palette_level(number, channel));
        if (distance < least) {
            least = distance;
            best = step;
        }
    }
    return best;
}

static void gradients_keep_their_order_and_most_steps_in_256_colours(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(coloured_themes); i++) {
        const struct theme *const theme = built_in(coloured_themes[i]);
        int32_t previous = theme_resolve(theme, ROLE_HEAT, ROLE_TEXT, 256).foreground;
        int distinct = 1;

        for (enum role role = ROLE_HEAT + 1; role < ROLE_COUNT; role++) {
            const int32_t colour = theme_resolve(theme, role, ROLE_TEXT, 256).foreground;

            if (likest_step(theme, colour) < likest_step(theme, previous))
                fail_msg("%s: heat step %d looks colder", theme->name, role - ROLE_HEAT);
            distinct += colour != previous;
            previous = colour;
        }
        assert_in_range(distinct, HEAT_ROLES / 2, HEAT_ROLES);
    }
}

static void colours_keep_their_hue(void **state)
{
    static const struct {
        int32_t colour, of_256, of_16, of_8;
    } cases[] = {
        {0xff0000, 196, 9, 1}, {0x87d787, 114, 2, 2},  {0xffd75f, 221, 11, 3},
        {0x5f5fd7, 62, 4, 4},  {0xeeeeee, 255, 15, 7}, {COLOUR_NAMED + 13, 13, 13, 5},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct theme theme = {.styles[ROLE_TEXT] = {cases[i].colour, COLOUR_DEFAULT, 0}};

        assert_int_equal(theme_resolve(&theme, ROLE_TEXT, ROLE_TEXT, 256).foreground,
                         cases[i].of_256);
        assert_int_equal(theme_resolve(&theme, ROLE_TEXT, ROLE_TEXT, 16).foreground,
                         cases[i].of_16);
        assert_int_equal(theme_resolve(&theme, ROLE_TEXT, ROLE_TEXT, 8).foreground, cases[i].of_8);
        assert_int_equal(theme_resolve(&theme, ROLE_TEXT, ROLE_TEXT, -1).foreground,
                         COLOUR_DEFAULT);
    }
}

static bool accept_ok(void *context, const char *key, const char *value, struct error *error)
{
    ++*(int *)context;
    return strcmp(value, "ok") == 0 || error_set(error, STATUS_BAD_INPUT, "bad %s", key);
}

static void ini_errors_name_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"a = ok # why\r\n\r\n  b: \"ok\"\rc = no", "f:4: bad c"},
        {"# note\n[S]\na=ok ; why\n[t]\nb=ok", "f:5: 'b' belongs in [s], not in [t]"},
        {"a=ok\nb=ok\nwords\nc=no", "f:3: expected 'key = value'"},
    };
    struct error error;
    int entries = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(ini_read("f", cases[i][0], "s", accept_ok, &entries, &error));
        assert_string_equal(error.text, cases[i][1]);
    }
    entries = 0;
    assert_false(ini_read("f", arena_printf(&canvas.arena, ";%0500d\na=ok\nb=%0500d", 0, 0), "s",
                          accept_ok, &entries, &error));
    assert_non_null(strstr(error.text, "f:3: the line is longer"));
    assert_int_equal(entries, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_of_one_scale_line_up),
        cmocka_unit_test(every_figure_fits_and_reads_back),
        cmocka_unit_test(text_is_made_harmless_and_never_cut_within_a_number),
        cmocka_unit_test(built_in_themes_stay_readable_with_any_number_of_colours),
        cmocka_unit_test(text_and_the_cursor_stand_out_in_256_colours),
        cmocka_unit_test(gradients_keep_their_order_and_most_steps_in_256_colours),
        cmocka_unit_test(colours_keep_their_hue),
        cmocka_unit_test(ini_errors_name_the_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
