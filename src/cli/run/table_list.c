#include "table_list.h"

#include "percore/base/note.h"
#include "percore/metric/findings/findings.h"

struct table_list tables_by_cpus(struct arena *arena, const struct history *history,
                                 const struct snapshot *from, const struct snapshot *to, enum by by)
{
    struct table_list list = {0};
    struct snapshot start = {0};

    for (size_t i = 0; i < to->schema->group_count; i++) {
        const struct bound_group *const group = &to->schema->groups[i];

        if (from && from->time_ns < group->since_ns)
            continue; /* the group was added live, at the end of this interval */
        if (!from)
            history->at(history, group->since_ns, &start);
        *ARENA_PUSH(arena, list.tables, list.count) =
            table_build(arena, from ?: &start, to, group, to->schema->on_any_cpu ? BY_ALL : by);
    }
    snapshot_free(&start);
    return list;
}

/* Returns the first group that has the row to sort by, or else the first. */
static const struct bound_group *group_to_sort_by(const struct schema *schema,
                                                  const struct key_table_request *request)
{
    for (size_t i = 0; request->sort && schema->group_count > 1 && i < schema->group_count; i++)
        if (table_keys_check_sort(schema, &schema->groups[i], 1, request, &(struct error){0}))
            return &schema->groups[i];
    return schema->groups;
}

static struct table *build_by_keys(struct arena *arena, const struct history *history,
                                   struct period window, const struct bound_group *group,
                                   const struct key_table_request *request)
{
    const bool was_counted = request->by == BY_IRQ || (group && group->since_ns < window.to_ns);

    return was_counted ? table_keys_build(arena, history, window, group, request) : NULL;
}

struct table *table_of_all_keys(struct arena *arena, const struct history *history,
                                struct period window, const struct key_table_request *request)
{
    const struct key_table_request all = {request->by, .sort = request->sort,
                                          .region = request->region};

    return build_by_keys(arena, history, window,
                         group_to_sort_by(history_schema_at(history, window.to_ns), &all), &all);
}

static struct key_table_request request_like(struct arena *arena, const struct table *table)
{
    const size_t count = by_is_key(table->by) ? table_compared_columns(table) : 0;
    struct key *const keys = ARENA_NEW(arena, struct key, count);

    for (size_t i = 0; i < count; i++)
        keys[i] = *table->columns[i].key;
    return (struct key_table_request){table->by, .region = table->region, .keys = keys,
                                      .key_count = count};
}

static void drop_column(struct table *table, size_t index)
{
    table->column_count--;
    for (size_t i = index; i < table->column_count; i++) {
        table->columns[i] = table->columns[i + 1];
        for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
            for (size_t row = 0; row < table->row_count[kind]; row++)
                table->rows[kind][row].cells[i] = table->rows[kind][row].cells[i + 1];
    }
}

struct table_list tables_by_keys(struct arena *arena, const struct history *history,
                                 struct period window, const struct key_table_request *request)
{
    const struct schema *const schema = history_schema_at(history, window.to_ns);
    const struct bound_group *const leader = group_to_sort_by(schema, request);
    struct table *const leading = build_by_keys(arena, history, window, leader, request);
    const struct key_table_request others = leading ? request_like(arena, leading) : *request;
    struct table_list list = {0};

    for (size_t i = 0; i < schema->group_count; i++) {
        const struct bound_group *const group = &schema->groups[i];
        struct table *table = group == leader ? leading : NULL;

        if (group != leader && request->by != BY_IRQ)
            table = build_by_keys(arena, history, window, group, &others);
        if (table && leading && table->from_ns == leading->from_ns &&
            table->column_count > leading->column_count)
            drop_column(table, others.key_count); /* an `other` that holds nothing */
        if (table)
            *ARENA_PUSH(arena, list.tables, list.count) = table;
    }
    return list;
}

struct period period_of_run(const struct history *history)
{
    struct snapshot first = {0};

    history->at(history, 0, &first);

    const struct period period = {first.time_ns, history->span(history).newest_ns};

    snapshot_free(&first);
    return period;
}

struct table_list tables_of_run(struct arena *arena, const struct history *history,
                                const struct key_table_request *request)
{
    struct snapshot last = {0};

    if (by_is_key(key_request_source(request)))
        return tables_by_keys(arena, history, period_of_run(history), request);
    history->at(history, HISTORY_LATEST, &last);

    const struct table_list list = tables_by_cpus(arena, history, NULL, &last, request->by);

    snapshot_free(&last);
    return list;
}

struct key_table_request request_for_totals(enum by by, const char *region)
{
    return (struct key_table_request){by_is_key(by) ? by : BY_ALL, .region = region};
}

bool tables_lack_calls(const struct table_list *list)
{
    const struct table *const table = list->count ? list->tables[0] : NULL;

    return table && table_is_of_regions(table) &&
           table->rows[ROW_METRIC][REGION_CALLS].stats[STAT_TOTAL].value == 0;
}

void tables_note_missing(const struct table_list *list, bool is_live)
{
    /* The tracker of interrupts has said itself why it cannot time them. */
    for (size_t i = 0; i < list->count; i++)
        if (list->tables[i]->keys && list->tables[i]->group->missing &&
            !(is_live && list->tables[i]->by == BY_IRQ))
            note("%s.", list->tables[i]->group->missing);
}

void tables_add_findings(struct arena *arena, const struct table_list *list,
                         const struct history *history)
{
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0 && list->tables[i - 1]->from_ns == list->tables[i]->from_ns)
            findings_add_from(arena, list->tables[i], list->tables[i - 1]);
        else
            findings_add(arena, list->tables[i], history);
    }
}
