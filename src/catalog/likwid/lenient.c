/* Where a group means what it means under LIKWID. */
#include <fnmatch.h>
#include <string.h>

#include "group/members.h"
#include "percore/base/text.h"

struct rewriting {
    struct arena *arena;
    const struct group *group;
    const struct group_event **seen; /* in this formula */
    size_t seen_count;
    struct error error;
};

static const struct group_event *find_counter(const struct group *group, const char *name)
{
    const struct group_event *const event = group_find_event(group, name);

    return event && (strcmp(event->name, name) != 0 || strcmp(event->counter, name) == 0) ? event
                                                                                          : NULL;
}

static const struct formula *parse_known(struct rewriting *rewriting, const char *text)
{
    return formula_parse(rewriting->arena, text, &rewriting->error);
}

/* Linux counts slots where LIKWID has their share. */
static const struct formula *divide_by_slots(const struct formula *node, void *context)
{
    struct rewriting *const rewriting = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? find_counter(rewriting->group, node->name) : NULL;

    if (!event || *event->options || fnmatch("TMA[0-3]", event->counter, 0) != 0 ||
        fnmatch("@(RETIRING|BAD_SPECULATION|FRONTEND_BOUND|BACKEND_BOUND)", event->name,
                FNM_EXTMATCH) != 0)
        return node;
    return parse_known(rewriting, arena_printf(rewriting->arena, "%s/TOPDOWN_SLOTS", event->name));
}

void group_scale_top_down(struct arena *arena, struct group *group)
{
    struct rewriting rewriting = {.arena = arena, .group = group};

    for (size_t i = 0; i < group->metric_count; i++)
        if (group->metrics[i].formula)
            group->metrics[i].formula =
                formula_rewrite(arena, group->metrics[i].formula, divide_by_slots, &rewriting);
}

static const struct formula *check_name(const struct formula *node, void *context)
{
    /* The last five are what group_scale_top_down leaves. */
    static const char known[] = "@(time|inverseClock|num_sockets|num_numadomains|TOPDOWN_SLOTS|"
                                "RETIRING|BAD_SPECULATION|FRONTEND_BOUND|BACKEND_BOUND)";
    struct rewriting *const rewriting = context;

    if (node->kind != FORMULA_NAME || find_counter(rewriting->group, node->name) ||
        fnmatch(known, node->name, FNM_EXTMATCH) == 0)
        return node;
    error_set(&rewriting->error, STATUS_BAD_INPUT, "'%.200s' is no counter of its EVENTSET",
              node->name);
    return NULL;
}

void group_make_lenient(struct arena *arena, struct group *group)
{
    struct rewriting rewriting = {.arena = arena, .group = group};

    for (size_t i = 0; i < group->event_count; i++)
        group->events[i].lenient = true;
    for (size_t i = 0; i < group->metric_count; i++) {
        struct group_metric *const metric = &group->metrics[i];

        if (metric->formula && !formula_rewrite(arena, metric->formula, check_name, &rewriting))
            metric->fault = arena_strdup(arena, rewriting.error.text);
        if (metric->fault)
            metric->formula = parse_known(&rewriting, "0/0");
    }
}

/* The first box of each event is still needed, so that a missing unit does not read as 0. */
static const struct formula *make_box_optional(const struct formula *node, void *context)
{
    struct rewriting *const rewriting = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? find_counter(rewriting->group, node->name) : NULL;

    if (!event || fnmatch(GROUP_BOX_COUNTERS, event->counter, FNM_EXTMATCH) != 0)
        return node;
    for (size_t i = 0; i < rewriting->seen_count; i++) {
        const struct group_event *const first = rewriting->seen[i];

        if (strcmp(first->name, event->name) == 0 && strcmp(first->options, event->options) == 0)
            return first == event
                       ? node
                       : parse_known(rewriting,
                                     arena_printf(rewriting->arena, "first(%s,0)", event->counter));
    }
    *ARENA_PUSH(rewriting->arena, rewriting->seen, rewriting->seen_count) = event;
    return node;
}

void group_skip_missing_boxes(struct arena *arena, struct group *group)
{
    for (size_t i = 0; i < group->metric_count; i++)
        group->metrics[i].formula =
            formula_rewrite(arena, group->metrics[i].formula, make_box_optional,
                            &(struct rewriting){.arena = arena, .group = group});
}

bool group_add_counters(struct arena *arena, struct group *group, const char *list,
                        struct error *error)
{
    for (char *rest = arena_strdup(arena, list); rest;) {
        char *options = text_trim(strsep(&rest, ","));
        const char *const name = strsep(&options, ":");
        const char *const counter = strsep(&options, ":");

        if (!*name || !counter || !*counter)
            return error_set(error, STATUS_BAD_INPUT,
                             "'%.200s' is not a list of EVENT:COUNTER[:OPTION...]", list);
        if (find_counter(group, counter))
            return error_set(error, STATUS_BAD_INPUT, "'%.200s' uses the counter %.50s twice", list,
                             counter);
        if (!group_append_event(
                arena, group,
                (struct group_event){.name = name, .counter = counter, .options = options ?: ""},
                error))
            return false;
    }
    return true;
}
