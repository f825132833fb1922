#include "input_file.h"

#include <string.h>
#include <unistd.h>

#include "cli/files/overwrite.h"
#include "cli/options/breakdown.h"
#include "cli/run/regions.h"
#include "cli/run/repetition.h"
#include "percore/import/formats.h"

static const char *why_no_breakdown(const struct store *store, enum by by)
{
    if (!store->recordings)
        return "only percore's own recordings have one";
    if (by == BY_REGION)
        return "its command used no marker, or it was recorded with --no-tasks or --passive";
    return by == BY_FUNCTION ? "record with --functions"
                             : "it was recorded with --no-tasks or --passive, by an older percore, "
                               "or where none could be had";
}

static bool fail_without_breakdown(const struct options *options, const struct store *store,
                                   struct error *error)
{
    const enum by by = breakdown_source(options);
    const char *const option =
        options->region ? "--region" : arena_printf(options->arena, "--by %s", by_names[by]);

    if (store->stored_run_count)
        return error_set(
            error, STATUS_BAD_INPUT,
            "%s: %s holds tables by %s, which can only be shown as they are; a recording "
            "has every fold, group and window",
            option, store->name, by_names[store->stored_runs->tables[0]->by]);
    return error_set(error, STATUS_BAD_INPUT, "%s: %s has no breakdown by %s; %s", option,
                     store->name, by_names[by], why_no_breakdown(store, by));
}

static bool check_breakdown(const struct options *options, const struct store *store,
                            struct error *error)
{
    const struct history *const history = store->runs[0].history;
    struct breakdown_store *const breakdowns = history->breakdowns;

    if (!breakdowns ||
        !breakdowns->newest_ns(breakdowns, key_breakdown_kind(breakdown_source(options))))
        return fail_without_breakdown(options, store, error);
    /* One rank of a job need not have the region. */
    return options->merges ||
           (breakdown_check_sort(options, history_schema_at(history, HISTORY_LATEST), error) &&
            regions_check(options, history, store->name, STATUS_BAD_INPUT, error));
}

/* Fails if the file cannot be split as --by asks. The default, by CPU, means the finest it has. */
static bool check_by(const struct options *options, const struct store *store, struct error *error)
{
    const enum by by = breakdown_source(options);

    if (by_is_file(by))
        return true;
    if (by_is_key(by))
        return check_breakdown(options, store, error);
    for (size_t i = 0; by != BY_CPU && i < store->run_count; i++) {
        const struct origin *const origin = history_schema_at(store->runs[i].history, 0)->origin;

        if (origin && !origin->supports_by[by])
            return error_set(error, STATUS_BAD_INPUT,
                             "--by %s: %s does not tell which %s each value belongs to",
                             by_names[by], store->name, by_names[by]);
    }
    return true;
}

struct store *input_file_open(const struct options *options, const char *path, enum table_use use,
                              struct error *error)
{
    struct store_settings settings = options->store;

    settings.text_formats = import_formats;
    settings.group_names = options->group_names;
    settings.custom = options->custom;
    settings.level = options->monitor.level;
    settings.metric_names = options->monitor.metric_names;
    settings.events_dir = options->monitor.events_dir;
    settings.accepts_tables = true;

    struct store *const store =
        overwrite_check_input(options, path, error) ? store_open(path, &settings, error) : NULL;

    if (!store || stored_tables_serve(options, store, use) ||
        (store_make_runs(store, error) && check_by(options, store, error)))
        return store;
    store_close(store);
    return NULL;
}

struct store *input_file_open_operand(const struct options *options, enum table_use use,
                                      struct error *error)
{
    char *const *const paths = options->operands;

    if (paths[0] && paths[1])
        error_set(error, STATUS_BAD_INPUT,
                  "unexpected '%s'; give one file, or merge several with 'percore report'",
                  paths[1]);
    else if (!paths[0] && isatty(STDIN_FILENO))
        error_set(error, STATUS_BAD_INPUT, "give a file, or - for standard input");
    else
        return input_file_open(options, paths[0] ?: "-", use, error);
    return NULL;
}

static bool has_same_words(char *const *a, char *const *b)
{
    while (*a && *b && strcmp(*a, *b) == 0)
        a++, b++;
    return !*a && !*b;
}

/* The JSON of -r has each run, and then their means. */
static bool is_stored_repetition(const struct store *store)
{
    for (size_t i = 0; i + 1 < store->stored_run_count; i++)
        if (store->stored_runs[i].type != REPORT_RUN)
            return false;
    return store->run_count > 1 && store->stored_run_count > 1;
}

bool input_file_is_repetition(const struct store *store)
{
    if (store->recording_count < 2)
        return is_stored_repetition(store);
    const struct schema *const first = history_schema_at(store->runs[0].history, HISTORY_LATEST);

    for (size_t i = 1; i < store->run_count; i++) {
        const struct schema *const it = history_schema_at(store->runs[i].history, HISTORY_LATEST);

        if (!first->command || !it->command || !has_same_words(first->command, it->command) ||
            it->group_count != first->group_count || it->scope != first->scope ||
            it->mode != first->mode || strcmp(it->machine->host, first->machine->host) != 0 ||
            (it->rank && first->rank && it->rank->number != first->rank->number))
            return false;
        for (size_t j = 0; j < first->group_count; j++)
            if (strcmp(it->groups[j].group->name, first->groups[j].group->name) != 0)
                return false;
    }
    return true;
}

static bool visit_means(const struct store *store, const struct key_table_request *request,
                        run_visitor *visit, void *context)
{
    struct arena arena = {0};
    struct repetition repetition = {*request, .keys.arena = &arena};

    for (size_t i = 0; i < store->run_count; i++)
        repetition_add(&repetition, store->runs[i].history, false);
    const struct table_list means = repetition_means(&repetition, &arena, store->runs[0].history);
    const bool goes_on = visit(store->runs[0].label, &means, context);

    arena_free(&arena);
    return goes_on;
}

/* A stored run is wanted as its single runs, or as their means. */
static bool is_wanted(const struct store *store, size_t index, bool as_means)
{
    const struct stored_run *const run = &store->stored_runs[index];

    if (!as_means || run->type != REPORT_RUN)
        return as_means || !run->repeats_runs;
    while (++index < store->stored_run_count && store->stored_runs[index].type == REPORT_RUN)
        continue;
    return index == store->stored_run_count || !store->stored_runs[index].repeats_runs;
}

bool input_file_each_run(const struct options *options, const struct store *store,
                         const struct key_table_request *request, bool as_means, run_visitor *visit,
                         void *context)
{
    bool goes_on = true;

    if (as_means && input_file_is_repetition(store))
        return visit_means(store, request, visit, context);
    for (size_t i = 0; goes_on && i < (store->run_count ?: store->stored_run_count); i++) {
        if (!store->run_count && !is_wanted(store, i, as_means))
            continue;
        struct arena arena = {0};
        const struct table_list tables =
            store->run_count ? tables_of_run(&arena, store->runs[i].history, request)
                             : stored_tables_choose(&arena, options, store, &store->stored_runs[i]);

        goes_on = visit(store->run_count ? store->runs[i].label : store->stored_runs[i].label,
                        &tables, context);
        arena_free(&arena);
    }
    return goes_on;
}
