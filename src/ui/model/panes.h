/* The parts into which the screen is divided. */
#pragma once

#include "percore/term/rect.h"

enum pane_request {
    PANE_IF_ROOM,
    PANE_SHOWN,
    PANE_HIDDEN,
};

struct screen_layout {
    struct rect header, tabs, path, view, keys, chart, detail, notices, key_bar;
    bool framed; /* the view and the panes have borders, which are part of their rects */
};
