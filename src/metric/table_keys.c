#include "percore/metric/table_keys.h"

#include <sys/param.h>

#include "key_rows.h"
#include "keys/names.h"
#include "keys/rank.h"
#include "keys/regions.h"
#include "keys/terms.h"

/* A table while it is built. */
struct builder {
    struct arena *arena, scratch;
    const struct key_table_request *request;
    struct table *table;
    struct key_facts *facts;
    struct key_counts *counts;
    struct key_filter filter;
    struct key_fold fold;
    size_t *order; /* the keys of the fold: first those of the columns, then the rest */
    size_t order_count, kept_count;
};

static void choose_cpus(struct builder *builder, const struct key_window *window)
{
    const struct schema *const schema = window->to.schema;
    const struct cpu_list all = table_cpus_of_window(builder->arena, &window->from, &window->to);
    struct cpu_list *const cpus = &builder->table->cpus;

    for (size_t i = 0; i < all.count; i++)
        if (!builder->request->cpus || cpuset_has(builder->request->cpus, all.cpus[i]))
            *ARENA_PUSH(builder->arena, cpus->cpus, cpus->count) = all.cpus[i];
    builder->filter = (struct key_filter){
        builder->request->of_workload ? SCOPE_TASK : schema->scope, cpuset_from_list(cpus),
        .within = builder->request->within, builder->request->region};

    const struct cpuset rest = cpuset_difference(&schema->machine->online, &builder->filter.cpus);

    builder->filter.takes_no_cpu = !cpuset_count(&rest);
}

/* The table of the CPUs has the constants, and the Totals of what keys do not have. */
static const struct table *table_of_cpus(struct builder *builder, const struct key_window *window,
                                         const struct bound_group *group)
{
    struct bound_group *const with_constants = ARENA_COPY(builder->arena, group, 1);

    with_constants->shown_event_count = group->event_count;
    return table_build_total(builder->arena, &window->from, &window->to, with_constants,
                             builder->table->cpus);
}

static void prepare_counts(struct builder *builder, const struct key_window *window,
                           const struct bound_group *group)
{
    const struct schema *const schema = window->to.schema;
    const struct breakdown *const breakdown = window->breakdown;
    const enum by by = builder->request->by;
    const bool is_of_regions = breakdown->kind == BREAKDOWN_REGIONS;

    *builder->counts = (struct key_counts){
        .schema = schema,
        .group = builder->request->binding
                     ?: bind_by_key(builder->arena, schema, group, breakdown->kind,
                                    key_window_counters(&builder->scratch, window)),
        .layout = tally_layout_new(builder->arena, schema, breakdown->kind),
        .is_timed = by != BY_IRQ,
        .is_sampled = by == BY_FUNCTION,
        .is_of_regions = is_of_regions,
        .is_in_region = builder->request->region,
        .is_whole = !builder->request->within &&
                    (is_of_regions ? schema->scope == SCOPE_TASK : !builder->request->of_workload),
        .watched_ns = breakdown->watched_ns,
        .length_ns = breakdown->period.to_ns - breakdown->period.from_ns,
        .length_of_cpus_ns = window->to.time_ns - window->from.time_ns,
        .cpu_count = builder->table->cpus.count,
        .cgroups = cgroup_counts_of(builder->arena, window->cgroups),
    };
    for (size_t i = 0; i < builder->counts->group->bound.event_count; i++)
        terms_lay_out(builder->counts->group, i, &builder->counts->layout);
    if (by == BY_IRQ)
        return;
    builder->table->of_cpus = table_of_cpus(builder, window, group);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        builder->counts->rows_of_cpus[kind] = builder->table->of_cpus->rows[kind];
}

static struct key_column column_of(const struct builder *builder, size_t key, struct tally *tallies)
{
    return (struct key_column){
        builder->fold.keys[key], tallies,
        builder->counts->is_of_regions ? regions_elapsed_ns(&builder->fold, key) : 0};
}

/* Appends the names of a table's rows: the events, and then the metrics. */
static void list_row_names(struct arena *arena, const struct bound_group *group,
                           struct row_name **names, size_t *count)
{
    for (size_t i = 0; i < group->shown_event_count; i++)
        *ARENA_PUSH(arena, *names, *count) = row_name_of(ROW_EVENT, group->events[i].name, NULL);
    for (size_t i = 0; i < group_metric_rows(group->group); i++)
        *ARENA_PUSH(arena, *names, *count) =
            row_name_of(ROW_METRIC, group->metrics[i].name, group->metrics[i].label.title);
}

bool table_keys_check_sort(const struct schema *schema, const struct bound_group *groups,
                           size_t group_count, const struct key_table_request *request,
                           struct error *error)
{
    struct arena arena = {0};
    struct row_name *names = NULL;
    size_t count = 0;

    for (size_t i = 0; i < group_count && request->sort; i++)
        list_row_names(&arena,
                       &bind_by_key(&arena, schema, &groups[i],
                                    key_breakdown_kind(key_request_source(request)), NULL)
                            ->bound,
                       &names, &count);

    const bool is_known = !request->sort || row_name_find(names, count, request->sort, error);

    arena_free(&arena);
    return is_known;
}

/* Evaluates one row for every key. Keys may be many, so only that row's counters are tallied. */
static const struct cell *cells_of_all_keys(struct builder *builder, enum row_kind kind, size_t row)
{
    struct arena *const scratch = &builder->scratch;
    struct key_counts counts = *builder->counts;
    const struct key_fold *const fold = &builder->fold;
    const struct bound_group *const group = &counts.group->bound;
    struct key_column *const columns = ARENA_NEW(scratch, struct key_column, fold->count);

    counts.layout = tally_layout_new(scratch, counts.schema, fold->breakdown->kind);
    if (kind == ROW_EVENT)
        terms_lay_out(counts.group, row, &counts.layout);
    for (size_t it = row; kind == ROW_METRIC && it != NO_METRIC;
         it = group_next_variant(group->group, it))
        for (size_t i = 0; i < group->metrics[it].event_count; i++)
            terms_lay_out(counts.group, group->metrics[it].events[i], &counts.layout);
    counts.all_keys = tallies_new(scratch, &counts.layout);
    for (size_t key = 0; key < fold->count; key++) {
        columns[key] = column_of(builder, key, tallies_new(scratch, &counts.layout));
        tallies_take(&counts.layout, fold, key, columns[key].tallies);
        if (key != FOLDED_IDLE)
            tallies_add(&counts.layout, counts.all_keys, columns[key].tallies);
    }
    counts.columns = columns;
    counts.column_count = fold->count;
    return key_row_evaluate(scratch, &counts, kind, row).cells;
}

/* Returns false if the request names no row, which leaves the first metric. */
static bool find_sort_row(struct builder *builder)
{
    const struct bound_group *const group = &builder->counts->group->bound;
    struct row_name *names = NULL;
    size_t count = 0;

    if (!builder->request->sort)
        return false;
    list_row_names(&builder->scratch, group, &names, &count);

    const struct row_name *const name =
        row_name_find(names, count, builder->request->sort, &(struct error){0});

    if (!name)
        return false;
    builder->facts->sort_kind = name->kind;
    builder->facts->sort_row =
        (size_t)(name - names) - (name->kind == ROW_METRIC ? group->shown_event_count : 0);
    return true;
}

static void order_by_rank(struct builder *builder)
{
    const struct key_table_request *const request = builder->request;
    const size_t count = builder->fold.count - FOLDED_FIRST_KEY;
    const struct cell *const cells =
        find_sort_row(builder)
            ? cells_of_all_keys(builder, builder->facts->sort_kind, builder->facts->sort_row)
            : NULL;
    struct key_rank *const ranks = ARENA_NEW(&builder->scratch, struct key_rank, count);

    for (size_t key = FOLDED_FIRST_KEY; key < builder->fold.count; key++) {
        const uint64_t amount = builder->fold.keys[key].amount;
        const struct cell cell = cells ? cells[key] : (struct cell){.value = (double)amount};

        ranks[key - FOLDED_FIRST_KEY] = (struct key_rank){key, builder->fold.keys[key].key.kind,
                                                          !cell.absence, cell.value, amount};
    }
    key_ranks_sort(ranks, count, request->ascending);
    for (size_t i = 0; i < count; i++)
        builder->order[builder->order_count++] = ranks[i].key;
    builder->kept_count = request->top ? MIN(request->top, count) : count;
}

static void order_as_given(struct builder *builder)
{
    const struct key_table_request *const request = builder->request;
    bool *const is_listed =
        ARENA_NEW(&builder->scratch, bool, builder->fold.count + request->key_count);

    find_sort_row(builder);
    for (size_t i = 0; i < request->key_count; i++) {
        const size_t key = key_fold_add(&builder->fold, &request->keys[i]);

        if (key >= FOLDED_FIRST_KEY && !is_listed[key])
            builder->order[builder->order_count++] = key;
        is_listed[key] = true;
    }
    builder->kept_count = builder->order_count;
    for (size_t key = FOLDED_FIRST_KEY; key < builder->fold.count; key++)
        if (!is_listed[key])
            builder->order[builder->order_count++] = key;
}

static void gather_facts(struct builder *builder, const struct key_window *window)
{
    const struct key_counts *const counts = builder->counts;
    const struct key_fold *const fold = &builder->fold;
    const uint64_t slack_ns = MAX(2 * BREAKDOWN_PERIOD_NS, counts->length_ns / 10);
    struct key_facts *const facts = builder->facts;

    FOLD_EACH_ITEM(index, fold, FOLDED_OTHER) {
        const struct breakdown_item *const item = &fold->breakdown->items[index];
        const uint64_t amount = key_fold_amount(fold, item);

        if (item->key.kind <= KEY_CGROUP)
            facts->too_coarse += amount;
        else
            facts->unattributed[item->key.kind == KEY_OTHER ? item->key.cause : OTHER_FOLDED] +=
                amount;
    }
    facts->unassigned = counts->is_sampled ? fold->unassigned : 0;
    facts->key_count = builder->order_count;
    facts->folded_count = builder->order_count - builder->kept_count;
    for (size_t i = builder->kept_count; i < builder->order_count; i++)
        facts->folded += fold->keys[builder->order[i]].amount;
    facts->uncovered_ns = counts->length_ns - MIN(counts->watched_ns, counts->length_ns) +
                          (window->missed_ns > slack_ns ? window->missed_ns : 0);
}

/*
 * Fills in `other`, and the sum of all keys but `idle`. In both, a key in whose time a counter
 * never ran is estimated at the rate of all keys, so the Total does not depend on `top`.
 */
static void sum_keys(struct builder *builder, struct tally *other, struct tally *all)
{
    const struct tally_layout *const layout = &builder->counts->layout;
    struct tally *const tallies = tallies_new(&builder->scratch, layout);

    tallies_take(layout, &builder->fold, FOLDED_OTHER, other);
    tallies_add(layout, all, other);
    for (size_t i = 0; i < builder->order_count; i++) {
        tallies_take(layout, &builder->fold, builder->order[i], tallies);
        tallies_add(layout, all, tallies);
        if (i < builder->kept_count)
            continue;
        tallies_add(layout, other, tallies);
        key_fold_merge(&builder->fold, builder->order[i], FOLDED_OTHER);
    }
    tallies_scale(layout, other, all);
    tallies_scale(layout, all, all);
}

static void build_columns(struct builder *builder)
{
    struct arena *const arena = builder->arena;
    const struct tally_layout *const layout = &builder->counts->layout;
    struct tally *const other = tallies_new(arena, layout);
    size_t count = builder->kept_count;

    builder->counts->all_keys = tallies_new(arena, layout);
    sum_keys(builder, other, builder->counts->all_keys);
    if (builder->fold.keys[FOLDED_OTHER].first_item != NO_ITEM || builder->request->keys)
        builder->order[count++] = FOLDED_OTHER;
    if (builder->fold.keys[FOLDED_IDLE].first_item != NO_ITEM)
        builder->order[count++] = FOLDED_IDLE;

    struct key_column *const kept = ARENA_NEW(arena, struct key_column, count);
    struct key *const keys = ARENA_NEW(arena, struct key, count);
    struct column *const columns = ARENA_NEW(arena, struct column, count);

    for (size_t i = 0; i < count; i++) {
        const size_t key = builder->order[i];

        kept[i] = column_of(builder, key, key == FOLDED_OTHER ? other : tallies_new(arena, layout));
        if (key != FOLDED_OTHER)
            tallies_take(layout, &builder->fold, key, kept[i].tallies);
        builder->facts->estimates |= tallies_estimates(layout, kept[i].tallies);
        kept[i].key.key = keys[i] = key_kept(arena, &kept[i].key.key);
    }

    const char **const names = key_names_unique(arena, keys, count, true);

    for (size_t i = 0; i < count; i++) {
        columns[i] = (struct column){names[i], "", .key = &keys[i]};
        columns[i].cpu_amounts =
            key_fold_cpus(arena, &builder->fold, builder->order[i], &columns[i].cpus);
    }
    builder->counts->columns = kept;
    builder->table->columns = columns;
    builder->table->column_count = builder->counts->column_count = count;
}

/* Regions may overlap, so their sum means nothing. Their Total is the whole command. */
static void choose_total_of_regions(struct builder *builder)
{
    struct key_counts *const counts = builder->counts;

    if (counts->is_in_region) {
        counts->elapsed_ns = regions_elapsed_ns(&builder->fold, ALL_KEYS);
        return;
    }
    counts->elapsed_ns = counts->watched_ns;
    counts->lacks_total = builder->fold.breakdown->item_count &&
                          builder->fold.keys[FOLDED_WHOLE_COMMAND].first_item == NO_ITEM;
    tallies_take(&counts->layout, &builder->fold, FOLDED_WHOLE_COMMAND, counts->all_keys);
}

static void build_rows(struct arena *arena, struct table *table)
{
    table->group = &table->key_counts->group->bound;
    table->row_count[ROW_EVENT] = table->group->shown_event_count;
    table->row_count[ROW_METRIC] = group_metric_rows(table->group->group);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        table->rows[kind] = ARENA_NEW(arena, struct row, table->row_count[kind]);
        for (size_t i = 0; i < table->row_count[kind]; i++) {
            struct row *const row = &table->rows[kind][i];

            *row = key_row_evaluate(arena, table->key_counts, kind, i);
            row_summarise_columns(row, table_compared_columns(table));
            /* A key that has no column may have been folded, and have counted something. */
            if (table->keys->folded_count)
                row->unseen.coverage = MIN(row->unseen.coverage, COVERAGE_OF_A_KEY_ESTIMATE);
        }
    }
}

static struct table *build_by_key(struct arena *arena, const struct key_window *window,
                                  const struct bound_group *group,
                                  const struct key_table_request *request)
{
    struct builder builder = {arena, .request = request, ARENA_NEW(arena, struct table, 1),
                              ARENA_NEW(arena, struct key_facts, 1),
                              ARENA_NEW(arena, struct key_counts, 1)};

    *builder.table =
        (struct table){.schema = window->to.schema,
                       .by = request->by,
                       .region = request->region ? arena_strdup(arena, request->region) : NULL,
                       .from_ns = window->breakdown->period.from_ns,
                       .to_ns = window->breakdown->period.to_ns,
                       .run_count = 1,
                       .keys = builder.facts,
                       .key_counts = builder.counts};
    *builder.facts = (struct key_facts){.sort_kind = ROW_METRIC, .ascending = request->ascending};
    choose_cpus(&builder, window);
    prepare_counts(&builder, window, group);
    builder.fold = key_fold_build(&builder.scratch, window->breakdown, request->by, &builder.filter,
                                  request->key_count);
    builder.order = ARENA_NEW(&builder.scratch, size_t, builder.fold.count + request->key_count);
    if (request->keys)
        order_as_given(&builder);
    else
        order_by_rank(&builder);
    gather_facts(&builder, window);
    build_columns(&builder);
    if (builder.counts->is_of_regions)
        choose_total_of_regions(&builder);
    builder.counts->factors = key_rows_calibrate(arena, builder.counts);
    build_rows(arena, builder.table);
    if (builder.counts->is_of_regions) {
        builder.facts->left_open = regions_list_misused(arena, &builder.fold, KEY_OPEN_CALLS);
        builder.facts->never_begun = regions_list_misused(arena, &builder.fold, KEY_UNBEGUN_ENDS);
        builder.table->rows[ROW_METRIC][REGION_CALLS].stats[STAT_TOTAL] =
            (struct cell){.value = (double)regions_call_count(&builder.fold), .coverage = 1};
    }
    arena_free(&builder.scratch);
    return builder.table;
}

/* Each column is the Total of the region on that column's CPUs. */
static struct table *build_by_cpus(struct arena *arena, const struct key_window *window,
                                   const struct bound_group *group,
                                   const struct key_table_request *request)
{
    struct key_table_request part = {BY_REGION, .region = request->region};
    struct table *const table = build_by_key(arena, window, group, &part);

    part.binding = table->key_counts->group;
    table->by = request->by;
    table->key_counts = NULL;
    table->columns = ARENA_NEW(arena, struct column, table->cpus.count);
    table->column_count =
        columns_build(arena, table->schema, &table->cpus, table->by, table->columns,
                      ARENA_NEW(arena, size_t, table->cpus.count));
    TABLE_EACH_ROW(row, table)
        row->cells = ARENA_NEW(arena, struct cell, table->column_count);
    for (size_t column = 0; column < table->column_count; column++) {
        const struct cpuset cpus = cpuset_from_list(&table->columns[column].cpus);
        struct arena scratch = {0};

        part.cpus = &cpus;
        const struct table *const own = build_by_key(&scratch, window, group, &part);

        for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
            for (size_t i = 0; i < table->row_count[kind]; i++)
                table->rows[kind][i].cells[column] = own->rows[kind][i].stats[STAT_TOTAL];
        arena_free(&scratch);
    }
    TABLE_EACH_ROW(row, table)
        row_summarise_columns(row, table->column_count);
    return table;
}

struct table *table_keys_of_window(struct arena *arena, const struct key_window *window,
                                   const struct bound_group *group,
                                   const struct key_table_request *request)
{
    return (by_is_key(request->by) ? build_by_key : build_by_cpus)(arena, window, group, request);
}

struct table *table_keys_build(struct arena *arena, const struct history *history,
                               struct period window, const struct bound_group *group,
                               const struct key_table_request *request)
{
    struct arena scratch = {0};
    struct key_window taken;
    struct table *const table =
        key_window_take(&scratch, history, window, group, key_request_source(request), &taken)
            ? table_keys_of_window(arena, &taken, group, request)
            : NULL;

    key_window_free(&taken);
    arena_free(&scratch);
    return table;
}

struct table *table_keys_dry_run(struct arena *arena, const struct snapshot *from,
                                 const struct snapshot *to, const struct bound_group *group,
                                 enum by by)
{
    const struct breakdown empty = {key_breakdown_kind(by),
                                    {from->time_ns, to->time_ns},
                                    .watched_ns = to->time_ns - from->time_ns};
    const struct key_window window = {&empty, NULL, *from, *to, .has_all_counters = true};

    return table_keys_of_window(arena, &window, group, &(struct key_table_request){.by = by});
}
