#include "tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"
#include "percore/metric/table.h"
#include "percore/report/csv.h"
#include "percore/report/grid.h"

enum {
    RULE_CELLS = 80,
    STAT_COLUMNS = 4,
    MOST_TABLES = 4,
};

#define NO_VALUE "-"

struct titled_grid {
    const char *title;
    struct grid grid;
};

void likwid_write_rule(FILE *stream)
{
    for (int i = 0; i < RULE_CELLS; i++)
        fputc('-', stream);
    fputc('\n', stream);
}

static const char *format_clock(struct arena *arena, const struct likwid_output *output, bool exact)
{
    if (isnan(output->clock_hz))
        return NO_VALUE;
    return exact ? arena_printf(arena, "%.14g GHz", output->clock_hz / 1e9)
                 : arena_printf(arena, "%.2f GHz", output->clock_hz / 1e9);
}

void likwid_write_banner(const struct likwid_output *output)
{
    struct arena arena = {0};

    likwid_write_rule(output->stream);
    fprintf(output->stream, "CPU name:\t%s\nCPU type:\t%s\nCPU clock:\t%s\n",
            text_printable(&arena, output->cpu_name), text_printable(&arena, output->cpu_type),
            format_clock(&arena, output, false));
    arena_free(&arena);
}

static void add_value(struct grid *grid, double value)
{
    if (isnan(value))
        grid_add_text(grid, NO_VALUE);
    else
        grid_add_number(grid, value);
}

static struct grid start_grid(struct arena *arena, enum row_kind kind, size_t value_columns)
{
    const size_t label_count = kind == ROW_EVENT ? 2 : 1;
    struct grid grid = {arena, label_count + value_columns, .label_count = label_count};

    grid_add_row(&grid, "");
    grid_add_text(&grid, kind == ROW_EVENT ? "Event" : "Metric");
    if (kind == ROW_EVENT)
        grid_add_text(&grid, "Counter");
    return grid;
}

static void add_runtime_row(struct grid *grid, const struct likwid_totals *totals)
{
    grid_add_row(grid, "");
    grid_add_text(grid, "Runtime (RDTSC) [s]");
    grid_add_text(grid, "TSC");
    for (size_t column = 0; column < totals->cpus.count; column++)
        grid_add_number_text(grid, arena_printf(grid->arena, "%e", likwid_seconds(totals, column)));
}

static struct grid build_values(struct arena *arena, const struct likwid_totals *totals,
                                enum row_kind kind)
{
    const struct bound_group *const group = totals->group;
    const size_t row_count = kind == ROW_EVENT ? group->shown_event_count : group->metric_count;
    struct grid grid = start_grid(arena, kind, totals->cpus.count);

    for (size_t column = 0; column < totals->cpus.count; column++)
        grid_add_text(&grid, arena_printf(arena, "HWThread %u", totals->cpus.cpus[column]));
    if (!group->metric_count)
        add_runtime_row(&grid, totals);
    for (size_t row = 0; row < row_count; row++) {
        grid_add_row(&grid, "");
        grid_add_text(&grid,
                      kind == ROW_EVENT ? group->events[row].name : group->metrics[row].name);
        if (kind == ROW_EVENT)
            grid_add_text(&grid, group->events[row].counter);
        for (size_t column = 0; column < totals->cpus.count; column++)
            add_value(&grid,
                      (kind == ROW_EVENT ? likwid_event : likwid_metric)(totals, row, column));
    }
    return grid;
}

/* Adds Sum, Min, Max and Avg. Like LIKWID it uses the rounded cells, but it skips empty ones. */
static void add_stats(struct grid *grid, const struct grid_cell *cells, size_t count)
{
    double sum = 0, least = NAN, most = NAN, valid = 0;

    for (const struct grid_cell *cell = cells; cell < cells + count; cell++) {
        if (!cell->is_number)
            continue;

        const double value = strtod(cell->text, NULL);

        sum += value;
        least = fmin(least, value);
        most = fmax(most, value);
        valid++;
    }
    add_value(grid, valid > 0 ? sum : NAN);
    add_value(grid, least);
    add_value(grid, most);
    add_value(grid, valid > 0 ? sum / valid : NAN);
}

static struct grid build_stats(const struct grid *values, enum row_kind kind)
{
    static const char *const titles[STAT_COLUMNS] = {"Sum", "Min", "Max", "Avg"};
    const size_t labels = values->label_count;
    struct grid grid = start_grid(values->arena, kind, STAT_COLUMNS);

    for (size_t i = 0; i < STAT_COLUMNS; i++)
        grid_add_text(&grid, titles[i]);
    for (size_t i = 1; i < values->row_count; i++) {
        const struct grid_cell *const cells = values->rows[i].cells;

        grid_add_row(&grid, "");
        grid_add_text(&grid, arena_printf(grid.arena, "%s STAT", cells[0].text));
        if (kind == ROW_EVENT)
            grid_add_text(&grid, cells[1].text);
        add_stats(&grid, cells + labels, values->column_count - labels);
    }
    return grid;
}

static struct grid build_region_info(struct arena *arena, const struct likwid_totals *totals)
{
    struct grid grid = {arena, 1 + totals->cpus.count, .label_count = 1};

    grid_add_row(&grid, "");
    grid_add_text(&grid, "Region Info");
    for (size_t column = 0; column < totals->cpus.count; column++)
        grid_add_text(&grid, arena_printf(arena, "HWThread %u", totals->cpus.cpus[column]));
    grid_add_row(&grid, "");
    grid_add_text(&grid, "RDTSC Runtime [s]");
    for (size_t column = 0; column < totals->cpus.count; column++)
        grid_add_number_text(&grid, arena_printf(arena, "%.6f", totals->calls[column].seconds));
    grid_add_row(&grid, "");
    grid_add_text(&grid, "call count");
    for (size_t column = 0; column < totals->cpus.count; column++)
        grid_add_number(&grid, (double)totals->calls[column].count);
    return grid;
}

static void end_line(FILE *stream, size_t fields, size_t widest)
{
    for (; fields < widest; fields++)
        fputc(',', stream);
    fputc('\n', stream);
}

static void write_csv_grid(const struct grid *grid, size_t widest, FILE *stream)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++) {
        for (size_t i = 0; i < grid->column_count; i++)
            fprintf(stream, "%s%s", i ? "," : "",
                    i < grid->label_count ? csv_quote(grid->arena, row->cells[i].text)
                                          : row->cells[i].text);
        end_line(stream, grid->column_count, widest);
    }
}

static void write_csv_tables(const struct likwid_output *output, const struct likwid_totals *totals,
                             const struct titled_grid *tables, size_t count)
{
    struct arena *const arena = tables->grid.arena;
    const char *const info[][2] = {
        {"CPU name:", output->cpu_name},
        {"CPU type:", output->cpu_type},
        {"CPU clock:", format_clock(arena, output, true)},
    };
    /* LIKWID pads the lines of a region as if it had run on all CPUs. */
    size_t widest = totals->measured_count > 1 ? 2 + MAX(totals->measured_count, STAT_COLUMNS) : 0;

    for (size_t i = 0; i < count; i++)
        widest = MAX(widest, tables[i].grid.column_count);
    fprintf(output->stream, "STRUCT,Info,%zu", COUNT_OF(info));
    end_line(output->stream, 3, widest);
    for (size_t i = 0; i < COUNT_OF(info); i++) {
        fprintf(output->stream, "%s,%s", info[i][0],
                strcmp(info[i][1], NO_VALUE) == 0 ? NO_VALUE : csv_quote(arena, info[i][1]));
        end_line(output->stream, 2, widest);
    }
    for (size_t i = 0; i < count; i++) {
        fputs("TABLE,", output->stream);
        if (totals->region)
            fprintf(output->stream, "%s,",
                    csv_quote(arena, arena_printf(arena, "Region %s", totals->region)));
        fprintf(output->stream, "Group %zu %s,%s,%zu", totals->number, tables[i].title,
                csv_quote(arena, totals->group->group->name), tables[i].grid.row_count - 1);
        end_line(output->stream, totals->region ? 5 : 4, widest);
        if (totals->region && i == 0) {
            const struct grid calls = build_region_info(arena, totals);

            write_csv_grid(&calls, widest, output->stream);
        }
        write_csv_grid(&tables[i].grid, widest, output->stream);
    }
}

void likwid_write_tables(const struct likwid_output *output, const struct likwid_totals *totals)
{
    static const char *const titles[ROW_KIND_COUNT][2] = {{"Raw", "Raw STAT"},
                                                          {"Metric", "Metric STAT"}};
    struct titled_grid tables[MOST_TABLES];
    struct arena arena = {0};
    size_t count = 0;

    for (enum row_kind kind = ROW_EVENT; kind < ROW_KIND_COUNT; kind++) {
        if (kind == ROW_METRIC && !totals->group->metric_count)
            break;

        const struct grid values = build_values(&arena, totals, kind);

        tables[count++] = (struct titled_grid){titles[kind][0], values};
        if (output->stats || totals->cpus.count > 1)
            tables[count++] = (struct titled_grid){titles[kind][1], build_stats(&values, kind)};
    }
    if (output->csv) {
        write_csv_tables(output, totals, tables, count);
    } else {
        if (totals->region)
            fprintf(output->stream, "Region %s, ", text_printable(&arena, totals->region));
        fprintf(output->stream, "Group %zu: %s\n", totals->number,
                text_printable(&arena, totals->group->group->name));
        if (totals->region) {
            const struct grid calls = build_region_info(&arena, totals);

            grid_write_boxes(&calls, 0, output->stream);
            fputc('\n', output->stream);
        }
        for (size_t i = 0; i < count; i++) {
            grid_write_boxes(&tables[i].grid, 0, output->stream);
            fputc('\n', output->stream);
        }
    }
    arena_free(&arena);
}

static size_t row_count(const struct bound_group *group)
{
    return group->metric_count ?: group->shown_event_count;
}

void likwid_write_timeline_head(const struct likwid_output *output,
                                const struct likwid_totals *all_totals, size_t count, bool to_file)
{
    const char *const between = !to_file ? "|" : output->csv ? "," : " ";
    struct arena arena = {0};

    fprintf(output->stream, "# HWThreads%s", to_file ? between : ": ");
    for (size_t i = 0; i < all_totals->cpus.count; i++)
        fprintf(output->stream, "%s%u", i ? between : "", all_totals->cpus.cpus[i]);
    for (const struct likwid_totals *totals = all_totals; totals < all_totals + count; totals++) {
        const struct bound_group *const group = totals->group;

        fprintf(output->stream, "\n# GID%s%s%sCpuCount%sTotal runtime [s]", between,
                group->metric_count ? "MetricsCount" : "EventCount", between, between);
        for (size_t i = 0; i < row_count(group); i++)
            fprintf(
                output->stream, "%s%s", between,
                (*between == ',' ? csv_quote : text_printable)(
                    &arena, group->metric_count ? group->metrics[i].name : group->events[i].name));
    }
    fputc('\n', output->stream);
    arena_free(&arena);
}

/* Writes a number as Lua prints a float, since likwid-perfctr is written in Lua. */
static void write_value(FILE *stream, char between, double value)
{
    char text[32] = "-";

    if (!isnan(value))
        snprintf(text, sizeof(text), "%.14g", value);
    fprintf(stream, "%c%s%s", between, text, isnan(value) || strpbrk(text, ".e") ? "" : ".0");
}

void likwid_write_interval(FILE *stream, bool csv, const struct likwid_totals *totals, double end_s)
{
    const struct bound_group *const group = totals->group;
    const char between = csv ? ',' : ' ';

    fprintf(stream, "%zu%c%zu%c%zu", totals->number, between, row_count(group), between,
            totals->cpus.count);
    write_value(stream, between, end_s);
    for (size_t row = 0; row < row_count(group); row++)
        for (size_t column = 0; column < totals->cpus.count; column++)
            write_value(stream, between,
                        (group->metric_count ? likwid_metric : likwid_event)(totals, row, column));
    fputc('\n', stream);
}
