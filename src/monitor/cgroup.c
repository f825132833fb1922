#include "cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "percore/base/cgroup.h"
#include "percore/base/note.h"
#include "percore/base/sysfs.h"
#include "percore/base/user.h"

/* In cgroup v1, perf events and CPU time each have a hierarchy of their own. */
static const char *const counting_roots[] = {"/sys/fs/cgroup/",
                                             "/sys/fs/cgroup/perf_event/",
                                             "/sys/fs/cgroup/unified/",
                                             "/sys/fs/cgroup/cpuacct/",
                                             "/sys/fs/cgroup/cpu/",
                                             "",
                                             NULL};
static const char *const timing_roots[] = {"/sys/fs/cgroup/", "/sys/fs/cgroup/cpuacct/",
                                           "/sys/fs/cgroup/unified/", "", NULL};

static bool has_file(int folder_fd, const char *name)
{
    return faccessat(folder_fd, name, F_OK, 0) == 0;
}

static bool is_cgroup(int fd)
{
    struct statfs filesystem;

    if (sysroot_is_set())
        return has_file(fd, "cpu.stat") || has_file(fd, "cpuacct.usage");
    return fstatfs(fd, &filesystem) == 0 &&
           (filesystem.f_type == CGROUP2_SUPER_MAGIC || filesystem.f_type == CGROUP_SUPER_MAGIC) &&
           has_file(fd, "cgroup.procs");
}

static bool is_root(int fd)
{
    return !sysroot_is_set() && !has_file(fd, "cgroup.type") &&
           (has_file(fd, "cgroup.controllers") || has_file(fd, "release_agent"));
}

/* Opens the folder with the user's rights, which sysfs_open uses only below a sysroot. */
static int open_users_folder(const char *root, const char *name, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s%s", root, name) >= PATH_MAX)
        return -1;
    return sysroot_is_set() ? sysfs_open("%s", path) : user_open(path, O_RDONLY | O_DIRECTORY);
}

/* Leaves the folder's path in `path`. */
static int open_below(const char *const *roots, const char *name, char path[PATH_MAX])
{
    for (; *roots; roots++) {
        const int fd = open_users_folder(*roots, name, path);

        if (fd >= 0 && is_cgroup(fd))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static bool open_folders(struct target *target, char path[PATH_MAX], struct error *error)
{
    target->cgroup_time_fd = open_below(timing_roots, target->cgroup_path, path);
    target->cgroup_fd = open_below(counting_roots, target->cgroup_path, path);
    if (target->cgroup_fd < 0)
        return error_set(error, STATUS_BAD_INPUT,
                         "'%s' is no cgroup that can be read, here or below /sys/fs/cgroup",
                         target->cgroup_path);
    /* The idle task belongs to the root cgroup, which would therefore always be 100 % busy. */
    return !is_root(target->cgroup_fd) ||
           error_set(error, STATUS_BAD_INPUT,
                     "'%s' is the root cgroup, which holds everything; use --system",
                     target->cgroup_path);
}

bool cgroup_open(struct target *target, struct error *error)
{
    char path[PATH_MAX], real_path[PATH_MAX];

    if (!open_folders(target, path, error))
        return false;
    cgroup_set_target(!sysroot_is_set() && realpath(path, real_path) ? real_path : path);
    return true;
}

bool cgroup_reopen(struct target *target)
{
    struct target fresh = *target;
    struct error error;
    char path[PATH_MAX];

    if (sysroot_is_set() || has_file(target->cgroup_fd, "cgroup.procs"))
        return false;

    const bool is_back = open_folders(&fresh, path, &error);

    cgroup_close(is_back ? target : &fresh);
    if (is_back) {
        /* The trackers read the target's other fields meanwhile. */
        target->cgroup_fd = fresh.cgroup_fd;
        target->cgroup_time_fd = fresh.cgroup_time_fd;
        note("the cgroup was removed and made again; counting goes on in the new one");
    }
    return is_back;
}

void cgroup_close(const struct target *target)
{
    if (target->cgroup_path && target->cgroup_fd >= 0)
        close(target->cgroup_fd);
    if (target->cgroup_path && target->cgroup_time_fd >= 0)
        close(target->cgroup_time_fd);
}
