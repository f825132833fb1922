#include "stored_tables.h"

#include <string.h>

#include "cli/run/measure.h"
#include "percore/metric/pooling/pooling.h"

static bool is_named(struct name_list names, const struct table *table)
{
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.names[i], table->group->group->name) == 0)
            return true;
    return false;
}

static bool has_named_groups(const struct options *options, const struct stored_run *run)
{
    for (size_t i = 0; i < options->group_names.count; i++) {
        size_t table = 0;

        while (table < run->table_count &&
               !is_named((struct name_list){&options->group_names.names[i], 1}, run->tables[table]))
            table++;
        if (table == run->table_count)
            return false;
    }
    return true;
}

static bool has_columns(const struct options *options, const struct table *table,
                        enum table_use use)
{
    const bool needs_fold = options->by_named && !(use == USE_TOTALS && by_is_file(options->by));

    if (options->region &&
        !(table->region ? strcmp(table->region, options->region) == 0 : table->by == BY_REGION))
        return false;
    return !needs_fold || table->by == options->by;
}

/* Intervals are added up to a whole run, unless they are of keys or go from JSON to JSON. */
static bool has_window(const struct options *options, const struct store_settings *settings,
                       const struct stored_run *run, enum table_use use)
{
    if (run->type != REPORT_INTERVAL)
        return !store_has_window(settings);
    if (use != USE_TABLES || options->limits.count || settings->from_time_of_day ||
        settings->to_time_of_day)
        return false;
    return (options->timeline && !measuring_has_overview(options)) || run->tables[0]->keys ||
           (options->format == FORMAT_JSON && !store_has_window(settings));
}

bool stored_tables_serve(const struct options *options, const struct store *store,
                         enum table_use use)
{
    const struct store_settings *const settings = &store->settings;

    /* A command's rows are matched with the baseline's by name, whatever events it is given. */
    if (options->run_commands.count && store->stored_run_count &&
        store->stored_runs->tables[0]->region)
        return has_columns(options, store->stored_runs->tables[0], use);

    bool serves = use != USE_HISTORY && store->stored_run_count && !settings->custom &&
                  !settings->metric_names.count && !settings->level;

    for (size_t i = 0; serves && i < store->stored_run_count; i++) {
        const struct stored_run *const run = &store->stored_runs[i];

        serves = has_named_groups(options, run) && has_columns(options, run->tables[0], use) &&
                 has_window(options, settings, run, use);
    }
    return serves;
}

static size_t column_of_region(const struct table *table, const char *region)
{
    size_t column = 0;

    while (column < table->column_count &&
           strcmp(table->columns[column].key->region ?: "", region) != 0)
        column++;
    return column;
}

struct table_list stored_tables_choose(struct arena *arena, const struct options *options,
                                       const struct store *store, const struct stored_run *run)
{
    const struct store_settings *const settings = &store->settings;
    struct table_list list = {0};

    for (size_t i = 0; i < run->table_count; i++) {
        struct table *table = run->tables[i];
        const uint64_t middle_ns = table->from_ns + (table->to_ns - table->from_ns) / 2;

        if ((options->group_names.count && !is_named(options->group_names, table)) ||
            middle_ns < settings->from_ns || (settings->to_ns && middle_ns > settings->to_ns))
            continue;
        if (options->region && !table->region && table->by == BY_REGION)
            table = table_of_one_region(arena, table, column_of_region(table, options->region),
                                        options->region);
        *ARENA_PUSH(arena, list.tables, list.count) = table;
    }
    return list;
}
