/* Prints warnings, which do not end an operation. */
#pragma once

#include "percore/base/error.h"

/* Prints "percore: TEXT" on stderr, with control characters made harmless. Main thread only. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* While this is on, a note is printed only the first time that it comes. */
void notes_skip_repeats(bool skip);

/* While the screen belongs to curses, notes wait; they are printed on release. */
void notes_hold(void);
void notes_release(void);
