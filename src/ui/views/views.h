/* The list of all views, in the order of their tabs and number keys. */
#pragma once

#include "view.h"

extern const struct view *const views[];
extern const int view_count;

/* Returns whether a view works in this session. A file holds no output, and may hold no tasks. */
bool view_is_offered(const struct ui *ui, const struct view *view);

void view_choose(struct ui *ui, const struct view *view);
