/* Lists the hwmon devices and their labelled temperatures. Each name and label is read once. */
#pragma once

#include "percore/base/arena.h"

#define HWMON_DIRECTORY "/sys/class/hwmon"

struct hwmon_input {
    const char *label;
    const char *path;
};

struct hwmon_device {
    const char *folder; /* such as "hwmon3"; the numbers are arbitrary */
    const char *name;   /* of the driver or the thermal zone */
    bool inputs_listed;
    struct hwmon_input *inputs;
    size_t input_count;
};

struct hwmon {
    struct arena *arena;
    struct hwmon_device *devices;
    size_t device_count;
};

struct hwmon_list {
    struct hwmon_device **devices;
    size_t count;
};

struct hwmon *hwmon_read(struct arena *arena);

/* Returns the devices whose names match a pattern of fnmatch's FNM_EXTMATCH, sorted by name. */
struct hwmon_list hwmon_find(const struct hwmon *hwmon, struct arena *arena, const char *pattern);

/* Returns the path of the first input whose label matches the pattern, or NULL. */
const char *hwmon_labelled_input(const struct hwmon *hwmon, struct hwmon_device *device,
                                 const char *pattern);

const char *hwmon_first_input(struct arena *arena, const struct hwmon_device *device);
