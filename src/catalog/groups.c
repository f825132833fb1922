/* Finding a group by its name, in which letter case means nothing. */
#include <string.h>
#include <strings.h>

#include "catalog/lookup/query.h"
#include "percore/base/embedded.h"
#include "percore/base/user.h"
#include "percore/catalog/likwid.h"

#define DEFAULT_GROUP "OVERVIEW"
#define EXTENSION ".txt"

static const char *find_name(const struct name_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(list->names[i], name) == 0)
            return list->names[i];
    return NULL;
}

static void add_name(struct arena *arena, struct name_list *list, const char *name)
{
    if (!find_name(list, name))
        *ARENA_PUSH(arena, list->names, list->count) = name;
}

static void add_user_groups(struct arena *arena, struct name_list *list)
{
    const char *const folder = user_config_path(arena, "groups");

    if (!folder)
        return;

    const struct name_list files = folder_list(arena, folder, EXTENSION);

    for (size_t i = 0; i < files.count; i++)
        add_name(arena, list, files.names[i]);
}

static struct name_list own_group_names(struct arena *arena)
{
    struct name_list list = {0};

    if (embedded_find("groups", DEFAULT_GROUP))
        add_name(arena, &list, DEFAULT_GROUP);
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->folder, "groups") == 0)
            add_name(arena, &list, file->name);
    add_user_groups(arena, &list);
    return list;
}

struct name_list catalog_group_names(struct arena *arena)
{
    const struct name_list likwid = likwid_group_names(arena);
    struct name_list list = own_group_names(arena);

    for (size_t i = 0; i < likwid.count; i++)
        add_name(arena, &list, likwid.names[i]);
    return list;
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

static const struct group *load_lenient(struct arena *arena, const char *path, struct error *error)
{
    struct group *const group = catalog_load_by_name(arena, path, error);

    if (group)
        group_make_lenient(arena, group);
    return group;
}

/* So that going back and forth between groups takes no more memory. */
static const struct group *parse_once(const struct embedded_file *file, struct error *error)
{
    static struct arena lasting;
    static const struct group **parsed;
    static size_t count;

    for (size_t i = 0; i < count; i++)
        if (strcmp(parsed[i]->name, file->name) == 0)
            return parsed[i];

    const struct group *const group = group_parse(&lasting, file->name, NULL, file->text, error);

    if (group)
        *ARENA_PUSH(&lasting, parsed, count) = group;
    return group;
}

const struct group *catalog_find_group(struct arena *arena, const char *name, struct error *error)
{
    if (strchr(name, '/'))
        return group_load(arena, name, error);

    const struct embedded_file *const built_in = embedded_find("groups", name);

    if (built_in)
        return parse_once(built_in, error);

    const struct name_list own = own_group_names(arena);
    const char *const likwid_path = find_name(&own, name) ? NULL : likwid_group_path(arena, name);

    if (likwid_path)
        return load_lenient(arena, likwid_path, error);

    const struct name_list known = catalog_group_names(arena);
    const int chosen = text_choose(name, known.names, known.count, "group", error);

    if (chosen < 0 && strchr(name, '.'))
        error_set(error, STATUS_BAD_INPUT, "%s (for a file, write ./%s)", error->text, name);
    if (chosen < 0 || !known.names)
        return NULL;

    const char *const file = arena_printf(arena, "groups/%s" EXTENSION, known.names[chosen]);

    return catalog_load_by_name(arena, user_config_path(arena, file), error);
}
