#include "cpus.h"

#include "percore/machine/expression.h"
#include "ui/model/update.h"
#include "ui/views/tasks.h"

#define EXPRESSION_HINT "CPUs as for -c, such as 0-3,8."

void act_select_all(struct ui *ui, UNUSED int argument)
{
    const struct cpuset all = cpuset_from_list(&ui->playhead.current.schema->measured);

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
        ui->selection.cpus = (struct cpuset){0};
        ui_resume(ui);
    }
}

static bool pin(struct ui *ui, const char *text, struct error *error)
{
    struct cpuset cpus;

    if (!parse_cpus(ui, text, &cpus, error) ||
        !monitor_pin(ui->session.monitor, ui->pin_thread, &cpus, error))
        return false;

    const struct cpuset measured = cpuset_from_list(&session_schema(&ui->session)->measured);
    const struct cpuset unmeasured = cpuset_difference(&cpus, &measured);

    ui_say(ui, ROLE_GOOD, "Pinned %s to %s%s",
           ui->pin_thread ? canvas_printf(&ui->canvas, "thread %d", ui->pin_thread)
                          : "the workload",
           cpuset_format(&ui->canvas.arena, &cpus),
           cpuset_count(&unmeasured) ? ". To measure there, select with x and press M" : "");
    ui->tasks.due_ns = 0;
    return true;
}

/* Always asks for the CPUs first, because affinity is the only thing that percore changes. */
void act_pin(struct ui *ui, int one_thread)
{
    const struct proc_task *const task = one_thread ? tasks_at_cursor(ui) : NULL;
    const struct column *const column = &ui->shown.table->columns[ui->shown.cursor_column];
    const struct cpuset cpus =
        cpuset_count(&ui->selection.cpus) ? ui->selection.cpus : cpuset_from_list(&column->cpus);
    const char *const title =
        task ? canvas_printf(&ui->canvas, "Pin thread %d, %s, to", task->thread, task->name)
             : "Pin the workload to";

    ui->pin_thread = task ? task->thread : 0;
    if (one_thread && !task)
        ui_say(ui, ROLE_WARNING, "There is no thread to pin");
    else if (!one_thread && !ui->session.workload)
        ui_say(ui, ROLE_WARNING, "There is no workload to pin. A thread can be pinned in Tasks");
    else
        dialog_open(&ui->dialog, DIALOG_PROMPT, title, EXPRESSION_HINT,
                    cpuset_format(&ui->canvas.arena, &cpus), pin);
}
