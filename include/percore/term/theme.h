/* A theme maps roles, such as title or warning, to colours. The views name only roles. */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"
#include "percore/base/sysfs.h"

enum {
    LINE_ROLES = 6,
    HEAT_ROLES = 16,
};

enum role {
    ROLE_TEXT,
    ROLE_FAINT,
    ROLE_BORDER,
    ROLE_TITLE,
    ROLE_HEADING,
    ROLE_KEY,
    ROLE_STRIP,
    ROLE_CURSOR,
    ROLE_FOCUS,
    ROLE_SELECTED,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_ERROR,
    ROLE_HIGHER,
    ROLE_LOWER,
    ROLE_BAND,
    ROLE_LINE,
    ROLE_HEAT = ROLE_LINE + LINE_ROLES,
    ROLE_COUNT = ROLE_HEAT + HEAT_ROLES,
};

enum attribute {
    ATTRIBUTE_BOLD = 1 << 0,
    ATTRIBUTE_DIM = 1 << 1,
    ATTRIBUTE_UNDERLINE = 1 << 2,
    ATTRIBUTE_REVERSE = 1 << 3,
};

/* A colour is 0xRRGGBB or one of these. */
enum {
    COLOUR_DEFAULT = -1,    /* the backdrop's colour, or else the terminal's default */
    COLOUR_NAMED = 1 << 24, /* plus an index into the terminal's 16 ANSI colours */
};

struct style {
    int32_t foreground, background;
    uint32_t attributes;
};

struct theme {
    const char *name;
    struct style styles[ROLE_COUNT];
};

/* Loads a theme by name, or by path if that has a '/'. `found` is false if it does not exist. */
const struct theme *theme_load(struct arena *arena, const char *name, bool *found,
                               struct error *error);

/* Returns the theme for a user who chose none: "default", or "mono" under NO_COLOR. */
const struct theme *theme_default(struct arena *arena);

/* Returns the step of the heat gradient for a fraction from 0 to 1. */
enum role role_of_heat(double fraction);

/* Returns a role's style on a backdrop, in the colour numbers of a terminal with that count. */
struct style theme_resolve(const struct theme *theme, enum role role, enum role backdrop,
                           int colour_count);

/* Lists the default theme, the other built-in ones, and then the user's. */
struct name_list theme_names(struct arena *arena);
