/* Where a group means what it means under LIKWID. */
#include <fnmatch.h>
#include <string.h>

#include "percore/group/group.h"

/* The state of a walk over one formula. */
struct formula_walk {
    struct arena *arena;
    const struct group *group;
    const char *fault;
    const struct group_event **first_boxes; /* For each event, the first box that was met. */
    size_t first_box_count;
};

static void check_name(const struct formula *leaf, void *context)
{
    /* LIKWID's variables, then the events that group_parse puts in place of TMA0 to TMA3. */
    static const char known[] = "@(time|inverseClock|num_sockets|num_numadomains|TOPDOWN_SLOTS|"
                                "RETIRING|BAD_SPECULATION|FRONTEND_BOUND|BACKEND_BOUND)";
    struct formula_walk *const walk = context;

    if (!walk->fault && !group_find_counter(walk->group, leaf->name) &&
        fnmatch(known, leaf->name, FNM_EXTMATCH) != 0)
        walk->fault =
            arena_printf(walk->arena, "'%.200s' is no counter of its EVENTSET", leaf->name);
}

void group_make_lenient(struct arena *arena, struct group *group)
{
    for (size_t i = 0; i < group->event_count; i++)
        group->events[i].lenient = true;
    for (size_t i = 0; i < group->metric_count; i++) {
        struct group_metric *const metric = &group->metrics[i];
        struct formula_walk walk = {arena, group, .fault = metric->fault};

        if (metric->formula)
            formula_visit(metric->formula, check_name, &walk);
        metric->fault = walk.fault;
        if (metric->fault)
            metric->formula = formula_parse(arena, "0/0", &(struct error){0});
    }
}

/* The first box of each event stays required, so that a unit with no box does not read as 0. */
static const struct formula *make_box_optional(const struct formula *node, void *context)
{
    struct formula_walk *const walk = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? group_find_counter(walk->group, node->name) : NULL;

    if (!event || fnmatch(GROUP_BOX_COUNTERS, event->counter, FNM_EXTMATCH) != 0)
        return node;
    for (size_t i = 0; i < walk->first_box_count; i++) {
        const struct group_event *const first = walk->first_boxes[i];

        if (first == event)
            return node;
        if (strcmp(first->name, event->name) == 0 && strcmp(first->options, event->options) == 0)
            return formula_parse(walk->arena,
                                 arena_printf(walk->arena, "first(%s,0)", event->counter),
                                 &(struct error){0});
    }
    *ARENA_PUSH(walk->arena, walk->first_boxes, walk->first_box_count) = event;
    return node;
}

void group_skip_missing_boxes(struct arena *arena, struct group *group)
{
    for (size_t i = 0; i < group->metric_count; i++)
        group->metrics[i].formula =
            formula_rewrite(arena, group->metrics[i].formula, make_box_optional,
                            &(struct formula_walk){.arena = arena, .group = group});
}
