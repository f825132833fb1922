#include "cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/sysfs.h"
#include "percore/base/user.h"

/* In cgroup v1, perf events and CPU time each have a hierarchy of their own. */
static const char *const counting_roots[] = {"/sys/fs/cgroup/",
                                             "/sys/fs/cgroup/perf_event/",
                                             "/sys/fs/cgroup/unified/",
                                             "/sys/fs/cgroup/cpuacct/",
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
static int open_users_folder(const char *root, const char *name)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof(path), "%s%s", root, name) >= (int)sizeof(path))
        return -1;
    return sysroot_is_set() ? sysfs_open("%s", path) : user_open(path, O_RDONLY | O_DIRECTORY);
}

static int open_below(const char *const *roots, const char *name)
{
    for (; *roots; roots++) {
        const int fd = open_users_folder(*roots, name);

        if (fd >= 0 && is_cgroup(fd))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

bool cgroup_open(struct target *target, struct error *error)
{
    target->cgroup_fd = open_below(counting_roots, target->cgroup_path);
    target->cgroup_time_fd = open_below(timing_roots, target->cgroup_path);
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

bool cgroup_reopen(struct target *target)
{
    struct target fresh = *target;
    struct error error;

    if (sysroot_is_set() || has_file(target->cgroup_fd, "cgroup.procs"))
        return false;

    const bool is_back = cgroup_open(&fresh, &error);

    cgroup_close(is_back ? target : &fresh);
    if (is_back) {
        *target = fresh;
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
