#include "actions.h"

#include "percore/base/text.h"
#include "ui/widgets/widgets.h"

enum {
    TABLE = 1 << VIEW_TABLE,
    MAP = 1 << VIEW_MAP,
    GRAPH = 1 << VIEW_GRAPH,
    TASKS = 1 << VIEW_TASKS,
    OUTPUT = 1 << VIEW_OUTPUT,
    NUMBERS = TABLE | MAP | GRAPH,
    ALL = 0,
    WHEEL_LINES = 3,
};

/* clang-format off */
const struct action actions[] = {
    {"Moving", {'1'}, ALL, act_view, VIEW_TABLE, RANK_NONE, NULL,
     "Show the table, the map, the graph, the tasks or the command's output"},
    {NULL, {'2'}, ALL, act_view, VIEW_MAP, RANK_NONE, NULL, NULL},
    {NULL, {'3'}, ALL, act_view, VIEW_GRAPH, RANK_NONE, NULL, NULL},
    {NULL, {'4'}, ALL, act_view, VIEW_TASKS, RANK_NONE, NULL, NULL},
    {NULL, {'5'}, ALL, act_view, VIEW_OUTPUT, RANK_NONE, NULL, NULL},
    {NULL, {PRESS_TAB}, ALL, act_next_view, 1, RANK_NONE, NULL, "Next or previous view"},
    {NULL, {PRESS_BACK_TAB}, ALL, act_next_view, -1, RANK_NONE, NULL, NULL},
    {NULL, {PRESS_UP, 'k'}, ALL, act_down, -1, RANK_NONE, NULL,
     "Move up or down, as the wheel does"},
    {NULL, {PRESS_DOWN, 'j'}, ALL, act_down, 1, RANK_NONE, NULL, NULL},
    {NULL, {PRESS_LEFT, 'h'}, ALL, act_across, -1, RANK_NONE, NULL, "Move left or right"},
    {NULL, {PRESS_RIGHT, 'l'}, ALL, act_across, 1, RANK_NONE, NULL, NULL},
    {NULL, {PRESS_PAGE_UP, CONTROL('b')}, ALL, act_page, -1, RANK_NONE, NULL, "Move by a page"},
    {NULL, {PRESS_PAGE_DOWN, CONTROL('f')}, ALL, act_page, 1, RANK_NONE, NULL, NULL},
    {NULL, {PRESS_HOME, '0'}, ALL, act_page, -ALL_THE_WAY, RANK_NONE, NULL,
     "Go to the start or the end"},
    {NULL, {PRESS_END, 'G'}, ALL, act_page, ALL_THE_WAY, RANK_NONE, NULL, NULL},
    {NULL, {'['}, NUMBERS, act_field, -1, RANK_NONE, NULL, "Previous or next metric"},
    {NULL, {']'}, MAP, act_field, 1, RANK_EARLY, "Metric", NULL},
    {NULL, {']'}, TABLE | GRAPH, act_field, 1, RANK_NONE, NULL, NULL},
    {NULL, {'/'}, NUMBERS, act_find, 0, RANK_NONE, NULL,
     "Go to a CPU by its number, or a metric by its name"},
    {NULL, {'/'}, TASKS | ONLY_LIVE, act_task_find, 0, RANK_EARLY, "Filter",
     "Tasks: list those with this name or ID"},
    {NULL, {'/'}, OUTPUT | ONLY_LIVE, act_output_find, 0, RANK_EARLY, "Search",
     "Output: find the next line with this text"},

    {"Measuring", {'g'}, ALL, act_group, 0, RANK_EARLY, "Group", "Pick a group"},
    {NULL, {'e'}, NUMBERS, act_add_event, 0, RANK_LATE, "Event", "Search the events and add one"},
    {NULL, {'n'}, NUMBERS, act_add_metric, 0, RANK_NONE, NULL, "Type a new metric"},
    {NULL, {'+', '='}, ONLY_LIVE, act_interval, 1, RANK_NONE, NULL, "A longer or shorter interval"},
    {NULL, {'-'}, ONLY_LIVE, act_interval, -1, RANK_NONE, NULL, NULL},
    {NULL, {'t'}, ONLY_LIVE, act_ask_interval, 0, RANK_LATE, "Interval", "Type an interval"},

    {"Looking", {'s'}, TABLE, act_sort, 0, RANK_EARLY, "Sort",
     "Sort by the cursor's metric: highest first, lowest first, unsorted"},
    {NULL, {'s'}, MAP | GRAPH, act_sort, 0, RANK_NONE, NULL, NULL},
    {NULL, {'s'}, TASKS | ONLY_LIVE, act_task_sort, 0, RANK_EARLY, "Sort",
     "Tasks: sort by share, CPU, name or ID"},
    {NULL, {'f'}, NUMBERS, act_by, 1, RANK_EARLY, "Fold",
     "Fold or unfold: CPU, core, cache, node, socket, type, all"},
    {NULL, {'F'}, NUMBERS, act_by, -1, RANK_NONE, NULL, NULL},
    {NULL, {'o'}, TABLE, act_transpose, 0, RANK_LATE, "Turn",
     "Table: a column for each CPU, as in LIKWID"},
    {NULL, {'o'}, MAP, act_timeline, 0, RANK_EARLY, "Timeline", "Map: CPUs down and time across"},
    {NULL, {'o'}, TASKS | ONLY_LIVE, act_task_scope, 0, RANK_EARLY, "Whose",
     "Tasks: the workload's threads, or all on the selected CPUs"},
    {NULL, {'v'}, GRAPH, act_keep, 0, RANK_EARLY, "Keep",
     "Graph: keep this metric in sight, or let it go"},
    {NULL, {'z'}, NUMBERS, act_stretch, 0, RANK_LATE, "Zoom",
     "Stretch maps and graphs from the lowest value to the highest"},
    {NULL, {'r'}, NUMBERS, act_events, 0, RANK_LATE, "Raw", "Raw events or metrics"},
    {NULL, {'i', PRESS_ENTER}, NUMBERS, act_detail, 0, RANK_LATE, "Detail",
     "Show or hide the formula, source and coverage of the cursor's cell"},
    {NULL, {'!'}, ALL, act_notices, 0, RANK_NONE, NULL,
     "All findings, and why metrics are missing"},

    {"Time", {'p'}, NUMBERS | TASKS | ONLY_LIVE, act_pause, 0, RANK_EARLY, "Pause",
     "Pause or resume; sampling goes on"},
    {NULL, {'p'}, ONLY_FILE, act_play, 0, RANK_EARLY, "Play",
     "In a file: play or pause; at its end, play it again"},
    {NULL, {'+', '='}, ONLY_FILE, act_speed, 1, RANK_EARLY, "Faster",
     "In a file: play twice or half as fast"},
    {NULL, {'-'}, ONLY_FILE, act_speed, -1, RANK_NONE, NULL, NULL},
    {NULL, {'R'}, ONLY_FILE, act_run, 0, RANK_LATE, "Run", "In a file of several runs: pick one"},
    {NULL, {','}, NUMBERS, act_step, -1, RANK_LATE, "Back", "Step back or forward by one sample"},
    {NULL, {'.'}, NUMBERS, act_step, 1, RANK_NONE, NULL, NULL},
    {NULL, {'<'}, NUMBERS, act_leap, -1, RANK_NONE, NULL,
     "Step by ten samples, and at least a second"},
    {NULL, {'>'}, NUMBERS, act_leap, 1, RANK_NONE, NULL, NULL},
    {NULL, {'{'}, NUMBERS, act_edge, -1, RANK_NONE, NULL, "Go to the oldest or the newest sample"},
    {NULL, {'}'}, NUMBERS, act_edge, 1, RANK_NONE, NULL, NULL},
    {NULL, {'@'}, NUMBERS | ONLY_LIVE, act_seek, 0, RANK_NONE, NULL,
     "Go to a time from the start, or a time of day"},
    {NULL, {'@'}, ONLY_FILE, act_seek, 0, RANK_EARLY, "Seek",
     "In a file: go to a time from the start, or a time of day"},
    {NULL, {'c'}, NUMBERS, act_cumulative, 0, RANK_LATE, "Cumulative",
     "Values since the start, or for each interval"},
    {NULL, {'m'}, NUMBERS, act_mark, 0, RANK_LATE, "Mark",
     "Start a range here; again to end it, and once more to drop it"},
    {NULL, {'b'}, NUMBERS, act_baseline, 0, RANK_LATE, "Baseline",
     "Show each cell as a change from what is shown now, or stop that"},
    {NULL, {'%'}, NUMBERS, act_percent, 0, RANK_NONE, NULL,
     "Changes in percent, or as differences"},

    {"CPUs", {' '}, NUMBERS, act_select, 0, RANK_LATE, "Select",
     "Select the cursor's CPUs, as a click on a label or a right click does"},
    {NULL, {'x'}, NUMBERS | TASKS, act_select_expression, 0, RANK_NONE, NULL,
     "Select CPUs by an expression"},
    {NULL, {'a'}, NUMBERS | TASKS, act_select_all, 0, RANK_NONE, NULL, "Select all CPUs, or none"},
    {NULL, {'M'}, NUMBERS | ONLY_LIVE, act_measure, 0, RANK_NONE, NULL,
     "Measure only the selected CPUs; with none, those of the start"},
    {NULL, {'P'}, NUMBERS | OUTPUT | ONLY_LIVE, act_pin, 0, RANK_NONE, NULL,
     "Pin the workload to the selected CPUs"},
    {NULL, {'P'}, TASKS | ONLY_LIVE, act_pin, 1, RANK_EARLY, "Pin",
     "Tasks: pin the cursor's thread to the selected CPUs"},

    {"Other", {'?', PRESS_F1}, ALL, act_help, 0, RANK_FIRST, "Help", "This list"},
    {NULL, {'d'}, ALL, act_dump, 0, RANK_EARLY, "Dump",
     "Write what is shown to a file: .csv, .json, .md or boxed text"},
    {NULL, {'w'}, ONLY_LIVE, act_save, 0, RANK_LATE, "Save",
     "Save the samples in memory as a recording"},
    {NULL, {PRESS_ESCAPE}, ALL, act_clear, 0, RANK_NONE, NULL,
     "Drop one of: the search, the selection, the range, the baseline, the pause"},
    {NULL, {'T'}, ALL, act_theme, 0, RANK_LATE, "Theme", "Next theme"},
    {NULL, {CONTROL('l')}, ALL, act_redraw, 0, RANK_NONE, NULL, "Draw the screen anew"},
    {NULL, {'q'}, ALL, act_quit, 0, RANK_FIRST, "Quit", "Quit; asks before it ends a command"},
};
/* clang-format on */

const size_t action_count = COUNT_OF(actions);

bool action_exists(const struct ui *ui, const struct action *action)
{
    return !(action->views & (ui->session.playback ? ONLY_LIVE : ONLY_FILE));
}

bool action_applies(const struct ui *ui, const struct action *action)
{
    const uint32_t places = action->views % ONLY_LIVE;

    return action_exists(ui, action) && (places == ALL || places & 1U << ui->view);
}

const char *key_name(struct arena *arena, uint32_t key)
{
    static const struct {
        uint32_t key;
        const char *name;
    } names[] = {
        {' ', "Space"},          {PRESS_TAB, "Tab"},        {PRESS_BACK_TAB, "Shift-Tab"},
        {PRESS_ENTER, "Enter"},  {PRESS_ESCAPE, "Esc"},     {PRESS_UP, "Up"},
        {PRESS_DOWN, "Down"},    {PRESS_LEFT, "Left"},      {PRESS_RIGHT, "Right"},
        {PRESS_PAGE_UP, "PgUp"}, {PRESS_PAGE_DOWN, "PgDn"}, {PRESS_HOME, "Home"},
        {PRESS_END, "End"},      {PRESS_F1, "F1"},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].key == key)
            return names[i].name;
    return key < ' ' ? arena_printf(arena, "^%c", '@' + key) : arena_printf(arena, "%c", key);
}

const char *action_keys(struct arena *arena, const struct action *action)
{
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(action->keys); i++) {
        for (const struct action *part = action;
             part == action || (part < actions + action_count && !part->help); part++)
            if (part->keys[i] && (part == action || part->keys[i] != part[-1].keys[i]))
                text = text_join(arena, text, " ", key_name(arena, part->keys[i]));
    }
    return text;
}

static void click(struct ui *ui, struct input input)
{
    for (size_t i = ui->click_target_count; i-- > 0;) {
        const struct click_target *const spot = &ui->click_targets[i];
        const bool on_cpu = spot->first >= 0 && spot->click == click_cell;

        if (rect_holds(spot->rect, input.x, input.y)) {
            ui->click_x = input.x - spot->rect.x;
            ui->click_width = spot->rect.width;
            (input.key == PRESS_RIGHT_CLICK && on_cpu ? click_label : spot->click)(ui, spot->first,
                                                                                   spot->second);
            return;
        }
    }
    if (ui->dialog.kind == DIALOG_PAGER)
        dialog_close(&ui->dialog);
}

void ui_press(struct ui *ui, struct input input)
{
    if (input.key == PRESS_NOTHING)
        return;
    ui->message[0] = '\0';
    if (input.key == PRESS_CLICK || input.key == PRESS_RIGHT_CLICK) {
        click(ui, input);
        return;
    }
    if (ui->dialog.kind != DIALOG_NONE) {
        dialog_press(ui, input.key);
        return;
    }
    if (input.key == PRESS_WHEEL_UP || input.key == PRESS_WHEEL_DOWN) {
        act_down(ui, (ui->map ? 1 : WHEEL_LINES) * (input.key == PRESS_WHEEL_UP ? -1 : 1));
        return;
    }
    for (const struct action *action = actions; action < actions + action_count; action++) {
        for (size_t i = 0; i < COUNT_OF(action->keys) && action->keys[i]; i++) {
            if (action->keys[i] == input.key && action_applies(ui, action)) {
                action->run(ui, action->argument);
                return;
            }
        }
    }
}
