#include "cgroup_tree.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "percore/base/cgroup.h"
#include "percore/base/heap.h"
#include "percore/base/number.h"
#include "percore/base/sysfs.h"

enum {
    CGROUP_LIMIT = 16384,
    DEPTH_LIMIT = 32,
};

/* The indexes of `inodes`. */
enum {
    QUOTA_FOLDER,
    PRESSURE_FOLDER,
};

static void cgroup_free(struct cgroup *cgroup)
{
    free(cgroup->path);
    free(cgroup);
}

void cgroup_tree_free(struct cgroup_tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        cgroup_free(tree->cgroups[i]);
    free(tree->cgroups);
}

struct cgroup *cgroup_tree_get(struct cgroup_tree *tree, const char *path)
{
    size_t low = 0;

    for (size_t high = tree->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = strcmp(tree->cgroups[middle]->path, path);

        if (order == 0)
            return tree->cgroups[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (tree->count == CGROUP_LIMIT) {
        tree->complete_ns = 0;
        return NULL;
    }

    struct cgroup *const cgroup = must_have(malloc(sizeof(*cgroup)));

    *cgroup = (struct cgroup){must_have(strdup(path)), .is_primed = tree->complete_ns > 0};
    *HEAP_PUSH(tree->cgroups, tree->count) = NULL;
    memmove(tree->cgroups + low + 1, tree->cgroups + low,
            (tree->count - 1 - low) * sizeof(struct cgroup *));
    return tree->cgroups[low] = cgroup;
}

void cgroup_tree_prune(struct cgroup_tree *tree)
{
    size_t kept = 0;

    for (size_t i = 0; i < tree->count; i++) {
        if (tree->cgroups[i]->is_gone)
            cgroup_free(tree->cgroups[i]);
        else
            tree->cgroups[kept++] = tree->cgroups[i];
    }
    tree->count = kept;
}

static bool is_absence(int cause)
{
    return cause == ENOENT || cause == ENODEV || cause == EACCES || cause == EOPNOTSUPP;
}

/* Returns false if it may have missed a cgroup that can be read. */
static bool walk_below(struct cgroup_tree *tree, struct arena *scratch, const char *folder,
                       const char *path, size_t depth)
{
    struct stat status;

    if (*tree->waiting_ends || !cgroup_tree_get(tree, path) || depth == DEPTH_LIMIT)
        return false;
    /* A folder has two links and one for each subfolder, so a leaf need not be listed. */
    if (stat(folder, &status) == 0 && status.st_nlink == 2)
        return true;

    DIR *const listing = opendir(folder);
    bool is_complete = true;

    if (!listing)
        return errno == ENOENT;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *const name = entry->d_name;

        if (entry->d_type == DT_DIR && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            is_complete &=
                walk_below(tree, scratch, arena_printf(scratch, "%s/%s", folder, name),
                           arena_printf(scratch, "%s/%s", path[1] ? path : "", name), depth + 1);
    }
    closedir(listing);
    return is_complete;
}

void cgroup_tree_walk(struct cgroup_tree *tree)
{
    struct arena scratch = {0};
    const uint64_t now_ns = clock_now_ns();
    const bool has_v1 = cgroup_mounted_root("cpu");
    const char *const controllers[] = {has_v1 ? "cpu" : CGROUP_V2, CGROUP_V2};
    bool is_complete = true;

    for (size_t i = 0; i < (has_v1 && tree->with_pressure ? 2 : 1); i++) {
        const char *const root = cgroup_mounted_root(controllers[i]);
        const char *const folder = root ? cgroup_folder(&scratch, controllers[i], root) : NULL;

        if (folder)
            is_complete &= walk_below(tree, &scratch, folder, root, 0);
    }
    if (is_complete)
        tree->complete_ns = now_ns;
    arena_free(&scratch);
}

static void add_gain(struct cgroup *cgroup, enum key_quantity quantity, uint64_t gain)
{
    if (!cgroup->is_primed)
        return;
    cgroup->gains[quantity - KEY_POLLED_NS] += gain;
    cgroup->quantities |= OF_CGROUP_QUANTITY(quantity);
    cgroup->has_moved |= gain > 0;
}

/* Returns false if the folder is not there. One that was made again starts from 0. */
static bool check_folder(struct cgroup *cgroup, size_t which, const char *folder)
{
    struct stat status;

    if (!folder || stat(folder, &status) != 0)
        return false;
    if (status.st_ino != cgroup->inodes[which] && which == QUOTA_FOLDER)
        cgroup->throttling = (struct throttling){0};
    else if (status.st_ino != cgroup->inodes[which])
        memset(cgroup->pressure_ns, 0, sizeof(cgroup->pressure_ns));
    cgroup->inodes[which] = status.st_ino;
    return true;
}

/* The counts stay when a quota is taken away, so they are read for a baseline even without one. */
static bool read_throttling(struct cgroup *cgroup, const char *folder)
{
    const struct throttling last = cgroup->throttling;
    struct throttling now;
    struct quota quota;
    char text[1024];

    if (!sysfs_read(text, sizeof(text), "%s/cpu.stat", folder))
        return is_absence(errno);
    if (!throttling_parse(text, &now))
        return true;
    cgroup->throttling = now;
    if (!now.periods || !cgroup->is_primed || now.periods < last.periods ||
        now.throttled_periods < last.throttled_periods || !cgroup_read_quota(folder, &quota))
        return true;

    const uint64_t periods = now.periods - last.periods;

    add_gain(cgroup, KEY_PERIODS, periods);
    add_gain(cgroup, KEY_THROTTLED_PERIODS, now.throttled_periods - last.throttled_periods);
    add_gain(cgroup, KEY_PERIOD_NS, periods * quota.period_ns);
    add_gain(cgroup, KEY_QUOTA_NS, periods * quota.quota_ns);
    return true;
}

static bool read_pressure(struct cgroup *cgroup, const char *folder)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        uint64_t *const last_ns = &cgroup->pressure_ns[resource];
        uint64_t some_ns;
        char text[256];

        if (!sysfs_read(text, sizeof(text), "%s/%s.pressure", folder, resource_names[resource]))
            return is_absence(errno);
        if (!pressure_parse(text, &some_ns))
            continue;
        if (some_ns >= *last_ns)
            add_gain(cgroup, KEY_PRESSURE_CPU_NS + resource, some_ns - *last_ns);
        *last_ns = some_ns;
    }
    return true;
}

void cgroup_read(const struct cgroup_tree *tree, struct cgroup *cgroup)
{
    struct arena scratch = {0};
    const char *const quota_folder = cgroup_quota_folder(&scratch, cgroup->path);
    const char *const pressure_folder =
        tree->with_pressure ? cgroup_folder(&scratch, CGROUP_V2, cgroup->path) : NULL;
    const bool has_quota_folder = check_folder(cgroup, QUOTA_FOLDER, quota_folder);
    const bool has_pressure_folder = check_folder(cgroup, PRESSURE_FOLDER, pressure_folder);
    bool is_read = true;

    cgroup->has_moved = false;
    cgroup->is_gone = !has_quota_folder && !has_pressure_folder;
    if (has_quota_folder)
        is_read &= read_throttling(cgroup, quota_folder);
    if (has_pressure_folder)
        is_read &= read_pressure(cgroup, pressure_folder);
    cgroup->is_primed |= is_read;
    cgroup->read_ns = clock_now_ns();
    arena_free(&scratch);
}
