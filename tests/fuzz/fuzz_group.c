/* A group file, read strictly and as one of LIKWID's. */
#include "percore/catalog/likwid/groups.h"
#include "texts.h"

static void check(const struct group *group)
{
    REQUIRE(group->event_count <= GROUP_MEMBER_LIMIT && group->metric_count <= GROUP_MEMBER_LIMIT);
    for (size_t i = 0; i < group->event_count; i++)
        REQUIRE(*group->events[i].name && group->events[i].counter && group->events[i].options);
    for (size_t i = 0; i < group->metric_count; i++)
        REQUIRE(*group->metrics[i].name && (group->metrics[i].formula || group->metrics[i].fault));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    struct group *const group =
        group_parse(&arena, "name", "path", fuzz_text(&arena, data, size), &error);

    if (fuzz_outcome(group, &error)) {
        check(group);
        group_make_lenient(&arena, group);
        group_skip_missing_boxes(&arena, group);
        check(group);
    }
    arena_free(&arena);
    return 0;
}
