/* Users' queries depend on the names and labels, so they must stay. doc/fleets.md lists them. */
#include "percore/report/prometheus.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "footnotes.h"
#include "percore/base/number.h"
#include "prometheus_labels.h"

/* The counters of a key that has been away this long are forgotten, which bounds the memory. */
#define KEY_MEMORY_S (24 * 3600.0)

struct exposition {
    json_t *families; /* By their HELP and TYPE lines. Each is an object of values by series. */
    json_t *highest;  /* Each counter's highest value, by series. */
    json_t *gained_s; /* When each counter of exposition_add_gains last had a sample, by series. */
    double now_s;
    struct spellings spellings;
};

struct metric_family {
    const char *name, *type, *help;
};

static const struct base_unit {
    const char *unit, *suffix;
    double factor;
} base_units[] = {
    {"", "", 1},
    {"s", "_seconds", 1},
    {"msec", "_seconds", 1e-3},
    {"us", "_seconds", 1e-6},
    {"ns", "_seconds", 1e-9},
    {"J", "_joules", 1},
    {"Joules", "_joules", 1},
    {"Bytes", "_bytes", 1},
    {"MiB", "_bytes", 1 << 20},
    {"Hz", "_hertz", 1},
    {"MHz", "_hertz", 1e6},
    {"C", "_celsius", 1},
    {"W", "_watts", 1},
};

/* The state of one call of exposition_add. */
struct table_export {
    struct arena arena;
    struct exposition *exposition;
    const struct table *whole, *last;
    bool has_gains; /* `whole` has only what was counted since the last table. */
    struct label_context context;
};

struct exposition *exposition_new(void)
{
    struct exposition *const exposition = must_have(malloc(sizeof(*exposition)));

    *exposition = (struct exposition){.families = must_have(json_object()),
                                      .highest = must_have(json_object()),
                                      .gained_s = must_have(json_object())};
    return exposition;
}

void exposition_free(struct exposition *exposition)
{
    json_decref(exposition->families);
    json_decref(exposition->highest);
    json_decref(exposition->gained_s);
    arena_free(&exposition->spellings.arena);
    free(exposition);
}

/* An estimate may fall when more has been counted, which Prometheus would take for a restart. */
static double never_falling(struct exposition *exposition, const char *series, double value)
{
    value = fmax(value, json_real_value(json_object_get(exposition->highest, series)));
    json_object_set_new(exposition->highest, series, json_real(value));
    return value;
}

static double add_gain(struct exposition *exposition, const char *series, double gain)
{
    json_object_set_new(exposition->gained_s, series, json_real(exposition->now_s));
    return gain + json_real_value(json_object_get(exposition->highest, series));
}

/* A series may appear only once, so if groups share an event, the first group gives it. */
static void add_sample(struct table_export *export, const struct metric_family *family,
                       const char *labels, double value)
{
    struct arena *const arena = &export->arena;
    json_t *const families = export->exposition->families;
    const char *const head = arena_printf(arena, "# HELP %s %s\n# TYPE %s %s\n", family->name,
                                          family->help, family->name, family->type);
    const char *const all = arena_printf(arena, "%s%s", labels, export->context.of_run);
    const char *const series =
        *all ? arena_printf(arena, "%s{%s}", family->name, all + 1) : family->name;

    if (!isfinite(value) || json_object_get(json_object_get(families, head), series))
        return;
    if (!json_object_get(families, head))
        json_object_set_new(families, head, json_object());
    if (strcmp(family->type, "counter") == 0)
        value =
            never_falling(export->exposition, series,
                          export->has_gains ? add_gain(export->exposition, series, value) : value);
    json_object_set_new(json_object_get(families, head), series, json_real(value));
}

/* Returns NULL for a unit that Prometheus has no name for. */
static const struct base_unit *find_unit(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(base_units); i++)
        if (strcasecmp(base_units[i].unit, unit) == 0)
            return &base_units[i];
    return NULL;
}

/* The column after the last is the Total, which is exported only if no column has a value. */
static const struct cell *cell_at(const struct table *table, const struct row *row, size_t column)
{
    static const struct cell elsewhere = {.absence = ABSENT_SHARED};

    if (column < table->column_count)
        return &row->cells[column];
    return has_only_total(table, row) ? &row->stats[STAT_TOTAL] : &elsewhere;
}

static void add_event(struct table_export *export, size_t index)
{
    static const struct metric_family coverage = {
        "percore_event_coverage_ratio", "gauge",
        "Share of the last interval in which an event had a counter; below 1 it is an estimate."};
    const struct table *const last = export->last;
    const struct bound_event *const event = &last->group->events[index];
    const struct base_unit *const known = find_unit(event->unit), *const unit = known ?: base_units;
    const struct channel *const channel = event_first_channel(last->schema, event);
    const bool level = channel && channel->level;
    const struct table *const table = level ? last : export->whole;
    const struct row *const row = &table->rows[ROW_EVENT][index];
    const struct metric_family family = {
        arena_printf(&export->arena, level ? "percore_level%s" : "percore_event%s_total",
                     unit->suffix),
        level ? "gauge" : "counter",
        level ? "Mean of a level in the last interval." : "Count of an event since the start."};
    const char *const own = labels_of_event(&export->context, index, known ? "" : event->unit);

    for (size_t column = 0; column <= table->column_count; column++) {
        const struct cell *const cell = cell_at(table, row, column);
        const struct cell *const recent = cell_at(last, &last->rows[ROW_EVENT][index], column);
        const char *const labels = labels_of_column(&export->context, own, row, column);

        if (cell->absence || (recent->absence == ABSENT_OFFLINE && row->domain == DOMAIN_CPU))
            continue;
        add_sample(export, &family, labels, cell->value * unit->factor);
        if (!level && (!recent->absence || recent->absence == ABSENT_NOT_COUNTED))
            add_sample(export, &coverage, labels, recent->absence ? 0 : recent->coverage);
    }
}

static void add_metric(struct table_export *export, const struct row *row)
{
    static const struct metric_family each = {
        "percore_metric", "gauge",
        "A metric of the last interval, in the unit that its name gives."};
    static const struct metric_family overall = {"percore_metric_overall", "gauge",
                                                 "The same over the counts of all measured CPUs."};
    const struct table *const table = export->last;
    const char *const own = labels_of_metric(&export->context, row);

    for (size_t column = 0; column <= table->column_count; column++)
        if (!cell_at(table, row, column)->absence)
            add_sample(export, &each, labels_of_column(&export->context, own, row, column),
                       cell_at(table, row, column)->value);
    if (!row->stats[STAT_TOTAL].absence)
        add_sample(export, &overall, own, row->stats[STAT_TOTAL].value);
}

/* The first metric of a table by key is an amount, so it also makes a counter. */
static void add_amounts_of_keys(struct table_export *export)
{
    static const struct metric_family cpu_time = {"percore_cpu_seconds_total", "counter",
                                                  "CPU time of a command, cgroup or function."};
    static const struct metric_family interrupts = {"percore_interrupts_total", "counter",
                                                    "Interrupts or softirqs of a source."};
    const struct table *const table = export->whole;
    const struct row *const row = &table->rows[ROW_METRIC][0];

    for (size_t i = 0; i < table->column_count; i++)
        if (!row->cells[i].absence)
            add_sample(export, table->by == BY_IRQ ? &interrupts : &cpu_time,
                       labels_of_column(&export->context, "", row, i), row->cells[i].value);
}

static void add_tables(struct exposition *exposition, const struct table *whole,
                       const struct table *last, bool has_gains)
{
    static const struct metric_family info = {"percore_info", "gauge",
                                              "What is measured; always 1."};
    static const struct metric_family seconds = {
        "percore_measured_seconds_total", "counter",
        "Time from the start to the sample of these counts."};
    static const struct metric_family found = {
        "percore_finding", "gauge", "1 if a finding held for a CPU in the last interval."};
    struct table_export export = {
        .exposition = exposition, .whole = whole, .last = last, .has_gains = has_gains};

    export.context = label_context_new(&export.arena, last, &exposition->spellings);
    add_sample(&export, &info, labels_of_info(&export.context), 1);
    if (schema_has_time(whole->schema))
        add_sample(&export, &seconds, "", seconds_from_ns(whole->to_ns - whole->from_ns));
    if (by_is_key(last->by) && !by_is_file(last->by))
        add_amounts_of_keys(&export);
    for (size_t i = 0; i < last->row_count[ROW_EVENT]; i++)
        add_event(&export, i);
    for (size_t i = 0; i < last->row_count[ROW_METRIC]; i++)
        add_metric(&export, &last->rows[ROW_METRIC][i]);
    for (size_t n = 0; n < last->finding_count; n++) {
        const struct finding *const it = &last->findings[n];

        for (size_t i = 0; i < it->cpus.count; i++)
            add_sample(&export, &found,
                       labels_of_finding(&export.context, it->kind, it->cpus.cpus[i]), 1);
    }
    arena_free(&export.arena);
}

void exposition_add(struct exposition *exposition, const struct table *whole,
                    const struct table *last)
{
    add_tables(exposition, whole, last, false);
}

void exposition_add_gains(struct exposition *exposition, const struct table *last)
{
    const char *series;
    json_t *gained_s;
    void *next;

    exposition->now_s = seconds_from_ns(last->to_ns);
    add_tables(exposition, last, last, true);
    json_object_foreach_safe(exposition->gained_s, next, series, gained_s) {
        if (exposition->now_s - json_real_value(gained_s) > KEY_MEMORY_S) {
            json_object_del(exposition->highest, series);
            json_object_del(exposition->gained_s, series);
        }
    }
}

void exposition_write(struct exposition *exposition, FILE *stream)
{
    const char *head, *series;
    json_t *samples, *sample;

    json_object_foreach(exposition->families, head, samples) {
        fputs(head, stream);
        json_object_foreach(samples, series, sample) {
            const double value = json_real_value(sample);

            fprintf(stream,
                    value == trunc(value) && fabs(value) < 0x1p64 ? "%s %.0f\n" : "%s %.15g\n",
                    series, value);
        }
    }
    json_object_clear(exposition->families);
}

void prometheus_write_table(const struct page *page)
{
    *page->state = *page->state ?: exposition_new();
    exposition_add(*page->state, page->table, page->table);
}

void prometheus_finish(void *exposition, FILE *stream)
{
    exposition_write(exposition, stream);
    exposition_free(exposition);
}
