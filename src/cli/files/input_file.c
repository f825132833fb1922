#include "input_file.h"

#include <unistd.h>

#include "cli/options/breakdown.h"
#include "overwrite.h"
#include "percore/import/formats.h"

static bool check_breakdown(const struct options *options, const struct store *store,
                            const struct history *history, struct error *error)
{
    const struct schema *const schema = history_schema_at(history, HISTORY_LATEST);
    struct breakdown_store *const breakdowns = history->breakdowns;

    if (breakdowns && breakdowns->newest_ns(breakdowns, key_breakdown_kind(options->by)))
        return breakdown_check_sort(options, schema, error);
    return error_set(error, STATUS_BAD_INPUT, "--by %s: %s has no breakdown by %s; %s",
                     by_names[options->by], store->name, by_names[options->by],
                     schema->origin ? "only percore's own recordings have one"
                     : options->by == BY_FUNCTION
                         ? "record with --functions"
                         : "it was recorded with --no-tasks or --passive, by an older percore, or "
                           "where none could be had");
}

/* Fails if the file cannot be split as --by asks. The default, by CPU, means the finest it has. */
static bool check_by(const struct options *options, const struct store *store, struct error *error)
{
    const enum by by = options->by;

    if (by_is_key(by))
        return check_breakdown(options, store, store->runs[0].history, error);
    for (size_t i = 0; by != BY_CPU && i < store->run_count; i++) {
        const struct origin *const origin = history_schema_at(store->runs[i].history, 0)->origin;

        if (origin && !origin->supports_by[by])
            return error_set(error, STATUS_BAD_INPUT,
                             "--by %s: %s does not tell which %s each value belongs to",
                             by_names[by], store->name, by_names[by]);
    }
    return true;
}

struct store *input_file_open(const struct options *options, const char *path, struct error *error)
{
    struct store_settings settings = options->store;

    settings.text_formats = import_formats;
    settings.group_names = options->group_names;
    settings.custom = options->custom;
    settings.level = options->monitor.level;
    settings.metric_names = options->monitor.metric_names;
    settings.events_dir = options->monitor.events_dir;

    struct store *const store =
        overwrite_check_input(options, path, error) ? store_open(path, &settings, error) : NULL;

    if (!store || check_by(options, store, error))
        return store;
    store_close(store);
    return NULL;
}

struct store *input_file_open_operand(const struct options *options, struct error *error)
{
    char *const *const paths = options->operands;

    if (paths[0] && paths[1])
        error_set(error, STATUS_BAD_INPUT, "unexpected '%s'; give one file", paths[1]);
    else if (!paths[0] && isatty(STDIN_FILENO))
        error_set(error, STATUS_BAD_INPUT, "give a file, or - for standard input");
    else
        return input_file_open(options, paths[0] ?: "-", error);
    return NULL;
}
