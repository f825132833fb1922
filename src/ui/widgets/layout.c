#include "layout.h"

#include <sys/param.h>

enum {
    FRAME_LINES = 2,
    FRAMED_WIDTH = 40,
    FRAMED_HEIGHT = 16,
    TABS_HEIGHT = 10,
    PATH_HEIGHT = 7,
    DETAIL_LINES = 5 + FRAME_LINES,
    WIDE_DETAIL = 110, /* a narrower detail pane gets two more lines if they are free */
    SHORTEST_CHART = 5 + FRAME_LINES,
    SHORTEST_VIEW = 3 + FRAME_LINES,
    SHORTEST_KEYS = 3 + FRAME_LINES,
    FAIR_KEYS = 8 + FRAME_LINES, /* the other panes get only what is left beyond this */
    TALLEST_FORCED_KEYS = 12 + FRAME_LINES,
    FIELD_GAP = 1,
    SHORTEST_NOTE = 10,
    SHORTEST_SPARK = 6,
    FAIR_SPARK = 14, /* bars leave this much room for the sparkline */
    SHORTEST_BAR = 4,
    LONGEST_BAR = 12,
};

int scroll_to_show(int first, int cursor, int visible, int count)
{
    return clamp(clamp(first, cursor - MAX(visible, 1) + 1, cursor), 0, count - visible);
}

/* Returns the least height of the pane of keys, if it and a view that needs `needed` share `room`.
 */
static int key_lines(const struct screen_request *request, int room, int needed)
{
    const int spare = room - needed;
    const int without_extras = room - FRAME_LINES - request->least_view_lines;
    const int forced =
        clamp(room / 3, SHORTEST_KEYS,
              without_extras >= SHORTEST_KEYS ? MIN(without_extras, TALLEST_FORCED_KEYS)
                                              : TALLEST_FORCED_KEYS);

    if (spare >= SHORTEST_KEYS + (request->keys_come_first && forced > SHORTEST_KEYS))
        return clamp(spare * 2 / 5, MIN(spare, FAIR_KEYS), spare);
    return request->keys_come_first && room - forced >= 2 * SHORTEST_VIEW - FRAME_LINES ? forced
                                                                                        : 0;
}

struct screen_layout layout_screen(int width, int height, const struct screen_request *request)
{
    struct rect rest = {0, 0, width, height};
    struct screen_layout layout = {.framed = width >= FRAMED_WIDTH && height >= FRAMED_HEIGHT};

    layout.key_bar = rect_take_bottom(&rest, height >= 3);
    layout.header = rect_take_top(&rest, height >= 4);
    layout.tabs = rect_take_top(&rest, height >= TABS_HEIGHT);
    layout.path = rect_take_top(&rest, request->has_path && height >= PATH_HEIGHT);

    const int needed = request->view_lines ? request->view_lines + FRAME_LINES : rest.height;
    const int notices = request->has_keys
                            ? clamp(rest.height - needed - SHORTEST_KEYS - FRAME_LINES,
                                    request->least_notice_lines, request->notice_lines)
                            : request->notice_lines;

    layout.notices = rect_take_bottom(&rest, MIN(notices, height / 6));

    const int room = rest.height - (request->detail == PANE_SHOWN ? DETAIL_LINES : 0);
    const int keys = layout.framed && request->has_keys ? key_lines(request, room, needed) : 0;
    const int spare = rest.height - keys - (request->detail == PANE_SHOWN ? SHORTEST_VIEW : needed);

    if (layout.framed && request->detail != PANE_HIDDEN && spare >= DETAIL_LINES)
        layout.detail = rect_take_bottom(
            &rest,
            DETAIL_LINES + (width < WIDE_DETAIL && spare >= 2 * DETAIL_LINES && !keys ? 2 : 0));
    if (layout.framed && request->chart != PANE_HIDDEN &&
        rest.height - keys - needed >= SHORTEST_CHART)
        layout.chart = rect_take_bottom(&rest, rest.height - keys - needed);
    if (keys)
        layout.keys = rect_take_bottom(&rest, MAX(keys, rest.height - needed));
    layout.view = rest;
    return layout;
}

/* Takes up to `wanted` from what is left, and returns how much that was. */
static int grant(int *left, int wanted)
{
    const int granted = clamp(wanted, 0, *left);

    *left -= granted;
    return granted;
}

/* Hands out lines in order of importance. So a short grid loses its rule and its long headings
 * first, and then all frozen lines but one. */
static void place_lines(struct rect area, const struct grid_request *request,
                        struct grid_layout *grid)
{
    int left = area.height;
    int body = grant(&left, MIN(request->line_count, 1));
    int headings = grant(&left, 1);
    int frozen = grant(&left, MIN(request->frozen_lines, 1));

    if (request->lines_come_first && request->line_count + request->heading_lines < area.height) {
        body += grant(&left, request->line_count - body);
        headings += grant(&left, request->heading_lines - headings);
    }
    body += grant(&left, MIN(request->line_count, 2) - body);
    if (!request->lines_come_first || frozen + left >= request->frozen_lines)
        frozen += grant(&left, request->frozen_lines - frozen);
    body += grant(&left, MIN(request->line_count, 4) - body);
    headings += grant(&left, request->heading_lines - headings);

    const int rule = grant(&left, frozen > 0);

    body += grant(&left, request->line_count - body);
    grid->headings = rect_take_top(&area, headings);
    grid->body = rect_take_top(&area, body);
    grid->rule = rect_take_top(&area, rule);
    grid->frozen = rect_take_top(&area, frozen);
    grid->first_line =
        scroll_to_show(request->first_line, request->cursor_line, body, request->line_count);
}

/* Returns how many fields fit in `room`, going from `first` in a direction. */
static int fields_that_fit(const struct grid_request *request, int first, int direction, int room)
{
    int count = 0;

    for (int i = first; i >= 0 && i < request->field_count; i += direction) {
        room -= FIELD_GAP + request->field_widths[i];
        if (room < 0 || count == GRID_FIELD_LIMIT - request->frozen_fields)
            break;
        count++;
    }
    return count;
}

static void add_field(struct grid_layout *grid, int index, int width, int *room)
{
    grid->fields[grid->field_count++] = (struct grid_field){.index = index, .width = width};
    *room -= FIELD_GAP + width;
}

/* Chooses the fields in sight, and returns the room left. A heading may be cut, but no number. */
static int choose_fields(int room, const struct grid_request *request, struct grid_layout *grid)
{
    const int *const widths = request->field_widths;
    const int cursor = request->cursor_field, last = request->field_count - 1;
    const int cursor_width = MIN(widths[cursor], room - FIELD_GAP);
    int frozen = 0, scrolling_room = room;

    if (cursor_width < NUMBER_WIDTH)
        return 0;
    while (frozen < request->frozen_fields &&
           scrolling_room - FIELD_GAP - widths[last + 1 + frozen] >= FIELD_GAP + cursor_width)
        scrolling_room -= FIELD_GAP + widths[last + 1 + frozen++];

    const int earliest = cursor + 1 - MAX(1, fields_that_fit(request, cursor, -1, scrolling_room));
    const int latest = last + 1 - MAX(1, fields_that_fit(request, last, -1, scrolling_room));

    grid->first_field = clamp(request->first_field, earliest, MIN(cursor, latest));
    grid->scrolling_fields = MAX(1, fields_that_fit(request, grid->first_field, 1, scrolling_room));
    for (int i = grid->first_field; i < grid->first_field + grid->scrolling_fields; i++)
        add_field(grid, i, i == cursor ? cursor_width : widths[i], &room);
    for (int i = last + 1; i <= last + frozen; i++)
        add_field(grid, i, widths[i], &room);
    return room;
}

/* Returns the room needed to give the first `count` fields a bar with a space on each side. */
static int cost_of_bars(const struct grid_layout *grid, int count, int bar_width)
{
    int cost = 0;

    for (int i = 0; i < count; i++)
        cost += MAX(0, NUMBER_WIDTH + bar_width + 1 - grid->fields[i].width);
    return cost;
}

/* Gives bars to as many fields as possible, from the left. Returns the room that they take. */
static int add_bars(struct grid_layout *grid, int room)
{
    int count = grid->field_count, bar_width = LONGEST_BAR;

    while (bar_width > SHORTEST_BAR && cost_of_bars(grid, count, bar_width) > room)
        bar_width--;
    while (count > 0 && cost_of_bars(grid, count, bar_width) > room)
        count--;

    const int cost = cost_of_bars(grid, count, bar_width);

    for (int i = 0; i < count; i++) {
        grid->fields[i].bar_width = bar_width;
        grid->fields[i].width = MAX(grid->fields[i].width, NUMBER_WIDTH + bar_width + 1);
    }
    return cost;
}

void layout_grid(struct rect area, const struct grid_request *request, struct grid_layout *grid)
{
    grid->field_count = grid->scrolling_fields = grid->first_field = 0;
    place_lines(area, request, grid);
    grid->label_width = MIN(request->label_width, area.width);

    /* The note gives way only to the cursor's field. */
    const int beside_label = area.width - grid->label_width;
    const int for_note =
        beside_label - 3 * FIELD_GAP - request->field_widths[request->cursor_field];

    grid->note_width = for_note >= MIN(request->note_width, SHORTEST_NOTE)
                           ? MIN(request->note_width, for_note)
                           : 0;

    const int note_room = grid->note_width ? grid->note_width + 2 * FIELD_GAP : 0;
    int room = choose_fields(beside_label - note_room, request, grid);
    int x = area.x + grid->label_width;

    if (request->bars)
        room -= add_bars(grid, room - FAIR_SPARK);
    for (int i = 0; i < grid->field_count; i++) {
        grid->fields[i].x = x + FIELD_GAP;
        x += FIELD_GAP + grid->fields[i].width;
    }
    grid->note_x = x + 2 * FIELD_GAP;
    grid->spark_x = grid->note_x + note_room;
    grid->spark_width = room - 2 * FIELD_GAP >= SHORTEST_SPARK ? room - 2 * FIELD_GAP : 0;
    if (grid->note_width && !grid->spark_width)
        grid->note_width += room;
}
