#include "percore/term/curses.h"

REQUIRED_LIBRARY(libcurses, "libncursesw.so.6", CURSES_FUNCTIONS)
