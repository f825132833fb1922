#include "run_builder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/embedded.h"
#include "percore/base/number.h"

enum {
    MOST_REPEATS = 256, /* of one name in one column */
};

const struct formula draft_time = {.kind = FORMULA_INPUT, .name = "time", .input = INPUT_TIME};

struct run_builder *run_builder_new(struct import *import, const char *label)
{
    struct run_builder *const draft = must_have(malloc(sizeof(*draft)));

    *draft = (struct run_builder){
        .host = "",
        .cpu_name = "",
        .scope = SCOPE_UNKNOWN,
        .mode = MODE_UNKNOWN,
        .run_count = 1,
        .time_spread = NAN,
        .import = import,
    };
    draft->label = arena_strdup(&draft->arena, import->label ?: label);
    return draft;
}

static void free_tracks(const struct import_event *event)
{
    for (size_t i = 0; i < event->track_count; i++)
        if (event->tracks[i])
            free(event->tracks[i]->earlier.at);
}

void run_builder_free(struct run_builder *draft)
{
    if (!draft)
        return;
    for (size_t group = 0; group < draft->group_count; group++)
        for (size_t i = 0; i < draft->groups[group].event_count; i++)
            free_tracks(draft->groups[group].events[i]);
    free(draft->ends_ns);
    arena_free(&draft->arena);
    free(draft);
}

static bool check_name(struct run_builder *draft, const char *name)
{
    return strlen(name) <= IMPORT_NAME_LIMIT_BYTES ||
           import_fail(draft->import, "a name is longer than %d bytes", IMPORT_NAME_LIMIT_BYTES);
}

static struct import_column *add_place(struct run_builder *draft, const char *name, uint32_t number)
{
    const struct import_column place = {
        .index = draft->place_count, .name = name, .number = number};

    draft->number_limit = MAX(draft->number_limit, number + 1);
    return *ARENA_PUSH(&draft->arena, draft->places, draft->place_count) =
               ARENA_COPY(&draft->arena, &place, 1);
}

static struct import_column *find_place(struct run_builder *draft, const char *key, bool is_named,
                                        size_t number)
{
    void **const slot = name_index_slot(&draft->arena, &draft->places_by_name, key);

    if (!*slot && number >= IMPORT_PLACE_LIMIT)
        import_fail(draft->import, "CPUs and other columns are limited to %d", IMPORT_PLACE_LIMIT);
    else if (!*slot)
        *slot =
            add_place(draft, is_named ? arena_strdup(&draft->arena, key) : NULL, (uint32_t)number);
    return *slot;
}

struct import_column *run_builder_cpu(struct run_builder *draft, unsigned cpu)
{
    char key[16];

    snprintf(key, sizeof(key), "%u", cpu);
    return find_place(draft, key, false, cpu);
}

struct import_column *run_builder_column(struct run_builder *draft, const char *name)
{
    return check_name(draft, name) ? find_place(draft, name, true, draft->place_count) : NULL;
}

struct import_column *run_builder_total(struct run_builder *draft)
{
    if (!draft->total)
        draft->total = add_place(draft, NULL, 0);
    return draft->total;
}

static size_t find_group(const struct run_builder *draft, const char *name)
{
    size_t index = 0;

    while (index < draft->group_count && strcasecmp(draft->groups[index].name, name) != 0)
        index++;
    return index;
}

bool run_builder_has_group(const struct run_builder *draft, const char *name)
{
    return find_group(draft, name) < draft->group_count;
}

bool run_builder_use_group(struct run_builder *draft, const char *name)
{
    draft->group = find_group(draft, name);
    if (draft->group == IMPORT_GROUP_LIMIT)
        return import_fail(draft->import, "a run has more than %d groups", IMPORT_GROUP_LIMIT);
    if (draft->group == draft->group_count)
        *ARENA_PUSH(&draft->arena, draft->groups, draft->group_count) = (struct import_group){
            .name = arena_strdup(&draft->arena, name), .summary = "", .help = ""};
    return check_name(draft, name);
}

void run_builder_set_end(struct run_builder *draft, size_t interval, double end_s)
{
    draft->ends_ns[interval] =
        end_s > 0 && end_s < IMPORT_LONGEST_S ? (uint64_t)llround(end_s * (double)NS_PER_S) : 0;
}

void run_builder_add_interval(struct run_builder *draft, double end_s)
{
    *HEAP_PUSH(draft->ends_ns, draft->interval_count) = 0;
    run_builder_set_end(draft, draft->interval_count - 1, end_s);
    draft->watched_ns = 0;
}

void run_builder_add_first_interval(struct run_builder *draft, double end_s, double length_s)
{
    run_builder_add_interval(draft, isnan(length_s) ? 0 : end_s);
    if (isnan(length_s)) {
        import_note(draft->import, "this seems to be the end of a longer log, and nothing tells "
                                   "when this interval began, so the run has no times");
    } else if (draft->ends_ns[0] && length_s > 0 && length_s < end_s) {
        draft->start_ns = draft->ends_ns[0] - (uint64_t)llround(length_s * (double)NS_PER_S);
        import_note(draft->import,
                    "this is the end of a longer log, so its first interval is taken to last %g s",
                    length_s);
    }
}

static struct import_event *add_event(struct run_builder *draft, enum event_role role,
                                      const char *name, const char *counter)
{
    struct import_group *const group = &draft->groups[draft->group];
    struct import_event *const event = ARENA_NEW(&draft->arena, struct import_event, 1);
    void **const first = name_index_slot(&draft->arena, &group->by_key, name);

    *event = (struct import_event){
        .counter = arena_strdup(&draft->arena, counter),
        .unit = "",
        .aggregation = role == EVENT_IMPORTED ? AGGREGATE_NONE : AGGREGATE_SUM,
        .level = role == EVENT_IMPORTED,
        .scale = 1,
        .spread = NAN,
        .name = arena_strdup(&draft->arena, name),
        .role = role,
        .input = {.kind = FORMULA_INPUT, .input = INPUT_FIRST_EVENT + group->event_count},
    };
    event->input.name = event->name;
    *first = *first ?: event;
    *ARENA_PUSH(&draft->arena, group->events, group->event_count) = event;
    draft->event_count++;
    if (role == EVENT_IMPORTED)
        run_builder_add_metric(draft, name, &event->input);
    return event;
}

struct import_event *run_builder_event(struct run_builder *draft, enum event_role role,
                                       const char *name, const char *counter)
{
    char key[2 * IMPORT_NAME_LIMIT_BYTES + 16];

    if (!check_name(draft, name) || !check_name(draft, counter))
        return NULL;
    snprintf(key, sizeof(key), "%d\n%s\n%s", role, name, counter); /* no name has a line's end */

    void **const slot = name_index_slot(&draft->arena, &draft->groups[draft->group].by_key, key);

    if (!*slot && draft->event_count == IMPORT_EVENT_LIMIT)
        import_fail(draft->import, "a run has more than %d events", IMPORT_EVENT_LIMIT);
    else if (!*slot)
        *slot = add_event(draft, role, name, counter);
    return *slot;
}

struct import_event *run_builder_next_event(struct run_builder *draft, enum event_role role,
                                            const char *name, const struct import_column *place)
{
    struct import_event *event = run_builder_event(draft, role, name, "");
    char numbered[IMPORT_NAME_LIMIT_BYTES + 16];

    for (int use = 2; event && run_builder_sample(draft, event, place) && use <= MOST_REPEATS;
         use++) {
        snprintf(numbered, sizeof(numbered), "%s#%d", name, use);
        event = run_builder_event(draft, role, numbered, "");
    }
    return event;
}

struct import_event *run_builder_find(const struct run_builder *draft, const char *name)
{
    return name_index_find(&draft->groups[draft->group].by_key, name);
}

bool run_builder_has_track(const struct import_event *event, const struct import_column *place)
{
    return place->index < event->track_count && event->tracks[place->index];
}

struct import_sample *run_builder_sample(const struct run_builder *draft,
                                         const struct import_event *event,
                                         const struct import_column *place)
{
    struct import_sample *const last =
        run_builder_has_track(event, place) ? event->tracks[place->index]->last : NULL;

    return last && last->interval + 1 == draft->interval_count ? last : NULL;
}

struct import_sample *run_builder_put(struct run_builder *draft, struct import_event *event,
                                      const struct import_column *place,
                                      struct parsed_number figure)
{
    if (run_builder_sample(draft, event, place)) {
        import_fail(draft->import, "%s has a second value in the same column", event->name);
        return NULL;
    }
    if (draft->event_count * draft->number_limit > IMPORT_CELL_LIMIT) {
        import_fail(draft->import, "events times columns are more than %d", IMPORT_CELL_LIMIT);
        return NULL;
    }
    while (event->track_count <= place->index)
        *ARENA_PUSH(&draft->arena, event->tracks, event->track_count) = NULL;
    if (!event->tracks[place->index]) {
        event->tracks[place->index] = ARENA_NEW(&draft->arena, struct series, 1);
        draft->track_count++;
    }
    event->decimals = MAX(event->decimals, figure.decimals);

    struct import_sample *const sample = series_add(&draft->arena, event->tracks[place->index],
                                                    draft->interval_count - 1, figure.value);

    sample->watched_ns = draft->watched_ns;
    return sample;
}

static void find_unbound(const struct formula *leaf, void *context)
{
    *(bool *)context |= leaf->kind == FORMULA_NAME;
}

static bool is_bound(const struct formula *formula)
{
    bool unbound = false;

    formula_visit(formula, find_unbound, &unbound);
    return !unbound;
}

static const struct formula *bind_node(const struct formula *node, void *context)
{
    if (node->kind == FORMULA_FIRST) {
        for (size_t i = 0; i < node->argument_count; i++)
            if (is_bound(node->arguments[i]))
                return node->arguments[i];
        return node->arguments[0];
    }

    const struct import_event *const event = run_builder_find(context, node->name);

    if (strcmp(node->name, draft_time.name) == 0)
        return &draft_time;
    return event ? &event->input : node;
}

const struct formula *run_builder_bind(struct run_builder *draft, const struct formula *formula)
{
    const struct formula *const bound = formula_rewrite(&draft->arena, formula, bind_node, draft);

    return is_bound(bound) ? bound : NULL;
}

struct evaluation {
    const struct run_builder *draft;
    const struct import_column *place;
    double *inputs;
};

static void fetch_input(const struct formula *leaf, void *context)
{
    const struct evaluation *const evaluation = context;
    const struct run_builder *const draft = evaluation->draft;
    const struct import_sample *const sample =
        leaf->input < INPUT_FIRST_EVENT
            ? NULL
            : run_builder_sample(
                  draft, draft->groups[draft->group].events[leaf->input - INPUT_FIRST_EVENT],
                  evaluation->place);

    evaluation->inputs[leaf->input] = sample ? sample->value : NAN;
}

double run_builder_evaluate(const struct run_builder *draft, const struct formula *bound,
                            const struct import_column *place)
{
    struct evaluation evaluation = {
        draft, place,
        must_have(reallocarray(NULL, INPUT_FIRST_EVENT + draft->event_count, sizeof(double)))};

    formula_visit(bound, fetch_input, &evaluation);

    const double value = formula_evaluate(bound, evaluation.inputs);

    free(evaluation.inputs);
    return value;
}

void run_builder_add_metric(struct run_builder *draft, const char *name,
                            const struct formula *bound)
{
    struct import_group *const group = &draft->groups[draft->group];

    *ARENA_PUSH(&draft->arena, group->metrics, group->metric_count) =
        (struct import_metric){.name = arena_strdup(&draft->arena, name), .formula = bound};
}

static void derive(struct run_builder *draft, const char *name, const char *formula,
                   bool is_evidence)
{
    struct import_group *const group = &draft->groups[draft->group];
    struct error error;
    const struct formula *const bound =
        run_builder_bind(draft, formula_parse(&draft->arena, formula, &error));

    if (!bound)
        return;
    run_builder_add_metric(draft, name, bound);
    group->metrics[group->metric_count - 1].is_evidence = is_evidence;
}

void run_builder_derive(struct run_builder *draft, const char *name, const char *formula)
{
    derive(draft, name, formula, false);
}

void run_builder_add_evidence(struct run_builder *draft, const char *name, const char *formula)
{
    derive(draft, name, formula, true);
}

const struct group *run_builder_built_in_group(struct run_builder *draft)
{
    const struct embedded_file *const file =
        embedded_find("groups", draft->groups[draft->group].name);
    struct error error;

    return file ? group_parse(&draft->arena, file->name, NULL, file->text, &error) : NULL;
}
