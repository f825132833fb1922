/* Users and groups come from /etc alone, because glibc's other sources are shared libraries. */
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "wrap.h"

DECLARE_WRAPPER(getpwuid);
DECLARE_WRAPPER(getgrouplist);

struct passwd *__wrap_getpwuid(uid_t uid)
{
    FILE *const file = fopen("/etc/passwd", "re");
    struct passwd *entry;

    if (!file)
        return NULL;
    while ((entry = fgetpwent(file)) && entry->pw_uid != uid)
        continue;
    fclose(file);
    return entry;
}

static bool has_member(const struct group *group, const char *user)
{
    for (char *const *member = group->gr_mem; *member; member++)
        if (strcmp(*member, user) == 0)
            return true;
    return false;
}

int __wrap_getgrouplist(const char *user, gid_t primary, gid_t *groups, int *count)
{
    FILE *const file = fopen("/etc/group", "re");
    const int capacity = *count;

    *count = 1;
    if (capacity > 0)
        groups[0] = primary;
    for (const struct group *entry; file && (entry = fgetgrent(file));) {
        if (entry->gr_gid == primary || !has_member(entry, user))
            continue;
        if (*count < capacity)
            groups[*count] = entry->gr_gid;
        ++*count;
    }
    if (file)
        fclose(file);
    return *count <= capacity ? *count : -1;
}
