/* A screen in memory. All text passes through here, and only printable characters come out. */
#pragma once

#include <stdint.h>

#include "percore/term/glyphs.h"
#include "percore/term/rect.h"
#include "percore/term/theme.h"

enum {
    CHARACTER_BITS = 20, /* all but the last plane, which is private */
    ROLE_BITS = 6,
    WIDE_TAIL = 1, /* the character of the second cell of a wide one */
};

/* Zeroed is blank. */
struct canvas_cell {
    uint32_t character : CHARACTER_BITS, role : ROLE_BITS, backdrop : ROLE_BITS;
};

struct canvas {
    int width, height;
    struct canvas_cell *cells, *earlier_cells;
    const struct glyphs *glyphs;
    struct arena arena; /* for whatever lasts one frame */
    int collisions;     /* characters drawn over others or off the edge; a sound layout has none */
};

/* Starts a blank frame. */
void canvas_begin(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);

/* Fills a rect as it was in the frame before, which must have had the same size. */
void canvas_repeat(struct canvas *canvas, struct rect rect);

void canvas_put(struct canvas *canvas, int x, int y, enum role role, wchar_t character);
void canvas_fill(struct canvas *canvas, struct rect rect, enum role role, wchar_t character);
void canvas_shade(struct canvas *canvas, struct rect rect, enum role backdrop);
bool canvas_is_blank(const struct canvas *canvas, struct rect rect);

/* Makes a rect blank, and lets all that is around it fade, so that a dialog can stand there. */
void canvas_make_way(struct canvas *canvas, struct rect rect);

/* Draws a border in the blank cells at the edge of `rect`, so titles come first. */
void canvas_frame(struct canvas *canvas, struct rect rect, enum role role);

/* What is left of one line. Text goes in from either end. */
struct pen {
    struct canvas *canvas;
    int x, y, end;
};

struct pen pen_at(struct canvas *canvas, struct rect rect, int line);
int pen_room(const struct pen *pen);
void pen_skip(struct pen *pen, int cells);

/* Text that is too long ends in an ellipsis, which never falls within a number. */
void pen_text(struct pen *pen, enum role role, const char *text);

/* These draw all of the text or nothing, and say which. */
bool pen_whole(struct pen *pen, enum role role, const char *text);
bool pen_right(struct pen *pen, enum role role, const char *text);

int canvas_text_width(struct canvas *canvas, const char *text);

/* Takes the next line of at most `width` cells from `*text`, breaking at a space or a joint. */
const char *canvas_wrap(struct canvas *canvas, const char **text, int width);
int canvas_count_lines(struct canvas *canvas, const char *text, int width);

/* Wraps text into the top of `rect`, which loses those lines. Its last line takes the rest. */
void canvas_paragraph(struct canvas *canvas, struct rect *rect, enum role role, const char *text);

#define canvas_printf(canvas, ...) arena_printf(&(canvas)->arena, __VA_ARGS__)
