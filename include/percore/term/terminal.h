/* The terminal's modes and keys, through curses. */
#pragma once

#include "percore/term/canvas.h"
#include "percore/term/input.h"

/* Whether $TERM can show the view. Ask before a command is started. */
bool terminal_check(struct error *error);

/* Takes the terminal, which is given back on terminal_close, exit, a crash and Ctrl-Z. */
bool terminal_open(struct error *error);
void terminal_close(void);

int terminal_input_fd(void);
const struct glyphs *terminal_glyphs(void);
struct rect terminal_size(void);

/* Does not wait; false if there is no more input. */
bool terminal_read(struct input *input);

/* Sends what has changed since the last frame. */
void terminal_show(const struct canvas *canvas, const struct theme *theme);

/* Makes the next frame start from a cleared screen. */
void terminal_forget(void);
