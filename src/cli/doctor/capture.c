#include "capture.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "percore/base/sysfs.h"
#include "percore/base/user.h"
#include "percore/machine/machine.h"
#include "percore/machine/pmu.h"

#define EACH_CPU CPU_DIRECTORY "/cpu[0-9]*"

static const struct file_pattern {
    const char *pattern; /* for fnmatch with FNM_EXTMATCH, as in @(a|b) */
    const char *lines;   /* matches the lines to keep; NULL keeps all */
} wanted_files[] = {
    {CPU_DIRECTORY "/@(online|offline|possible|present|isolated|nohz_full)", NULL},
    {EACH_CPU "/topology/@(physical_package|die|cluster|core)_id", NULL},
    {EACH_CPU "/topology/@(thread|core)_siblings_list", NULL},
    {EACH_CPU "/cache/index*/@(shared_cpu_list|size)", NULL},
    {EACH_CPU "/cpu_capacity", NULL},
    {EACH_CPU "/regs/identification/midr_el1", NULL},
    {EACH_CPU "/cpufreq/@(scaling_@(cur_freq|min_freq|max_freq|driver|governor)|base_frequency|"
              "cpuinfo_max_freq)",
     NULL},
    {EACH_CPU "/cpuidle/state*/@(name|time)", NULL},
    {EACH_CPU "/thermal_throttle/*_throttle_count", NULL},
    {"/sys/devices/system/node/node[0-9]*/@(cpulist|cpumap)", NULL},
    {PMU_DIRECTORY "/*/@(type|cpus|cpumask)", NULL},
    {PMU_DIRECTORY "/*/@(format|events|caps)/*", NULL},
    {"/sys/class/powercap/intel-rapl:*/@(name|energy_uj|max_energy_range_uj)", NULL},
    {"/sys/class/hwmon/*/@(name|temp*_@(label|input))", NULL},
    {"/sys/class/hwmon/*/device/uevent", "PCI_SLOT_NAME=*"},
    {"/sys/devices/platform/coretemp.*/hwmon/*/name", NULL},
    {"/sys/class/msr/*/dev", NULL},
    {"/proc/@(stat|interrupts)", NULL},
    {"/proc/vmstat", "pgfault *"},
    {"/proc/cpuinfo", "!(Serial*)"},
    {"/proc/self/mounts", "lxcfs /@(proc|sys)/* fuse.lxcfs *"},
    {"/proc/self/status", "@(Cpus_allowed_list|CapEff|Seccomp):*"},
    {"/proc/sys/kernel/@(perf_event_paranoid|nmi_watchdog|osrelease)", NULL},
    {"/.dockerenv", ""},
    {"/run/.containerenv", ""},
};

struct capture {
    const char *directory;
    const struct file_pattern *wanted;
    size_t file_count;
    struct error *error;
};

static bool make_parents(char *path, size_t existing_length, struct error *error)
{
    for (char *slash = path + existing_length; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!user_mkdir(path) && errno != EEXIST)
            return error_set(error, STATUS_BAD_INPUT, "cannot make %s: %m", path);
        *slash = '/';
    }
    return true;
}

/* Copies the wanted lines of a file. A file that is missing or unreadable is left out. */
static bool copy_file(struct arena *arena, struct capture *capture, const char *path)
{
    char *rest = sysfs_text(arena, "%s", path);
    char *const copy = arena_printf(arena, "%s%s", capture->directory, path);

    if (!rest)
        return true;
    if (!make_parents(copy, strlen(capture->directory), capture->error))
        return false;

    FILE *const file = user_create(copy, O_EXCL, capture->error);

    if (!file)
        return false;
    while (rest) {
        const char *const line = strsep(&rest, "\n");

        if (!capture->wanted->lines || fnmatch(capture->wanted->lines, line, FNM_EXTMATCH) == 0)
            fprintf(file, "%s\n", line);
    }
    capture->file_count++;

    const bool failed = ferror(file);

    return (fclose(file) == 0 && !failed) ||
           error_set(capture->error, STATUS_BAD_INPUT, "cannot write %s: %m", copy);
}

/* Copies the files below `path` that match `pattern`, which is empty or starts with a slash. */
static bool copy_matches(struct capture *capture, const char *path, const char *pattern)
{
    struct arena arena = {0};
    bool copied = true;

    if (!*pattern) {
        copied = copy_file(&arena, capture, path);
    } else {
        const char *const rest = strchrnul(pattern + 1, '/');
        const char *part = arena_strndup(&arena, pattern + 1, (size_t)(rest - pattern - 1));
        const struct name_list entries =
            strpbrk(part, "*[(") ? sysfs_list(&arena, "%s/", path) : (struct name_list){&part, 1};

        for (size_t i = 0; i < entries.count && copied; i++)
            if (fnmatch(part, entries.names[i], FNM_EXTMATCH) == 0)
                copied = copy_matches(capture,
                                      arena_printf(&arena, "%s/%s", path, entries.names[i]), rest);
    }
    arena_free(&arena);
    return copied;
}

static bool is_empty(const char *directory)
{
    DIR *const stream = fdopendir(user_open(directory, O_RDONLY | O_DIRECTORY));
    size_t entries = 0;

    if (!stream)
        return false;
    while (readdir(stream))
        entries++;
    closedir(stream);
    return entries <= 2;
}

bool doctor_capture(const char *directory, size_t *file_count, struct error *error)
{
    struct capture capture = {directory, .error = error};

    if (!user_mkdir(directory) && errno != EEXIST)
        return error_set(error, STATUS_BAD_INPUT, "cannot make %s: %m", directory);
    if (!is_empty(directory))
        return error_set(error, STATUS_BAD_INPUT, "%s exists, and is no empty directory",
                         directory);
    for (size_t i = 0; i < COUNT_OF(wanted_files); i++) {
        capture.wanted = &wanted_files[i];
        if (!copy_matches(&capture, "", capture.wanted->pattern))
            return false;
    }
    *file_count = capture.file_count;
    return true;
}
