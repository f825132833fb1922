#include "group.h"

void perf_group_append(struct arena *arena, struct perf_group *group, struct perf_member member)
{
    *ARENA_PUSH(arena, group->members, group->count) = member;
}

bool perf_group_has(const struct perf_group *group, const struct encoding *encoding)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->members[i].encoding == encoding)
            return true;
    return false;
}

size_t perf_group_open(const struct perf_group *group, enum mode mode,
                       const struct perf_location *location, int *fds)
{
    for (size_t i = 0; i < group->count; i++) {
        fds[i] = perf_open(group->members[i].encoding, mode, location, i ? fds[0] : -1);
        if (fds[i] < 0)
            return i;
    }
    return group->count;
}

size_t perf_group_overlap(const struct perf_group *a, const struct perf_group *b)
{
    size_t count = 0;

    for (size_t i = 0; i < b->count; i++)
        count += perf_group_has(a, b->members[i].encoding);
    return count;
}

bool perf_groups_cover(const struct perf_group_list *list, const struct perf_group *members)
{
    for (size_t i = 0; i < list->count; i++)
        if (perf_group_overlap(&list->groups[i], members) == members->count)
            return true;
    return false;
}
