#include "overwrite.h"

#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/user.h"

#define SHELL_PUNCTUATION " \t\n;&|<>()'\"`="

/* The plain files that would lose their contents; a device or a pipe has none. */
struct victims {
    struct victim {
        const char *option, *path;
        struct stat file;
    } items[2];
    size_t count;
};

static void add_victim(struct victims *victims, const char *option, const char *path)
{
    struct victim *const victim = &victims->items[victims->count];

    *victim = (struct victim){.option = option, .path = path};
    victims->count += path && strcmp(path, "-") != 0 && user_stat(path, &victim->file) &&
                      S_ISREG(victim->file.st_mode);
}

static struct victims victims_of(const struct options *options)
{
    struct victims victims = {0};

    add_victim(&victims, "-o", options->output);
    add_victim(&victims, options->only_records ? "-o" : "--record", options->monitor.record_path);
    return victims;
}

static bool spare(const struct victims *victims, const struct stat *file, const char *role,
                  struct error *error)
{
    for (const struct victim *it = victims->items; it < victims->items + victims->count; it++)
        if (is_same_file(&it->file, file))
            return error_set(error, STATUS_BAD_INPUT, "%s would overwrite %.600s, which is %s",
                             it->option, it->path, role);
    return true;
}

static bool spare_path(const struct victims *victims, const char *path, const char *role,
                       struct error *error)
{
    struct stat file;

    return !user_stat(path, &file) || spare(victims, &file, role, error);
}

static bool spare_standard_input(const struct victims *victims, struct error *error)
{
    struct stat file;

    return fstat(STDIN_FILENO, &file) != 0 || spare(victims, &file, "standard input", error);
}

static bool spare_program(struct arena *arena, const struct victims *victims, const char *name,
                          struct error *error)
{
    char *folders = strchr(name, '/') ? NULL : arena_strdup(arena, getenv("PATH") ?: _PATH_DEFPATH);
    const char *path = folders ? "" : name;
    struct stat file;

    while (folders &&
           !(user_stat(path, &file) && S_ISREG(file.st_mode) && file.st_mode & S_IXUSR)) {
        const char *const folder = strsep(&folders, ":");

        path = arena_printf(arena, "%s/%s", *folder ? folder : ".", name);
    }
    return spare_path(victims, path, "the program to run", error);
}

/* A word may be a file's name by chance, so --force has the last say. */
static bool spare_argument(const struct options *options, const struct victims *victims,
                           const char *word, struct error *error)
{
    return options->monitor.overwrite ||
           spare_path(victims, word, "named in the command; choose another name", error);
}

static bool spare_script(const struct options *options, const struct victims *victims,
                         const char *script, struct error *error)
{
    for (char *rest = arena_strdup(options->arena, script); rest;) {
        const char *const word = strsep(&rest, SHELL_PUNCTUATION);

        if (!spare_program(options->arena, victims, word, error) ||
            !spare_argument(options, victims, word, error))
            return false;
    }
    return true;
}

bool overwrite_check_input(const struct options *options, const char *input, struct error *error)
{
    const struct victims victims = victims_of(options);

    return strcmp(input, "-") == 0 ? spare_standard_input(&victims, error)
                                   : spare_path(&victims, input, "the input", error);
}

bool overwrite_check_command(const struct options *options, struct error *error)
{
    const struct victims victims = victims_of(options);
    char *const *const command = options->monitor.command;

    if (!victims.count || (!command && !options->run_commands.count))
        return true;
    if (command && !spare_program(options->arena, &victims, command[0], error))
        return false;
    for (size_t i = 1; command && command[i]; i++)
        if (!spare_argument(options, &victims, command[i], error))
            return false;
    for (size_t i = 0; i < options->run_commands.count; i++)
        if (!spare_script(options, &victims, options->run_commands.names[i], error))
            return false;
    return spare_standard_input(&victims, error);
}

bool overwrite_check_texts(const struct options *options, struct error *error)
{
    const struct victims victims = victims_of(options);

    for (const struct victim *it = victims.items; it < victims.items + victims.count; it++)
        if (user_has_read(&it->file))
            return spare(&victims, &it->file, "an input: a group, an event list or settings",
                         error);
    return true;
}

bool overwrite_check_recording(const struct options *options, struct error *error)
{
    const char *const path = options->monitor.record_path;
    struct stat recording, tables;

    if (!path || options->only_records || !user_stat(path, &recording) ||
        S_ISCHR(recording.st_mode))
        return true;
    return !(options->output ? user_stat(options->output, &tables)
                             : fstat(STDOUT_FILENO, &tables) == 0) ||
           !is_same_file(&recording, &tables) ||
           error_set(error, STATUS_BAD_INPUT, "%s and --record name the same file, %.600s",
                     options->output ? "-o" : "standard output", path);
}
