#include "key_offers.h"

#include <string.h>

#define NO_QUANTITY KEY_QUANTITY_COUNT

bool key_quantity_is_of_cgroup(enum key_quantity quantity)
{
    return quantity >= KEY_POLLED_NS && quantity <= KEY_PRESSURE_IO_NS;
}

static const char *untracked_cause(enum key_quantity quantity)
{
    if (quantity == KEY_INTERRUPT_NS)
        return "interrupts are timed only under --by irq, as root, with tracefs mounted";
    return key_quantity_is_of_cgroup(quantity) ? "no cgroup gave it"
                                               : "it was not counted for each task";
}

static struct key_event of_quantity(enum key_quantity quantity, const bool *has_counter)
{
    const bool is_of_cgroup = key_quantity_is_of_cgroup(quantity);
    struct key_event event = {{is_of_cgroup ? ATTRIBUTION_CGROUP : ATTRIBUTION_OWN, NOT_IN_GROUP},
                              quantity,
                              key_quantity_labels[quantity].scale,
                              /* A switch counts for the task that leaves, even the idle one. */
                              .is_zero_in_idle = quantity != KEY_SWITCHES};

    if (has_counter && !has_counter[quantity])
        event.row.attribution = ATTRIBUTION_UNTRACKED;
    return event;
}

static enum key_quantity quantity_named(const char *name)
{
    enum key_quantity quantity = 0;

    while (quantity < NO_QUANTITY && strcmp(key_quantity_labels[quantity].name, name) != 0)
        quantity++;
    return quantity;
}

/* Whether a name is one of two, perhaps with perf's modifiers. */
static bool is_one_of(const char *name, const char *first, const char *second)
{
    const size_t length = strcspn(name, ":");

    return (length == strlen(first) && text_starts_with(name, first)) ||
           (length == strlen(second) && text_starts_with(name, second));
}

static bool has_channels(const struct binding *binding, const bool *has_counter)
{
    for (size_t i = 0; i < binding->term_count; i++)
        if (!has_counter[KEY_FIRST_CHANNEL + binding->terms[i].channel])
            return false;
    return !binding->absence;
}

/* Only a plain count of one CPU, or of a task on any CPU, can be split among those who ran. */
static bool can_be_split(const struct schema *schema, const struct bound_event *event,
                         const struct channel *channel)
{
    const bool follows_task = schema->on_any_cpu && event->scope == SCOPE_TASK;

    return (event->domain == DOMAIN_CPU || follows_task) && event->aggregation == AGGREGATE_SUM &&
           !channel->level;
}

static struct key_event of_event(const struct schema *schema, const struct bound_event *event,
                                 const bool *has_counter)
{
    const struct channel *const channel = event_first_channel(schema, event);
    const enum key_quantity quantity = quantity_named(event->name);
    struct key_event key = {.row.attribution = ATTRIBUTION_NONE, .quantity = NO_QUANTITY};

    if (quantity != NO_QUANTITY)
        return of_quantity(quantity, has_counter);
    if (channel && event->constant)
        key.row.attribution = ATTRIBUTION_OWN;
    if (!channel || event->constant || !can_be_split(schema, event, channel))
        return key;
    if (is_one_of(event->name, "cpu-clock", "task-clock"))
        return (struct key_event){
            {ATTRIBUTION_OWN, NOT_IN_GROUP}, KEY_TIME_NS, .scale = channel->scale};
    if (channel->source && strcmp(channel->source, "perf_event") == 0)
        key.row.attribution = has_counter ? ATTRIBUTION_UNTRACKED : ATTRIBUTION_OWN;
    for (size_t type = 0; type < schema->machine->core_type_count && has_counter; type++)
        if (has_channels(&event->bindings[type], has_counter))
            key.row.attribution = ATTRIBUTION_OWN;
    return key;
}

/* Gives an offer the same binding on all core types. */
static void bind_alike(struct arena *arena, const struct schema *schema, struct key_offer *offer)
{
    const size_t type_count = schema->machine->core_type_count;
    struct binding *const bindings = ARENA_NEW(arena, struct binding, type_count);

    for (size_t i = 0; i < type_count && offer->key.row.attribution == ATTRIBUTION_UNTRACKED; i++)
        bindings[i] = (struct binding){.absence = ABSENT_NOT_COUNTED,
                                       .cause = untracked_cause(offer->key.quantity)};
    offer->event.bindings = bindings;
}

/* A function or a region has only its CPU time and its events. All else stands in the Total. */
static struct key_event limited(const struct key_offers *offers, struct key_event key)
{
    const bool is_counted = key.quantity == KEY_TIME_NS || key.quantity == NO_QUANTITY;

    if (offers->kind == BREAKDOWN_FUNCTIONS ? is_counted && key.row.attribution == ATTRIBUTION_OWN
        : offers->kind == BREAKDOWN_REGIONS ? is_counted || key.quantity == KEY_CALLS
                                            : true)
        return key;
    return (struct key_event){{ATTRIBUTION_NONE, NOT_IN_GROUP}, .quantity = NO_QUANTITY};
}

static void offer_quantity(struct arena *arena, struct key_offers *offers, const char *name,
                           struct key_event key)
{
    struct key_offer *const offer = &offers->offers[offers->count++];

    offer->event = (struct bound_event){name, "", key_quantity_labels[key.quantity].unit,
                                        offers->schema->scope, .domain = DOMAIN_CPU};
    offer->key = limited(offers, key);
    bind_alike(arena, offers->schema, offer);
}

static void offer_events(struct arena *arena, struct key_offers *offers, const bool *has_counter)
{
    const struct schema *const schema = offers->schema;

    for (size_t i = 0; i < offers->of_cpus->event_count; i++) {
        struct key_offer *const offer = &offers->offers[offers->count++];

        offer->event = offers->of_cpus->events[i];
        offer->key = limited(offers, of_event(schema, &offer->event, has_counter));
        offer->key.row.of_cpus = i;

        const bool is_untracked = offer->key.row.attribution == ATTRIBUTION_UNTRACKED;

        /* An event that is absent for the CPUs too keeps its cause. */
        if (is_untracked ? event_first_channel(schema, &offer->event) != NULL
                         : offer->key.quantity != NO_QUANTITY)
            bind_alike(arena, schema, offer);
    }
}

const struct key_offers *key_offers_new(struct arena *arena, const struct schema *schema,
                                        const struct bound_group *of_cpus, enum breakdown_kind kind,
                                        const bool *has_counter)
{
    const size_t most = of_cpus->event_count + KEY_QUANTITY_COUNT + 2;
    const size_t type_count = schema->machine->core_type_count;
    struct key_offers offers = {schema, of_cpus, kind, ARENA_NEW(arena, struct key_offer, most),
                                .tested = ARENA_NEW(arena, struct binding, most * type_count)};

    offer_events(arena, &offers, has_counter);
    for (enum key_quantity quantity = 0; quantity < KEY_QUANTITY_COUNT; quantity++)
        offer_quantity(arena, &offers, key_quantity_labels[quantity].name,
                       of_quantity(quantity, has_counter));
    offers.cpu_time = offers.count;
    offer_quantity(arena, &offers, "cpu.time",
                   (struct key_event){{ATTRIBUTION_OWN, NOT_IN_GROUP},
                                      KEY_TIME_NS,
                                      .scale = key_quantity_labels[KEY_TIME_NS].scale});
    offers.calls = of_cpus->event_count + KEY_CALLS;
    /* The last offer stands for every name that is unknown. */
    offer_quantity(arena, &offers, "", (struct key_event){.row = {ATTRIBUTION_NONE, NOT_IN_GROUP}});
    for (size_t i = 0; i < offers.count * type_count; i++) {
        const struct key_offer *const offer = &offers.offers[i / type_count];

        offers.tested[i].absence = offer->key.row.attribution <= ATTRIBUTION_CGROUP
                                       ? offer->event.bindings[i % type_count].absence
                                       : ABSENT_NOT_COUNTED;
    }
    return ARENA_COPY(arena, &offers, 1);
}

/* best.clock asks for cycles:uk, which the group may have under another name. */
static size_t find_cycles(const struct key_offers *offers)
{
    for (size_t i = 0; i < offers->of_cpus->event_count && offers->schema->mode == MODE_ALL; i++) {
        const struct group *const definition = offers->of_cpus->group;
        const char *const name = offers->offers[i].event.name;

        if ((strcmp(name, "cycles") == 0 || strcmp(name, "CPU_CLK_UNHALTED_CORE") == 0) &&
            (i >= definition->event_count || !*definition->events[i].options))
            return i;
    }
    return offers->count - 1;
}

static size_t find_offer(const struct key_offers *offers, const struct group_event *wanted)
{
    const struct group *const definition = offers->of_cpus->group;

    for (size_t i = 0; i < offers->count; i++)
        if (i < definition->event_count ? wanted == &definition->events[i]
                                        : strcmp(offers->offers[i].event.name, wanted->name) == 0)
            return i;
    return strcmp(wanted->name, "cycles:uk") == 0 ? find_cycles(offers) : offers->count - 1;
}

static bool resolve(const struct resolver *resolver, const struct group_event *wanted,
                    struct suggestion *suggestion, struct named_event *named, struct error *error)
{
    const struct key_offers *const offers = resolver->context;
    const size_t index = find_offer(offers, wanted);
    const struct key_offer *const offer = &offers->offers[index];
    const enum attribution attribution = offer->key.row.attribution;

    (void)suggestion, (void)error;
    *named = (struct named_event){
        .event = offer->event,
        .bindings = &offers->tested[index * resolver->machine->core_type_count],
        .out_of_scope = attribution == ATTRIBUTION_NONE,
        .withheld = attribution > ATTRIBUTION_CGROUP && index < offers->of_cpus->event_count &&
                    event_first_channel(offers->schema, &offers->of_cpus->events[index]),
        .probed = true,
    };
    named->event.bindings = named->bindings;
    named->event.scope = offers->schema->scope;
    return true;
}

struct resolver key_offers_resolver(struct arena *arena, const struct key_offers *offers)
{
    return (struct resolver){arena, offers->schema->machine,
                             schema_measured_types(arena, offers->schema), resolve,
                             .context = (void *)offers};
}

size_t key_offers_index(const struct key_offers *offers, const struct bound_event *event)
{
    return (size_t)(event->bindings - offers->tested) / offers->schema->machine->core_type_count;
}
