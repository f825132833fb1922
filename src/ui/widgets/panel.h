/* A panel is a box on the screen whose top and bottom borders can hold text. */
#pragma once

#include "percore/term/canvas.h"

struct panel {
    struct rect rect, inside;
    struct pen top, bottom; /* these have no room if the panel has no border */
    bool framed;
};

struct panel panel_open(struct canvas *canvas, struct rect rect, bool framed);

/* Draws the border around the text that has been put into it. */
void panel_close(struct panel *panel, enum role border);

/* These put text into a border, with space around it. Text on the right is never cut. */
void border_text(struct pen *pen, enum role role, const char *text);
void border_text_right(struct pen *pen, enum role role, const char *text);

/* Says in the bottom border which of `count` things are in sight, unless all are. */
void panel_range(struct panel *panel, const char *things, int first, int visible, int count);

/* Puts a few words into the middle of an empty panel. */
void panel_explain(struct panel *panel, const char *text);
