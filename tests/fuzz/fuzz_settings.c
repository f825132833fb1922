/* Reads percore.ini and a theme. The theme must give each terminal only colours that it has. */
#include "percore/term/theme.h"
#include "percore/ui/ui.h"
#include "texts.h"

static void check_colours(const struct theme *theme)
{
    static const int colour_counts[] = {8, 16, 256, 1 << 24};

    for (size_t i = 0; i < COUNT_OF(colour_counts); i++) {
        for (enum role role = 0; role < ROLE_COUNT; role++) {
            const struct style style = theme_resolve(theme, role, ROLE_TEXT, colour_counts[i]);

            REQUIRE(style.foreground >= COLOUR_DEFAULT && style.foreground < colour_counts[i]);
            REQUIRE(style.background >= COLOUR_DEFAULT && style.background < colour_counts[i]);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    char *rest = fuzz_text(&arena, data, size);
    bool found;

    fuzz_write(".config/percore/percore.ini", fuzz_section(&rest));
    fuzz_write(".config/percore/themes/own.ini", fuzz_section(&rest));

    const struct ui_settings settings = ui_settings_read(&arena);
    const struct theme *const theme = theme_load(&arena, "own", &found, &error);

    REQUIRE(!settings.warning || *settings.warning);
    if (fuzz_outcome(theme, &error))
        check_colours(theme);
    arena_free(&arena);
    return 0;
}
