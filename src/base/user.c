#include "percore/base/user.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "percore/base/number.h"
#include "percore/base/text.h"

struct identity {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

struct capabilities {
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

static struct arena process_arena;
static struct identity own, behind_sudo;
static const char *sudo_name; /* NULL unless percore acts for the user behind sudo */
static const char *sudo_home;
static struct stat *texts_read;
static size_t text_count;

static bool read_id(const char *variable, uint32_t *id, struct error *error)
{
    const char *const text = secure_getenv(variable);
    uint64_t value = 0;

    /* To the kernel the highest ID means "no change", which would keep root's rights. */
    if (!text || !number_parse(text, &value) || value >= UINT32_MAX)
        return error_set(error, STATUS_BAD_INPUT,
                         "%s is '%.40s', which is no id; --as-root ignores the user behind sudo",
                         variable, text ? text : "");
    *id = (uint32_t)value;
    return true;
}

/* A user who is not in the passwd database gets only the primary group, and no home. */
static void look_up_sudo_user(void)
{
    const struct passwd *const entry = getpwuid(behind_sudo.uid);

    sudo_name = entry ? arena_strdup(&process_arena, entry->pw_name)
                      : arena_printf(&process_arena, "%u", behind_sudo.uid);
    sudo_home = entry ? arena_strdup(&process_arena, entry->pw_dir) : NULL;
    behind_sudo.groups = &behind_sudo.gid;
    behind_sudo.group_count = 1;
    while (entry && getgrouplist(sudo_name, behind_sudo.gid, behind_sudo.groups,
                                 &behind_sudo.group_count) < 0)
        behind_sudo.groups = ARENA_NEW(&process_arena, gid_t, (size_t)behind_sudo.group_count);
}

bool user_init(bool keep_root, struct error *error)
{
    arena_free(&process_arena);
    sudo_name = sudo_home = NULL;
    texts_read = NULL;
    text_count = 0;
    if (getuid() != geteuid() || getgid() != getegid())
        return error_set(error, STATUS_BAD_INPUT,
                         "percore must not be setuid or setgid; use sudo, or setcap as "
                         "percore(1) describes");
    if (keep_root || geteuid() != 0 || !secure_getenv("SUDO_UID"))
        return true;
    if (!read_id("SUDO_UID", &behind_sudo.uid, error))
        return false;
    if (behind_sudo.uid == 0)
        return true;
    if (!read_id("SUDO_GID", &behind_sudo.gid, error))
        return false;

    own = (struct identity){.uid = geteuid(), .gid = getegid(), .group_count = getgroups(0, NULL)};
    own.groups = ARENA_NEW(&process_arena, gid_t, (size_t)own.group_count);
    own.group_count = getgroups(own.group_count, own.groups);
    look_up_sudo_user();
    return true;
}

const char *user_sudo_name(void)
{
    return sudo_name;
}

/* `call` is SYS_capget or SYS_capset. Both apply to the calling thread alone. */
static bool capability_call(long call, struct capabilities *capabilities)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};

    return syscall(call, &header, capabilities->sets) == 0;
}

/*
 * Changes the IDs of this thread alone, whereas glibc's wrappers would change the sampler's too.
 * setfsuid would not be enough, because /proc/sys checks the effective ID.
 */
static bool set_effective_identity(const struct identity *identity)
{
    return syscall(SYS_setgroups, (size_t)identity->group_count, identity->groups) == 0 &&
           syscall(SYS_setresgid, -1, identity->gid, -1) == 0 &&
           syscall(SYS_setresuid, -1, identity->uid, -1) == 0;
}

/* Tells whether percore has rights from sudo or file capabilities, which the user lacks. */
static bool has_elevated_rights(void)
{
    return sudo_name || getauxval(AT_SECURE);
}

/* Drops to the user's rights. Call restore_rights afterwards, even on failure. */
static bool lower_rights(struct capabilities *held)
{
    if (!has_elevated_rights())
        return true;
    if (!capability_call(SYS_capget, held))
        return false;

    struct capabilities none = *held;

    for (size_t i = 0; i < COUNT_OF(none.sets); i++)
        none.sets[i].effective = 0;
    return (!sudo_name || set_effective_identity(&behind_sudo)) &&
           capability_call(SYS_capset, &none);
}

/* Returns `result`, the outcome of the call made with lowered rights, and preserves errno. */
static int restore_rights(struct capabilities *held, int result)
{
    const int cause = errno;

    if (has_elevated_rights())
        capability_call(SYS_capset, held);
    if (sudo_name)
        set_effective_identity(&own);
    errno = cause;
    return result;
}

int user_open_at(int folder_fd, const char *path, int flags)
{
    struct capabilities held = {0};
    const int fd = lower_rights(&held)
                       ? openat(folder_fd, path, flags | O_CLOEXEC | O_NOCTTY, DEFFILEMODE)
                       : -1;

    return restore_rights(&held, fd);
}

int user_open(const char *path, int flags)
{
    return user_open_at(AT_FDCWD, path, flags);
}

bool user_mkdir(const char *path)
{
    struct capabilities held = {0};
    const int result = lower_rights(&held) ? mkdir(path, ACCESSPERMS) : -1;

    return restore_rights(&held, result) == 0;
}

bool user_rename(const char *from, const char *to)
{
    struct capabilities held = {0};
    const int result = lower_rights(&held) ? rename(from, to) : -1;

    return restore_rights(&held, result) == 0;
}

bool user_unlink(const char *path)
{
    struct capabilities held = {0};
    const int result = lower_rights(&held) ? unlink(path) : -1;

    return restore_rights(&held, result) == 0;
}

bool user_stat(const char *path, struct stat *status)
{
    struct capabilities held = {0};
    const int result = lower_rights(&held) ? stat(path, status) : -1;

    return restore_rights(&held, result) == 0;
}

int user_open_temporary(const char *folder)
{
    struct capabilities held = {0};
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/percore-XXXXXX", folder);

    const int fd = lower_rights(&held) ? mkostemp(path, O_CLOEXEC) : -1;

    if (fd >= 0)
        unlink(path);
    return restore_rights(&held, fd);
}

bool user_fail(const char *verb, const char *path, struct error *error)
{
    const int cause = errno;

    error_set(error, STATUS_BAD_INPUT, "cannot %s %.600s: %s", verb, path, strerror(cause));
    if (sudo_name && (cause == EACCES || cause == EPERM))
        error_set(error, STATUS_BAD_INPUT,
                  "%s for %s, the user behind sudo; --as-root keeps root's rights", error->text,
                  sudo_name);
    errno = cause;
    return false;
}

static FILE *open_stream(const char *path, int flags, struct error *error)
{
    const bool writes = (flags & O_ACCMODE) == O_WRONLY;
    const int fd = user_open(path, flags);

    if (fd >= 0)
        return must_have(fdopen(fd, writes ? "w" : "r"));
    user_fail(writes ? "write" : "read", path, error);
    return NULL;
}

FILE *user_create(const char *path, int flags, struct error *error)
{
    return open_stream(path, O_WRONLY | O_CREAT | flags, error);
}

bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool user_has_read(const struct stat *file)
{
    for (size_t i = 0; i < text_count; i++)
        if (is_same_file(&texts_read[i], file))
            return true;
    return false;
}

static void remember_read(FILE *file)
{
    struct stat status;

    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && !user_has_read(&status))
        *ARENA_PUSH(&process_arena, texts_read, text_count) = status;
}

char *user_read_text(struct arena *arena, const char *path, size_t limit_bytes, struct error *error)
{
    FILE *const file = open_stream(path, O_RDONLY, error);

    if (!file)
        return NULL;
    remember_read(file);

    /* A pipe has no size to ask for, so allocate the limit. Untouched pages cost nothing. */
    char *const bytes = must_have(malloc(limit_bytes + 1));
    const size_t length = fread(bytes, 1, limit_bytes + 1, file);
    char *text = NULL;

    if (ferror(file))
        error_set(error, STATUS_BAD_INPUT, "cannot read %.600s: %s", path, strerror(errno));
    else if (memchr(bytes, '\0', length))
        error_set(error, STATUS_BAD_INPUT,
                  "%.600s is not UTF-8 text: it holds NUL bytes, as UTF-16 and binary files do",
                  path);
    else if (length > limit_bytes)
        error_set(error, STATUS_BAD_INPUT, "%.600s is larger than the limit of %zu bytes", path,
                  limit_bytes);
    else
        text = arena_strndup(arena, bytes, length);
    free(bytes);
    fclose(file);
    return text && text_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}

/* The environment may choose these folders, because they are opened with the user's rights. */
const char *user_home(void)
{
    const char *const home = sudo_name ? sudo_home : getenv("HOME");

    return home && *home ? home : NULL;
}

static const char *xdg_path(struct arena *arena, const char *variable, const char *below_home,
                            const char *name)
{
    const char *const folder = getenv(variable);

    /* The XDG specification says to ignore a relative path. */
    if (folder && *folder == '/')
        return arena_printf(arena, "%s/percore/%s", folder, name);
    if (!user_home())
        return NULL;
    return arena_printf(arena, "%s/%s/percore/%s", user_home(), below_home, name);
}

const char *user_config_path(struct arena *arena, const char *name)
{
    return xdg_path(arena, "XDG_CONFIG_HOME", ".config", name);
}

const char *user_data_path(struct arena *arena, const char *name)
{
    return xdg_path(arena, "XDG_DATA_HOME", ".local/share", name);
}

const char *user_cache_path(struct arena *arena, const char *name)
{
    return xdg_path(arena, "XDG_CACHE_HOME", ".cache", name);
}

bool user_become(void)
{
    const struct identity *const user = &behind_sudo;
    struct capabilities none = {0};

    if (!has_elevated_rights())
        return true;
    if (sudo_name && (setgroups((size_t)user->group_count, user->groups) != 0 ||
                      setresgid(user->gid, user->gid, user->gid) != 0 ||
                      setresuid(user->uid, user->uid, user->uid) != 0))
        return false;
    /* Clearing the permitted capabilities clears the ambient ones too. */
    return capability_call(SYS_capset, &none);
}

char **user_environment(struct arena *arena)
{
    const struct {
        const char *prefix, *value;
    } changes[] = {{"HOME=", sudo_home}, {"USER=", sudo_name}, {"LOGNAME=", sudo_name}};
    char **entries = NULL;
    size_t count = 0;

    if (!sudo_name)
        return environ;
    for (char **entry = environ; *entry; entry++) {
        bool changed = false;

        for (size_t i = 0; i < COUNT_OF(changes); i++)
            changed |= text_starts_with(*entry, changes[i].prefix);
        if (!changed)
            *ARENA_PUSH(arena, entries, count) = *entry;
    }
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        if (changes[i].value)
            *ARENA_PUSH(arena, entries, count) =
                arena_printf(arena, "%s%s", changes[i].prefix, changes[i].value);
    *ARENA_PUSH(arena, entries, count) = NULL;
    return entries;
}
