#include "reading.h"

#include <unistd.h>

struct store *reading_open(const struct options *options, const char *path, struct error *error)
{
    struct store_settings settings = options->store;

    settings.group_names = options->group_names;
    settings.custom = options->custom;
    return store_open(path, &settings, error);
}

struct store *reading_open_only(const struct options *options, struct error *error)
{
    char *const *const paths = options->operands;

    if (paths[0] && paths[1])
        error_set(error, STATUS_BAD_INPUT, "unexpected '%s'; give one file", paths[1]);
    else if (!paths[0] && isatty(STDIN_FILENO))
        error_set(error, STATUS_BAD_INPUT, "give a file, or - for standard input");
    else
        return reading_open(options, paths[0] ?: "-", error);
    return NULL;
}
