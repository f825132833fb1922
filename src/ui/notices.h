/* The notices above the key bar: the last message, the findings, and what cannot be measured. */
#pragma once

#include "ui/model/state.h"

struct notice_list {
    struct notice *items;
    size_t count;
    int line_count;
};

/* The list lasts for one frame. */
struct notice_list notices_list(struct ui *ui);
void notices_draw(struct ui *ui, const struct notice_list *list, struct rect rect);
