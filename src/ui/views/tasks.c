#include "tasks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "dump.h"
#include "ui/widgets/plot.h"

#define SECOND_SCAN_NS (300 * NS_PER_MS) /* Shares are known only after two scans. */
#define SCAN_PERIOD_NS NS_PER_S

enum task_column {
    COLUMN_THREAD,
    COLUMN_NAME,
    COLUMN_CPU,
    COLUMN_SHARE,
    COLUMN_BAR,
    COLUMN_STATE,
    COLUMN_PROCESS,
    COLUMN_AFFINITY,
    COLUMN_COUNT,
};

static const struct {
    const char *title;
    int width;
    int shown_from; /* a narrower list leaves the column out */
    bool is_number;
    int order; /* the enum task_order that a click on the title chooses, or -1 */
} columns[COLUMN_COUNT] = {
    {"Thread", 7, 0, true, TASKS_BY_ID},
    {"Name", 16, 0, false, TASKS_BY_NAME},
    {"CPU", 4, 0, true, TASKS_BY_CPU},
    {"Share %", 8, 0, true, TASKS_BY_SHARE},
    {"", 10, 76, false, -1},
    {"State", 8, 66, false, -1},
    {"Process", 7, 58, true, -1},
    {"Affinity", 200, 0, false, -1},
};

/* The listed threads, in their order. */
struct task_rows {
    struct proc_task **tasks;
    int count, cursor;
};

static bool lists_workload(const struct ui *ui)
{
    return ui->session.workload && !ui->tasks.all;
}

static struct cpuset listed_cpus(const struct ui *ui)
{
    return cpuset_count(&ui->selection.cpus)
               ? ui->selection.cpus
               : cpuset_from_list(&session_schema(&ui->session)->measured);
}

static bool matches(const struct proc_task *task, const char *search)
{
    uint64_t id;

    return strcasestr(task->name, search) ||
           (number_parse(search, &id) &&
            (id == (uint64_t)task->thread || id == (uint64_t)task->process));
}

static int compare_tasks(const void *left, const void *right, void *context)
{
    const struct proc_task *const a = *(struct proc_task *const *)left;
    const struct proc_task *const b = *(struct proc_task *const *)right;
    const enum task_order order = *(const enum task_order *)context;
    const double share_a = fmax(a->share, 0), share_b = fmax(b->share, 0);

    if (order == TASKS_BY_NAME && strcasecmp(a->name, b->name) != 0)
        return strcasecmp(a->name, b->name);
    if (order == TASKS_BY_CPU && a->cpu != b->cpu)
        return a->cpu < b->cpu ? -1 : 1;
    if (order != TASKS_BY_ID && share_a != share_b)
        return share_a > share_b ? -1 : 1;
    if (order != TASKS_BY_ID && (a->state == 'R') != (b->state == 'R'))
        return a->state == 'R' ? -1 : 1;
    return a->thread - b->thread;
}

static struct task_rows list_rows(struct ui *ui)
{
    struct task_list *const list = &ui->tasks;
    const struct cpuset cpus = listed_cpus(ui);
    struct task_rows rows = {
        .tasks = ARENA_NEW(&ui->canvas.arena, struct proc_task *, list->finished.count)};

    for (size_t i = 0; i < list->finished.count; i++) {
        struct proc_task *const task = &list->finished.tasks[i];

        if (task->state && (lists_workload(ui) || cpuset_has(&cpus, task->cpu)) &&
            matches(task, list->search))
            rows.tasks[rows.count++] = task;
    }
    qsort_r(rows.tasks, (size_t)rows.count, sizeof(*rows.tasks), compare_tasks, &list->order);
    for (int i = 0; i < rows.count; i++)
        if (rows.tasks[i]->thread == ui->selection.thread)
            rows.cursor = i;
    return rows;
}

const struct proc_task *tasks_at_cursor(struct ui *ui)
{
    const struct task_rows rows = list_rows(ui);

    return rows.count ? rows.tasks[rows.cursor] : NULL;
}

static const char *state_name(char state)
{
    static const char letters[] = "RSDTtZI";
    static const char *const names[] = {"running", "sleeping", "blocked", "stopped",
                                        "traced",  "zombie",   "idle"};
    const char *const found = strchr(letters, state);

    return found ? names[found - letters] : "other";
}

static const char *task_cell_text(struct ui *ui, struct proc_task *task, enum task_column column)
{
    const int numbers[COLUMN_COUNT] = {[COLUMN_THREAD] = task->thread,
                                       [COLUMN_CPU] = (int)task->cpu,
                                       [COLUMN_PROCESS] = task->process};

    if (column == COLUMN_SHARE)
        return isnan(task->share) ? "-" : canvas_printf(&ui->canvas, "%.0f", task->share);
    if (columns[column].is_number)
        return canvas_printf(&ui->canvas, "%d", numbers[column]);
    if (column == COLUMN_AFFINITY)
        return task_affinity(&ui->tasks, task);
    return column == COLUMN_STATE ? state_name(task->state) : task->name;
}

static enum role role_of(const struct proc_task *task, enum task_column column)
{
    if (column == COLUMN_SHARE || column == COLUMN_BAR)
        return task->share > 0 ? role_of_heat(task->share / 100) : ROLE_FAINT;
    if (column == COLUMN_STATE)
        return task->state == 'R' ? ROLE_GOOD : ROLE_FAINT;
    return column == COLUMN_NAME && task->share > 0 ? ROLE_TITLE : ROLE_TEXT;
}

static void click_heading(struct ui *ui, int order)
{
    ui->tasks.order = (enum task_order)order;
}

static void click_task(struct ui *ui, int thread)
{
    ui->selection.thread = thread;
}

/* Draws a thread's line, or the headings if `task` is NULL. */
static void draw_line(struct ui *ui, struct rect line, struct proc_task *task)
{
    const int width = line.width;
    const char *const arrow = ui->tasks.order == TASKS_BY_SHARE ? ui->canvas.glyphs->descending
                                                                : ui->canvas.glyphs->ascending;

    for (enum task_column column = 0; column < COLUMN_COUNT; column++) {
        if (width < columns[column].shown_from)
            continue;
        rect_take_left(&line, width > 100 && column ? 3 : 1);

        const struct rect rect = rect_take_left(&line, columns[column].width);
        const bool sorted = columns[column].order == (int)ui->tasks.order;
        const char *const text =
            task ? task_cell_text(ui, task, column)
                 : canvas_printf(&ui->canvas, "%s%s", sorted ? arrow : "", columns[column].title);
        const enum role role = task ? role_of(task, column) : sorted ? ROLE_TITLE : ROLE_HEADING;
        struct pen pen = pen_at(&ui->canvas, rect, 0);

        if (task && column == COLUMN_BAR)
            draw_bar(&ui->canvas, rect, fmax(task->share, 0) / 100, role);
        else if (columns[column].is_number)
            pen_right(&pen, role, text);
        else
            pen_text(&pen, role, text);
        if (!task && columns[column].order >= 0)
            ui_on_click(ui, rect, click_heading, columns[column].order);
    }
}

static void draw(struct ui *ui, struct panel *panel)
{
    struct task_list *const list = &ui->tasks;
    const struct task_rows rows = list_rows(ui);
    const struct cpuset cpus = listed_cpus(ui);

    if (*list->search)
        border_text_right(&panel->top, ROLE_WARNING,
                          canvas_printf(&ui->canvas, "matching '%s'", list->search));
    border_text(&panel->top, ROLE_TITLE,
                lists_workload(ui) ? "The workload's threads"
                                   : canvas_printf(&ui->canvas, "Threads on CPUs %s",
                                                   cpuset_format(&ui->canvas.arena, &cpus)));
    if (!rows.count) {
        panel_explain(panel, list->scan_count ? "No threads." : "Reading the threads.");
        return;
    }

    struct rect area = panel->inside;

    if (area.height > 1)
        draw_line(ui, rect_take_top(&area, 1), NULL);
    ui->page = area.height;
    list->first = scroll_to_show(list->first, rows.cursor, area.height, rows.count);
    for (int i = list->first; i < rows.count && area.height > 0; i++) {
        const struct rect line = rect_take_top(&area, 1);
        struct pen pen = pen_at(&ui->canvas, line, 0);

        if (i == rows.cursor) {
            canvas_shade(&ui->canvas, line, ROLE_CURSOR);
            pen_whole(&pen, ROLE_KEY, ui->canvas.glyphs->cursor);
        }
        draw_line(ui, line, rows.tasks[i]);
        ui_on_click(ui, line, click_task, rows.tasks[i]->thread);
    }
    panel_range(panel, "threads", list->first, ui->page, rows.count);
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    const struct task_rows rows = list_rows(ui);
    const int to = rows.cursor + (motion == MOTION_PAGE ? steps * ui->page : steps);

    if (motion == MOTION_ACROSS)
        ui->tasks.order =
            (enum task_order)(((int)ui->tasks.order + TASK_ORDER_COUNT + steps) % TASK_ORDER_COUNT);
    else
        ui->selection.thread =
            to < 0 || !rows.count ? 0 : rows.tasks[MIN(to, rows.count - 1)]->thread;
}

static uint64_t work(struct ui *ui, uint64_t deadline_ns, bool *changed)
{
    struct task_list *const list = &ui->tasks;

    if (ui->playhead.paused && list->scan_count > 1 && list->due_ns)
        return UINT64_MAX;
    if (clock_now_ns() >= list->due_ns &&
        tasks_scan(list, lists_workload(ui) ? ui->session.workload : NULL, deadline_ns)) {
        list->due_ns = clock_now_ns() + (list->scan_count == 1 ? SECOND_SCAN_NS : SCAN_PERIOD_NS);
        *changed = true;
    }
    return list->due_ns;
}

static void dump(struct ui *ui, struct report *report)
{
    const struct task_rows rows = list_rows(ui);

    dump_tasks(ui, report, rows.tasks, rows.count);
}

void act_task_scope(struct ui *ui, UNUSED int argument)
{
    if (!ui->session.workload)
        ui_say(ui, ROLE_WARNING,
               "There is no workload. Select CPUs with x to list only their threads");
    ui->tasks.all = !ui->tasks.all;
    tasks_free(&ui->tasks);
}

static bool set_search(struct ui *ui, const char *text, UNUSED struct error *error)
{
    snprintf(ui->tasks.search, sizeof(ui->tasks.search), "%s", text);
    return true;
}

void act_task_find(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Filter",
                "Part of a name, or the ID of a process or thread.", "", set_search);
}

const struct view tasks_view = {
    .name = "Tasks",
    .key_sets = KEYS_TASKS,
    .draw = draw,
    .move = move,
    .work = work,
    .dump = dump,
};
