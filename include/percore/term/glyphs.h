/* The symbols that the screen uses, in one set for Unicode and one for ASCII. */
#pragma once

#include <stdbool.h>
#include <wchar.h>

enum frame_part {
    FRAME_ACROSS,
    FRAME_DOWN,
    FRAME_TOP_LEFT,
    FRAME_TOP_RIGHT,
    FRAME_BOTTOM_LEFT,
    FRAME_BOTTOM_RIGHT,
    FRAME_TICK,
};

struct glyphs {
    bool unicode;
    const wchar_t *frame;  /* by enum frame_part */
    const wchar_t *levels; /* from low to high */
    const wchar_t *shades; /* from faint to solid */
    wchar_t bar, half_bar, bar_track, ellipsis, target, pointer;
    const char *separator, *cursor, *selected, *descending, *ascending, *before, *after;
    const char *live, *paused, *finding, *shared, *micro, *change, *refused;
};

extern const struct glyphs unicode_glyphs, ascii_glyphs;

/* Picks a glyph from a ramp, such as `levels`, for a fraction from 0 to 1. */
wchar_t glyph_for(const wchar_t *ramp, double fraction);
