/*
 * A formula may name each event of the CPUs' group and each key quantity. The binder chooses among
 * these, which are called offers. A metric that keys cannot have keeps the formula of the CPUs.
 */
#include "percore/bind/by_key.h"

#include <string.h>
#include <sys/param.h>

#include "key_offers.h"
#include "percore/bind/bind.h"

struct assembly {
    struct arena *arena;
    const struct key_offers *offers;
    size_t *place; /* by offer: its index among the final events, counted from 1 */
    struct bound_event *events;
    struct key_event *key_events;
    size_t event_count;
};

/* A metric as it was bound, with the offer of each event that its formula may refer to. */
struct choice {
    struct bound_metric metric;
    const size_t *offer_of;
    struct key_row row;
    const struct group_metric *definition; /* NULL for a metric that only tables by key have */
};

static struct choice choose_formula(const struct key_offers *offers,
                                    const struct resolver *resolver, struct choice by_key,
                                    struct choice of_cpus)
{
    bool has_same_events = true, is_of_cgroup = false;

    for (size_t i = 0; i < by_key.metric.event_count; i++) {
        const struct key_event *const event =
            &offers->offers[by_key.offer_of[by_key.metric.events[i]]].key;
        const struct key_row *const row = &event->row;

        is_of_cgroup |= key_quantity_is_of_cgroup(event->quantity);
        by_key.row.attribution = MAX(by_key.row.attribution, row->attribution);
        has_same_events &=
            row->attribution != ATTRIBUTION_UNTRACKED || row->of_cpus != NOT_IN_GROUP;
    }
    if (by_key.row.attribution == ATTRIBUTION_NONE)
        return of_cpus;
    if (by_key.row.attribution != ATTRIBUTION_UNTRACKED || of_cpus.row.of_cpus == NOT_IN_GROUP)
        return by_key;
    /* What not even the CPUs have is absent for their reason, unless it belongs to a cgroup. */
    if (!is_of_cgroup && bind_availability(resolver, offers->of_cpus, &of_cpus.metric).absence)
        return of_cpus;
    /* Another formula has another Total: that of the CPUs' User is a mean, and not a sum. */
    if (!has_same_events)
        by_key.row.of_cpus = NOT_IN_GROUP;
    return by_key;
}

static size_t list_offer(struct assembly *assembly, size_t offer)
{
    if (!assembly->place[offer]) {
        assembly->events[assembly->event_count] = assembly->offers->offers[offer].event;
        assembly->key_events[assembly->event_count] = assembly->offers->offers[offer].key;
        assembly->place[offer] = ++assembly->event_count;
    }
    return assembly->place[offer] - 1;
}

/* The events of a cgroup get no rows, since every event's columns must add up. */
static void list_shown_events(struct assembly *assembly, const struct choice *choice)
{
    for (size_t i = 0; i < choice->metric.event_count; i++) {
        const size_t index = choice->offer_of[choice->metric.events[i]];
        const struct key_offer *const offer = &assembly->offers->offers[index];

        if (!offer->event.constant && offer->key.row.attribution != ATTRIBUTION_CGROUP &&
            index != assembly->offers->cpu_time && index != assembly->offers->calls)
            list_offer(assembly, index);
    }
}

static const struct formula *renumber(struct assembly *assembly, const struct formula *formula,
                                      const size_t *offer_of)
{
    struct formula *const copy = ARENA_COPY(assembly->arena, formula, 1);

    if (copy->kind == FORMULA_INPUT && copy->input >= INPUT_FIRST_EVENT)
        copy->input =
            INPUT_FIRST_EVENT + list_offer(assembly, offer_of[copy->input - INPUT_FIRST_EVENT]);
    copy->arguments = ARENA_NEW(assembly->arena, const struct formula *, formula->argument_count);
    for (size_t i = 0; i < formula->argument_count; i++)
        copy->arguments[i] = renumber(assembly, formula->arguments[i], offer_of);
    return copy;
}

static struct bound_metric final_metric(struct assembly *assembly, const struct choice *choice)
{
    struct bound_metric metric = choice->metric;
    size_t *const events = ARENA_NEW(assembly->arena, size_t, metric.event_count);

    for (size_t i = 0; i < metric.event_count; i++)
        events[i] = list_offer(assembly, choice->offer_of[metric.events[i]]);
    metric.events = events;
    metric.formula = renumber(assembly, metric.formula, choice->offer_of);
    return metric;
}

static const struct key_group *assemble(const struct resolver *resolver,
                                        const struct key_offers *offers,
                                        const struct choice *choices, size_t count)
{
    struct arena *const arena = resolver->arena;
    struct assembly assembly = {arena, offers, ARENA_NEW(arena, size_t, offers->count),
                                ARENA_NEW(arena, struct bound_event, offers->count),
                                .key_events = ARENA_NEW(arena, struct key_event, offers->count)};
    struct group *const definition = ARENA_COPY(arena, offers->of_cpus->group, 1);
    struct bound_metric *const metrics = ARENA_NEW(arena, struct bound_metric, count);
    struct key_row *const rows = ARENA_NEW(arena, struct key_row, count);
    struct key_group group = {*offers->of_cpus, assembly.key_events, rows};

    for (size_t i = 0; i < definition->event_count; i++)
        list_offer(&assembly, i);
    for (size_t i = 0; i < count; i++)
        list_shown_events(&assembly, &choices[i]);
    group.bound.shown_event_count = assembly.event_count;
    definition->metrics = ARENA_NEW(arena, struct group_metric, count);
    definition->metric_count = count;
    for (size_t i = 0; i < count; i++) {
        metrics[i] = final_metric(&assembly, &choices[i]);
        rows[i] = choices[i].row;
        definition->metrics[i] = choices[i].definition
                                     ? *choices[i].definition
                                     : (struct group_metric){metrics[i].name, metrics[i].label,
                                                             .formula = metrics[i].formula};
    }
    group.bound.group = definition;
    group.bound.events = assembly.events;
    group.bound.event_count = assembly.event_count;
    group.bound.metrics = metrics;
    group.bound.metric_count = count;
    group.bound.missing = bind_describe_missing(resolver, &group.bound);
    return ARENA_COPY(arena, &group, 1);
}

/* Makes a metric that is one offer or, with NULL, the time. */
static struct choice own_choice(struct arena *arena, const struct key_offers *offers,
                                const char *name, const size_t *offer)
{
    static const size_t first_event = 0;
    const struct formula formula = {FORMULA_INPUT, .input = offer ? INPUT_FIRST_EVENT : INPUT_TIME,
                                    .name = offer ? offers->offers[*offer].event.name : "time"};

    return (struct choice){{name, ARENA_COPY(arena, &formula, 1), &first_event, offer != NULL,
                            metric_label_parse(arena, name, NULL)},
                           offer,
                           {ATTRIBUTION_OWN, NOT_IN_GROUP},
                           NULL};
}

/* The group of interrupts has only a definition, and no metrics that are bound for CPUs. */
static const struct key_group *bind_again(struct arena *arena, const struct schema *schema,
                                          const struct bound_group *of_cpus,
                                          enum breakdown_kind kind, const bool *has_counter)
{
    const struct key_offers *const offers =
        key_offers_new(arena, schema, of_cpus, kind, has_counter);
    const struct resolver resolver = key_offers_resolver(arena, offers);
    const size_t metric_count = of_cpus->group->metric_count;
    struct choice *const choices =
        ARENA_NEW(arena, struct choice, metric_count + REGION_METRIC_COUNT);
    struct bound_group again = {0};
    /* Only a damaged recording has a definition that cannot be bound. */
    const bool is_bound = bind_group(&resolver, of_cpus->group, &again, &(struct error){0});
    size_t *const offer_again = ARENA_NEW(arena, size_t, again.event_count);
    size_t *const offer_of_cpus = ARENA_NEW(arena, size_t, of_cpus->event_count);
    size_t count = 0;

    for (size_t i = 0; i < again.event_count; i++)
        offer_again[i] = key_offers_index(offers, &again.events[i]);
    for (size_t i = 0; i < of_cpus->event_count; i++)
        offer_of_cpus[i] = i;
    if (kind != BREAKDOWN_IRQS)
        choices[count++] = own_choice(arena, offers, CPU_TIME_NAME, &offers->cpu_time);
    if (kind == BREAKDOWN_REGIONS) {
        choices[count++] = own_choice(arena, offers, CALLS_NAME, &offers->calls);
        choices[count++] = own_choice(arena, offers, ELAPSED_NAME, NULL);
    }
    for (size_t i = 0; i < metric_count; i++) {
        struct choice old = {.offer_of = offer_of_cpus, {ATTRIBUTION_NONE, NOT_IN_GROUP}};

        if (i < of_cpus->metric_count) {
            old.metric = of_cpus->metrics[i];
            old.row.of_cpus = i;
        }
        if ((strcmp(of_cpus->group->metrics[i].name, CPU_TIME_NAME) == 0 &&
             i < group_metric_rows(of_cpus->group)) ||
            (!is_bound && !old.metric.formula))
            continue;
        choices[count] = is_bound ? choose_formula(offers, &resolver,
                                                   (struct choice){again.metrics[i],
                                                                   offer_again,
                                                                   {.of_cpus = old.row.of_cpus},
                                                                   NULL},
                                                   old)
                                  : old;
        choices[count++].definition = &of_cpus->group->metrics[i];
    }
    return assemble(&resolver, offers, choices, count);
}

static const struct bound_group *group_of_irqs(struct arena *arena)
{
    static const char text[] = "SHORT Interrupts and softirqs by source\n"
                               "METRICS\n"
                               "Interrupts irq.count\n"
                               "Interrupts [/s] irq.count/time\n"
                               "Time [s] irq.time\n"
                               "Busy [%] 100*irq.time/time\n"
                               "Mean duration [us] 1E6*irq.time/irq.count\n";
    struct error error;
    const struct bound_group group = {.group = group_parse(arena, "IRQ", NULL, text, &error)};

    return ARENA_COPY(arena, &group, 1);
}

const struct key_group *bind_by_key(struct arena *arena, const struct schema *schema,
                                    const struct bound_group *group, enum breakdown_kind kind,
                                    const bool *has_counter)
{
    return bind_again(arena, schema, kind == BREAKDOWN_IRQS ? group_of_irqs(arena) : group, kind,
                      has_counter);
}
