/* The functions of ncurses that percore loads. It uses no variable, as those differ by build. */
#pragma once

/* clang-format off */
#define CURSES_FUNCTIONS(X) \
    X(alloc_pair) X(cbreak) X(clearok) X(curs_set) X(delscreen) X(endwin) X(getmaxx) \
    X(getmaxy) X(getmouse) X(idcok) X(keypad) X(leaveok) X(mouseinterval) X(mousemask) \
    X(mvwadd_wchnstr) X(newterm) X(newwin) X(nodelay) X(noecho) X(set_escdelay) X(setcchar) \
    X(start_color) X(tgetent) X(tigetnum) X(tgetstr) X(typeahead) X(use_default_colors) \
    X(wget_wch) X(wrefresh)
/* clang-format on */
