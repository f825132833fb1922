#include "cpus.h"

#include "path.h"
#include "percore/machine/expression.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/model/update.h"

#define EXPRESSION_HINT "CPUs as for -c, such as 0-3,8."

void act_select_all(struct ui *ui, UNUSED int argument)
{
    const struct cpuset all = cpuset_from_list(&ui->shown.table->schema->measured);

    ui->selection.cpus = cpuset_equal(&ui->selection.cpus, &all) ? (struct cpuset){0} : all;
}

static bool parse_cpus(struct ui *ui, const char *text, struct cpuset *cpus, struct error *error)
{
    const struct machine *const machine = session_schema(&ui->session)->machine;
    struct cpu_list list;

    if (!cpu_expression_parse(&ui->canvas.arena, machine, text, &list, error))
        return false;
    *cpus = cpuset_from_list(&list);
    return true;
}

static bool select_cpus(struct ui *ui, const char *text, struct error *error)
{
    if (!parse_cpus(ui, text, &ui->selection.cpus, error))
        return false;
    shown_go_to_cpu(&ui->shown, &ui->selection, cpuset_next(&ui->selection.cpus, 0));
    return true;
}

void act_select_expression(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Select", EXPRESSION_HINT,
                cpuset_format(&ui->canvas.arena, &ui->selection.cpus), select_cpus);
}

void act_measure(struct ui *ui, UNUSED int argument)
{
    struct error error;

    if (!cpuset_count(&ui->selection.cpus) && !ui->session.narrowed) {
        ui_say(ui, ROLE_WARNING, "Select CPUs first, with Space or x");
    } else if (!session_measure(&ui->session, &ui->selection.cpus, &error)) {
        ui_say(ui, ROLE_ERROR, "%s", error.text);
    } else {
        const struct cpuset measured = cpuset_from_list(&session_schema(&ui->session)->measured);

        ui_say(ui, ROLE_TEXT, "Measuring CPUs %s from now on%s",
               cpuset_format(&ui->canvas.arena, &measured),
               ui->session.narrowed ? "; M again goes back" : "");
        act_back_to(ui, 0); /* The path may lead to CPUs that are no longer measured. */
        ui->selection.cpus = (struct cpuset){0};
        ui_resume(ui);
    }
}

static bool pin(struct ui *ui, const char *text, struct error *error)
{
    struct cpuset cpus;

    if (ui->pin_thread.tid && !thread_still_lives(&ui->pin_thread))
        return error_set(error, STATUS_BAD_INPUT, "cannot pin: the thread has ended");
    if (!parse_cpus(ui, text, &cpus, error) ||
        !monitor_pin(ui->session.monitor, ui->pin_thread.tid, &cpus, error))
        return false;

    const struct cpuset measured = cpuset_from_list(&session_schema(&ui->session)->measured);
    const struct cpuset unmeasured = cpuset_difference(&cpus, &measured);

    ui_say(ui, ROLE_GOOD, "Pinned %s to %s%s",
           ui->pin_thread.tid ? canvas_printf(&ui->canvas, "thread %d", ui->pin_thread.tid)
                              : "the workload",
           cpuset_format(&ui->canvas.arena, &cpus),
           cpuset_count(&unmeasured) ? ". To measure there, select with x and press M" : "");
    keys_forget(ui);
    return true;
}

/* Always asks for the CPUs first, because affinity is the only thing that percore changes. */
void act_pin(struct ui *ui, int one_thread)
{
    const struct key_line *const line = one_thread ? keys_cursor_line(keys_for_view(ui)) : NULL;
    const struct live_thread *const task = line ? keys_certain_thread(ui, line) : NULL;
    const struct column *const column = &ui->shown.table->columns[ui->shown.cursor_column];
    const struct cpuset cpus =
        cpuset_count(&ui->selection.cpus) ? ui->selection.cpus : cpuset_from_list(&column->cpus);
    const char *const title =
        task ? canvas_printf(&ui->canvas, "Pin thread %d, %s, to", task->tid, task->stat.name)
             : "Pin the workload to";

    ui->pin_thread = task ? *task : (struct live_thread){0};
    if (one_thread && (!line || line->key->kind != KEY_THREAD))
        ui_say(ui, ROLE_WARNING, "There is no thread to pin. Enter goes down to the threads");
    else if (one_thread && (!task || !thread_still_lives(task)))
        ui_say(ui, ROLE_WARNING, "Thread %d has ended", line->key->tid);
    else if (!one_thread && !ui->session.workload)
        ui_say(ui, ROLE_WARNING, "There is no workload to pin. A thread can be pinned in Tasks");
    else
        dialog_open(&ui->dialog, DIALOG_PROMPT, title, EXPRESSION_HINT,
                    cpuset_format(&ui->canvas.arena, &cpus), pin);
}
