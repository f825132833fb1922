/* Finds and parses theme files. */
#include "percore/term/theme.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/embedded.h"
#include "percore/base/folder.h"
#include "percore/base/ini_file.h"
#include "percore/base/text.h"
#include "percore/base/tty.h"
#include "percore/base/user.h"

#define DEFAULT_THEME "default"
#define EXTENSION ".ini"

enum {
    NAMED_COLOURS = 16,
    WORD_DEFAULT = NAMED_COLOURS,
    WORD_ON,
    WORD_FIRST_ATTRIBUTE,
};

/* The names follow the order of enum role. "heat" stands for all steps of the gradient. */
static const char *const role_names[ROLE_HEAT + 1] = {
    "text",  "faint",    "border", "title",   "heading", "key",    "strip", "cursor",
    "focus", "selected", "good",   "warning", "error",   "higher", "lower", "band",
    "line1", "line2",    "line3",  "line4",   "line5",   "line6",  "heat",
};

static const char *const words[] = {
    "black",        "red",           "green",       "yellow",         "blue",
    "magenta",      "cyan",          "white",       "bright-black",   "bright-red",
    "bright-green", "bright-yellow", "bright-blue", "bright-magenta", "bright-cyan",
    "bright-white", "default",       "on",          "bold",           "dim",
    "underline",    "reverse",
};

static const struct style plain = {COLOUR_DEFAULT, COLOUR_DEFAULT, 0};

static bool parse_rgb(const char *word, int32_t *colour, struct error *error)
{
    if (strlen(word) != 7 || strspn(word + 1, "0123456789abcdefABCDEF") != 6)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is not a colour such as #5fafd7", word);
    *colour = (int32_t)strtol(word + 1, NULL, 16);
    return true;
}

/* Parses "[COLOUR] [on COLOUR] [ATTRIBUTE...]". */
static bool parse_style(char *text, struct style *style, struct error *error)
{
    int32_t *colour = &style->foreground;

    *style = plain;
    for (char *rest, *word = strtok_r(text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        const int index =
            *word == '#' ? 0 : text_choose(word, words, COUNT_OF(words), "colour", error);

        if (index < 0)
            return false;
        if (index >= WORD_FIRST_ATTRIBUTE) {
            style->attributes |= 1U << (index - WORD_FIRST_ATTRIBUTE);
        } else if (index == WORD_ON) {
            colour = &style->background;
        } else if (!colour) {
            return error_set(error, STATUS_BAD_INPUT, "a background colour needs 'on' before it");
        } else {
            *colour = index == WORD_DEFAULT ? COLOUR_DEFAULT : COLOUR_NAMED + index;
            if (*word == '#' && !parse_rgb(word, colour, error))
                return false;
            colour = NULL;
        }
    }
    return colour != &style->background ||
           error_set(error, STATUS_BAD_INPUT, "'on' needs a colour after it");
}

/* Mixes two styles. Named and default colours cannot be mixed, so the nearer style is taken. */
static struct style blend(struct style from, struct style to, double share)
{
    struct style mixed = share < 0.5 ? from : to;

    if ((uint32_t)from.foreground >= COLOUR_NAMED || (uint32_t)to.foreground >= COLOUR_NAMED)
        return mixed;
    mixed.foreground = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const int low = from.foreground >> shift & 0xff, high = to.foreground >> shift & 0xff;

        mixed.foreground |= (int32_t)lround(low + share * (high - low)) << shift;
    }
    return mixed;
}

/* Parses a list of styles from cold to hot, and spreads them over the gradient's steps. */
static bool parse_heat(char *text, struct style *steps, struct error *error)
{
    struct style stops[HEAT_ROLES];
    int last = -1;

    while (text) {
        if (++last == HEAT_ROLES)
            return error_set(error, STATUS_BAD_INPUT, "heat has over %d colours", HEAT_ROLES);
        if (!parse_style(strsep(&text, ","), &stops[last], error))
            return false;
    }
    for (int step = 0; step < HEAT_ROLES; step++) {
        const double position = (double)(step * last) / (HEAT_ROLES - 1);
        const int below = (int)position;

        steps[step] = blend(stops[below], stops[MIN(below + 1, last)], position - below);
    }
    return true;
}

static bool read_role(void *context, const char *key, const char *value, struct error *error)
{
    struct theme *const theme = context;
    const int role = text_choose(key, role_names, COUNT_OF(role_names), "role", error);
    char *const text = must_have(strdup(value));
    const bool valid = role >= 0 && (role == ROLE_HEAT ? parse_heat : parse_style)(
                                        text, &theme->styles[role], error);

    free(text);
    return valid;
}

/* Roles that the text leaves out keep the default theme's style. */
static const struct theme *parse_theme(struct arena *arena, const char *name, const char *path,
                                       const char *text, struct error *error)
{
    struct theme *const theme = ARENA_NEW(arena, struct theme, 1);
    const char *const base = embedded_find("themes", DEFAULT_THEME)->text;

    theme->name = arena_strdup(arena, name);
    return ini_read(DEFAULT_THEME, base, "theme", read_role, theme, error) &&
                   ini_read(path, text, "theme", read_role, theme, error)
               ? theme
               : NULL;
}

struct name_list theme_names(struct arena *arena)
{
    const char *const folder = user_config_path(arena, "themes");
    const struct name_list own =
        folder ? folder_list(arena, folder, EXTENSION) : (struct name_list){0};
    struct name_list list = {0};

    *ARENA_PUSH(arena, list.names, list.count) = DEFAULT_THEME;
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->folder, "themes") == 0 && strcmp(file->name, DEFAULT_THEME) != 0)
            *ARENA_PUSH(arena, list.names, list.count) = file->name;
    for (size_t i = 0; i < own.count; i++)
        if (!embedded_find("themes", own.names[i]))
            *ARENA_PUSH(arena, list.names, list.count) = own.names[i];
    return list;
}

const struct theme *theme_load(struct arena *arena, const char *name, bool *found,
                               struct error *error)
{
    const struct embedded_file *const built_in = embedded_find("themes", name);
    const char *path = name;

    *found = built_in;
    if (built_in)
        return parse_theme(arena, built_in->name, built_in->name, built_in->text, error);
    if (!strchr(name, '/')) {
        const struct name_list list = theme_names(arena);
        const int index = text_choose(name, list.names, list.count, "theme", error);

        if (index < 0)
            return NULL;
        name = list.names[index];
        path = user_config_path(arena, arena_printf(arena, "themes/%s" EXTENSION, name));
    }

    const char *const text = user_read_text(arena, path, INI_LIMIT_BYTES, error);

    *found = text;
    return text ? parse_theme(arena, name, path, text, error) : NULL;
}

const struct theme *theme_default(struct arena *arena)
{
    struct error error;
    bool found;

    return theme_load(arena, tty_colours_are_refused() ? "mono" : DEFAULT_THEME, &found, &error);
}
