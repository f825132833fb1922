#include "actions.h"

#include "cpus.h"
#include "display.h"
#include "file.h"
#include "groups.h"
#include "path.h"
#include "percore/base/text.h"
#include "tasks.h"
#include "tree.h"
#include "ui/views/key_list.h"
#include "ui/views/output.h"
#include "ui/views/views.h"
#include "window.h"

enum {
    ALL = 0,
    VALUES = KEYS_VALUES,
    MEASURED = KEYS_VALUES | KEYS_TASKS,
    ONLY_LIVE = 1 << 29,
    ONLY_FILE = 1 << 30,
    VIEW_NUMBER = PRESS_NOTHING + 1, /* stands for the number key of any view */
    WHEEL_LINES = 3,
};

static ui_handler act_help;

/* clang-format off */
const struct action actions[] = {
    {{VIEW_NUMBER}, ALL, act_view, .section = "Moving",
     .help = "Show the table, the map, the graph, the tasks, the command's output or the top-down tree"},
    {{PRESS_TAB}, ALL, act_next_view, 1, .help = "Next or previous view"},
    {{PRESS_BACK_TAB}, ALL, act_next_view, .argument = -1},
    {{PRESS_UP, 'k'}, ALL, act_down, -1, .help = "Move up or down, as the wheel does"},
    {{PRESS_DOWN, 'j'}, ALL, act_down, .argument = 1},
    {{PRESS_LEFT, 'h'}, ALL, act_across, -1, .help = "Move left or right"},
    {{PRESS_RIGHT, 'l'}, ALL, act_across, .argument = 1},
    {{PRESS_PAGE_UP, CONTROL('b')}, ALL, act_page, -1, .help = "Move by a page"},
    {{PRESS_PAGE_DOWN, CONTROL('f')}, ALL, act_page, .argument = 1},
    {{PRESS_HOME, '0'}, ALL, act_page, -ALL_THE_WAY, .help = "Go to the start or the end"},
    {{PRESS_END, 'G'}, ALL, act_page, .argument = ALL_THE_WAY},
    {{PRESS_ENTER}, KEYS_TREE, act_enter_node, 0, BAR_EARLY, "Open",
     .help = "Tree: open or close the node, as Right and Left do; on a leaf, list its functions"},
    {{'u'}, KEYS_TREE, act_sample_node, 0, BAR_EARLY, "Functions",
     .help = "Tree: list the functions in which any node happens"},
    {{'['}, KEYS_TREE, act_tree_column, -1, .help = "Tree: show the previous or next CPU"},
    {{']'}, KEYS_TREE, act_tree_column, 1, BAR_EARLY, "CPU", .bar_only = KEYS_TREE},
    {{PRESS_ENTER}, MEASURED, act_descend, 0, BAR_EARLY, "Into",
     .help = "Go down: from a socket to its CPUs, and on to their processes, threads and functions"},
    {{'u'}, MEASURED, act_functions, 0, BAR_LATE, "Functions",
     .help = "List the functions of the cursor's CPUs, or of all listed tasks"},
    {{'['}, MEASURED, act_metric, -1, .help = "Previous or next metric"},
    {{']'}, MEASURED, act_metric, 1, BAR_EARLY, "Metric", .bar_only = KEYS_MAP},
    {{'/'}, VALUES, act_find, .help = "Go to a CPU by its number, or a metric by its name"},
    {{'/'}, KEYS_TASKS, act_find_keys, 0, BAR_EARLY, "Filter",
     .help = "Tasks: list those with this name, ID or file"},
    {{'/'}, KEYS_OUTPUT | ONLY_LIVE, act_output_find, 0, BAR_EARLY, "Search",
     .help = "Output: find the next line with this text"},

    {{'g'}, ALL, act_group, 0, BAR_EARLY, "Group", .section = "Measuring", .help = "Pick a group"},
    {{'e'}, MEASURED, act_add_event, 0, BAR_LATE, "Event", .help = "Search the events and add one"},
    {{'n'}, MEASURED, act_add_metric, .help = "Type a new metric"},
    {{'+', '='}, ONLY_LIVE, act_interval, 1, .help = "A longer or shorter interval"},
    {{'-'}, ONLY_LIVE, act_interval, .argument = -1},
    {{'t'}, ONLY_LIVE, act_ask_interval, 0, BAR_LATE, "Interval", .help = "Type an interval"},

    {{'s'}, VALUES, cursor_sort, 0, BAR_EARLY, "Sort", .bar_only = KEYS_TABLE, .section = "Looking",
     .help = "Sort by the cursor's metric: highest first, lowest first, unsorted"},
    {{'s'}, KEYS_TASKS, keys_sort, 0, BAR_EARLY, "Sort",
     .help = "Tasks: sort by the cursor's metric, highest first or lowest first"},
    {{'S'}, KEYS_TASKS, act_order_keys, .help = "Tasks: sort by CPU, name or ID"},
    {{'f'}, VALUES, act_by, 1, BAR_EARLY, "Fold",
     .help = "Fold or unfold: CPU, core, cache, node, socket, type, all"},
    {{'F'}, VALUES, act_by, .argument = -1},
    {{'f'}, KEYS_TASKS, act_key_kind, 1, BAR_EARLY, "Kind",
     .help = "Tasks: fold or unfold: thread, process, command, cgroup, interrupt, function, region"},
    {{'F'}, KEYS_TASKS, act_key_kind, .argument = -1},
    {{'K'}, KEYS_TABLE | KEYS_MAP | KEYS_TASKS, act_key_kind, 1, BAR_LATE, "Kind", .bar_only = KEYS_TABLE,
     .help = "The next of those kinds, also under the table and in the timeline"},
    {{'o'}, KEYS_TABLE, act_transpose, 0, BAR_LATE, "Turn",
     .help = "Table: a column for each CPU, as in LIKWID"},
    {{'o'}, KEYS_MAP, act_timeline, 0, BAR_EARLY, "Timeline",
     .help = "Map: CPUs down and time across"},
    {{'W'}, KEYS_MAP, act_timeline_of_keys, 0, BAR_EARLY, "Who",
     .help = "Map: colour the timeline by who ran, or by the metric"},
    {{'o'}, KEYS_TASKS, act_whose_keys, 0, BAR_LATE, "Whose",
     .help = "Tasks: the workload's tasks, or everybody's"},
    {{'v'}, KEYS_GRAPH, act_keep, 0, BAR_EARLY, "Keep",
     .help = "Graph: keep this metric in sight, or let it go"},
    {{'z'}, VALUES, act_stretch, 0, BAR_LATE, "Zoom",
     .help = "Stretch maps and graphs from the lowest value to the highest"},
    {{'r'}, MEASURED, act_events, 0, BAR_LATE, "Raw", .help = "Raw events or metrics"},
    {{'i'}, MEASURED, act_detail, 0, BAR_LATE, "Detail",
     .help = "Show or hide the formula, source and coverage of the cursor's cell"},
    {{'!'}, ALL, act_notices, .help = "All findings, and why metrics are missing"},

    {{'p'}, MEASURED | ONLY_LIVE, act_pause, 0, BAR_EARLY, "Pause", .section = "Time",
     .help = "Pause or resume; sampling goes on"},
    {{'p'}, ONLY_FILE, act_pause, 0, BAR_EARLY, "Play",
     .help = "In a file: play or pause; at its end, play it again"},
    {{'+', '='}, ONLY_FILE, act_speed, 1, BAR_EARLY, "Faster",
     .help = "In a file: play twice or half as fast"},
    {{'-'}, ONLY_FILE, act_speed, .argument = -1},
    {{'R'}, ONLY_FILE, act_run, 0, BAR_LATE, "Run", .help = "In a file of several runs: pick one"},
    {{','}, MEASURED, act_step, -1, BAR_LATE, "Back", .help = "Step back or forward by one sample"},
    {{'.'}, MEASURED, act_step, .argument = 1},
    {{'<'}, MEASURED, act_leap, -1, .help = "Step by ten samples, and at least a second"},
    {{'>'}, MEASURED, act_leap, .argument = 1},
    {{'{'}, MEASURED, act_edge, -1, .help = "Go to the oldest or the newest sample"},
    {{'}'}, MEASURED, act_edge, .argument = 1},
    {{'@'}, MEASURED | ONLY_LIVE, act_seek, .help = "Go to a time from the start, or a time of day"},
    {{'@'}, ONLY_FILE, act_seek, 0, BAR_EARLY, "Seek",
     .help = "In a file: go to a time from the start, or a time of day"},
    {{'c'}, MEASURED, act_cumulative, 0, BAR_LATE, "Cumulative",
     .help = "Values since the start, or for each interval"},
    {{'m'}, MEASURED, act_mark, 0, BAR_LATE, "Mark",
     .help = "Start a range here; again to end it, and once more to drop it"},
    {{'b'}, MEASURED, act_baseline, 0, BAR_LATE, "Baseline",
     .help = "Show each cell as a change from what is shown now, or stop that"},
    {{'%'}, MEASURED, act_percent, .help = "Changes in percent, or as differences"},

    {{' '}, VALUES, cursor_select, 0, BAR_LATE, "Select", .section = "CPUs",
     .help = "Select the cursor's CPUs, as a click on a label or a right click does"},
    {{'x'}, MEASURED, act_select_expression, .help = "Select CPUs by an expression"},
    {{'a'}, MEASURED, act_select_all, .help = "Select all CPUs, or none"},
    {{'M'}, VALUES | ONLY_LIVE, act_measure,
     .help = "Measure only the selected CPUs; with none, those of the start"},
    {{'P'}, VALUES | KEYS_OUTPUT | ONLY_LIVE, act_pin,
     .help = "Pin the workload to the selected CPUs"},
    {{'P'}, KEYS_TASKS | ONLY_LIVE, act_pin, 1, BAR_EARLY, "Pin",
     .help = "Tasks: pin the cursor's thread to the selected CPUs"},

    {{'?', PRESS_F1}, ALL, act_help, 0, BAR_FIRST, "Help", .section = "Other", .help = "This list"},
    {{'d'}, ALL, act_dump, 0, BAR_EARLY, "Dump",
     .help = "Write what is shown to a file: .csv, .json, .md, .html or boxed text"},
    {{'w'}, ONLY_LIVE, act_save, 0, BAR_LATE, "Save",
     .help = "Save the samples in memory as a recording"},
    {{PRESS_ESCAPE}, ALL, act_clear,
     .help = "Drop the search or the selection, go back up, or drop the range, the baseline or the pause"},
    {{'T'}, ALL, act_theme, 0, BAR_LATE, "Theme", .help = "Next theme"},
    {{CONTROL('l')}, ALL, act_redraw, .help = "Draw the screen anew"},
    {{'q'}, ALL, act_quit, 0, BAR_FIRST, "Quit", .help = "Quit; asks before it ends a command"},
};
/* clang-format on */

const size_t action_count = COUNT_OF(actions);

static bool suits_session(const struct ui *ui, const struct action *action)
{
    return !(action->where & (ui->session.playback ? ONLY_LIVE : ONLY_FILE));
}

static bool suits_view(const struct ui *ui, const struct action *action)
{
    const struct view *const view = ui->selection.view;
    const uint32_t sets = action->where & ~(uint32_t)(ONLY_LIVE | ONLY_FILE);

    return suits_session(ui, action) &&
           (sets == ALL || sets & view->key_sets || (sets & VALUES && view->shows_table));
}

/* A view's own use of a key comes first in the table, and hides the general one. */
bool action_applies(const struct ui *ui, const struct action *action)
{
    for (const struct action *earlier = actions; earlier < action; earlier++)
        if (earlier->keys[0] == action->keys[0] && suits_view(ui, earlier))
            return false;
    return suits_view(ui, action);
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

    if (key == VIEW_NUMBER)
        return arena_printf(arena, "%.*s", 2 * view_count - 1, "1 2 3 4 5 6 7 8 9");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].key == key)
            return names[i].name;
    return key < ' ' ? arena_printf(arena, "^%c", '@' + key) : arena_printf(arena, "%c", key);
}

const char *action_keys(struct arena *arena, const struct action *action)
{
    const char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(action->keys); i++)
        for (const struct action *part = action;
             part == action || (part < actions + action_count && !part->help); part++)
            if (part->keys[i])
                text = text_join(arena, text, " ", key_name(arena, part->keys[i]));
    return text;
}

static void act_help(struct ui *ui, UNUSED int argument)
{
    const struct dialog_entry signs[] = {
        {.name = "Signs"},
        {"~12.3",
         .description = "An estimate: it was scaled up, sampled, or read from /proc at intervals"},
        {ui->canvas.glyphs->shared,
         .description = "The value belongs to a core or package, and stands with its first CPU"},
        {"off  n/a  denied", .description = "The CPU is offline, cannot count this, or may not"},
        {"n/c  -", .description = "Not counted in this window; undefined, such as 0/0"},
        {"other  idle",
         .description = "What no listed task has; what was counted while a CPU idled"},
        {"Total",
         .description =
             "The formula over the counts of all CPUs; Min, Max and Avg compare the lines"},
    };

    dialog_open(&ui->dialog, DIALOG_PAGER, "Help", "", "", NULL);
    for (const struct action *action = actions; action < actions + action_count; action++) {
        if (action->section)
            dialog_add(&ui->dialog, action->section, NULL);
        if (action->help && suits_session(ui, action))
            dialog_add(&ui->dialog, action_keys(&ui->canvas.arena, action), action->help);
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        dialog_add(&ui->dialog, signs[i].name, signs[i].description);
}

/* Passes a click to the target that was drawn last at its place. A right click on any part of a
 * column selects the column's CPUs. */
static void click(struct ui *ui, struct input input)
{
    for (size_t i = ui->click_target_count; i-- > 0;) {
        const struct click_target *const target = &ui->click_targets[i];

        if (!rect_holds(target->rect, input.x, input.y))
            continue;
        ui->click_x = input.x - target->rect.x;
        ui->click_width = target->rect.width;
        cursor_place(ui, target->column, target->row);
        if (input.key == PRESS_RIGHT_CLICK && target->column >= 0)
            cursor_select(ui, 0);
        else if (target->handler)
            target->handler(ui, target->argument);
        return;
    }
    if (ui->dialog.kind == DIALOG_PAGER)
        dialog_close(&ui->dialog);
}

static void run_action(struct ui *ui, uint32_t key)
{
    for (const struct action *action = actions; key && action < actions + action_count; action++) {
        if ((action->keys[0] == key || action->keys[1] == key) && action_applies(ui, action)) {
            action->run(ui, action->argument);
            return;
        }
    }
}

void ui_press(struct ui *ui, struct input input)
{
    if (input.key == PRESS_NOTHING)
        return;
    ui->message[0] = '\0';
    if (input.key == PRESS_CLICK || input.key == PRESS_RIGHT_CLICK)
        click(ui, input);
    else if (ui->dialog.kind != DIALOG_NONE)
        ui_press_in_dialog(ui, (int)input.key);
    else if (input.key == PRESS_WHEEL_UP || input.key == PRESS_WHEEL_DOWN)
        act_down(ui, (ui->map ? 1 : WHEEL_LINES) * (input.key == PRESS_WHEEL_UP ? -1 : 1));
    else if (input.key >= '1' && input.key <= '9' && (int)input.key - '1' < view_count)
        act_view(ui, (int)input.key - '1');
    else
        run_action(ui, input.key);
}
