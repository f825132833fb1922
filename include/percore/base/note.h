/* Prints warnings, which do not end an operation. */
#pragma once

#include "percore/base/error.h"

/* Prints "percore: TEXT" on stderr, without control characters. Only the main thread may call. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* While `skip` is set, a note with the same text as an earlier one is not printed. */
void notes_skip_repeats(bool skip);

/* Notes are held back while curses has the screen, and printed on release. */
void notes_hold(void);
void notes_release(void);
