#include "percore/base/tty.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    USUAL_WIDTH = 80,
};

size_t tty_width(FILE *stream)
{
    const int write_errno = errno; /* It may tell why the last write failed. */
    struct winsize window;
    const bool is_terminal = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0;

    errno = write_errno;
    /* A serial line answers 0. */
    return is_terminal ? window.ws_col ?: USUAL_WIDTH : 0;
}

bool tty_has_colours(FILE *stream)
{
    return tty_width(stream) && !tty_colours_are_refused() &&
           strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

bool tty_colours_are_refused(void)
{
    return *(getenv("NO_COLOR") ?: "") != '\0';
}
