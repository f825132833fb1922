/* Finding a group by its name. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "percore/base/caller.h"
#include "percore/base/embedded.h"
#include "percore/catalog/catalog.h"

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
        *ARENA_PUSH(arena, list->names, list->count) = arena_strdup(arena, name);
}

static void add_user_groups(struct arena *arena, struct name_list *list)
{
    const char *const folder = caller_config_path(arena, "groups");
    const int fd = folder ? caller_open(folder, O_RDONLY | O_DIRECTORY) : -1;

    if (fd < 0)
        return;

    struct dirent **entries = NULL;
    const int count = scandirat(fd, ".", &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        char *const extension = strrchr(entries[i]->d_name, '.');

        if (extension && entries[i]->d_name[0] != '.' && strcmp(extension, EXTENSION) == 0) {
            *extension = '\0';
            add_name(arena, list, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
    close(fd);
}

struct name_list catalog_group_names(struct arena *arena)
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

const struct group *catalog_find_group(struct arena *arena, const char *name, struct error *error)
{
    if (strchr(name, '/'))
        return group_load(arena, name, error);

    const struct embedded_file *const built_in = embedded_find("groups", name);

    if (built_in)
        return group_parse(arena, built_in->name, NULL, built_in->text, error);

    const struct name_list known = catalog_group_names(arena);
    const int chosen = text_choose(name, known.names, known.count, "group", error);

    if (chosen < 0 && strchr(name, '.'))
        error_set(error, STATUS_BAD_INPUT, "%s (for a file, write ./%s)", error->text, name);
    if (chosen < 0)
        return NULL;

    const char *const file = arena_printf(arena, "groups/%s" EXTENSION, known.names[chosen]);

    return group_load(arena, caller_config_path(arena, file), error);
}
