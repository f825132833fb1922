#include "percore/base/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/user.h"

struct name_list folder_list(struct arena *arena, const char *folder, const char *extension)
{
    const int fd = user_open(folder, O_RDONLY | O_DIRECTORY);
    struct name_list list = {0};

    if (fd < 0)
        return list;

    struct dirent **entries = NULL;
    const int count = scandirat(fd, ".", &entries, NULL, versionsort);

    for (int i = 0; i < count; i++) {
        const char *const name = entries[i]->d_name;
        const char *const dot = strrchr(name, '.');

        if (dot && name[0] != '.' && strcmp(dot, extension) == 0)
            *ARENA_PUSH(arena, list.names, list.count) =
                arena_strndup(arena, name, (size_t)(dot - name));
        free(entries[i]);
    }
    free(entries);
    close(fd);
    return list;
}
