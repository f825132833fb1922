#include "percore/base/cgroup.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/process.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"

#define DELETED_MARK " (deleted)"

/* The hierarchies that may tell about CPU use, the best first. */
static const char *const controllers[] = {"cpu",        "cpuacct",      CGROUP_V2,
                                          "perf_event", "name=systemd", "cpuset"};

struct mount {
    const char *point;
    const char *root;        /* the path of the cgroup at `point` */
    const char *controllers; /* separated by commas */
    /* If not NULL, the mount reaches above our cgroup namespace, whose root has this path in it. */
    const char *namespace_root;
};

/* Where they usually are, for a --sysroot that does not list its mounts. */
static const struct mount usual_mounts[] = {
    {"/sys/fs/cgroup/cpu", "/", "cpu", NULL},
    {"/sys/fs/cgroup/cpuacct", "/", "cpuacct", NULL},
    {"/sys/fs/cgroup/unified", "/", CGROUP_V2, NULL},
    {"/sys/fs/cgroup", "/", CGROUP_V2, NULL},
};

static struct arena lasting;
static struct mount *mounts;
static size_t mount_count;
static const char *target_path, *target_controller;

/* Unlike sysfs_text, this may run on any thread. It closes the descriptor, which may be -1. */
static char *read_and_close(struct arena *arena, int fd)
{
    if (fd < 0)
        return NULL;

    FILE *const file = must_have(fdopen(fd, "r"));
    char *content = NULL;
    size_t capacity = 0;
    char *const text =
        getdelim(&content, &capacity, '\0', file) > 0 ? arena_strdup(arena, content) : NULL;

    free(content);
    fclose(file);
    return text;
}

/* The list ends at a colon or with the text. The empty list has the empty item. */
static bool list_has(const char *list, const char *item)
{
    for (;; list++) {
        const size_t length = strcspn(list, ",:");

        if (length == strlen(item) && strncmp(list, item, length) == 0)
            return true;
        list += length;
        if (*list != ',')
            return false;
    }
}

/* Finds a hierarchy's path in lines of "ID:CONTROLLERS:PATH". */
static char *find_path(struct arena *arena, const char *text, const char *controller)
{
    for (const char *line = text; *line; line += *line == '\n') {
        const char *const end = strchrnul(line, '\n');
        const char *const list = memchr(line, ':', (size_t)(end - line));
        const char *const path = list ? memchr(list + 1, ':', (size_t)(end - list - 1)) : NULL;

        if (path && path[1] == '/' && list_has(list + 1, controller))
            return arena_strndup(arena, path + 1, (size_t)(end - path - 1));
        line = end;
    }
    return NULL;
}

/* Returns NULL if the mount has none that tells about CPU use. */
static const char *best_controller(const struct mount *mount)
{
    for (size_t i = 0; i < COUNT_OF(controllers); i++)
        if (list_has(mount->controllers, controllers[i]))
            return controllers[i];
    return NULL;
}

/* Returns what follows the ancestor in a path: "" or a text that starts with '/'. Else NULL. */
static const char *path_below(const char *path, const char *ancestor)
{
    const size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);

    if (strncmp(path, ancestor, length) != 0)
        return NULL;

    const char *const rest = path + length;

    /* A cgroup outside our namespace has a path such as "/../other". */
    if ((*rest && *rest != '/') || strcmp(rest, "/..") == 0 || text_starts_with(rest, "/../"))
        return NULL;
    return strcmp(rest, "/") == 0 ? "" : rest;
}

bool cgroup_is_within(const char *path, const char *ancestor)
{
    return *path && path_below(path, ancestor);
}

/* Appends one path to another, and resolves "." and "..". What leads above the root is kept. */
static const char *join(struct arena *arena, const char *first, const char *second)
{
    char *rest = arena_printf(arena, "%s/%s", first, second);
    char *const joined = arena_alloc(arena, strlen(rest) + 2, 1);
    char *end = joined;

    for (const char *name; (name = strsep(&rest, "/"));) {
        char *const last = memrchr(joined, '/', (size_t)(end - joined));

        if (strcmp(name, "..") == 0 && last && strcmp(last, "/..") != 0)
            *(end = last) = '\0';
        else if (*name && strcmp(name, ".") != 0)
            end = stpcpy(stpcpy(end, "/"), name);
    }
    return *joined ? joined : "/";
}

const char *cgroup_parent(struct arena *arena, const char *path)
{
    const char *const last = strrchr(path, '/');

    if (!last || !last[1] || strcmp(last, "/..") == 0)
        return NULL;
    return last == path ? "/" : arena_strndup(arena, path, (size_t)(last - path));
}

static bool lists_percore(struct arena *arena, const char *folder, const char *path)
{
    char *rest = read_and_close(arena, sysfs_open("%s%s/cgroup.procs", folder, path));

    while (rest)
        if (strtol(strsep(&rest, "\n"), NULL, 10) == getpid())
            return true;
    return false;
}

/*
 * A mount that is older than our cgroup namespace has a root such as "/../..". That tells only how
 * deep the namespace's root lies, so this looks for the folder of that depth that holds percore.
 */
static void find_namespace_root(struct mount *mount, struct arena *scratch)
{
    const char *const text = read_and_close(scratch, sysfs_open("/proc/self/cgroup"));
    const char *const own = text ? find_path(scratch, text, best_controller(mount)) : NULL;
    const char *pattern = mount->point, *rest = mount->root;
    glob_t found = {0};

    for (; text_starts_with(rest, "/.."); rest += strlen("/.."))
        pattern = arena_printf(scratch, "%s/*", pattern);
    if (own && !*rest)
        glob(pattern, GLOB_ONLYDIR | GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !mount->namespace_root; i++) {
        if (lists_percore(scratch, found.gl_pathv[i], own)) {
            mount->namespace_root =
                arena_strdup(&lasting, found.gl_pathv[i] + strlen(mount->point));
            mount->root = "/";
        }
    }
    globfree(&found);
}

/* The kernel writes a space, a tab, a newline or a backslash as a backslash and 3 octal digits. */
static const char *unescape(const char *field)
{
    char *const text = arena_alloc(&lasting, strlen(field) + 1, 1);

    for (char *end = text; *field; end++, field++) {
        *end = *field;
        if (*field == '\\' && strspn(field + 1, "01234567") >= 3) {
            *end = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0'));
            field += 3;
        }
    }
    return text;
}

/* A line is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". */
static void add_mount(char *line, struct arena *scratch)
{
    char *tail = strstr(line, " - cgroup");
    const char *fields[5];

    if (!tail)
        return;

    const bool is_v2 = text_starts_with(tail, " - cgroup2 ");
    struct mount mount = {.controllers =
                              is_v2 ? CGROUP_V2 : arena_strdup(&lasting, strrchr(tail, ' ') + 1)};

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ") ?: "";
    mount.root = unescape(fields[3]);
    mount.point = unescape(fields[4]);
    if (!best_controller(&mount))
        return;
    if (text_starts_with(mount.root, "/..") && !sysroot_is_set())
        find_namespace_root(&mount, scratch);

    /* A later mount hides an earlier one at the same place. */
    for (size_t i = 0; i < mount_count; i++)
        if (strcmp(mounts[i].point, mount.point) == 0)
            mounts[i--] = mounts[--mount_count];
    *ARENA_PUSH(&lasting, mounts, mount_count) = mount;
}

static void read_mounts(void)
{
    struct arena scratch = {0};
    char *rest = read_and_close(&scratch, sysfs_open("/proc/self/mountinfo"));

    for (size_t i = 0; !rest && i < COUNT_OF(usual_mounts); i++) {
        const int fd = sysfs_open("%s", usual_mounts[i].point);

        if (fd >= 0 && close(fd) == 0)
            *ARENA_PUSH(&lasting, mounts, mount_count) = usual_mounts[i];
    }
    while (rest)
        add_mount(strsep(&rest, "\n"), &scratch);
    arena_free(&scratch);
}

static void need_mounts(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_mounts);
}

const char *cgroup_mounted_root(const char *controller)
{
    const char *root = NULL;

    need_mounts();
    for (size_t i = 0; i < mount_count; i++)
        if (list_has(mounts[i].controllers, controller) &&
            (!root || path_below(root, mounts[i].root)))
            root = mounts[i].root;
    return root;
}

const char *cgroup_folder(struct arena *arena, const char *controller, const char *path)
{
    need_mounts();
    for (size_t i = 0; i < mount_count; i++) {
        const struct mount *const mount = &mounts[i];
        const char *const rest = path_below(path, mount->root);

        if (rest && list_has(mount->controllers, controller))
            return arena_printf(arena, "%s%s", mount->point, rest);
    }
    return NULL;
}

void cgroup_set_target(const char *folder)
{
    const struct mount *nearest = NULL;

    need_mounts();
    folder = join(&lasting, folder, "");
    for (size_t i = 0; i < mount_count; i++)
        if (path_below(folder, mounts[i].point) &&
            (!nearest || strlen(mounts[i].point) > strlen(nearest->point)))
            nearest = &mounts[i];
    target_controller = nearest ? best_controller(nearest) : NULL;
    target_path =
        nearest ? join(&lasting, nearest->root, path_below(folder, nearest->point)) : NULL;
}

const char *cgroup_target_path(void)
{
    return target_path;
}

/* The kernel marks the cgroup of a zombie once it is removed, but a name may end like that too. */
static void cut_deleted_mark(struct arena *arena, char *path)
{
    char *const mark = strrchr(path, ' ');

    if (!mark || strcmp(mark, DELETED_MARK) != 0)
        return;

    const char *const folder = cgroup_folder(arena, CGROUP_V2, path);
    const int fd = folder ? sysfs_open("%s", folder) : -1;

    if (fd >= 0)
        close(fd);
    else
        *mark = '\0';
}

static const char *path_in_hierarchy(struct arena *arena, const char *text, const char *controller)
{
    char *const path = controller ? find_path(arena, text, controller) : NULL;

    if (path && !*controller)
        cut_deleted_mark(arena, path);
    for (size_t i = 0; path && i < mount_count; i++)
        if (mounts[i].namespace_root && list_has(mounts[i].controllers, controller))
            return join(arena, mounts[i].namespace_root, path);
    return path;
}

const char *cgroup_choose_path(struct arena *arena, const char *text)
{
    need_mounts();

    const char *chosen = path_in_hierarchy(arena, text, target_controller);

    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        const char *const path = path_in_hierarchy(arena, text, controllers[i]);

        if (path && (!chosen || strcmp(chosen, "/") == 0 || cgroup_is_within(path, chosen)))
            chosen = path;
    }
    return chosen ?: "";
}

/* Version 1 shows a task that is ending in the root of each hierarchy, wherever it was. */
static bool may_hide_ending_task(const char *text)
{
    size_t root_count = 0, line_count = 0;

    for (const char *end = text; (end = strchr(end, '\n')); end++, line_count++)
        root_count += end - text >= 2 && strncmp(end - 2, ":/", 2) == 0;
    return root_count == line_count && strcmp(text, "0::/\n") != 0;
}

const char *cgroup_read_path(struct arena *arena, pid_t pid, pid_t tid)
{
    struct arena scratch = {0};
    struct process_stat stat;
    const char *const text =
        read_and_close(&scratch, sysfs_open("/proc/%d/task/%d/cgroup", pid, tid));
    const char *path = NULL;

    if (text &&
        (!may_hide_ending_task(text) || (process_read_stat(pid, tid, &stat) && !stat.is_ending)))
        path = arena_strdup(arena, cgroup_choose_path(&scratch, text));
    arena_free(&scratch);
    return path;
}
