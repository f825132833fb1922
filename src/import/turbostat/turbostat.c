/* Imports turbostat. Each of its columns becomes a metric, and its summary row gives the Totals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/builder/formulas.h"
#include "no_ids.h"

static bool is_heading(struct import *import)
{
    return turbostat_read_heading(import, &import->scratch).count;
}

/* The file does not tell when the first interval began. It is taken to be as long as the second. */
static void set_times(const struct turbostat_run *run)
{
    struct run_builder *const builder = run->builder;

    if (builder->interval_count == 1)
        run_builder_set_end(builder, 0, run->command_s);
    if (run->time_count < 2 || run->time_count != builder->interval_count)
        return;
    builder->start_unix_s = 2 * run->times_s[0] - run->times_s[1];
    for (size_t i = 0; i < run->time_count; i++)
        run_builder_set_end(builder, i,
                            round((run->times_s[i] - builder->start_unix_s) * 1e6) / 1e6);
}

/* Whether the ids of a core come again after those of another core. */
static bool do_cores_recur(struct run_builder *builder)
{
    struct name_index seen = {0};
    const char *before = "";

    for (size_t i = 0; i < builder->column_count; i++) {
        struct import_column *const cpu = builder->columns[i];
        const char *const key =
            arena_printf(&builder->arena, "%u %u %u", cpu->socket, cpu->die, cpu->core);

        if (cpu == builder->total || strcmp(key, before) == 0)
            continue;
        if (name_index_find(&seen, key))
            return true;
        *name_index_slot(&builder->arena, &seen, key) = cpu;
        before = key;
    }
    return false;
}

/* turbostat prints the value of a core or package only in its first row, which shows the domain. */
static enum domain domain_of(const struct run_builder *builder, const struct import_event *event)
{
    const struct import_column *before = NULL;
    bool of_cpu = true, of_core = builder->supports_by[BY_CORE];
    bool of_package = builder->supports_by[BY_SOCKET];

    for (size_t i = 0; i < builder->column_count; i++) {
        const struct import_column *const cpu = builder->columns[i];
        const bool has_value = import_event_has_column(event, cpu);
        const bool starts_package = !before || before->socket != cpu->socket;
        const bool starts_core =
            starts_package || before->die != cpu->die || before->core != cpu->core;

        if (cpu == builder->total)
            continue;
        of_cpu &= has_value;
        of_core &= has_value == starts_core;
        of_package &= has_value == starts_package;
        before = cpu;
    }
    if (of_cpu)
        return DOMAIN_CPU;
    return of_package ? DOMAIN_PACKAGE : of_core ? DOMAIN_CORE : DOMAIN_CPU;
}

static void finish_run(struct turbostat_run *run)
{
    struct run_builder *const builder = run->builder;

    if (!builder)
        return;
    set_times(run);
    /* If there are only summaries, they are the one column. */
    if (builder->total && builder->column_count == 1) {
        builder->total->name = "all";
        builder->total = NULL;
        builder->finest = BY_ALL;
    }
    /* If cores recur, a column such as Package or Node is hidden, so the ids name no real core. */
    if (do_cores_recur(builder)) {
        builder->supports_by[BY_CORE] = false;
        builder->supports_by[BY_SOCKET] = run->heading.has[ROLE_PACKAGE];
    }
    for (size_t i = 0; i < builder->group->event_count; i++)
        builder->group->events[i]->domain = domain_of(builder, builder->group->events[i]);
    if (run->heading.has[ROLE_CPU]) {
        run_builder_add_evidence(builder, "Busy [%]", "first({Busy%},{%Busy})");
        run_builder_add_evidence(builder, "Clock [MHz]", "Bzy_MHz");
        run_builder_add_evidence(builder, "Nominal clock [MHz]", "TSC_MHz");
    }
    free(run->times_s);
    run_builder_finish(builder);
    *run = (struct turbostat_run){.import = run->import, .next_command_s = run->next_command_s};
}

static void start_run(struct turbostat_run *run)
{
    finish_run(run);
    run->builder = run_builder_new(run->import);
    run->builder->scope = SCOPE_SYSTEM;
    run->builder->mode = MODE_ALL;
    run_builder_use_group(run->builder, "TURBOSTAT");
    run->command_s = run->next_command_s;
    run->next_command_s = 0;
    run->heading = turbostat_read_heading(run->import, &run->builder->arena);
    turbostat_describe_columns(&run->heading);
    if (!run->heading.id_count)
        run->rows_of_interval = turbostat_count_rows_of_interval(run);
}

static bool continues_run(const struct turbostat_run *run, struct turbostat_heading heading)
{
    const char *const label = run->import->label;

    if (heading.count != run->heading.count || run->command_s > 0 || run->next_command_s > 0 ||
        (label && strcmp(label, run->builder->label) != 0))
        return false;
    for (size_t i = 0; i < heading.count; i++)
        if (strcasecmp(heading.columns[i].title, run->heading.columns[i].title) != 0)
            return false;
    /* --Summary prints its heading only once, so a heading after several rows starts a new run. */
    return run->heading.id_count ||
           ((run->rows_of_interval > 1 || run->rows_under_heading <= 1) &&
            turbostat_count_rows_of_interval(run) == run->rows_of_interval);
}

/* Reads how long a command took: "1.03 sec", above the table or, in old versions, below it. */
static bool read_duration(struct turbostat_run *run)
{
    const char *const line = run->import->line;
    char *unit;
    const double seconds = strtod(line, &unit);

    if (strcmp(unit, " sec") != 0 || !(seconds > 0) || !strchr(line, '.'))
        return false;
    if (run->builder && run->builder->interval_count == 1 && run->command_s == 0)
        run->command_s = seconds;
    else
        run->next_command_s = seconds;
    return true;
}

static void read_table_line(struct turbostat_run *run, struct import *import)
{
    const struct turbostat_heading heading = turbostat_read_heading(import, &import->scratch);

    if (heading.count) {
        if (!continues_run(run, heading))
            start_run(run);
        run->rows_under_heading = 0;
    } else if (run->builder) {
        turbostat_read_row(run);
    } else if (import_is_row_of_numbers(
                   import_split(import, import->line, import_separator(import->line) ?: ' '))) {
        import_note(import, "this row has no heading above it, and is left out");
    }
}

static void read_tables(struct import *import)
{
    struct turbostat_run run = {.import = import};

    while (import_next_line(import)) {
        if (text_starts_with(import->line, "turbostat v"))
            finish_run(&run);
        else if (*import->line && !read_duration(&run))
            read_table_line(&run, import);
    }
    finish_run(&run);
}

IMPORT_FORMAT(turbostat_format, "turbostat", is_heading, read_tables);
