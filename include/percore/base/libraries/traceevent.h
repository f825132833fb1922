/* libtraceevent parses the formats of tracepoints. */
#pragma once

#include <traceevent/event-parse.h>

#include "library.h"

/* clang-format off */
#define TRACEEVENT_FUNCTIONS(X) \
    X(tep_alloc) X(tep_free) X(tep_set_loglevel) X(tep_parse_format) X(tep_find_field)
/* clang-format on */

struct libtraceevent {
    TRACEEVENT_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads the library at the first call, and exits with a message if it cannot. */
const struct libtraceevent *libtraceevent(void);
