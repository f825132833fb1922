/*
 * Sends a canvas to the terminal, as terminfo's sequences for the cells that changed. The refresh
 * of curses costs as much as all the rest of a frame, and cannot use COLORTERM's 24-bit colours.
 */
#pragma once

#include <stdio.h>

#include "percore/term/canvas.h"

/* Zeroed is ready, once terminfo is set up. */
struct display {
    struct arena arena; /* holds all that follows */
    const struct theme *theme;
    int width, height, last_cell;
    const char *plain; /* ends colours and attributes */
    struct canvas_cell *shown;
    const char **line_moves, **column_moves;
    const char *looks[ROLE_COUNT][ROLE_COUNT]; /* by role and backdrop, once needed */
};

void display_show(struct display *display, const struct canvas *canvas, const struct theme *theme,
                  FILE *stream);

/* Frees all, so that the next frame is sent whole. */
void display_forget(struct display *display);
