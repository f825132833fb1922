#include "footnotes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "percore/base/text.h"
#include "percore/metric/table_keys.h"

/* A coverage is a ratio of whole nanoseconds, so in a short window it may be off by this much. */
#define ROUNDING 1e-5
#define IMPORTED_TITLE "Given by the file, not derived from events"

enum {
    SHORT_LIST_LIMIT = 8,
};

static const char *const absence_meanings[ABSENCE_COUNT] = {
    [ABSENT_OFFLINE] = "the CPU was offline",
    [ABSENT_UNSUPPORTED] = "it cannot be measured there",
    [ABSENT_DENIED] = "percore lacks the rights",
    [ABSENT_NOT_COUNTED] = "it was not counted in this time",
    [ABSENT_UNDEFINED] = "the formula has no value, as with 0/0",
    [ABSENT_SHARED] = "it stands in another column or in Total",
};

/* The rows of one footnote that have the same detail. */
struct footnote_part {
    const char *detail, *rows;
    size_t row_count;
};

struct footnote_list {
    struct arena *arena;
    const struct table *table;
    enum row_kind kind;
    bool is_split[DOMAIN_COUNT]; /* As table_splits_domain says. */
    enum absence absence;        /* What the current footnote explains, or PRESENT. */
    struct name_list lines;
};

/* Returns a row's detail for a footnote: "" to only name the row, and NULL to leave it out. */
typedef const char *row_describer(const struct footnote_list *notes, const struct row *row);

void short_list_add(struct arena *arena, struct short_list *list, const char *name)
{
    if (list->count++ < SHORT_LIST_LIMIT)
        list->names = text_join(arena, list->names, ", ", name);
}

const char *short_list_text(struct arena *arena, struct short_list list)
{
    if (list.count <= SHORT_LIST_LIMIT)
        return list.names;
    return arena_printf(arena, "%s and %zu more", list.names, list.count - SHORT_LIST_LIMIT);
}

void footnote_add(struct arena *arena, struct name_list *lines, const char *title, const char *text)
{
    if (text)
        *ARENA_PUSH(arena, lines->names, lines->count) = arena_printf(arena, "%s: %s", title, text);
}

static bool is_estimate(const struct cell *cell)
{
    return cell->absence == PRESENT && cell->coverage < 1;
}

static bool comes_from_tracking(const struct footnote_list *notes, const struct row *row)
{
    const struct table *const table = notes->table;

    return table->keys ||
           (!table->schema->origin &&
            table_row_has_source(table, notes->kind, (size_t)(row - table->rows[notes->kind]),
                                 "task tracking"));
}

/* An estimate from tracking may cover all its time. Another note then tells why it is one. */
static bool is_partly_counted(const struct footnote_list *notes, const struct row *row,
                              const struct cell *cell)
{
    return is_estimate(cell) && !(cell->coverage >= COVERAGE_OF_A_KEY_ESTIMATE - ROUNDING &&
                                  comes_from_tracking(notes, row));
}

static bool has_estimate(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (is_estimate(&row->cells[i]))
            return true;
    return is_estimate(&row->stats[STAT_TOTAL]);
}

bool is_machine_wide(const struct table *table, const struct row *row)
{
    return row->scope == SCOPE_SYSTEM &&
           (table->schema->scope != SCOPE_SYSTEM || table_is_of_regions(table));
}

const char *footnote_marks(const struct table *table, const struct row *row)
{
    static const char *const marks[2][2] = {{"", "*"}, {"~", "~*"}};

    return marks[has_estimate(table, row)][is_machine_wide(table, row)];
}

const char *format_spread(struct arena *arena, const struct cell *total)
{
    return total->absence || isnan(total->spread)
               ? NULL
               : arena_printf(arena, "%.2f", 100 * total->spread);
}

bool absence_may_end(enum absence absence)
{
    return absence == ABSENT_NOT_COUNTED || absence == ABSENT_UNDEFINED;
}

bool has_only_total(const struct table *table, const struct row *row)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (!row->cells[i].absence)
            return false;
    return !row->stats[STAT_TOTAL].absence;
}

/* Names the columns that have the current absence or, for PRESENT, an estimate; or gives NULL. */
static const char *name_columns(const struct footnote_list *notes, const struct row *row)
{
    const struct table *const table = notes->table;
    struct cpuset cpus = {0};
    struct short_list names = {0};

    if (table->keys && has_only_total(table, row))
        return NULL; /* The row has a footnote of its own. */
    for (size_t i = 0; i < table->column_count; i++) {
        if (notes->absence ? row->cells[i].absence != notes->absence
                           : !is_partly_counted(notes, row, &row->cells[i]))
            continue;
        cpuset_add(&cpus, column_first_cpu(&table->columns[i]));
        short_list_add(notes->arena, &names, table->columns[i].name);
    }
    if (names.count && table_is_by_cpu(table))
        return arena_printf(notes->arena, "CPU %s", cpuset_format(notes->arena, &cpus));
    return short_list_text(notes->arena, names);
}

/* An estimate's coverage is neither 0 nor 100 %, so it is never rounded to those. */
static double shown_percent(double coverage)
{
    return fmin(fmax(round(coverage * 1000) / 10, 0.1), 99.9);
}

static const char *describe_estimates(const struct footnote_list *notes, const struct row *row)
{
    const char *const columns = name_columns(notes, row);
    const struct cell *const cells = columns ? row->cells : &row->stats[STAT_TOTAL];
    double lowest = INFINITY, highest = 0;

    for (size_t i = 0; i < (columns ? notes->table->column_count : 1); i++) {
        if (is_partly_counted(notes, row, &cells[i])) {
            lowest = fmin(lowest, shown_percent(cells[i].coverage));
            highest = fmax(highest, shown_percent(cells[i].coverage));
        }
    }
    if (highest == 0)
        return NULL;
    return arena_printf(notes->arena, "%s%g %% on %s",
                        lowest < highest ? arena_printf(notes->arena, "%g to ", lowest) : "",
                        highest,
                        columns
                            ?: notes->table->by >= BY_REGION ? "the Total"
                                                             : "all CPUs");
}

/* A table by key has more exact words for this. */
static const char *describe_tracked(const struct footnote_list *notes, const struct row *row)
{
    return !notes->table->keys && has_estimate(notes->table, row) && comes_from_tracking(notes, row)
               ? ""
               : NULL;
}

static const char *describe_machine_wide(const struct footnote_list *notes, const struct row *row)
{
    return is_machine_wide(notes->table, row) ? "" : NULL;
}

static const char *describe_split_domain(const struct footnote_list *notes, const struct row *row)
{
    if (!notes->is_split[row->domain])
        return NULL;
    if (row->scope != SCOPE_SYSTEM)
        return "wherever its tasks ran";
    return arena_printf(notes->arena, "the whole %s", domain_names[row->domain]);
}

static const char *describe_unit(const struct footnote_list *notes, const struct row *row)
{
    const char *const unit = notes->kind == ROW_EVENT ? row->label.unit : NULL;

    return unit && *unit ? unit : NULL;
}

static const char *describe_imported(const struct footnote_list *notes, const struct row *row)
{
    return notes->kind == ROW_METRIC && row->is_imported ? "" : NULL;
}

/* Adds "TITLE: a, b (detail); c (other detail)", if `describe` has a detail for any shown row. */
static void add_footnote(struct footnote_list *notes, const char *title, row_describer *describe)
{
    struct arena *const arena = notes->arena;
    const size_t row_count = notes->table->row_count[notes->kind];
    struct footnote_part *const parts = ARENA_NEW(arena, struct footnote_part, row_count + 1);
    const char *text = NULL;
    size_t shown = 0;

    for (size_t i = 0; i < row_count; i++) {
        const struct row *const row = &notes->table->rows[notes->kind][i];
        const char *const detail = row_has_value(row) ? describe(notes, row) : NULL;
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
    footnote_add(arena, &notes->lines, title, text);
}

const char *list_absent_rows(struct arena *arena, const struct table *table, enum row_kind kind)
{
    const char *text = NULL;

    for (enum absence reason = ABSENT_OFFLINE; reason < ABSENCE_COUNT; reason++) {
        const char *names = NULL;

        for (size_t i = 0; i < table->row_count[kind]; i++) {
            const struct row *const row = &table->rows[kind][i];

            if (!row_has_value(row) && row->stats[STAT_TOTAL].absence == reason)
                names = text_join(arena, names, ", ", row->name);
        }
        if (names)
            text = text_join(arena, text, "; ",
                             arena_printf(arena, "%s (%s)", names, absence_names[reason]));
    }
    return text;
}

const char *absence_meaning(const struct table *table, enum absence absence)
{
    return table->by == BY_FUNCTION && absence == ABSENT_NOT_COUNTED
               ? "it would rest on too few samples"
               : absence_meanings[absence];
}

static void add_extents(struct footnote_list *notes)
{
    const struct table *const table = notes->table;

    add_footnote(notes,
                 arena_printf(notes->arena, "* Of the whole machine, not only of %s",
                              table_is_of_regions(table) ? "the command" : table->schema->target),
                 describe_machine_wide);
    for (enum domain domain = DOMAIN_CORE; domain < DOMAIN_COUNT; domain++)
        notes->is_split[domain] = table_splits_domain(table, domain);
    add_footnote(notes, "Not only of the measured CPUs", describe_split_domain);
}

struct name_list footnotes_append_meanings(struct arena *arena, struct name_list lines,
                                           const struct table *table, enum row_kind kind)
{
    struct footnote_list notes = {.arena = arena, .table = table, .kind = kind, .lines = lines};

    add_footnote(&notes, IMPORTED_TITLE, describe_imported);
    add_extents(&notes);
    return notes.lines;
}

double least_coverage(const struct table *table, enum row_kind kind)
{
    const struct footnote_list notes = {.table = table, .kind = kind};
    double least = 1;

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        for (size_t column = 0; column <= table->column_count; column++) {
            const struct cell *const cell =
                column < table->column_count ? &row->cells[column] : &row->stats[STAT_TOTAL];

            if (is_partly_counted(&notes, row, cell))
                least = fmin(least, shown_percent(cell->coverage) / 100);
        }
    }
    return least;
}

struct name_list footnotes_append_key_notes(struct arena *arena, struct name_list lines,
                                            const struct table *table)
{
    const char *sentences[KEY_NOTE_LIMIT];
    const size_t sentence_count = table_keys_notes(arena, table, sentences);

    for (size_t i = 0; i < sentence_count; i++)
        *ARENA_PUSH(arena, lines.names, lines.count) = sentences[i];
    return lines;
}

struct name_list footnotes_append(struct arena *arena, struct name_list lines,
                                  const struct table *table, enum row_kind kind)
{
    struct footnote_list notes = {.arena = arena, .table = table, .kind = kind, .lines = lines};

    add_footnote(&notes, "Units", describe_unit);
    add_footnote(&notes, IMPORTED_TITLE, describe_imported);
    add_footnote(&notes, FOOTNOTE_ESTIMATED, describe_estimates);
    add_footnote(&notes, "~ Estimated, as a sum over the tasks that ran", describe_tracked);
    add_extents(&notes);
    for (notes.absence = PRESENT + 1; notes.absence < ABSENCE_COUNT; notes.absence++)
        add_footnote(&notes,
                     arena_printf(arena, "- %s (%s)", absence_names[notes.absence],
                                  absence_meaning(table, notes.absence)),
                     name_columns);
    footnote_add(arena, &notes.lines, kind == ROW_EVENT ? "Events left out" : "Metrics left out",
                 list_absent_rows(arena, table, kind));
    if (kind == ROW_EVENT)
        return notes.lines;
    notes.lines = footnotes_append_key_notes(arena, notes.lines, table);
    for (size_t i = 0; i < table->finding_count; i++)
        footnote_add(arena, &notes.lines, "Finding", table->findings[i].text);
    return notes.lines;
}

const char *finding_identity(struct arena *arena, const struct finding *finding)
{
    const struct cpuset cpus = cpuset_from_list(&finding->cpus);
    const char *const times = strstr(finding->text, " (for ") ?: strchr(finding->text, '\0');
    char *const words = arena_alloc(arena, strlen(finding->text) + 1, 1), *end = words;

    /* A digit within a word, as in "L3" or "gzip-249", is part of a name. */
    for (const char *at = finding->text; at < times;) {
        if (isdigit((unsigned char)*at) && (at == finding->text || strchr(" (", at[-1])))
            at += strspn(at, "0123456789.-");
        else
            *end++ = *at++;
    }
    return arena_printf(arena, "%s %s %s", finding->kind, cpuset_format(arena, &cpus), words);
}
