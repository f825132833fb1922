#include "overwrite.h"

#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/user.h"

#define SHELL_PUNCTUATION " \t\n;&|<>()'\"`="

/* The outputs that are existing regular files. A device or a pipe has no content to lose. */
struct output_files {
    struct output_file {
        const char *option, *path;
        struct stat file;
    } items[2];
    size_t count;
};

static void add_output(struct output_files *outputs, const char *option, const char *path)
{
    struct output_file *const output = &outputs->items[outputs->count];

    *output = (struct output_file){.option = option, .path = path};
    outputs->count += path && strcmp(path, "-") != 0 && user_stat(path, &output->file) &&
                      S_ISREG(output->file.st_mode);
}

static struct output_files existing_outputs(const struct options *options)
{
    struct output_files outputs = {0};

    add_output(&outputs, "-o", options->output);
    add_output(&outputs, options->only_records ? "-o" : "--record", options->monitor.record_path);
    return outputs;
}

static bool check_file(const struct output_files *outputs, const struct stat *file,
                       const char *role, struct error *error)
{
    for (const struct output_file *it = outputs->items; it < outputs->items + outputs->count; it++)
        if (is_same_file(&it->file, file))
            return error_set(error, STATUS_BAD_INPUT, "%s would overwrite %.600s, which is %s",
                             it->option, it->path, role);
    return true;
}

static bool check_path(const struct output_files *outputs, const char *path, const char *role,
                       struct error *error)
{
    struct stat file;

    return !user_stat(path, &file) || check_file(outputs, &file, role, error);
}

static bool check_standard_input(const struct output_files *outputs, struct error *error)
{
    struct stat file;

    return fstat(STDIN_FILENO, &file) != 0 || check_file(outputs, &file, "standard input", error);
}

/* Checks the file that a program's name stands for, searching PATH as execvp does. */
static bool check_program(struct arena *arena, const struct output_files *outputs, const char *name,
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
    return check_path(outputs, path, "the program to run", error);
}

/* Checks a word of the command. It may name the file by chance, so --force overrides this. */
static bool check_argument(const struct options *options, const struct output_files *outputs,
                           const char *word, struct error *error)
{
    return options->monitor.overwrite ||
           check_path(outputs, word, "named in the command; choose another name", error);
}

static bool check_script(const struct options *options, const struct output_files *outputs,
                         const char *script, struct error *error)
{
    for (char *rest = arena_strdup(options->arena, script); rest;) {
        const char *const word = strsep(&rest, SHELL_PUNCTUATION);

        if (!check_program(options->arena, outputs, word, error) ||
            !check_argument(options, outputs, word, error))
            return false;
    }
    return true;
}

bool overwrite_check_input(const struct options *options, const char *input, struct error *error)
{
    const struct output_files outputs = existing_outputs(options);

    return strcmp(input, "-") == 0 ? check_standard_input(&outputs, error)
                                   : check_path(&outputs, input, "the input", error);
}

bool overwrite_check_command(const struct options *options, struct error *error)
{
    const struct output_files outputs = existing_outputs(options);
    char *const *const command = options->monitor.command;

    if (!outputs.count || (!command && !options->run_commands.count))
        return true;
    if (command && !check_program(options->arena, &outputs, command[0], error))
        return false;
    for (size_t i = 1; command && command[i]; i++)
        if (!check_argument(options, &outputs, command[i], error))
            return false;
    for (size_t i = 0; i < options->run_commands.count; i++)
        if (!check_script(options, &outputs, options->run_commands.names[i], error))
            return false;
    return check_standard_input(&outputs, error);
}

bool overwrite_check_texts(const struct options *options, struct error *error)
{
    const struct output_files outputs = existing_outputs(options);

    for (const struct output_file *it = outputs.items; it < outputs.items + outputs.count; it++)
        if (user_has_read(&it->file))
            return check_file(&outputs, &it->file, "an input: a group, an event list or settings",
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
