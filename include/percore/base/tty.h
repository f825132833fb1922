/* Tells what a terminal offers to output that is printed line by line. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Returns the number of cells in a line, or 0 if the stream goes to no terminal. */
size_t tty_width(FILE *stream);

/* Whether the stream goes to a terminal on which colours are wanted. */
bool tty_has_colours(FILE *stream);

/* Whether the user has set NO_COLOR. */
bool tty_colours_are_refused(void);
