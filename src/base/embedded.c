#include "percore/base/embedded.h"

#include <string.h>
#include <strings.h>

const struct embedded_file *embedded_find(const char *folder, const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->folder, folder) == 0 && strcasecmp(file->name, name) == 0)
            return file;
    return NULL;
}
