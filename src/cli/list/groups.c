#include "groups.h"

#include <stdio.h>
#include <string.h>

#include "percore/bind/bind.h"
#include "percore/catalog/top_down/tree.h"

enum {
    NAME_CELLS = 10,
    MARK_CELLS = 6
};

/* Returns why none of the group's own metrics can be measured, or NULL if one can. */
static const char *why_useless(struct arena *arena, const struct planner *planner,
                               const struct bound_group *bound)
{
    struct availability reason = {.absence = PRESENT};

    for (size_t i = bind_first_own_metric(bound); i < bound->metric_count; i++) {
        const struct availability availability =
            planner_availability(planner, bound, &bound->metrics[i]);

        if (!availability.absence)
            return NULL;
        reason = availability_prefer_denied(reason, availability);
    }
    return availability_text(arena, reason);
}

/* Lists the metrics that this core type lacks although another has them, or returns NULL. */
static const char *lacked_by(const struct listing *listing, const struct planner *planner,
                             const struct bound_group *bound, size_t type)
{
    const char *names = NULL;

    for (size_t i = 0; i < bound->metric_count; i++) {
        const struct bound_metric *const metric = &bound->metrics[i];

        if (bound_metric_obstacle(bound, metric, type) &&
            !planner_availability(planner, bound, metric).absence)
            names = text_join(listing->arena, names, ", ", metric->name);
    }
    return names;
}

static const char *describe_gaps(const struct listing *listing, const struct planner *planner,
                                 const struct bound_group *bound)
{
    const char *gaps = bound->missing;

    for (size_t type = 0; type < listing->machine->core_type_count; type++) {
        const char *const names = lacked_by(listing, planner, bound, type);

        if (names)
            gaps = text_join(listing->arena, gaps, ". ",
                             arena_printf(listing->arena, "No %s on the %s cores", names,
                                          listing->machine->core_types[type].name));
    }
    return gaps;
}

static void print_row(struct arena *arena, const char *name, const char *mark, const char *text)
{
    printf("%-*s  %-*s  %s\n", NAME_CELLS, text_printable(arena, name), MARK_CELLS, mark,
           text_printable(arena, text));
}

static void print_availability(const struct listing *listing, const struct planner *planner,
                               const struct bound_group *bound)
{
    const char *const useless = bound->group->needs_smt_off && listing->machine->smt
                                    ? "it needs SMT off"
                                    : why_useless(listing->arena, planner, bound);
    const char *const cause = useless ? useless : describe_gaps(listing, planner, bound);

    print_row(listing->arena, bound->group->name,
              useless ? "no"
              : cause ? "partly"
                      : "yes",
              bound->group->summary);
    if (cause)
        print_row(listing->arena, "", "", arena_printf(listing->arena, "(%s)", cause));
}

static void print_meanings(struct arena *arena, const struct group *group)
{
    const uint32_t *const levels = tree_levels(arena, group);

    for (size_t i = 0; i < group->metric_count && levels[i]; i++) {
        const struct group_metric *const metric = &group->metrics[i];

        printf("%*s%s\n", 2 * (int)levels[i] - 2, "",
               text_printable(arena, arena_printf(arena, "%s: %s", metric->label.title,
                                                  tree_explain(arena, metric))));
    }
    fputs(tree_depth(group) ? "\n" : "", stdout);
}

/* Prints a group's events, the formulas that this machine would use, and its help. */
static void print_details(struct arena *arena, const struct bound_group *bound)
{
    putchar('\n');
    for (size_t i = 0; i < bound->group->event_count; i++)
        printf("%s = %s\n", text_printable(arena, bound->group->events[i].counter),
               text_printable(arena, bound->group->events[i].name));
    for (size_t i = 0; i < bound->metric_count; i++)
        printf("%s = %s\n", text_printable(arena, bound->metrics[i].name),
               text_printable(arena, formula_format(arena, bound->metrics[i].formula, NULL)));
    putchar('\n');
    print_meanings(arena, bound->group);
    for (char *rest = text_trim(arena_strdup(arena, bound->group->help)); rest;)
        puts(text_printable(arena, strsep(&rest, "\n")));
}

static bool bind_named(const struct listing *listing, struct planner *planner, const char *name,
                       struct bound_group *bound, struct error *error)
{
    const struct group *const found = catalog_find_group(listing->arena, name, error);
    const struct group *const group =
        found ? catalog_fit_group(listing->catalog, found, listing->level, error) : NULL;

    return group && planner_bind(planner, group, bound, error);
}

/* Prints a row for each group. A damaged group file gets a row too, and hides no other. */
static void print_all(const struct listing *listing, struct planner *planner)
{
    const struct name_list names = catalog_group_names(listing->arena);

    print_row(listing->arena, "Group", "Works", "Shows");
    for (size_t i = 0; i < names.count; i++) {
        struct bound_group bound;
        struct error error;

        if (bind_named(listing, planner, names.names[i], &bound, &error))
            print_availability(listing, planner, &bound);
        else
            print_row(listing->arena, names.names[i], "no", error.text);
    }
}

bool list_groups(const struct listing *listing, struct error *error)
{
    struct planner *const planner = listing_planner(listing);
    struct bound_group bound;
    const bool listed =
        !*listing->text || bind_named(listing, planner, listing->text, &bound, error);

    if (!*listing->text) {
        print_all(listing, planner);
    } else if (listed) {
        print_availability(listing, planner, &bound);
        print_details(listing->arena, &bound);
    }
    planner_free(planner);
    return listed;
}
