#include "compare.h"

#include <string.h>
#include <unistd.h>

#include "baseline_settings.h"
#include "cli/files/output.h"
#include "cli/input/input_file.h"
#include "cli/options/breakdown.h"
#include "cli/run/compared_hosts.h"
#include "cli/run/compared_keys.h"
#include "cli/run/regions.h"
#include "cli/run/repeated_runs.h"
#include "percore/base/file.h"
#include "percore/base/note.h"
#include "percore/metric/comparison.h"
#include "percore/report/report.h"
#include "percore/store/resolve.h"

#define SHELL_SYNTAX "\n!\"#$&'()*;<>?[\\]`{|}~"

enum {
    MOST_ADOPTED_RUNS = 100,
};

/* The things that are compared. Each input pools one or more runs. */
struct inputs {
    struct summary **summaries;
    size_t count;
    struct name_index by_label;
    struct error error; /* why a run could not be pooled */
};

static struct summary *add_input(struct arena *arena, struct inputs *inputs, const char *label)
{
    return *ARENA_PUSH(arena, inputs->summaries, inputs->count) = summary_new(arena, label);
}

static struct summary *find_input(struct arena *arena, struct inputs *inputs, const char *label)
{
    void **const slot = name_index_slot(arena, &inputs->by_label, label);

    if (!*slot)
        *slot = add_input(arena, inputs, label);
    return *slot;
}

static void pool_run(struct summary *summary, const struct table_list *run, const char *file_name,
                     struct error *error)
{
    if (run->count && !summary_check_alike(summary, run->tables[0]->schema->scope,
                                           run->tables[0]->schema->mode, error))
        error_prefix(error, "%s: a run cannot be pooled with those before it: ", file_name);
    else
        summary_add(summary, run->tables, run->count);
}

/* Runs are pooled both by label and by file. Files are compared only if all labels are equal. */
struct pools {
    struct inputs labels, files;
    struct name_index shown_names; /* from an event's name in any file to its shown name */
    struct name_index first_names; /* from an event's usual name to the first name seen */
    const struct options *options;
    const struct store *store; /* the file that is being read */
    struct summary *file;
    struct compared_hosts *hosts;
    struct error *error;
    size_t cpu_count; /* in the last run that counted all tasks on known CPUs */
};

/* Returns an event's usual name, less a ":u" or ":k" that only repeats the run's mode. */
static const char *usual_name(struct arena *arena, const char *name, enum mode mode)
{
    const char *const suffix = mode == MODE_USER ? ":u" : mode == MODE_KERNEL ? ":k" : NULL;
    const char *const colon = strrchr(name, ':');

    if (suffix && colon && strcmp(colon, suffix) == 0)
        name = arena_strndup(arena, name, (size_t)(colon - name));
    return store_usual_name(name);
}

static bool has_event(const struct table_list *run, const char *name)
{
    for (size_t i = 0; i < run->count; i++)
        for (size_t row = 0; row < run->tables[i]->row_count[ROW_EVENT]; row++)
            if (strcmp(run->tables[i]->rows[ROW_EVENT][row].name, name) == 0)
                return true;
    return false;
}

/* Renames each event to the synonym that was seen first, unless the run has both names. */
static void unite_synonyms(struct arena *arena, struct pools *pools, const struct table_list *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct table *const table = run->tables[i];

        for (size_t index = 0; index < table->row_count[ROW_EVENT]; index++) {
            struct row *const row = &table->rows[ROW_EVENT][index];
            void **const shown = name_index_slot(arena, &pools->shown_names, row->name);

            if (!*shown) {
                void **const first = name_index_slot(
                    arena, &pools->first_names, usual_name(arena, row->name, table->schema->mode));

                *shown =
                    *first && !has_event(run, *first) ? *first : arena_strdup(arena, row->name);
                *first = *first ?: *shown;
            }
            row->name = *shown;
        }
    }
}

static void note_other_cpus(struct pools *pools, const struct store *store,
                            const struct table_list *run)
{
    if (!run->count || run->tables[0]->schema->scope != SCOPE_SYSTEM ||
        !schema_has_cpus(run->tables[0]->schema))
        return;

    const size_t count = run->tables[0]->cpus.count;

    if (pools->cpu_count && pools->cpu_count != count)
        note("the number of CPUs changes from %zu to %zu in %s, and Totals are sums over them",
             pools->cpu_count, count, store->name);
    pools->cpu_count = count;
}

static bool pool_tables(const char *label, const struct table_list *tables, void *context)
{
    struct pools *const pools = context;
    const struct options *const options = pools->options;
    const char *const name = pools->store->name;
    const char *const stored_region =
        pools->store->stored_run_count ? pools->store->stored_runs->tables[0]->region : NULL;

    if (stored_region && !options->region)
        return error_set(pools->error, STATUS_BAD_INPUT,
                         "%.400s has only the region '%.300s', so give that with --region", name,
                         stored_region);
    if (options->region && tables_lack_calls(tables))
        return error_set(pools->error, STATUS_BAD_INPUT, "--region: %.400s has no call of '%.300s'",
                         name, options->region);
    if (tables->count)
        compared_hosts_add(pools->hosts, name, tables->tables[0]->schema);
    unite_synonyms(options->arena, pools, tables);
    note_other_cpus(pools, pools->store, tables);
    if (!pools->labels.error.status)
        pool_run(find_input(options->arena, &pools->labels, *label ? label : name), tables, name,
                 &pools->labels.error);
    if (!pools->files.error.status)
        pool_run(pools->file, tables, name, &pools->files.error);
    return true;
}

/* The first file tells how the commands of --run are to be measured. */
static bool read_file(struct options *options, const char *path, struct pools *pools)
{
    struct store *const store = input_file_open(options, path, USE_TOTALS, pools->error);

    if (!store)
        return false;
    const bool is_adopted = pools->files.count || !options->run_commands.count ||
                            baseline_settings_adopt(options, store, pools->error);
    const struct key_table_request request = request_for_totals(options->by, options->region);

    pools->store = store;
    pools->file = add_input(options->arena, &pools->files, store->name);

    const bool is_read =
        is_adopted && input_file_each_run(options, store, &request, false, pool_tables, pools);

    store_close(store);
    return is_read;
}

static bool read_files(struct options *options, struct inputs *inputs, struct compared_hosts *hosts,
                       struct error *error)
{
    char *const *const paths = options->operands;
    struct pools pools = {.options = options, .hosts = hosts, .error = error};

    if (!paths[0] && isatty(STDIN_FILENO))
        return error_set(error, STATUS_BAD_INPUT, "give files, or two or more of --run COMMAND");
    for (size_t i = 0; i == 0 || (paths[0] && paths[i]); i++)
        if (!read_file(options, paths[i] ?: "-", &pools))
            return false;
    for (size_t i = 0; i < options->limits.count; i++) {
        struct limit *const limit = &options->limits.limits[i];

        limit->name = name_index_find(&pools.shown_names, limit->name) ?: limit->name;
    }

    *inputs = pools.labels.count == 1 && pools.files.count > 1 ? pools.files : pools.labels;
    *error = inputs->error;
    if (!error->status && inputs->count == 1 && !options->run_commands.count)
        error_set(error, STATUS_BAD_INPUT,
                  "there is only one input, '%.600s'; give another file, or --label REGEX to tell "
                  "the runs of a log apart",
                  inputs->summaries[0]->label);
    return !error->status;
}

/* A shell's own start would pass for a change from a baseline that ran without one. */
static char *const *words_to_run(const struct options *options, const char *command)
{
    char *const with_shell[] = {"sh", "-c", (char *)command, NULL};
    char **words = NULL, path[PATH_MAX];
    size_t count = 0;

    for (char *rest = arena_strdup(options->arena, command), *word; (word = strsep(&rest, " \t"));)
        if (*word)
            *ARENA_PUSH(options->arena, words, count) = word;
    *ARENA_PUSH(options->arena, words, count) = NULL;
    if (options->baseline_had_no_shell && words[0] && !strpbrk(command, SHELL_SYNTAX) &&
        !strchr(words[0], '=') && file_find_program(words[0], path, &(struct stat){0}))
        return words;
    return ARENA_COPY(options->arena, with_shell, COUNT_OF(with_shell));
}

static bool run_next(struct repeated_runs *runs, struct summary *summary,
                     struct compared_hosts *hosts, struct error *error)
{
    struct arena *const arena = runs->options->arena;

    if (!repeated_runs_measure(runs, words_to_run(runs->options, summary->label), error))
        return error_set(error,
                         error->status == STATUS_BAD_INPUT ? error->status : STATUS_UNMEASURABLE,
                         "%s", error->text);
    if (runs->status && !runs->interrupted)
        return error_set(error, STATUS_UNMEASURABLE, "'%.600s' ended with status %d in %s",
                         summary->label, runs->status, repeated_runs_position(arena, runs));
    if (runs->status || repeated_runs_in_warmup(runs))
        return true;
    if (!regions_check(runs->options, monitor_history(runs->monitor),
                       arena_printf(arena, "'%s'", summary->label), STATUS_UNMEASURABLE, error))
        return false;
    compared_hosts_add(hosts, summary->label, monitor_schema(runs->monitor));
    summarise_run(summary, monitor_history(runs->monitor), runs->options);
    return true;
}

/* Runs the commands in turns, so that a drift of the machine affects all of them alike. */
static bool run_commands(struct options *options, struct inputs *inputs,
                         struct compared_hosts *hosts, int *status, struct error *error)
{
    const struct name_list *const commands = &options->run_commands;
    struct repeated_runs runs;
    const size_t file_count = inputs->count;
    bool ran = true;

    /* A baseline's noise is of no use without that of the commands. */
    if (file_count && !options->run_count && inputs->summaries[0]->run_count <= MOST_ADOPTED_RUNS)
        options->run_count = inputs->summaries[0]->run_count;
    while (*options->operands) /* They were files, and are no command. */
        options->operands++;
    if (!measuring_prepare_run(options, NULL, error))
        return false;
    struct summary **const summaries = ARENA_NEW(options->arena, struct summary *, commands->count);

    for (size_t i = 0; i < commands->count; i++)
        summaries[i] = add_input(options->arena, inputs, commands->names[i]);
    /* A stored run has paid for its findings, so these do too. */
    measuring_prepare_printing(options, file_count > 0);
    options->monitor.cpu_columns = by_is_key(options->by) && breakdown_source(options) != BY_REGION
                                       ? CPU_COLUMNS_NEEDED
                                       : CPU_COLUMNS_UNUSED;
    repeated_runs_begin(&runs, options, commands->count);
    while (ran && repeated_runs_continue(&runs))
        ran = run_next(&runs, summaries[runs.started_count % commands->count], hosts, error);
    repeated_runs_end(&runs);
    if (!ran || !runs.interrupted)
        return ran;
    *status = runs.status;
    if (!summaries[commands->count - 1]->run_count)
        return error_set(error, (enum status)runs.status,
                         "interrupted before each command had run");
    note("interrupted; only the runs that ended are compared");
    return true;
}

static bool check_options(struct options *options, struct error *error)
{
    const struct store_settings *const store = &options->store;
    const char *fault = NULL;

    if (!options->run_commands.count && options->live_option)
        return error_set(error, STATUS_BAD_INPUT, "%s is for --run, not for files",
                         options->live_option);
    if (options->by_named && !by_is_key(options->by))
        fault = "compare has no columns of CPUs; its --by takes thread, process, command, cgroup, "
                "irq, function or region";
    else if (options->run_commands.count == 1 && !options->operands[0])
        fault = "give --run two or more times, or a file to compare with; 'percore stat -r N' "
                "repeats one command";
    else if (!options->operands[0] && options->run_commands.count &&
             (store->label_pattern || store_has_window(store)))
        fault = "--label, --from and --to are for files, not for --run";
    if (fault)
        return error_set(error, STATUS_BAD_INPUT, "%s", fault);
    if (!breakdown_check_sampling(options, error))
        return false;
    if (!output_prepare(options, error))
        return false;
    return output_formats[options->format].write_comparison ||
           error_set(error, STATUS_BAD_INPUT,
                     "a comparison is a table, CSV, JSON, Markdown or HTML");
}

static const struct comparison *build_comparison(struct options *options,
                                                 struct compared_hosts *hosts, int *status,
                                                 struct error *error)
{
    const struct key_table_request request = breakdown_request(options);
    struct inputs inputs = {0};

    if ((options->operands[0] || !options->run_commands.count) &&
        !read_files(options, &inputs, hosts, error))
        return NULL;
    if (options->run_commands.count && !run_commands(options, &inputs, hosts, status, error))
        return NULL;
    if (by_is_key(request.by))
        compared_keys_add_rows(inputs.summaries, inputs.count, &request);
    return comparison_build(options->arena, inputs.summaries, inputs.count, error);
}

bool compare_run(struct options *options, int *status, struct error *error)
{
    enum status limit_status = STATUS_OK;
    struct report report;
    struct compared_hosts hosts = {&report, .list.arena = options->arena};

    /* Open the output first, so that a bad file name is found before the runs are made. */
    if (!check_options(options, error) || !output_open(options, &report, error))
        return false;

    const struct comparison *const comparison = build_comparison(options, &hosts, status, error);
    const bool ready = comparison && output_truncate(options, error);

    if (ready) {
        report_write_comparison(&report, comparison);
        compared_hosts_write(&hosts);
    }
    if (!output_close(options, &report, ready ? error : &(struct error){0}) || !ready)
        return false;
    for (size_t i = 1; !*status && i < comparison->input_count; i++)
        limit_status = limits_test(&options->limits, comparison->inputs[0], comparison->inputs[i],
                                   limit_status);
    *status = *status ?: (int)limit_status;
    return true;
}
