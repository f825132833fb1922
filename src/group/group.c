#include "percore/group/group.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "percore/base/text.h"

struct group *group_new(struct arena *arena, const char *name)
{
    const struct group group = {.name = arena_strdup(arena, name), .summary = "", .help = ""};

    return ARENA_COPY(arena, &group, 1);
}

bool group_append_event(struct arena *arena, struct group *group, struct group_event event,
                        struct error *error)
{
    if (group->event_count == GROUP_MEMBER_LIMIT)
        return error_set(error, STATUS_BAD_INPUT, "a group holds at most %d events",
                         GROUP_MEMBER_LIMIT);
    *ARENA_PUSH(arena, group->events, group->event_count) = event;
    return true;
}

struct metric_label metric_label_parse(struct arena *arena, const char *name, const char *unit)
{
    const char *const open = strrchr(name, '[');
    const size_t length = open ? strlen(open) : 0;

    if (!open || open == name || open[-1] != ' ' || open[length - 1] != ']')
        return (struct metric_label){name, unit ?: ""};
    return (struct metric_label){arena_strndup(arena, name, (size_t)(open - 1 - name)),
                                 arena_strndup(arena, open + 1, length - 2)};
}

bool group_append_metric(struct arena *arena, struct group *group, struct group_metric metric,
                         struct error *error)
{
    if (group->metric_count == GROUP_MEMBER_LIMIT)
        return error_set(error, STATUS_BAD_INPUT, "a group holds at most %d metrics",
                         GROUP_MEMBER_LIMIT);

    const size_t place = group_metric_rows(group);

    metric.label = metric_label_parse(arena, metric.name, metric.label.unit);
    (void)ARENA_PUSH(arena, group->metrics, group->metric_count);
    memmove(group->metrics + place + 1, group->metrics + place,
            group->variant_count * sizeof(metric));
    group->metrics[place] = metric;
    return true;
}

size_t group_next_variant(const struct group *group, size_t metric)
{
    for (size_t i = MAX(metric + 1, group_metric_rows(group)); i < group->metric_count; i++)
        if (strcmp(group->metrics[i].name, group->metrics[metric].name) == 0)
            return i;
    return NO_METRIC;
}

size_t group_find_metric(const struct group *group, const char *name)
{
    for (size_t i = 0; i < group_metric_rows(group); i++)
        if (strcmp(group->metrics[i].name, name) == 0)
            return i;
    return NO_METRIC;
}

struct group *group_custom(struct arena *arena)
{
    struct group *const group = group_new(arena, CUSTOM_GROUP);

    group->summary = "The events and metrics of the command line";
    group->custom = true;
    return group;
}

static bool add_named_formula(struct arena *arena, struct group *group, const char *name,
                              const char *text, bool optional, struct error *error)
{
    const struct group_metric metric = {
        .name = name, .formula = formula_parse(arena, text, error), .optional = optional};

    if (!metric.formula)
        return error_prefix(error, "metric '%.200s=%.200s': ", name, text);
    if (group_find_metric(group, name) != NO_METRIC)
        return error_set(error, STATUS_BAD_INPUT, "two metrics are named '%.200s'", name);
    return group_append_metric(arena, group, metric, error);
}

static const char *rate_name(struct arena *arena, const char *event_name)
{
    return arena_printf(arena, "%s [/s]", event_name);
}

static bool add_event(struct arena *arena, struct group *group, const char *name, bool optional,
                      struct error *error)
{
    const struct group_event event = {name, .counter = "", .options = "", .optional = optional};

    return group_append_event(arena, group, event, error);
}

static bool add_rate(struct arena *arena, struct group *group, const char *name, bool optional,
                     struct error *error)
{
    return add_named_formula(arena, group, rate_name(arena, name),
                             arena_printf(arena, "{%s}/time", name), optional, error);
}

struct group *group_replace_event(struct arena *arena, const struct group *group, const char *name,
                                  struct name_list replacements, struct error *error)
{
    struct group *const copy = ARENA_COPY(arena, group, 1);
    const char *const rate = rate_name(arena, name);
    struct name_list fresh = {0};
    bool fits = true;

    for (size_t i = 0; i < replacements.count; i++)
        if (!group_find_event(group, replacements.names[i]))
            *ARENA_PUSH(arena, fresh.names, fresh.count) = replacements.names[i];
    copy->events = NULL;
    copy->metrics = NULL;
    copy->event_count = copy->metric_count = copy->variant_count = 0;
    for (size_t i = 0; fits && i < group->event_count; i++) {
        const bool is_replaced = strcmp(group->events[i].name, name) == 0;

        fits = is_replaced || group_append_event(arena, copy, group->events[i], error);
        for (size_t j = 0; fits && is_replaced && j < fresh.count; j++)
            fits = add_event(arena, copy, fresh.names[j], true, error);
    }
    for (size_t i = 0; fits && i < group->metric_count; i++) {
        const bool is_replaced = strcmp(group->metrics[i].name, rate) == 0;

        fits = is_replaced || group_append_metric(arena, copy, group->metrics[i], error);
        for (size_t j = 0; fits && is_replaced && j < fresh.count; j++)
            fits = add_rate(arena, copy, fresh.names[j], true, error);
    }
    copy->variant_count = group->variant_count;
    return fits ? copy : NULL;
}

bool group_add_events(struct arena *arena, struct group *group, const char *list,
                      struct error *error)
{
    if (strpbrk(list, "{}"))
        return error_set(error, STATUS_BAD_INPUT,
                         "the event list '%.200s' has braces; leave them out, as percore groups "
                         "events by itself",
                         list);
    for (const char *start = list;;) {
        const char *end = start;
        bool in_terms = false;

        for (; *end && (in_terms || *end != ','); end++)
            in_terms ^= *end == '/';

        const char *const name = text_trim(arena_strndup(arena, start, (size_t)(end - start)));

        if (in_terms)
            return error_set(error, STATUS_BAD_INPUT, "the event '%.200s' lacks its closing '/'",
                             name);
        if (!*name)
            return error_set(error, STATUS_BAD_INPUT, "the event list '%.200s' has an empty name",
                             list);
        if (!group_find_event(group, name) && !(add_event(arena, group, name, false, error) &&
                                                add_rate(arena, group, name, false, error)))
            return false;
        if (!*end)
            return true;
        start = end + 1;
    }
}

bool group_add_counters(struct arena *arena, struct group *group, const char *list,
                        struct error *error)
{
    for (char *rest = arena_strdup(arena, list); rest;) {
        char *options = text_trim(strsep(&rest, ","));
        const char *const name = strsep(&options, ":");
        const char *const counter = strsep(&options, ":");
        const struct group_event event = {name, counter, .options = options ?: ""};

        if (!*name || !counter || !*counter)
            return error_set(error, STATUS_BAD_INPUT,
                             "'%.200s' is not a list of EVENT:COUNTER[:OPTION...]", list);
        if (group_find_counter(group, counter))
            return error_set(error, STATUS_BAD_INPUT, "'%.200s' uses the counter %.50s twice", list,
                             counter);
        if (!group_append_event(arena, group, event, error))
            return false;
    }
    return true;
}

bool group_add_metric(struct arena *arena, struct group *group, const char *definition,
                      struct error *error)
{
    const char *equals = definition;

    /* Skip braces: in "{cpu/event=0x3c/}/time" the '=' is part of an event. */
    for (bool in_braces = false; *equals && (in_braces || *equals != '='); equals++)
        in_braces = *equals == '{' || (in_braces && *equals != '}');

    const char *const name =
        text_trim(arena_strndup(arena, definition, (size_t)(equals - definition)));

    if (!*equals || !*name)
        return error_set(error, STATUS_BAD_INPUT,
                         "the metric '%.200s' is not of the form NAME=FORMULA", definition);
    return add_named_formula(arena, group, name, equals + 1, false, error);
}

const struct group_event *group_find_counter(const struct group *group, const char *name)
{
    for (size_t i = 0; i < group->event_count; i++) {
        const struct group_event *const event = &group->events[i];
        const size_t length = strlen(event->counter);

        if (length && strncmp(name, event->counter, length) == 0 &&
            (!name[length] ||
             (name[length] == ':' && strcasecmp(name + length + 1, event->options) == 0)))
            return event;
    }
    return NULL;
}

const struct group_event *group_find_event(const struct group *group, const char *name)
{
    const struct group_event *found = group_find_counter(group, name);

    for (size_t i = 0; !found && i < group->event_count; i++)
        if (!*group->events[i].options && strcmp(group->events[i].name, name) == 0)
            found = &group->events[i];
    return found;
}

bool group_list_add(struct arena *arena, const struct group ***groups, size_t *count,
                    const struct group *group, struct error *error)
{
    for (size_t i = 0; i < *count; i++) {
        const struct group *const other = (*groups)[i];

        if (strcasecmp(group->name, other->name) == 0)
            return (group->custom == other->custom &&
                    strcmp(group->path ?: "", other->path ?: "") == 0) ||
                   error_set(error, STATUS_BAD_INPUT, "two groups are named %s; rename %s",
                             group->name, group->path ?: other->path);
    }
    *ARENA_PUSH(arena, *groups, *count) = group;
    return true;
}
