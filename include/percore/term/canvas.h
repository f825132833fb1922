/* A screen in memory, on which the views draw. It lets only printable characters into its cells. */
#pragma once

#include "percore/term/glyphs.h"
#include "percore/term/rect.h"
#include "percore/term/theme.h"

enum {
    CHARACTER_BITS = 20, /* enough for all of Unicode but its last, private plane */
    ROLE_BITS = 6,
    WIDE_TAIL = 1, /* stands in the second cell of a wide character */
};

/* A zeroed cell is blank. The backdrop is the role that gives the cell its background. */
struct canvas_cell {
    uint32_t character : CHARACTER_BITS, role : ROLE_BITS, backdrop : ROLE_BITS;
};

struct canvas {
    int width, height;
    struct canvas_cell *cells;
    const struct glyphs *glyphs;
    struct arena arena; /* for memory that is needed during one frame */
    int collisions;     /* characters drawn over others or off the edge; a sound layout has none */
};

/* Starts a blank frame. */
void canvas_begin(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);

void canvas_put(struct canvas *canvas, int x, int y, enum role role, wchar_t character);
void canvas_fill(struct canvas *canvas, struct rect rect, enum role role, wchar_t character);
void canvas_shade(struct canvas *canvas, struct rect rect, enum role backdrop);
bool canvas_is_blank(const struct canvas *canvas, struct rect rect);

/* Clears a rectangle for a dialog, and dims everything around it. */
void canvas_make_way(struct canvas *canvas, struct rect rect);

/* Draws a border in the blank cells at the edge of `rect`. Draw any titles before it. */
void canvas_frame(struct canvas *canvas, struct rect rect, enum role role);

/* The free part of one line, from `x` up to `end`. Text is added at either side. */
struct pen {
    struct canvas *canvas;
    int x, y, end;
};

struct pen pen_at(struct canvas *canvas, struct rect rect, int line);
int pen_room(const struct pen *pen);
void pen_skip(struct pen *pen, int cells);

/* Text that is too long ends in an ellipsis, which never falls within a number. */
void pen_text(struct pen *pen, enum role role, const char *text);

/* These draw the whole text or, if it does not fit, nothing. They return whether it fitted. */
bool pen_whole(struct pen *pen, enum role role, const char *text);
bool pen_right(struct pen *pen, enum role role, const char *text);

int canvas_text_width(struct canvas *canvas, const char *text);

/* Takes a line of at most `width` cells from `*text`. It breaks at a space or at punctuation. */
const char *canvas_wrap(struct canvas *canvas, const char **text, int width);
int canvas_count_lines(struct canvas *canvas, const char *text, int width);

/* Wraps text into the top of `rect` and cuts those lines off. Any excess ends in an ellipsis. */
void canvas_paragraph(struct canvas *canvas, struct rect *rect, enum role role, const char *text);

#define canvas_printf(canvas, ...) arena_printf(&(canvas)->arena, __VA_ARGS__)
