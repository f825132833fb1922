#include "state.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

void ui_say(struct ui *ui, enum role role, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(ui->message, sizeof(ui->message), format, arguments);
    va_end(arguments);
    ui->message_role = role;
}

struct click_target *ui_on_click(struct ui *ui, struct rect rect, ui_handler *handler, int argument)
{
    struct click_target *const target =
        ARENA_PUSH(&ui->canvas.arena, ui->click_targets, ui->click_target_count);

    *target = (struct click_target){rect, handler, argument, -1, -1};
    return target;
}

void ui_press_in_dialog(struct ui *ui, int key)
{
    dialog_fill(&ui->dialog, ui);

    const char *const answer = dialog_press(&ui->dialog, (uint32_t)key);
    struct dialog answered = ui->dialog;

    if (!answer)
        return;
    ui->dialog = (struct dialog){0}; /* `accept` may open the next dialog. */
    if (answered.accept(ui, answer, &answered.error)) {
        dialog_close(&answered);
    } else if (answered.kind == DIALOG_PROMPT) {
        ui->dialog = answered;
    } else {
        ui_say(ui, ROLE_ERROR, "%s", answered.error.text);
        dialog_close(&answered);
    }
}

bool ui_column_is_selected(const struct ui *ui, size_t column)
{
    const struct cpu_list *const list = &ui->shown.table->columns[column].cpus;

    for (size_t i = 0; i < list->count; i++)
        if (cpuset_has(&ui->selection.cpus, list->cpus[i]))
            return true;
    return false;
}

enum by ui_key_kind(const struct ui *ui)
{
    if (by_is_key(ui->selection.key_by))
        return ui->selection.key_by;
    return ui->selection.lists_keys ? BY_THREAD : BY_PROCESS;
}

bool ui_is_in_region(const struct ui *ui)
{
    return ui->selection.within_key.is_set && ui->selection.within_key.numbers.kind == KEY_REGION;
}

enum by ui_key_source(const struct ui *ui, enum by by)
{
    return ui_is_in_region(ui) && by != BY_IRQ && by != BY_FUNCTION ? BY_REGION : by;
}

bool ui_shows_tasks(const struct ui *ui)
{
    return key_breakdown_kind(ui_key_source(ui, ui_key_kind(ui))) == BREAKDOWN_TASKS;
}

uint64_t ui_newest_keys_ns(const struct ui *ui, enum by by)
{
    struct breakdown_store *const store = ui->playhead.history->breakdowns;

    return store ? store->newest_ns(store, key_breakdown_kind(by)) : 0;
}

const char *ui_why_no_keys(const struct ui *ui, enum by by)
{
    const uint64_t patience_ns = 3 * MAX(ui->session.interval_ns, NS_PER_S);

    if (ui_is_in_region(ui) && by != BY_REGION && by > BY_COMMAND)
        return "a region knows only its threads";
    if (ui_key_source(ui, by) == BY_REGION)
        return ui_newest_keys_ns(ui, BY_REGION) ? NULL
               : ui->session.playback           ? "the file holds none"
                                                : "no command has used a marker";
    if (by == BY_FUNCTION && ui->session.monitor)
        return ui->session.sampling_failure.status ? ui->session.sampling_failure.text : NULL;
    if (by == BY_FUNCTION)
        return ui_newest_keys_ns(ui, by) ? NULL : "the file was recorded without --functions";
    if (ui->no_keys || ui_newest_keys_ns(ui, by))
        return ui->no_keys;
    if (ui->session.playback)
        return by == BY_IRQ ? "the file holds no interrupts by source" : "the file holds no tasks";
    if (sysroot_is_set())
        return "nothing is tracked under --sysroot";
    /* The first breakdown of a live run may be still to come. */
    return table_keys_available(ui->playhead.history, by) &&
                   playhead_newest_ns(&ui->playhead) < patience_ns
               ? NULL
               : "they cannot be tracked on this machine";
}

void ui_forget_run(struct ui *ui)
{
    snapshot_free(&ui->playhead.previous);
    snapshot_free(&ui->playhead.current);
    baseline_clear(&ui->baseline);
    ui->percent = false;
    arena_free(&ui->shown.arena);
    trend_clear(&ui->trend);
    taken_windows_free(&ui->windows);
    keys_free(&ui->keys);
    keys_free(&ui->functions);
    who_free(&ui->who);
    narrowing_free(&ui->narrowing);
    ui->path_length = 0;
    ui->tree.shown = ui->tree.placed_in = NULL;
    snapshot_free(&ui->cache.start);
    snapshot_free(&ui->cache.mark);
    for (size_t kind = 0; kind < ROW_KIND_COUNT; kind++)
        free(ui->cache.row_states[kind]);
    arena_free(&ui->cache.findings_arena);
    ui->cache = (struct rebuild_cache){0};
}

void ui_free(struct ui *ui)
{
    ui_forget_run(ui);
    dialog_close(&ui->dialog);
    threads_forget(&ui->threads);
    canvas_free(&ui->canvas);
}
