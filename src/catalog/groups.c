/* Finds groups by name, in any letter case. Of two groups with one name, the first found wins. */
#include <string.h>

#include "catalog/top_down/nodes.h"
#include "percore/base/embedded.h"
#include "percore/base/folder.h"
#include "percore/base/index.h"
#include "percore/base/user.h"
#include "percore/catalog/catalog.h"
#include "percore/catalog/likwid/groups.h"

#define DEFAULT_GROUP "OVERVIEW"
#define EXTENSION ".txt"

struct group_files {
    struct name_list names, paths; /* A built-in group has the path "". */
};

static const char *path_of(const struct group_files *files, const char *name)
{
    for (size_t i = 0; i < files->names.count; i++)
        if (strcasecmp(files->names.names[i], name) == 0)
            return files->paths.names[i];
    return NULL;
}

static void add_group(struct arena *arena, struct group_files *files, const char *name,
                      const char *path)
{
    if (path_of(files, name))
        return;
    *ARENA_PUSH(arena, files->names.names, files->names.count) = name;
    *ARENA_PUSH(arena, files->paths.names, files->paths.count) = path;
}

static void add_folder(struct arena *arena, struct group_files *files, const char *folder)
{
    const struct name_list found = folder_list(arena, folder, EXTENSION);

    for (size_t i = 0; i < found.count; i++)
        add_group(arena, files, found.names[i],
                  arena_printf(arena, "%s/%s" EXTENSION, folder, found.names[i]));
}

/* Lists the built-in groups and the user's. */
static struct group_files own_groups(struct arena *arena)
{
    const char *const folder = user_config_path(arena, "groups");
    struct group_files files = {0};

    add_group(arena, &files, DEFAULT_GROUP, "");
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->folder, "groups") == 0)
            add_group(arena, &files, file->name, "");
    add_group(arena, &files, TOP_DOWN_GROUP, "");
    if (folder)
        add_folder(arena, &files, folder);
    return files;
}

static struct group_files with_likwid_groups(struct arena *arena, struct group_files files)
{
    const struct name_list folders = likwid_group_folders(arena);

    for (size_t i = 0; i < folders.count; i++)
        add_folder(arena, &files, folders.names[i]);
    return files;
}

struct name_list catalog_group_names(struct arena *arena)
{
    return with_likwid_groups(arena, own_groups(arena)).names;
}

const char *catalog_likwid_group_path(struct arena *arena, const char *name)
{
    const struct group_files files = with_likwid_groups(arena, (struct group_files){0});

    return path_of(&files, name);
}

struct group *catalog_load_by_name(struct arena *arena, const char *path, struct error *error)
{
    struct group *const group = group_load(arena, path, error);

    if (!group)
        return NULL;

    const char *const folder = arena_strndup(arena, path, (size_t)(basename(path) - path));
    const struct name_list files = folder_list(arena, folder, EXTENSION);

    for (size_t i = 0; i < files.count; i++) {
        if (strcasecmp(files.names[i], group->name) != 0 ||
            strcmp(files.names[i], group->name) == 0)
            continue;
        error_set(error, STATUS_BAD_INPUT, "two groups are named %s; rename %s or %s" EXTENSION,
                  group->name, path, files.names[i]);
        return NULL;
    }
    return group;
}

/* Keeps each built-in group for good, so that switching between groups takes no more memory. */
static const struct group *parse_once(const struct embedded_file *file, struct error *error)
{
    static struct arena lasting;
    static struct name_index parsed;
    void **const group = name_index_slot(&lasting, &parsed, file->name);

    if (!*group)
        *group = group_parse(&lasting, file->name, NULL, file->text, error);
    return *group;
}

const struct group *catalog_find_group(struct arena *arena, const char *name, struct error *error)
{
    const struct embedded_file *const built_in = embedded_find("groups", name);

    if (strchr(name, '/'))
        return group_load(arena, name, error);
    if (built_in)
        return parse_once(built_in, error);
    if (strcasecmp(name, TOP_DOWN_GROUP) == 0)
        return top_down_roots();

    const struct group_files own = own_groups(arena), all = with_likwid_groups(arena, own);
    const int chosen = text_choose(name, all.names.names, all.names.count, "group", error);

    if (chosen < 0 && strchr(name, '.'))
        error_set(error, STATUS_BAD_INPUT, "%s (for a file, write ./%s)", error->text, name);
    if (chosen < 0)
        return NULL;

    struct group *const group = catalog_load_by_name(arena, path_of(&all, name), error);

    if (group && !path_of(&own, name))
        group_make_lenient(arena, group);
    return group;
}
