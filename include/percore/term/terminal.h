/* Shows a canvas on the terminal and reads its keys, through curses. */
#pragma once

#include "percore/term/canvas.h"
#include "percore/term/input.h"

/* Fails if $TERM cannot show the live view. Call this before a command is started. */
bool terminal_check(struct error *error);

/* Takes over the terminal. It is restored by terminal_close, at exit, a crash and Ctrl-Z. */
bool terminal_open(struct error *error);
void terminal_close(void);

int terminal_input_fd(void);
const struct glyphs *terminal_glyphs(void);
struct rect terminal_size(void);

/* Reads a key or click without waiting. Returns false if there is none. */
bool terminal_read(struct input *input);

/* Copies the canvas to curses and refreshes. Terminfo decides how many colours are used. */
void terminal_show(const struct canvas *canvas, const struct theme *theme);

/* Makes the next frame start from a cleared screen. */
void terminal_forget(void);
