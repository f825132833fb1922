#include "groups.h"

#include <stdio.h>
#include <string.h>

#include "percore/base/tty.h"
#include "percore/bind/bind.h"
#include "percore/catalog/top_down/tree.h"
#include "verdict.h"

enum {
    NAME_CELLS = 10,
    MARK_CELLS = 6,
    TEXT_COLUMN = NAME_CELLS + 2 + MARK_CELLS + 2,
    LEAST_TEXT_CELLS = 20,
};

/* On a terminal, the text wraps within its own column. */
static void print_row(struct arena *arena, const char *name, const char *mark, const char *text)
{
    const size_t width = tty_width(stdout);
    const size_t text_cells = width > TEXT_COLUMN + LEAST_TEXT_CELLS ? width - TEXT_COLUMN : 0;
    const char *rest = text_printable(arena, text);

    do {
        const char *const line = text_take_line(arena, &rest, text_cells ?: strlen(rest), "");

        printf("%-*s  %-*s  %s\n", NAME_CELLS, text_printable(arena, name), MARK_CELLS, mark, line);
        name = mark = "";
    } while (*rest);
}

static void print_verdict(struct arena *arena, const struct group *group, struct verdict verdict)
{
    print_row(arena, group->name, verdict.word, group->summary);
    if (verdict.cause)
        print_row(arena, "", "", arena_printf(arena, "(%s)", verdict.cause));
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
static void print_all(const struct listing *listing, const struct planners *planners)
{
    const struct name_list names = catalog_group_names(listing->arena);

    print_row(listing->arena, "Group", "Works", "Shows");
    for (size_t i = 0; i < names.count; i++) {
        struct bound_group bound;
        struct error error;

        if (bind_named(listing, planners->system, names.names[i], &bound, &error))
            print_verdict(listing->arena, bound.group, verdict_on(listing, planners, &bound));
        else
            print_row(listing->arena, names.names[i], "no", error.text);
    }
}

bool list_groups(const struct listing *listing, struct error *error)
{
    const struct planners planners = planners_new(listing);
    struct bound_group bound;
    const bool listed =
        !*listing->text || bind_named(listing, planners.system, listing->text, &bound, error);

    if (!*listing->text) {
        print_all(listing, &planners);
    } else if (listed) {
        print_verdict(listing->arena, bound.group, verdict_on(listing, &planners, &bound));
        print_details(listing->arena, &bound);
    }
    planners_free(&planners);
    return listed;
}
