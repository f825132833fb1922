#include "baseline_settings.h"

#include <string.h>

#include "cli/input/input_file.h"
#include "percore/base/note.h"
#include "percore/base/text.h"
#include "percore/catalog/metrics/group.h"
#include "percore/group/tree.h"
#include "percore/metric/pooling/pooling.h"

struct adoption {
    struct options *options;
    struct error *error;
};

static void append(struct arena *arena, struct name_list *list, const char *name)
{
    *ARENA_PUSH(arena, list->names, list->count) = arena_strdup(arena, name);
}

/* Each event of -e has a metric "EVENT [/s]". Any other is one of --metric. */
static bool adopt_custom(struct options *options, const struct table *table, struct error *error)
{
    struct arena *const arena = options->arena;
    const struct row_pooling *const pooling = table_pooling(arena, table, ROW_METRIC);
    bool is_valid = true;

    options->custom = options->custom ?: group_custom(arena);
    for (size_t i = table_leading_metrics(table); is_valid && i < table->row_count[ROW_METRIC];
         i++) {
        const struct row *const metric = &table->rows[ROW_METRIC][i];
        size_t event = 0;

        while (event < table->row_count[ROW_EVENT] &&
               strcmp(metric->name,
                      arena_printf(arena, "%s [/s]", table->rows[ROW_EVENT][event].name)) != 0)
            event++;
        if (event < table->row_count[ROW_EVENT])
            is_valid =
                group_add_events(arena, options->custom,
                                 arena_strdup(arena, table->rows[ROW_EVENT][event].name), error);
        else if (pooling[i].formula)
            is_valid = group_add_metric(
                arena, options->custom,
                arena_printf(arena, "%s=%s", metric->name, pooling[i].formula), error);
    }
    return is_valid;
}

static bool adopt_group(struct options *options, const struct table *table, struct error *error)
{
    const struct group *const group = table->group->group;

    if (group->custom)
        return adopt_custom(options, table, error);
    if (strcmp(group->name, VENDOR_METRICS_GROUP) == 0) {
        for (size_t i = table_leading_metrics(table); i < table->row_count[ROW_METRIC]; i++)
            append(options->arena, &options->monitor.metric_names, table->rows[ROW_METRIC][i].name);
        return true;
    }
    append(options->arena, &options->group_names, group->name);
    if (tree_depth(group) > 1)
        options->monitor.level = tree_depth(group);
    return catalog_find_group(options->arena, group->name, error) != NULL;
}

static bool is_without_shell(char *const *command)
{
    return command && command[0] &&
           !(strcmp(command[0], "sh") == 0 && strcmp(command[1] ?: "", "-c") == 0);
}

static bool adopt_run(const char *label, const struct table_list *run, void *context)
{
    const struct adoption *const adoption = context;
    struct options *const options = adoption->options;
    struct monitor_settings *const settings = &options->monitor;
    const bool has_groups =
        options->group_names.count || options->custom || settings->metric_names.count;
    const struct table *const first = run->count ? run->tables[0] : NULL;

    (void)label;
    if (!first || first->schema->origin)
        return false;
    if (first->schema->scope == SCOPE_SYSTEM && !settings->scope_named) {
        settings->scope = SCOPE_SYSTEM;
        settings->scope_named = true;
    }
    if (first->schema->mode != MODE_ALL && first->schema->mode != MODE_UNKNOWN &&
        !settings->mode_named) {
        settings->mode = first->schema->mode;
        settings->mode_named = true;
    }
    if (cpuset_count(&first->schema->pinned) && !settings->pin_expressions.count) {
        append(options->arena, &settings->pin_expressions,
               cpuset_format(options->arena, &first->schema->pinned));
        note("the commands get -C %s, as the baseline did", settings->pin_expressions.names[0]);
    }
    options->baseline_had_no_shell = is_without_shell(first->schema->command);
    if (first->region && !options->region)
        options->region = arena_strdup(options->arena, first->region);
    for (size_t i = 0; !has_groups && !adoption->error->status && i < run->count; i++)
        if (!adopt_group(options, run->tables[i], adoption->error))
            error_prefix(
                adoption->error,
                "the baseline's group cannot be counted again, so name it with -g or -e: ");
    return false;
}

bool baseline_settings_adopt(struct options *options, const struct store *store,
                             struct error *error)
{
    const struct options given = *options;
    struct adoption adoption = {options, error};

    *error = (struct error){0};
    if (store->stored_run_count)
        adopt_run("",
                  &(struct table_list){store->stored_runs->tables, store->stored_runs->table_count},
                  &adoption);
    else
        input_file_each_run(&given, store, &(struct key_table_request){.by = BY_ALL}, false,
                            adopt_run, &adoption);
    return !error->status;
}
