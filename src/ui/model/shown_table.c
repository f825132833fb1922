/* The scene's table: which rows are shown, on what scales and in what order. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/metric/findings/findings.h"
#include "shown_table.h"

enum {
    SCALE_POINTS = 30, /* a scale holds this much of the past, so that it seldom jumps */
};

static struct scale measured_scale(const struct scene *scene, const struct shown_row *field)
{
    const struct cell *const stats = scene->measured->rows[scene->kind][field->row].stats;
    const size_t columns = scene->measured->column_count;
    const int first = scene->trend.shown + 1 - SCALE_POINTS;
    double low = 0, high = 0;

    if (stats[STAT_MAX].absence == PRESENT) {
        low = stats[STAT_MIN].value;
        high = stats[STAT_MAX].value;
    } else if (stats[STAT_TOTAL].absence == PRESENT) {
        low = high = stats[STAT_TOTAL].value;
    }
    trend_range(&scene->trend, first, SCALE_POINTS, field->row, columns + STAT_MAX, &low, &high);
    return scale_from_zero(low, high, field->unit);
}

/* Differences keep the decimals of their values; percentages get a scale of their own. */
static struct scale shown_scale(const struct scene *scene, const struct shown_row *field)
{
    const struct row *const row = scene_row(scene, field);
    double reach = scene->percent ? 100 : fmax(field->scale.high, -field->scale.low);

    if (scene->table == scene->measured)
        return field->scale;
    for (size_t i = 0; i < scene->table->column_count && !scene->percent; i++)
        if (row->cells[i].absence == PRESENT)
            reach = fmax(reach, fabs(row->cells[i].value));
    return scale_from_zero(-reach, reach, "");
}

static bool is_shown(struct scene *scene, size_t index)
{
    const struct row *const row = &scene->measured->rows[scene->kind][index];
    const enum absence absence = row->stats[STAT_TOTAL].absence;
    bool *const seen = &scene->row_states[scene->kind][index].seen;

    *seen = *seen || row_has_value(row);
    return *seen ||
           (scene_is_waiting(scene) && absence != ABSENT_UNSUPPORTED && absence != ABSENT_DENIED);
}

static void list_fields(struct scene *scene)
{
    const struct table *const table = scene->measured;

    scene->fields = ARENA_NEW(&scene->arena, struct shown_row, table->row_count[scene->kind]);
    scene->field_count = 0;
    for (size_t i = 0; i < table->row_count[scene->kind]; i++) {
        const struct row *const row = &table->rows[scene->kind][i];

        if (!is_shown(scene, i))
            continue;

        struct shown_row *const field = &scene->fields[scene->field_count++];

        field->row = i;
        field->title = row->label.title;
        field->unit = row->label.unit;
        field->shown_unit = scene->table != table && scene->percent ? "%" : field->unit;
        field->whole_machine =
            row->scope == SCOPE_SYSTEM &&
            (table->schema->scope != SCOPE_SYSTEM ||
             (row->domain == DOMAIN_MACHINE && table_splits_domain(table, DOMAIN_MACHINE)));
        field->scale = measured_scale(scene, field);
        field->heat_scale = field->scale;
        if (!unit_is_bounded(field->unit) && row->stats[STAT_AVG].absence == PRESENT &&
            row->stats[STAT_AVG].value > 0)
            field->heat_scale.high = fmax(
                field->scale.high, scale_from_zero(0, 2 * row->stats[STAT_AVG].value, "").high);
        field->shown_scale = shown_scale(scene, field);
    }
}

/* Absent cells come last either way, and equal ones keep their order. */
static int compare_columns(const void *left, const void *right, void *context)
{
    const struct scene *const scene = context;
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const struct cell *const cells = scene->table->rows[scene->kind][scene->sort_row].cells;
    const bool has_a = cells[a].absence == PRESENT, has_b = cells[b].absence == PRESENT;

    if (has_a != has_b)
        return has_a ? -1 : 1;
    if (!has_a || cells[a].value == cells[b].value)
        return a < b ? -1 : 1;
    return (cells[a].value < cells[b].value) == (scene->sort == SORT_ASCENDING) ? -1 : 1;
}

void scene_sort(struct scene *scene)
{
    const size_t count = scene->table->column_count;

    for (size_t i = 0; i < count; i++)
        scene->order[i] = i;
    if (scene->sort != SORT_NONE)
        qsort_r(scene->order, count, sizeof(*scene->order), compare_columns, scene);
}

/* While the scene runs they tell of the latest interval, as often as their evidence is read. */
static void add_findings(struct scene *scene, struct table *table)
{
    struct kept_findings *const kept = &scene->findings;
    struct table window = *table;

    if (!scene->paused)
        window.from_ns = scene->previous.time_ns;

    const bool same_window = kept->from_ns == window.from_ns && kept->to_ns == window.to_ns;
    const bool same_evidence =
        !scene->paused && kept->from_ns < kept->to_ns &&
        kept->to_ns / EVIDENCE_PERIOD_NS == window.to_ns / EVIDENCE_PERIOD_NS;

    if (kept->unfinished || kept->group != table->group || !(same_window || same_evidence)) {
        arena_free(&kept->arena);

        const bool finished = findings_add_in_slices(&kept->arena, &window, scene->history);

        *kept = (struct kept_findings){kept->arena,  window.findings, window.finding_count,
                                       table->group, window.from_ns,  window.to_ns,
                                       !finished};
    }
    table->findings = kept->items;
    table->finding_count = kept->count;
}

void scene_rebuild(struct scene *scene)
{
    const struct window window = scene_window(scene);
    const struct bound_group *const group =
        schema_find_group(window.to->schema, scene->group->name);
    const uint32_t cursor_cpu =
        scene->table ? column_first_cpu(&scene->table->columns[scene->column]) : 0;

    arena_free(&scene->arena);

    struct table *table = table_build(&scene->arena, window.from, window.to, group, scene->by);

    if (!table->column_count) /* no measured CPU has been online, so none has a place yet */
        table = table_build(&scene->arena, window.from, window.to, group, BY_CPU);
    scene->by = table->by;

    add_findings(scene, table);
    scene->table = scene->measured = table;
    if (baseline_is_set(&scene->baseline))
        scene->table =
            baseline_changes(&scene->baseline, &scene->arena, scene->measured, scene->percent);
    trend_follow(&scene->trend, scene->history, scene->measured, scene->kind,
                 scene->previous.time_ns, scene->current.time_ns);
    list_fields(scene);
    scene_choose_row(scene, scene->chosen_row);
    scene->order = ARENA_NEW(&scene->arena, size_t, table->column_count);
    scene_sort(scene);
    if (!scene_go_to_cpu(scene, cursor_cpu))
        scene->column = 0;
}

void scene_choose_row(struct scene *scene, size_t row)
{
    scene->chosen_row = row;
    scene->field = 0;
    while (scene->field + 1 < scene->field_count && scene->fields[scene->field + 1].row <= row)
        scene->field++;
}

void scene_choose_field(struct scene *scene, size_t index)
{
    if (index < scene->field_count)
        scene_choose_row(scene, scene->fields[index].row);
}

const struct shown_row *scene_field(const struct scene *scene)
{
    return scene->field_count ? &scene->fields[scene->field] : NULL;
}

const struct row *scene_row(const struct scene *scene, const struct shown_row *field)
{
    return &scene->table->rows[scene->kind][field->row];
}

const struct cell *scene_cell(const struct scene *scene, const struct shown_row *field, size_t slot)
{
    const struct row *const row = scene_row(scene, field);
    const size_t columns = scene->table->column_count;

    return slot < columns ? &row->cells[slot] : &row->stats[slot - columns];
}

const size_t *scene_owners(const struct scene *scene, struct arena *arena,
                           const struct shown_row *field)
{
    const struct table *const table = scene->table;
    const struct machine *const machine = table->schema->machine;
    const struct row *const row = scene_row(scene, field);
    size_t *const owners = ARENA_NEW(arena, size_t, table->column_count);
    size_t *const holders = ARENA_NEW(arena, size_t, machine->cpu_limit); /* one above the column */

    for (size_t i = 0; i < table->column_count; i++)
        for (size_t j = 0; j < table->columns[i].cpus.count && row->cells[i].absence == PRESENT;
             j++)
            holders[machine->cpus[table->columns[i].cpus.cpus[j]].instance[row->domain]] = i + 1;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct cpu *const cpu = &machine->cpus[column_first_cpu(&table->columns[i])];
        const size_t holder = holders[cpu->instance[row->domain]];

        owners[i] = row->cells[i].absence == ABSENT_SHARED && holder ? holder - 1 : i;
    }
    return owners;
}

size_t scene_rank(const struct scene *scene)
{
    size_t rank = 0;

    while (scene->order[rank] != scene->column)
        rank++;
    return rank;
}

bool scene_go_to_cpu(struct scene *scene, uint32_t cpu)
{
    for (size_t i = 0; i < scene->table->column_count; i++) {
        const struct cpu_list *const list = &scene->table->columns[i].cpus;

        for (size_t j = 0; j < list->count; j++) {
            if (list->cpus[j] == cpu) {
                scene->column = i;
                return true;
            }
        }
    }
    return false;
}

bool scene_is_selected(const struct scene *scene, size_t column)
{
    const struct cpu_list *const list = &scene->table->columns[column].cpus;

    for (size_t i = 0; i < list->count; i++)
        if (cpuset_has(&scene->selected, list->cpus[i]))
            return true;
    return false;
}
