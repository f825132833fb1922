/* ncurses draws the live view. Only its functions are used, as its variables differ by build. */
#pragma once

#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <termcap.h>

#include "percore/base/libraries/library.h"

#define CURSES_FUNCTIONS(X)                                                                        \
    X(alloc_pair)                                                                                  \
    X(cbreak)                                                                                      \
    X(clearok) X(curs_set) X(delscreen) X(endwin) X(getmaxx) X(getmaxy) X(getmouse) X(idcok)       \
        X(keypad) X(leaveok) X(mouseinterval) X(mousemask) X(mvwadd_wchnstr) X(newterm) X(newwin)  \
            X(nodelay) X(noecho) X(set_escdelay) X(setcchar) X(start_color) X(tgetent) X(tigetnum) \
                X(tgetstr) X(typeahead) X(use_default_colors) X(wget_wch) X(wrefresh)

struct libcurses {
    CURSES_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads the library at the first call, and exits with a message if it cannot. */
const struct libcurses *libcurses(void);
