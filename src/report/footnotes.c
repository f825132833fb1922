#include "footnotes.h"

#include <math.h>
#include <string.h>

#include "percore/base/text.h"

enum {
    LISTED_COLUMNS_LIMIT = 8,
};

static const char *const absence_meanings[ABSENCE_COUNT] = {
    [ABSENT_OFFLINE] = "the CPU was offline",
    [ABSENT_UNSUPPORTED] = "it cannot be measured there",
    [ABSENT_DENIED] = "percore lacks the rights",
    [ABSENT_NOT_COUNTED] = "it was not counted in this time",
    [ABSENT_UNDEFINED] = "the formula has no value, as with 0/0",
    [ABSENT_SHARED] = "it stands in another column or in Total",
};

/* Rows of which the same is to be said. */
struct footnote_part {
    const char *detail;
    const char *rows;
    size_t row_count;
};

struct notes {
    struct arena *arena;
    const struct table *table;
    enum row_kind kind;
    bool is_split[DOMAIN_COUNT]; /* an instance has both measured CPUs and others */
    struct name_list lines;
};

/* What is to be said of a row, in parentheses; "" to only name it; NULL if it is not concerned. */
typedef const char *row_describer(const struct notes *notes, const struct row *row,
                                  enum absence absence);

static bool is_estimate(const struct cell *cell)
{
    return cell->absence == PRESENT && cell->coverage < 1;
}

static bool has_estimate(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (is_estimate(&row->cells[i]))
            return true;
    return is_estimate(&row->stats[STAT_TOTAL]);
}

static bool is_machine_wide(const struct table *table, const struct row *row)
{
    return row->scope == SCOPE_SYSTEM && table->schema->scope != SCOPE_SYSTEM;
}

const char *footnote_marks(const struct table *table, const struct row *row)
{
    static const char *const marks[2][2] = {{"", "*"}, {"~", "~*"}};

    return marks[has_estimate(table, row)][is_machine_wide(table, row)];
}

/* The columns that are absent for a reason or, with PRESENT, that hold an estimate; or NULL. */
static const char *name_columns(const struct notes *notes, const struct row *row,
                                enum absence absence)
{
    const struct table *const table = notes->table;
    struct cpuset cpus = {0};
    const char *names = NULL;
    size_t count = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        if (row->cells[i].absence != absence || (!absence && !is_estimate(&row->cells[i])))
            continue;
        if (table_is_by_cpu(table))
            cpuset_add(&cpus, column_first_cpu(&table->columns[i]));
        else if (count < LISTED_COLUMNS_LIMIT)
            names = text_join(notes->arena, names, ", ", table->columns[i].name);
        count++;
    }
    if (count && table_is_by_cpu(table))
        return arena_printf(notes->arena, "CPU %s", cpuset_format(notes->arena, &cpus));
    if (count > LISTED_COLUMNS_LIMIT)
        return arena_printf(notes->arena, "%s and %zu more", names, count - LISTED_COLUMNS_LIMIT);
    return names;
}

/* Never 0 or 100, which an estimate's coverage is not. */
static double shown_percent(double coverage)
{
    return fmin(fmax(round(coverage * 1000) / 10, 0.1), 99.9);
}

static const char *describe_estimates(const struct notes *notes, const struct row *row,
                                      enum absence absence)
{
    const char *const columns = name_columns(notes, row, absence);
    const struct cell *const cells = columns ? row->cells : &row->stats[STAT_TOTAL];
    double lowest = INFINITY, highest = 0;

    for (size_t i = 0; i < (columns ? notes->table->column_count : 1); i++) {
        if (is_estimate(&cells[i])) {
            lowest = fmin(lowest, shown_percent(cells[i].coverage));
            highest = fmax(highest, shown_percent(cells[i].coverage));
        }
    }
    if (highest == 0)
        return NULL;
    return arena_printf(notes->arena, "%s%g %% on %s",
                        lowest < highest ? arena_printf(notes->arena, "%g to ", lowest) : "",
                        highest, columns ? columns : "all CPUs");
}

static const char *describe_machine_wide(const struct notes *notes, const struct row *row,
                                         enum absence absence)
{
    (void)absence;
    return is_machine_wide(notes->table, row) ? "" : NULL;
}

static const char *describe_split_domain(const struct notes *notes, const struct row *row,
                                         enum absence absence)
{
    (void)absence;
    if (!notes->is_split[row->domain])
        return NULL;
    if (row->scope != SCOPE_SYSTEM)
        return "wherever its tasks ran";
    return arena_printf(notes->arena, "the whole %s", domain_names[row->domain]);
}

static const char *describe_unit(const struct notes *notes, const struct row *row,
                                 enum absence absence)
{
    const char *const unit = notes->table->group->events[row - notes->table->rows[ROW_EVENT]].unit;

    (void)absence;
    return unit && *unit ? unit : NULL;
}

static const char *describe_imported(const struct notes *notes, const struct row *row,
                                     enum absence absence)
{
    const struct table *const table = notes->table;
    const struct bound_metric *const metric = &table->group->metrics[row - table->rows[ROW_METRIC]];

    (void)absence;
    return metric->formula->kind == FORMULA_INPUT && metric->event_count == 1 &&
                   table->group->events[metric->events[0]].aggregation == AGGREGATE_NONE
               ? ""
               : NULL;
}

static void add_line(struct notes *notes, const char *title, const char *text)
{
    if (text)
        *ARENA_PUSH(notes->arena, notes->lines.names, notes->lines.count) =
            text_printable(notes->arena, arena_printf(notes->arena, "%s: %s", title, text));
}

/* "TITLE: a, b (detail); c (other detail)", unless no row that is shown is concerned. */
static void add_footnote(struct notes *notes, const char *title, row_describer *describe,
                         enum absence absence)
{
    struct arena *const arena = notes->arena;
    const size_t row_count = notes->table->row_count[notes->kind];
    struct footnote_part *const parts = ARENA_NEW(arena, struct footnote_part, row_count + 1);
    const char *text = NULL;
    size_t shown = 0;

    for (size_t i = 0; i < row_count; i++) {
        const struct row *const row = &notes->table->rows[notes->kind][i];
        const char *const detail = row_has_value(row) ? describe(notes, row, absence) : NULL;
        struct footnote_part *part = parts;

        shown += row_has_value(row);
        if (!detail)
            continue;
        while (part->detail && strcmp(part->detail, detail) != 0)
            part++;
        *part = (struct footnote_part){detail, text_join(arena, part->rows, ", ", row->name),
                                       part->row_count + 1};
    }
    for (const struct footnote_part *part = parts; part->detail; part++) {
        const char *const rows = part->row_count == shown && shown > 1 ? "all rows" : part->rows;

        text = text_join(arena, text, "; ",
                         *part->detail ? arena_printf(arena, "%s (%s)", rows, part->detail) : rows);
    }
    add_line(notes, title, text);
}

struct name_list footnotes(struct arena *arena, const struct table *table, enum row_kind kind)
{
    struct notes notes = {.arena = arena, .table = table, .kind = kind};

    if (kind == ROW_EVENT)
        add_footnote(&notes, "Units", describe_unit, PRESENT);
    else if (table->schema->origin)
        add_footnote(&notes, "Given by the file, not derived from events", describe_imported,
                     PRESENT);
    add_footnote(&notes, "~ Estimated, as counted for only part of the time", describe_estimates,
                 PRESENT);
    add_footnote(
        &notes,
        arena_printf(arena, "* Of the whole machine, not only of %s", table->schema->target),
        describe_machine_wide, PRESENT);
    for (enum domain domain = DOMAIN_CORE; domain < DOMAIN_COUNT; domain++)
        notes.is_split[domain] = table_splits_domain(table, domain);
    add_footnote(&notes, "Not only of the measured CPUs", describe_split_domain, PRESENT);
    for (enum absence absence = PRESENT + 1; absence < ABSENCE_COUNT; absence++)
        add_footnote(
            &notes,
            arena_printf(arena, "- %s (%s)", absence_names[absence], absence_meanings[absence]),
            name_columns, absence);
    add_line(&notes, kind == ROW_EVENT ? "Events left out" : "Metrics left out",
             table_absent_rows(arena, table, kind));
    for (size_t i = 0; kind == ROW_METRIC && i < table->finding_count; i++)
        add_line(&notes, "Finding", table->findings[i].text);
    return notes.lines;
}
