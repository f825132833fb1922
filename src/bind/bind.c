/*
 * Each formula is rewritten twice. The first pass checks its names, expands derived names and
 * replaces each first() by its best alternative. The second pass numbers the events that remain.
 * Only those events are opened.
 */
#include "percore/bind/bind.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/index.h"
#include "percore/bind/derived.h"

#define NOT_LISTED SIZE_MAX

enum variable {
    TIME,
    CPUS,
    SOCKETS,
    NODES,
    IS_AMD,
    NO_VARIABLE
};

static const char *const variable_names[] = {
    [TIME] = "time",     [CPUS] = "cpus", [SOCKETS] = "num_sockets", [NODES] = "num_numadomains",
    [IS_AMD] = "is_amd",
};

/*
 * Ranks the alternatives of first(), worst first. If none can be measured, the binder chooses one
 * that the user can fix, so that its remedy is printed.
 */
enum rating {
    OUT_OF_SCOPE,
    UNSUPPORTED,
    REMEDIABLE,
    DENIED,
    ON_SOME_CPUS,
    ON_ALL_CPUS
};

/* An event that a formula names. It is dropped if only rejected alternatives use it. */
struct candidate {
    struct named_event named;
    size_t index; /* among the bound events, or NOT_LISTED */
};

struct binder {
    const struct resolver *resolver;
    struct arena *arena;
    const struct group *group;
    struct candidate **listed;  /* by event of the group */
    struct name_index unlisted; /* the candidates that only formulas name */
    struct bound_event *events;
    size_t event_count;
    size_t *used; /* the events of the metric that is being numbered */
    size_t used_count;
    const char *last_name; /* the name that was looked up last */
    struct error *error;
};

/* An event of the group hides a variable of the same name. */
static enum variable variable_of(const struct binder *binder, const char *name)
{
    for (enum variable variable = 0; variable < NO_VARIABLE; variable++)
        if (strcmp(name, variable_names[variable]) == 0 && !group_find_event(binder->group, name))
            return variable;
    return NO_VARIABLE;
}

static void offer_formula_names(const struct group *group, struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(variable_names); i++)
        suggestion_offer(suggestion, variable_names[i]);
    for (size_t i = 0; i < derived_name_count; i++)
        suggestion_offer(suggestion, derived_names[i].name);
    for (size_t i = 0; i < group->event_count; i++)
        if (*group->events[i].counter)
            suggestion_offer(suggestion, group->events[i].counter);
}

/* The search for the nearest name is slow, so only a second try after a failure makes it. */
static bool resolve(const struct binder *binder, const struct group_event *wanted,
                    struct named_event *named)
{
    const struct resolver *const resolver = binder->resolver;
    struct suggestion suggestion = {.wanted = wanted->name, .idle = true};

    if (resolver->resolve(resolver, wanted, &suggestion, named, binder->error))
        return true;
    if (derived_find(wanted->name))
        return error_set(binder->error, STATUS_BAD_INPUT,
                         "'%s' stands for a formula, so it needs a metric: --metric 'NAME=%s'",
                         wanted->name, wanted->name);
    suggestion.idle = false;
    if (!*wanted->counter && !group_find_event(binder->group, wanted->name))
        offer_formula_names(binder->group, &suggestion);
    return resolver->resolve(resolver, wanted, &suggestion, named, binder->error);
}

static struct candidate *new_candidate(const struct binder *binder,
                                       const struct group_event *wanted)
{
    struct candidate *const candidate = ARENA_NEW(binder->arena, struct candidate, 1);

    candidate->index = NOT_LISTED;
    return resolve(binder, wanted, &candidate->named) ? candidate : NULL;
}

/* Returns NULL on bad input, which cannot happen for a name that was found before. */
static struct candidate *find_candidate(struct binder *binder, const char *name)
{
    const struct group *const group = binder->group;
    const struct group_event *const listed = group_find_event(group, name);
    const struct group_event unlisted = {name, "", .options = "", .lenient = group->is_assembled};

    if (listed)
        return binder->listed[listed - group->events];

    void **const slot = name_index_slot(binder->arena, &binder->unlisted, name);

    if (!*slot)
        *slot = new_candidate(binder, ARENA_COPY(binder->arena, &unlisted, 1));
    return *slot;
}

static void probe(const struct resolver *resolver, struct named_event *named)
{
    if (resolver->probe)
        resolver->probe(resolver, named);
}

/* Adds a candidate to the group's bound events, unless it is there, and returns its index. */
static size_t list_candidate(struct binder *binder, struct candidate *candidate)
{
    if (candidate->index == NOT_LISTED) {
        probe(binder->resolver, &candidate->named);
        candidate->index = binder->event_count;
        *ARENA_PUSH(binder->arena, binder->events, binder->event_count) = candidate->named.event;
    }
    return candidate->index;
}

struct assessment {
    struct binder *binder;
    enum rating rating;
    uint32_t scopes;
    bool has_event, has_withheld;
    bool *type_lacks; /* by core type: whether it lacks one of the events */
};

static void assess_name(const struct formula *leaf, void *context)
{
    struct assessment *const assessment = context;
    const struct resolver *const resolver = assessment->binder->resolver;

    if (variable_of(assessment->binder, leaf->name) != NO_VARIABLE ||
        assessment->rating == OUT_OF_SCOPE)
        return;

    struct named_event *const named = &find_candidate(assessment->binder, leaf->name)->named;

    probe(resolver, named);
    assessment->has_event = true;
    assessment->has_withheld |= named->withheld;
    assessment->scopes |= named->event.constant ? 0 : IN_SCOPE(named->event.scope);
    for (size_t type = 0; type < resolver->machine->core_type_count; type++) {
        const enum absence absence = named->bindings[type].absence;
        const enum rating rating = named->bindings[type].remedy.advice ? REMEDIABLE : UNSUPPORTED;

        assessment->type_lacks[type] |= absence != PRESENT;
        if (resolver->type_is_measured[type] && absence && absence != ABSENT_DENIED)
            assessment->rating =
                named->out_of_scope ? OUT_OF_SCOPE : MIN(assessment->rating, rating);
    }
}

/* `after_withheld` tells whether an earlier alternative had a withheld event, and is updated. */
static enum rating rate(struct binder *binder, const struct formula *alternative,
                        bool *after_withheld)
{
    const struct resolver *const resolver = binder->resolver;
    const size_t type_count = resolver->machine->core_type_count;
    struct assessment assessment = {binder, DENIED,
                                    .type_lacks = ARENA_NEW(binder->arena, bool, type_count)};
    bool some = false, all = true;

    formula_visit(alternative, assess_name, &assessment);
    if (*after_withheld && !assessment.has_event)
        return OUT_OF_SCOPE;
    *after_withheld |= assessment.has_withheld;
    for (size_t type = 0; type < type_count; type++) {
        some |= resolver->type_is_measured[type] && !assessment.type_lacks[type];
        all &= !resolver->type_is_measured[type] || !assessment.type_lacks[type];
    }
    if (!some)
        return assessment.rating;
    /* A formula must not mix a task's counts with those of the whole system. */
    if (__builtin_popcount(assessment.scopes) > 1)
        return OUT_OF_SCOPE;
    return all ? ON_ALL_CPUS : ON_SOME_CPUS;
}

static const struct formula *choose_alternative(struct binder *binder, const struct formula *first)
{
    const struct formula *best = first->arguments[0];
    enum rating best_rating = OUT_OF_SCOPE;
    bool after_withheld = false;

    for (size_t i = 0; i < first->argument_count && best_rating < ON_ALL_CPUS; i++) {
        const enum rating rating = rate(binder, first->arguments[i], &after_withheld);

        if (rating > best_rating) {
            best = first->arguments[i];
            best_rating = rating;
        }
    }
    return best;
}

/* Rewrites a node in the first pass. */
static const struct formula *settle(const struct formula *node, void *context)
{
    struct binder *const binder = context;
    struct arena *const arena = binder->arena;

    if (node->kind == FORMULA_FIRST)
        return choose_alternative(binder, node);

    const struct derived_name *const derived = derived_find(node->name);

    if (derived && !group_find_event(binder->group, node->name))
        return formula_rewrite(arena, formula_parse(arena, derived->formula, binder->error), settle,
                               binder);
    switch (variable_of(binder, node->name)) {
    case SOCKETS:
        return formula_number(arena, binder->resolver->machine->socket_count);
    case NODES:
        return formula_number(arena, binder->resolver->machine->node_count);
    case IS_AMD:
        return formula_number(arena, binder->resolver->machine->vendor == VENDOR_AMD);
    case TIME:
    case CPUS:
        return node;
    default:
        binder->last_name = node->name;
        return find_candidate(binder, node->name) ? node : NULL;
    }
}

/* Rewrites a name in the second pass. */
static const struct formula *number_input(const struct formula *node, void *context)
{
    struct binder *const binder = context;
    const enum variable variable = variable_of(binder, node->name);
    struct formula input = {FORMULA_INPUT, .name = node->name,
                            .input = variable == TIME ? INPUT_TIME : INPUT_CPUS};

    if (variable == NO_VARIABLE) {
        const size_t index = list_candidate(binder, find_candidate(binder, node->name));
        size_t known = 0;

        while (known < binder->used_count && binder->used[known] != index)
            known++;
        if (known == binder->used_count)
            *ARENA_PUSH(binder->arena, binder->used, binder->used_count) = index;
        input.input = INPUT_FIRST_EVENT + index;
    }
    return ARENA_COPY(binder->arena, &input, 1);
}

/* Constants are left to the second pass, which puts them behind the events that are shown. */
static void list_unless_constant(const struct formula *leaf, void *context)
{
    struct binder *const binder = context;

    if (variable_of(binder, leaf->name) == NO_VARIABLE &&
        !find_candidate(binder, leaf->name)->named.event.constant)
        list_candidate(binder, find_candidate(binder, leaf->name));
}

static bool settle_metric(struct binder *binder, const struct group_metric *metric,
                          struct bound_metric *bound)
{
    if (!metric->formula)
        return error_set(binder->error, STATUS_BAD_INPUT, "%s", metric->fault);
    bound->name = metric->name;
    bound->label = metric->label;
    bound->formula = formula_rewrite(binder->arena, metric->formula, settle, binder);
    if (bound->formula)
        formula_visit(bound->formula, list_unless_constant, binder);
    else if (strstr(formula_format(binder->arena, metric->formula, NULL),
                    arena_printf(binder->arena, "%s-", binder->last_name)))
        error_set(binder->error, binder->error->status,
                  "%s; a name with '-' goes in braces, as in {cache-misses}", binder->error->text);
    return bound->formula != NULL;
}

static void number_metric(struct binder *binder, struct bound_metric *bound)
{
    binder->used = NULL;
    binder->used_count = 0;
    bound->formula = formula_rewrite(binder->arena, bound->formula, number_input, binder);
    bound->events = binder->used;
    bound->event_count = binder->used_count;
}

static bool fail_at(const struct binder *binder, uint32_t line)
{
    const struct group *const group = binder->group;

    return line && error_prefix(binder->error, "%s:%u: ", group->path ?: group->name, line);
}

bool bind_group(const struct resolver *resolver, const struct group *group,
                struct bound_group *bound, struct error *error)
{
    struct binder binder = {resolver, resolver->arena, group,
                            ARENA_NEW(resolver->arena, struct candidate *, group->event_count),
                            .error = error};
    struct bound_metric *const metrics =
        ARENA_NEW(binder.arena, struct bound_metric, group->metric_count);

    for (size_t i = 0; i < group->event_count; i++) {
        binder.listed[i] = new_candidate(&binder, &group->events[i]);
        if (!binder.listed[i])
            return fail_at(&binder, group->events[i].line);
        list_candidate(&binder, binder.listed[i]);
    }
    for (size_t i = 0; i < group->metric_count; i++)
        if (!settle_metric(&binder, &group->metrics[i], &metrics[i]))
            return error_prefix(error, "metric '%s': ", group->metrics[i].name) ||
                   fail_at(&binder, group->metrics[i].line);

    const size_t shown_event_count = binder.event_count;

    for (size_t i = 0; i < group->metric_count; i++)
        number_metric(&binder, &metrics[i]);
    *bound = (struct bound_group){
        .group = group,
        .events = binder.events,
        .event_count = binder.event_count,
        .shown_event_count = shown_event_count,
        .metrics = metrics,
        .metric_count = group->metric_count,
    };
    bound->missing = bind_describe_missing(resolver, bound);
    return true;
}
