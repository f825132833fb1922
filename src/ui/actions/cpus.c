/* Actions that select CPUs, and measure or pin to them. */
#include "actions.h"
#include "percore/machine/expression.h"
#include "ui/widgets/widgets.h"

#define EXPRESSION_HINT "CPUs as for -c, such as 0-3,8."

void act_select(struct ui *ui, UNUSED int argument)
{
    click_label(ui, (int)ui->scene.column, -1);
}

void act_select_all(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;
    const struct cpuset all = cpuset_from_list(&scene->current.schema->measured);

    scene->selected = cpuset_equal(&scene->selected, &all) ? (struct cpuset){0} : all;
}

static bool parse_cpus(struct ui *ui, const char *text, struct cpuset *cpus, struct error *error)
{
    struct cpu_list list;

    if (!cpu_expression_parse(&ui->canvas.arena, ui->session.schema->machine, text, &list, error))
        return false;
    *cpus = cpuset_from_list(&list);
    return true;
}

static bool select_cpus(struct ui *ui, const char *text, struct error *error)
{
    if (!parse_cpus(ui, text, &ui->scene.selected, error))
        return false;
    scene_go_to_cpu(&ui->scene, cpuset_next(&ui->scene.selected, 0));
    return true;
}

void act_select_expression(struct ui *ui, UNUSED int argument)
{
    struct dialog *const dialog =
        dialog_open(ui, DIALOG_PROMPT, "Select", EXPRESSION_HINT, select_cpus);

    dialog_offer(dialog, cpuset_format(&ui->canvas.arena, &ui->scene.selected));
}

void act_measure(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;
    struct error error;

    if (!cpuset_count(&scene->selected) && !ui->session.narrowed) {
        ui_say(ui, ROLE_WARNING, "Select CPUs first, with Space or x");
    } else if (!session_measure(&ui->session, &scene->selected, &error)) {
        ui_say(ui, ROLE_ERROR, "%s", error.text);
    } else {
        const struct cpuset measured = cpuset_from_list(&ui->session.schema->measured);

        ui_say(ui, ROLE_TEXT, "Measuring CPUs %s from now on%s",
               cpuset_format(&ui->canvas.arena, &measured),
               ui->session.narrowed ? "; M again goes back" : "");
        scene->selected = (struct cpuset){0};
        scene_resume(scene);
    }
}

static bool pin(struct ui *ui, const char *text, struct error *error)
{
    struct cpuset cpus;

    if (!parse_cpus(ui, text, &cpus, error) ||
        !session_pin(&ui->session, ui->pin_thread, &cpus, error))
        return false;

    const struct cpuset measured = cpuset_from_list(&ui->session.schema->measured);
    const struct cpuset unmeasured = cpuset_difference(&cpus, &measured);

    ui_say(ui, ROLE_GOOD, "Pinned %s to %s%s",
           ui->pin_thread ? canvas_printf(&ui->canvas, "thread %d", ui->pin_thread)
                          : "the workload",
           cpuset_format(&ui->canvas.arena, &cpus),
           cpuset_count(&unmeasured) ? ". To measure there, select with x and press M" : "");
    ui->tasks.due_ns = 0;
    return true;
}

/* Asks first, as this is the one thing that percore changes. */
void act_pin(struct ui *ui, int one_thread)
{
    const struct scene *const scene = &ui->scene;
    const struct task_rows rows = tasks_listed(ui);
    const struct proc_task *const task = one_thread && rows.count ? rows.tasks[rows.cursor] : NULL;
    const struct cpuset cpus = cpuset_count(&scene->selected)
                                   ? scene->selected
                                   : cpuset_from_list(&scene->table->columns[scene->column].cpus);

    if (one_thread ? !task : !ui->session.workload) {
        ui_say(ui, ROLE_WARNING,
               one_thread ? "There is no thread to pin"
                          : "There is no workload to pin. A thread can be pinned in Tasks");
        return;
    }
    ui->pin_thread = task ? task->thread : 0;

    const char *const title =
        task ? canvas_printf(&ui->canvas, "Pin thread %d, %s, to", task->thread, task->name)
             : "Pin the workload to";

    dialog_offer(dialog_open(ui, DIALOG_PROMPT, title, EXPRESSION_HINT, pin),
                 cpuset_format(&ui->canvas.arena, &cpus));
}
