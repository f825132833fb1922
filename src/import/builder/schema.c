/* Makes a draft's schema, with a channel for each event. */
#include "history.h"

#include <string.h>

struct publisher {
    struct run_builder *draft;
    struct arena *arena;
    struct schema *schema;
    struct timeline *timeline;
    struct channel *channels;
    double *spreads;
};

static bool has_any_above_zero(const struct series *track)
{
    struct series_reader reader = series_start(track);
    struct import_sample sample;

    while (series_next(&reader, &sample))
        if (sample.value > 0)
            return true;
    return false;
}

static bool is_denied(const struct import_event *event)
{
    for (size_t place = 0; event->needs_kernel && place < event->track_count; place++)
        if (has_any_above_zero(event->tracks[place]))
            return false;
    return event->needs_kernel;
}

static struct bound_event publish_event(struct publisher *publisher,
                                        const struct import_event *event)
{
    struct arena *const arena = publisher->arena;
    struct schema *const schema = publisher->schema;
    const struct term term = {schema->channel_count++, 1};
    struct channel *const channel = &publisher->channels[term.channel];
    const struct binding binding =
        is_denied(event)
            ? (struct binding){.absence = ABSENT_DENIED, .cause = "user mode cannot count it"}
            : (struct binding){.terms = ARENA_COPY(arena, &term, 1), .term_count = 1};
    struct binding *const bindings =
        ARENA_NEW(arena, struct binding, schema->machine->core_type_count);

    *channel = (struct channel){
        .name = event->name,
        .source = schema->origin->tool,
        .unit = event->unit,
        .level = event->level,
        .scope = schema->scope,
        .domain = event->domain,
        .aggregation = event->aggregation,
    };
    timeline_add(publisher->timeline, publisher->draft, event, channel);
    publisher->spreads[term.channel] = event->spread;
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        bindings[type] = binding;
    return (struct bound_event){
        .name = channel->name,
        .counter = event->counter,
        .unit = channel->unit,
        .scope = channel->scope,
        .domain = channel->domain,
        .aggregation = channel->aggregation,
        .bindings = bindings,
    };
}

/* Those that are shown come first. The formulas follow, as they share each event's input. */
static void publish_events(struct publisher *publisher, const struct import_group *draft,
                           struct group *group, struct bound_group *bound)
{
    struct bound_event *const events =
        ARENA_NEW(publisher->arena, struct bound_event, draft->event_count);

    for (int shown = 1; shown >= 0; shown--) {
        for (size_t i = 0; i < draft->event_count; i++) {
            struct import_event *const event = draft->events[i];

            if ((event->role == EVENT_SHOWN) != shown)
                continue;
            event->input = (struct formula){.kind = FORMULA_INPUT,
                                            .name = event->name,
                                            .input = INPUT_FIRST_EVENT + bound->event_count};
            events[bound->event_count++] = publish_event(publisher, event);
        }
        if (shown)
            bound->shown_event_count = bound->event_count;
    }
    bound->events = events;
    group->event_count = bound->shown_event_count;
    group->events = ARENA_NEW(publisher->arena, struct group_event, group->event_count);
    for (size_t i = 0; i < group->event_count; i++)
        group->events[i] = (struct group_event){
            .name = events[i].name, .counter = events[i].counter, .options = ""};
}

struct used_events {
    struct arena *arena;
    size_t *indexes, count;
};

static void list_event(const struct formula *leaf, void *context)
{
    struct used_events *const used = context;

    if (leaf->input < INPUT_FIRST_EVENT)
        return;
    for (size_t i = 0; i < used->count; i++)
        if (used->indexes[i] == leaf->input - INPUT_FIRST_EVENT)
            return;
    *ARENA_PUSH(used->arena, used->indexes, used->count) = leaf->input - INPUT_FIRST_EVENT;
}

/* Gives a group that has its events the draft's metrics, or those that are evidence. */
static void publish_metrics(struct arena *arena, const struct import_group *draft, bool evidence,
                            struct bound_group *bound)
{
    struct group *const group = ARENA_COPY(arena, bound->group, 1);
    struct bound_metric *metrics = NULL;

    for (size_t i = 0; i < draft->metric_count; i++) {
        const struct import_metric *const metric = &draft->metrics[i];
        struct used_events used = {.arena = arena};

        if (metric->is_evidence != evidence)
            continue;

        const struct metric_label label = metric_label_parse(arena, metric->name);

        formula_visit(metric->formula, list_event, &used);
        *ARENA_PUSH(arena, metrics, bound->metric_count) =
            (struct bound_metric){.name = metric->name,
                                  .formula = metric->formula,
                                  .events = used.indexes,
                                  .event_count = used.count,
                                  .label = label};
        *ARENA_PUSH(arena, group->metrics, group->metric_count) =
            (struct group_metric){metric->name, label, .formula = metric->formula};
    }
    bound->group = group;
    bound->metrics = metrics;
}

static struct bound_group publish_group(struct publisher *publisher,
                                        const struct import_group *draft)
{
    struct arena *const arena = publisher->arena;
    struct group group = {.name = draft->name, .summary = draft->summary, .help = draft->help};
    struct bound_group bound = {.group = &group};

    publish_events(publisher, draft, &group, &bound);

    struct bound_group evidence = bound;

    publish_metrics(arena, draft, false, &bound);
    publish_metrics(arena, draft, true, &evidence);
    if (evidence.metric_count && !publisher->schema->origin->timeless)
        publisher->schema->evidence = ARENA_COPY(arena, &evidence, 1);
    return bound;
}

static struct origin *publish_origin(struct arena *arena, const struct run_builder *draft,
                                     const struct machine *machine)
{
    struct origin *const origin = ARENA_NEW(arena, struct origin, 1);
    const char **names = NULL;

    for (size_t i = 0; i < draft->place_count; i++) {
        if (!draft->places[i]->name)
            continue;
        names = names ?: ARENA_NEW(arena, const char *, machine->cpu_limit);
        names[draft->places[i]->number] = draft->places[i]->name;
    }
    *origin = (struct origin){
        .timeless = !run_builder_has_time(draft),
        .finest = draft->finest,
        .column_names = names,
        .total_cpu = draft->total ? draft->total->number : CPU_LIMIT,
        .run_count = draft->run_count,
        .time_spread = draft->time_spread,
    };
    memcpy(origin->supports_by, draft->supports_by, sizeof(origin->supports_by));
    return origin;
}

static char *const *split_command(struct arena *arena, const char *command)
{
    char **words = NULL, *rest = arena_strdup(arena, command);
    size_t count = 0;

    while (rest)
        *ARENA_PUSH(arena, words, count) = strsep(&rest, " ");
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

const struct history *run_builder_history(struct arena *arena, struct run_builder *draft,
                                          const char *tool)
{
    struct schema *const schema = ARENA_NEW(arena, struct schema, 1);

    draft->supports_by[draft->finest] = draft->supports_by[BY_ALL] = true;
    schema->machine = run_builder_machine(arena, draft, &schema->measured);

    struct origin *const origin = publish_origin(arena, draft, schema->machine);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, draft->group_count);
    struct publisher publisher = {
        .draft = draft,
        .arena = arena,
        .schema = schema,
        .timeline = timeline_new(arena, draft, schema),
        .channels = ARENA_NEW(arena, struct channel, draft->event_count),
        .spreads = ARENA_NEW(arena, double, draft->event_count),
    };

    origin->tool = tool;
    origin->spreads = publisher.spreads;
    schema->origin = origin;
    schema->start_unix_s = draft->start_unix_s;
    schema->command = draft->command ? split_command(arena, draft->command) : NULL;
    schema->label = draft->label;
    schema->scope = draft->scope;
    schema->mode = draft->mode;
    schema->target = draft->scope == SCOPE_UNKNOWN ? "scope unknown" : draft->target ?: "all tasks";
    schema->channels = publisher.channels;
    schema->groups = groups;
    for (size_t i = 0; i < draft->group_count; i++)
        if (draft->groups[i].event_count)
            groups[schema->group_count++] = publish_group(&publisher, &draft->groups[i]);
    return timeline_history(publisher.timeline);
}
