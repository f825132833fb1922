/* Describes the rows of a table that was read from JSON, or merged from several files. */
#include <string.h>

#include "percore/metric/pooling/pooling.h"

static struct bound_event event_of_row(struct arena *arena, const struct table *table, size_t index,
                                       struct channel *channel)
{
    const struct row *const row = &table->rows[ROW_EVENT][index];
    const struct row_pooling *const pooling = &table->pooling[ROW_EVENT][index];
    struct binding *const bindings =
        ARENA_NEW(arena, struct binding, table->schema->machine->core_type_count);

    *channel = (struct channel){row->name, "", row->label.unit, 1, .level = pooling->is_level};
    bindings[0] =
        (struct binding){ARENA_COPY(arena, (&(struct term){index, 1}), 1), .term_count = 1};
    return (struct bound_event){row->name,   row->counter,         row->label.unit,     row->scope,
                                row->domain, pooling->aggregation, .bindings = bindings};
}

void table_add_group(struct arena *arena, struct table *table, const struct schema *given,
                     const char *name, size_t group_number, const struct tree_node *const *nodes)
{
    static const struct group no_group = {"", .summary = "", .help = ""};
    const size_t event_count = table->row_count[ROW_EVENT];
    const size_t metric_count = table->row_count[ROW_METRIC];
    struct schema *const schema = ARENA_COPY(arena, given, 1);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, group_number);
    struct channel *const channels = ARENA_NEW(arena, struct channel, event_count);
    struct bound_event *const events = ARENA_NEW(arena, struct bound_event, event_count);
    struct bound_metric *const metrics = ARENA_NEW(arena, struct bound_metric, metric_count);
    struct group *const group = group_new(arena, name);

    table->schema = schema;
    for (size_t i = 0; i < event_count; i++)
        events[i] = event_of_row(arena, table, i, &channels[i]);
    group->custom = strcmp(name, CUSTOM_GROUP) == 0;
    group->metrics = ARENA_NEW(arena, struct group_metric, metric_count);
    group->metric_count = metric_count;
    for (size_t i = 0; i < metric_count; i++) {
        const struct row *const row = &table->rows[ROW_METRIC][i];

        group->metrics[i] = (struct group_metric){row->name, row->label, .node = nodes[i]};
        metrics[i] = (struct bound_metric){row->name, .label = row->label};
    }
    for (size_t i = 0; i < group_number; i++)
        groups[i].group = &no_group;
    groups[group_number - 1] = (struct bound_group){group,       .events = events, event_count,
                                                    event_count, metrics,          metric_count};
    schema->channels = channels;
    schema->channel_count = event_count;
    schema->groups = groups;
    schema->group_count = group_number;
    table->group = &groups[group_number - 1];
}
