#include "terms.h"

bool event_is_tallied(const struct key_group *group, size_t event)
{
    return group->events[event].row.attribution == ATTRIBUTION_OWN &&
           !group->bound.events[event].constant;
}

static uint32_t counter_of(const struct term *term)
{
    return KEY_FIRST_CHANNEL + (uint32_t)term->channel;
}

void terms_lay_out(const struct key_group *group, size_t event, struct tally_layout *layout)
{
    if (!event_is_tallied(group, event))
        return;
    if (group->events[event].quantity != KEY_QUANTITY_COUNT)
        tally_layout_slot(layout, group->events[event].quantity);
    for (size_t type = 0; type < layout->machine->core_type_count; type++) {
        const struct binding *const binding = &group->bound.events[event].bindings[type];

        for (size_t i = 0; i < binding->term_count; i++)
            tally_layout_slot(layout, counter_of(&binding->terms[i]));
    }
}

struct metric_terms terms_of_metric(struct arena *arena, const struct schema *schema,
                                    const struct key_group *group,
                                    const struct tally_layout *layout,
                                    const struct bound_metric *metric)
{
    const size_t type_count = layout->machine->core_type_count;
    const uint32_t *const slots = layout->slot_of_counter;
    struct metric_terms all = {.types = ARENA_NEW(arena, struct type_terms, type_count)};

    for (size_t i = 0; i < metric->event_count; i++) {
        const size_t event = metric->events[i], input = INPUT_FIRST_EVENT + event;
        const struct key_event *const key = &group->events[event];

        for (size_t type = 0; type < type_count && event_is_tallied(group, event); type++) {
            const struct binding *const binding = &group->bound.events[event].bindings[type];
            struct type_terms *const it = &all.types[type];

            all.has_zero_in_idle |= key->is_zero_in_idle;
            it->absence = it->absence ?: binding->absence;
            if (key->quantity != KEY_QUANTITY_COUNT)
                *ARENA_PUSH(arena, it->terms, it->count) = (struct input_term){
                    input, slots[key->quantity], 1, key->scale, key->is_zero_in_idle};
            for (size_t j = 0; j < binding->term_count; j++)
                *ARENA_PUSH(arena, it->terms, it->count) = (struct input_term){
                    input, slots[counter_of(&binding->terms[j])], binding->terms[j].weight,
                    .scale = schema->channels[binding->terms[j].channel].scale};
        }
    }
    return all;
}
