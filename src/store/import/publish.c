/* Makes a draft's schema, with a channel for each event, and hands the run to the store. */
#include "publish.h"

#include <string.h>

enum {
    CELLS_FOR_A_CPU = 16, /* what its description weighs against the limit */
};

struct publisher {
    struct draft *draft;
    struct arena *arena; /* the store's */
    struct schema *schema;
    struct timeline *timeline;
    struct channel *channels;
    double *spreads;
};

static bool is_denied(const struct event *event)
{
    for (size_t place = 0; event->needs_kernel && place < event->track_count; place++)
        for (size_t i = 0; i < event->tracks[place].count; i++)
            if (event->tracks[place].samples[i].value > 0)
                return false;
    return event->needs_kernel;
}

static struct bound_event publish_event(struct publisher *publisher, const struct event *event)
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
        .name = arena_strdup(arena, event->name),
        .source = schema->origin->tool,
        .unit = arena_strdup(arena, event->unit),
        .level = event->level,
        .scope = schema->scope,
        .domain = event->domain,
        .fold = event->fold,
    };
    timeline_add(publisher->timeline, publisher->draft, event, channel);
    publisher->spreads[term.channel] = event->spread;
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        bindings[type] = binding;
    return (struct bound_event){
        .name = channel->name,
        .counter = arena_strdup(arena, event->counter),
        .unit = channel->unit,
        .scope = channel->scope,
        .domain = channel->domain,
        .fold = channel->fold,
        .bindings = bindings,
    };
}

/* Those that are shown come first. The formulas follow, as they share each event's input. */
static void publish_events(struct publisher *publisher, const struct draft_group *draft,
                           struct group *group, struct bound_group *bound)
{
    struct bound_event *const events =
        ARENA_NEW(publisher->arena, struct bound_event, draft->event_count);

    for (int shown = 1; shown >= 0; shown--) {
        for (size_t i = 0; i < draft->event_count; i++) {
            struct event *const event = draft->events[i];

            if ((event->role == EVENT_SHOWN) != shown)
                continue;
            event->input.input = INPUT_FIRST_EVENT + bound->event_count;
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

/* Copies a formula out of the draft, and lists the events that it uses. */
static const struct formula *copy_formula(struct arena *arena, const struct formula *formula,
                                          size_t **events, size_t *event_count)
{
    struct formula *const copy = ARENA_COPY(arena, formula, 1);

    copy->name = formula->name ? arena_strdup(arena, formula->name) : NULL;
    copy->arguments = ARENA_NEW(arena, const struct formula *, formula->argument_count);
    for (size_t i = 0; i < formula->argument_count; i++)
        copy->arguments[i] = copy_formula(arena, formula->arguments[i], events, event_count);
    if (formula->kind != FORMULA_INPUT || formula->input < INPUT_FIRST_EVENT)
        return copy;
    for (size_t i = 0; i < *event_count; i++)
        if ((*events)[i] == formula->input - INPUT_FIRST_EVENT)
            return copy;
    *ARENA_PUSH(arena, *events, *event_count) = formula->input - INPUT_FIRST_EVENT;
    return copy;
}

/* Gives a group that has its events the draft's metrics, or those that are evidence. */
static void publish_metrics(struct arena *arena, const struct draft_group *draft, bool evidence,
                            struct bound_group *bound)
{
    struct group *const group = ARENA_COPY(arena, bound->group, 1);
    struct bound_metric *metrics = NULL;

    for (size_t i = 0; i < draft->metric_count; i++) {
        struct bound_metric metric = {0};
        size_t *events = NULL;

        if (draft->metrics[i].is_evidence != evidence)
            continue;
        metric.name = arena_strdup(arena, draft->metrics[i].name);
        metric.formula =
            copy_formula(arena, draft->metrics[i].formula, &events, &metric.event_count);
        metric.events = events;
        *ARENA_PUSH(arena, metrics, bound->metric_count) = metric;
        *ARENA_PUSH(arena, group->metrics, group->metric_count) =
            (struct group_metric){.name = metric.name, .formula = metric.formula};
    }
    bound->group = group;
    bound->metrics = metrics;
}

static struct bound_group publish_group(struct publisher *publisher,
                                        const struct draft_group *draft)
{
    struct arena *const arena = publisher->arena;
    struct group group = {.name = arena_strdup(arena, draft->name),
                          .summary = arena_strdup(arena, draft->summary),
                          .help = arena_strdup(arena, draft->help)};
    struct bound_group bound = {.group = &group};

    publish_events(publisher, draft, &group, &bound);

    struct bound_group evidence = bound;

    publish_metrics(arena, draft, false, &bound);
    publish_metrics(arena, draft, true, &evidence);
    if (evidence.metric_count && !publisher->schema->origin->timeless)
        publisher->schema->evidence = ARENA_COPY(arena, &evidence, 1);
    return bound;
}

static struct origin *publish_origin(const struct draft *draft, const struct machine *machine)
{
    struct arena *const arena = &draft->import->store->arena;
    struct origin *const origin = ARENA_NEW(arena, struct origin, 1);
    const char **names = NULL;

    for (size_t i = 0; i < draft->place_count; i++) {
        if (!draft->places[i]->name)
            continue;
        names = names ?: ARENA_NEW(arena, const char *, machine->cpu_limit);
        names[draft->places[i]->number] = arena_strdup(arena, draft->places[i]->name);
    }
    *origin = (struct origin){
        .tool = draft->import->store->format->name,
        .timeless = !publish_has_time(draft),
        .finest = draft->finest,
        .place_names = names,
        .total_cpu = draft->total ? draft->total->number : CPU_LIMIT,
        .run_count = draft->run_count,
        .time_spread = draft->time_spread,
    };
    memcpy(origin->knows_fold, draft->knows_fold, sizeof(origin->knows_fold));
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

static bool publish(struct draft *draft)
{
    struct import *const import = draft->import;
    struct arena *const arena = &import->store->arena;
    struct schema *const schema = ARENA_NEW(arena, struct schema, 1);

    draft->knows_fold[draft->finest] = draft->knows_fold[BY_ALL] = true;
    schema->machine = publish_machine(draft, &schema->measured);

    const size_t cells = (draft->event_count + CELLS_FOR_A_CPU) * schema->machine->cpu_limit;

    if (cells > import->cells_left)
        return import_fail(import, "events times columns are more than %d", IMPORT_CELL_LIMIT);
    if (import->store->run_count == IMPORT_RUN_LIMIT)
        return import_fail(import, "there are more than %d runs", IMPORT_RUN_LIMIT);
    import->cells_left -= cells;

    struct origin *const origin = publish_origin(draft, schema->machine);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, draft->group_count);
    struct publisher publisher = {
        .draft = draft,
        .arena = arena,
        .schema = schema,
        .timeline = timeline_new(draft, schema),
        .channels = ARENA_NEW(arena, struct channel, draft->event_count),
        .spreads = ARENA_NEW(arena, double, draft->event_count),
    };

    origin->spreads = publisher.spreads;
    schema->origin = origin;
    schema->start_unix_s = draft->start_unix_s;
    schema->command = draft->command ? split_command(arena, draft->command) : NULL;
    schema->label = arena_strdup(arena, draft->label);
    schema->scope = draft->scope;
    schema->mode = draft->mode;
    schema->target =
        draft->scope == SCOPE_UNKNOWN ? "scope unknown" : arena_strdup(arena, draft->target);
    schema->channels = publisher.channels;
    schema->groups = groups;
    for (size_t i = 0; i < draft->group_count; i++)
        if (draft->groups[i].event_count)
            groups[schema->group_count++] = publish_group(&publisher, &draft->groups[i]);
    store_add_run(import->store, schema->label, timeline_history(publisher.timeline));
    return true;
}

bool draft_finish(struct draft *draft)
{
    const bool done = !draft || !draft->event_count || !draft->interval_count ||
                      draft->place_count == (draft->total != NULL) || publish(draft);

    draft_free(draft);
    return done;
}

bool draft_finish_if(struct draft *draft, bool went_well)
{
    if (went_well)
        return draft_finish(draft);
    draft_free(draft);
    return false;
}
