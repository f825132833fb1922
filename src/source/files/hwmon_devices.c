#include "hwmon_devices.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/sysfs.h"
#include "percore/base/text.h"

static int by_name(const void *left, const void *right)
{
    const struct hwmon_device *const a = left, *const b = right;

    return strverscmp(a->name, b->name) ?: strverscmp(a->folder, b->folder);
}

struct hwmon *hwmon_read(struct arena *arena)
{
    const struct name_list folders = sysfs_list(arena, HWMON_DIRECTORY);
    const struct hwmon hwmon = {arena, ARENA_NEW(arena, struct hwmon_device, folders.count + 1),
                                folders.count};

    for (size_t i = 0; i < folders.count; i++)
        hwmon.devices[i] = (struct hwmon_device){
            .folder = folders.names[i],
            .name = sysfs_text(arena, HWMON_DIRECTORY "/%s/name", folders.names[i]) ?: "",
        };
    qsort(hwmon.devices, hwmon.device_count, sizeof(*hwmon.devices), by_name);
    return ARENA_COPY(arena, &hwmon, 1);
}

struct hwmon_list hwmon_find(const struct hwmon *hwmon, struct arena *arena, const char *pattern)
{
    struct hwmon_list found = {0};

    for (size_t i = 0; i < hwmon->device_count; i++)
        if (fnmatch(pattern, hwmon->devices[i].name, FNM_EXTMATCH) == 0)
            *ARENA_PUSH(arena, found.devices, found.count) = &hwmon->devices[i];
    return found;
}

static void list_inputs(struct arena *arena, struct hwmon_device *device)
{
    const struct name_list files = sysfs_list(arena, HWMON_DIRECTORY "/%s", device->folder);

    for (size_t i = 0; i < files.count; i++) {
        const char *const file = files.names[i];
        const char *const suffix = strstr(file, "_label");

        if (suffix && text_starts_with(file, "temp"))
            *ARENA_PUSH(arena, device->inputs, device->input_count) = (struct hwmon_input){
                sysfs_text(arena, HWMON_DIRECTORY "/%s/%s", device->folder, file) ?: "",
                arena_printf(arena, HWMON_DIRECTORY "/%s/%.*s_input", device->folder,
                             (int)(suffix - file), file),
            };
    }
    device->inputs_listed = true;
}

const char *hwmon_labelled_input(const struct hwmon *hwmon, struct hwmon_device *device,
                                 const char *pattern)
{
    if (!device->inputs_listed)
        list_inputs(hwmon->arena, device);
    for (size_t i = 0; i < device->input_count; i++)
        if (fnmatch(pattern, device->inputs[i].label, 0) == 0)
            return device->inputs[i].path;
    return NULL;
}

const char *hwmon_first_input(struct arena *arena, const struct hwmon_device *device)
{
    return arena_printf(arena, HWMON_DIRECTORY "/%s/temp1_input", device->folder);
}
