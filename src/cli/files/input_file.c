#include "input_file.h"

#include <unistd.h>

#include "overwrite.h"
#include "percore/import/formats.h"

/* Fails if the file cannot be split as --by asks. The default, by CPU, means the finest it has. */
static bool check_by(const struct store *store, enum by by, struct error *error)
{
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

    struct store *const store =
        overwrite_check_input(options, path, error) ? store_open(path, &settings, error) : NULL;

    if (!store || check_by(store, options->by, error))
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
