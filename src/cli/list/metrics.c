#include "metrics.h"

#include <string.h>

#include "percore/base/note.h"
#include "percore/catalog/metrics/group.h"
#include "percore/report/json.h"

/* What is known of a metric on this machine. */
struct metric_report {
    const struct metric_match *match;
    struct bound_group bound; /* zeroed if the metric has a fault */
    const char *cores;        /* the names of the core types that have it, or NULL if all do */
    const char *refusal;      /* NULL if it can be measured */
};

static bool type_has(const struct bound_group *bound, size_t type)
{
    for (size_t i = 0; i < bound->metric_count; i++)
        if (!bound_metric_obstacle(bound, &bound->metrics[i], type))
            return true;
    return false;
}

static struct metric_report examine(const struct listing *listing, struct planner *planner,
                                    const struct metric_match *match)
{
    struct metric_report report = {match, .refusal = match->fault};
    struct error error;
    bool all_have = true;

    if (match->fault)
        return report;
    if (!planner_bind(planner, match->group, &report.bound, &error)) {
        report.refusal = arena_strdup(listing->arena, error.text);
        return report;
    }

    const struct availability availability =
        planner_availability(planner, &report.bound, report.bound.metrics);

    if (availability.absence)
        report.refusal = availability_text(listing->arena, availability);
    for (size_t type = 0; type < listing->machine->core_type_count; type++) {
        if (type_has(&report.bound, type))
            report.cores = text_join(listing->arena, report.cores, " and ",
                                     listing->machine->core_types[type].name);
        else
            all_have = false;
    }
    report.cores = all_have ? NULL : report.cores;
    return report;
}

static const char *unit_of(const struct metric_match *match)
{
    return match->group ? match->group->metrics[0].label.unit : "";
}

static void print_text(struct arena *arena, const struct metric_report *report)
{
    const struct metric_match *const match = report->match;

    fputs(text_printable(arena, match->name), stdout);
    if (*unit_of(match))
        printf("  [%s]", text_printable(arena, unit_of(match)));
    if (report->cores)
        printf("  [%s cores]", report->cores);
    putchar('\n');
    if (*match->description)
        printf("    %s\n", text_printable(arena, match->description));
    if (*match->groups)
        printf("    Groups: %s\n", text_printable(arena, match->groups));
    if (report->refusal)
        printf("    Not here: %s\n", text_printable(arena, report->refusal));
    else
        puts("    It can be measured here");
}

static void print_json(struct arena *arena, const struct metric_report *report)
{
    const struct metric_match *const match = report->match;
    const struct bound_group *const bound = &report->bound;
    json_t *const groups = json_array(), *const formulas = json_array(),
                  *const events = json_array();

    for (char *rest = arena_strdup(arena, match->groups); *match->groups && rest;)
        json_array_append_new(groups, json_from_text(arena, strsep(&rest, ";")));
    for (size_t i = 0; i < bound->metric_count; i++)
        json_array_append_new(
            formulas,
            json_from_text(arena, formula_format(arena, bound->metrics[i].formula, NULL)));
    for (size_t i = 0; i < bound->event_count; i++)
        json_array_append_new(events, json_from_text(arena, bound->events[i].name));

    json_t *const line = must_have(json_pack(
        "{si ss so so so so so so ss so so so}", "version", JSON_FORMAT_VERSION, "type", "metric",
        "name", json_from_text(arena, match->name), "unit", json_from_text(arena, unit_of(match)),
        "description", json_from_text(arena, match->description), "groups", groups, "parent",
        json_from_text(arena, *match->parent ? match->parent : NULL), "origin",
        json_from_text(arena, match->path), "cores", report->cores ?: "all", "formulas", formulas,
        "events", events, "refusal", json_from_text(arena, report->refusal)));

    json_write_line(line, stdout);
    json_decref(line);
}

/* A metric with a fault hides no other, but the first fault is the error at the end. */
bool list_metrics(const struct listing *listing, struct error *error)
{
    struct metric_matches matches;
    const char *fault = NULL;

    if (!catalog_search_metrics(listing->arena, listing->catalog, listing->text, &matches, error))
        return false;

    struct planner *const planner = listing_planner(listing);

    for (size_t i = 0; i < matches.count; i++) {
        const struct metric_report report = examine(listing, planner, &matches.items[i]);
        struct arena scratch = {0};

        (listing->as_json ? print_json : print_text)(&scratch, &report);
        arena_free(&scratch);
        fault = fault ?: matches.items[i].fault;
    }
    planner_free(planner);
    fflush(stdout);

    const char *const hint = catalog_metrics_hint(listing->catalog);

    if (hint)
        note("%s", hint);
    else if (!matches.count)
        note("no metric mentions '%s'", listing->text);
    return !fault || error_set(error, STATUS_BAD_INPUT, "%s", fault);
}
