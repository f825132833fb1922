/* Takes the tables of a file into a merge. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"
#include "percore/base/heap.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/store/merge/merge.h"

enum {
    ROW_LIMIT = 1 << 15, /* in a group, over all files */
};

/* One table, while it becomes a part. */
struct addition {
    struct file_merge *merge;
    struct merged_group *group;
    struct arena scratch;
    const struct table *table;
    const struct row_pooling *pooling[ROW_KIND_COUNT];
    size_t *merged_rows[ROW_KIND_COUNT];                    /* by row of the table */
    const struct instance_list *instances[DOMAIN_COUNT][2]; /* by column; or of the Total alone */
    struct merge_part part;
};

struct file_merge *file_merge_new(bool by_region)
{
    struct file_merge *const merge = must_have(calloc(1, sizeof(*merge)));

    merge->by_region = by_region;
    return merge;
}

void file_merge_free(struct file_merge *merge)
{
    for (size_t i = 0; i < merge->group_count; i++)
        free(merge->groups[i].parts);
    free((void *)merge->files);
    arena_free(&merge->arena);
    free(merge);
}

static const struct tree_node *kept_node(struct arena *arena, const struct tree_node *node)
{
    if (!node)
        return NULL;
    struct tree_node kept = {.parent = node->parent ? arena_strdup(arena, node->parent) : NULL};

    kept.threshold = formula_parse_expanded(arena, formula_format(arena, node->threshold, NULL),
                                            &(struct error){0});
    return kept.threshold ? ARENA_COPY(arena, &kept, 1) : NULL;
}

static size_t find_or_add_row(struct file_merge *merge, struct merged_group *group,
                              const char *name, struct merged_row added)
{
    struct arena *const arena = &merge->arena;
    void **const slot = name_index_slot(arena, &group->indexes[added.kind], name);
    const struct row given = added.row;

    if (*slot)
        return *(size_t *)*slot;
    *slot = ARENA_COPY(arena, &group->row_count, 1);
    added.row = (struct row){arena_strdup(arena, given.name), arena_strdup(arena, given.counter),
                             given.domain, given.scope,
                             .label = {arena_strdup(arena, given.label.title),
                                       arena_strdup(arena, given.label.unit ?: "")}};
    added.pooling =
        (struct row_pooling){added.pooling.aggregation, .is_level = added.pooling.is_level};
    added.node = kept_node(arena, added.node);
    *ARENA_PUSH(arena, group->rows, group->row_count) = added;
    return group->row_count - 1;
}

static void place_rows(struct addition *addition, enum row_kind kind)
{
    const struct table *const table = addition->table;
    const char *const *const event_names = table_event_names(&addition->scratch, table);
    struct name_index seen = {0};

    addition->pooling[kind] = table_pooling(&addition->scratch, table, kind);
    addition->merged_rows[kind] = ARENA_NEW(&addition->scratch, size_t, table->row_count[kind]);
    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];
        void **const is_repeated = name_index_slot(&addition->scratch, &seen, row->name);
        const char *const name = kind == ROW_EVENT ? event_names[i]
                                 : *is_repeated
                                     ? arena_printf(&addition->scratch, "%s#%zu", row->name, i)
                                     : row->name;
        const size_t index = find_or_add_row(
            addition->merge, addition->group, name,
            (struct merged_row){kind, *row, addition->pooling[kind][i],
                                .node = kind == ROW_METRIC ? table->group->group->metrics[i].node
                                                           : NULL});
        struct merged_row *const merged = &addition->group->rows[index];

        /* A file that could not measure a row does not know what it belongs to. */
        if (row_has_value(row) && !merged->is_described) {
            merged->is_described = true;
            merged->row.domain = row->domain;
            merged->row.scope = row->scope;
            merged->row.label.unit = arena_strdup(&addition->merge->arena, row->label.unit ?: "");
            merged->pooling.aggregation = addition->pooling[kind][i].aggregation;
            merged->pooling.is_level = addition->pooling[kind][i].is_level;
        }
        *is_repeated = addition;
        addition->merged_rows[kind][i] = index;
    }
}

struct leaf_finder {
    struct arena *arena;
    const struct merged_group *group;
    struct merged_row *row;
};

static const struct formula *number_leaf(const struct formula *node, void *context)
{
    const struct leaf_finder *const finder = context;
    struct merged_row *const row = finder->row;
    struct formula input = {.kind = FORMULA_INPUT};

    if (node->kind != FORMULA_NAME || row->leaf_count > GROUP_MEMBER_LIMIT)
        return NULL;
    while (input.input < row->leaf_count && strcmp(row->leaves[input.input].name, node->name) != 0)
        input.input++;
    const size_t *const event = name_index_find(&finder->group->indexes[ROW_EVENT], node->name);

    if (input.input == row->leaf_count)
        *ARENA_PUSH(finder->arena, row->leaves, row->leaf_count) =
            (struct formula_leaf){node->name, strcmp(node->name, "time") == 0   ? LEAF_TIME
                                              : strcmp(node->name, "cpus") == 0 ? LEAF_CPUS
                                              : event                           ? (ptrdiff_t)*event
                                                                                : LEAF_CONSTANT};
    return ARENA_COPY(finder->arena, &input, 1);
}

static void adopt_formula(struct arena *arena, const struct merged_group *group,
                          struct merged_row *row, const char *text)
{
    const struct formula *const formula = formula_parse_expanded(arena, text, &(struct error){0});

    row->pooling.formula = arena_strdup(arena, text);
    if (formula)
        row->formula =
            formula_rewrite(arena, formula, number_leaf, &(struct leaf_finder){arena, group, row});
}

/* Returns NULL if the file has another formula than the first, or lacks one of its inputs. */
static const double *inputs_of(struct addition *addition, struct merged_row *row,
                               const struct row_pooling *pooling)
{
    struct arena *const arena = &addition->merge->arena;

    if (pooling->formula && !row->pooling.formula)
        adopt_formula(arena, addition->group, row, pooling->formula);
    if (!row->formula || !pooling->formula || strcmp(row->pooling.formula, pooling->formula) != 0)
        return NULL;
    double *const inputs = ARENA_NEW(arena, double, row->leaf_count);

    for (size_t i = 0; i < row->leaf_count; i++) {
        const struct named_input *const given = pooling_find_input(pooling, row->leaves[i].name);
        const struct cell *const event =
            row->leaves[i].source < 0 ? NULL : &addition->part.values[row->leaves[i].source].cell;

        inputs[i] = given ? given->value : event && !event->absence ? event->value : NAN;
        if (isnan(inputs[i]))
            return NULL;
    }
    return inputs;
}

/* Files that measure other CPUs number a core or package differently, but give it the same ids. */
static uint32_t instance_id(struct addition *addition, uint32_t number, enum domain domain)
{
    struct file_merge *const merge = addition->merge;
    const struct cpu *const cpu = &addition->table->schema->machine->cpus[number];
    const uint32_t ids[DOMAIN_COUNT] = {
        [DOMAIN_CPU] = number, [DOMAIN_CACHE] = cpu->cache, [DOMAIN_PACKAGE] = cpu->socket};

    if (domain != DOMAIN_CORE || !cpu->known)
        return (domain == DOMAIN_CORE ? number : ids[domain]) % CPU_LIMIT;
    void **const slot =
        name_index_slot(&merge->arena, &merge->core_ids,
                        arena_printf(&addition->scratch, "%u %u", cpu->socket, cpu->core));

    if (!*slot) {
        *slot = ARENA_COPY(&merge->arena, &(uint32_t){merge->core_count % CPU_LIMIT}, 1);
        merge->core_count++;
    }
    return *(uint32_t *)*slot;
}

static const struct instance_list *instances_of(struct addition *addition, enum domain domain,
                                                bool is_of_total)
{
    const struct table *const table = addition->table;
    const size_t count = is_of_total ? 1 : table->column_count;
    struct cpuset earlier = {0};

    if (addition->instances[domain][is_of_total])
        return addition->instances[domain][is_of_total];
    struct instance_list *const lists =
        ARENA_NEW(&addition->merge->arena, struct instance_list, count);

    /* A value that columns share stands in the first of them. */
    for (size_t i = 0; i < count; i++) {
        const struct cpu_list *const cpus = is_of_total ? &table->cpus : &table->columns[i].cpus;

        lists[i].ids = ARENA_NEW(&addition->merge->arena, uint32_t, cpus->count);
        for (size_t j = 0; j < cpus->count; j++) {
            const uint32_t id = instance_id(addition, cpus->cpus[j], domain);

            if (!cpuset_has(&earlier, id))
                lists[i].ids[lists[i].count++] = id;
            cpuset_add(&earlier, id);
        }
    }
    return addition->instances[domain][is_of_total] = lists;
}

static void keep_columns(struct addition *addition, const struct row *row, struct part_value *value)
{
    const bool is_of_total = by_is_key(addition->table->by) || row->stats[STAT_AVG].absence;
    const struct cell *const cells = is_of_total ? &row->stats[STAT_TOTAL] : row->cells;

    value->column_count = is_of_total ? 1 : addition->table->column_count;
    double *const values = ARENA_NEW(&addition->merge->arena, double, value->column_count);

    for (size_t i = 0; i < value->column_count; i++)
        values[i] = cells[i].absence ? NAN : cells[i].value;
    value->column_values = values;
    value->column_instances = instances_of(addition, row->domain, is_of_total);
}

static void keep_values(struct addition *addition, enum row_kind kind)
{
    const struct table *const table = addition->table;

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];
        const size_t index = addition->merged_rows[kind][i];
        struct part_value *const value = &addition->part.values[index];

        value->cell = row->stats[STAT_TOTAL];
        if (addition->part.is_empty)
            value->cell = (struct cell){.absence = ABSENT_NOT_COUNTED};
        else if (addition->pooling[kind][i].aggregation == AGGREGATE_NONE)
            value->inputs =
                inputs_of(addition, &addition->group->rows[index], &addition->pooling[kind][i]);
        else if (!value->cell.absence && schema_has_cpus(table->schema) && !by_is_file(table->by) &&
                 (row->scope == SCOPE_SYSTEM || row->scope == SCOPE_CGROUP))
            keep_columns(addition, row, value);
    }
}

/* A table that has no such metric of its own gets the length of its run as the first. */
static size_t add_elapsed_row(struct file_merge *merge, struct merged_group *group)
{
    const struct row row = {ELAPSED_NAME, "", .scope = merge->schema.scope,
                            .label = {ELAPSED_TITLE, "s"}};
    const size_t index = find_or_add_row(
        merge, group, ELAPSED_NAME,
        (struct merged_row){ROW_METRIC, row, .pooling.aggregation = AGGREGATE_NONE});

    if (!group->rows[index].formula)
        adopt_formula(&merge->arena, group, &group->rows[index], "time");
    return index;
}

static void add_part(struct file_merge *merge, struct merged_group *group,
                     const struct table *table, const struct merge_file *file, const char *region)
{
    const bool has_elapsed = group_find_metric(table->group->group, ELAPSED_NAME) != NO_METRIC;
    const size_t elapsed = has_elapsed ? 0 : add_elapsed_row(merge, group);
    struct addition addition = {merge, group, .table = table, .part = {file, .region = region}};

    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        place_rows(&addition, kind);
    addition.part.is_empty =
        table->region && table->rows[ROW_METRIC][REGION_CALLS].stats[STAT_TOTAL].value == 0;
    addition.part.value_count = group->row_count;
    addition.part.values = ARENA_NEW(&merge->arena, struct part_value, group->row_count);
    for (size_t i = 0; i < group->row_count; i++)
        addition.part.values[i] =
            (struct part_value){{.absence = ABSENT_UNSUPPORTED}, .share = 1, .weight = 1};
    if (!has_elapsed && schema_has_time(table->schema)) {
        addition.part.values[elapsed].cell = (struct cell){.value = file->seconds, .coverage = 1};
        addition.part.values[elapsed].inputs = &file->seconds;
    }
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        keep_values(&addition, kind);
    *HEAP_PUSH(group->parts, group->part_count) = addition.part;
    arena_free(&addition.scratch);
}

static void add_regions(struct file_merge *merge, struct merged_group *group,
                        const struct table *table, const struct merge_file *file)
{
    for (size_t i = 0; i < table_compared_columns(table); i++) {
        const char *const region = arena_strdup(&merge->arena, table->columns[i].key->region ?: "");
        struct arena scratch = {0};

        add_part(merge, group, table_of_one_region(&scratch, table, i, region), file, region);
        arena_free(&scratch);
    }
}

static char *const *kept_command(struct arena *arena, char *const *command)
{
    char **words = NULL;
    size_t count = 0;

    for (; command && *command; command++)
        *ARENA_PUSH(arena, words, count) = arena_strdup(arena, *command);
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

static void start_merge(struct file_merge *merge, struct table *const *tables, size_t table_count)
{
    struct arena *const arena = &merge->arena;
    const struct schema *const first = tables[0]->schema;

    merge->schema = (struct schema){.start_unix_s = first->start_unix_s,
                                    .command = kept_command(arena, first->command),
                                    .label = "",
                                    .scope = first->scope,
                                    .mode = first->mode,
                                    .target = arena_strdup(arena, first->target)};
    merge->cpu_name = arena_strdup(arena, first->machine->name);
    merge->region = tables[0]->region ? arena_strdup(arena, tables[0]->region) : NULL;
    merge->groups = ARENA_NEW(arena, struct merged_group, table_count);
    merge->group_count = table_count;
    for (size_t i = 0; i < table_count; i++) {
        struct merged_group *const group = &merge->groups[i];

        group->name = arena_strdup(arena, tables[i]->group->group->name);
        for (size_t j = 0; j < tables[i]->row_count[ROW_METRIC]; j++)
            *ARENA_PUSH(arena, group->metric_names, group->metric_count) =
                arena_strdup(arena, tables[i]->rows[ROW_METRIC][j].name);
    }
}

static const struct table *table_named(struct table *const *tables, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(tables[i]->group->group->name, name) == 0)
            return tables[i];
    return NULL;
}

/* Returns how the tables differ from the first file's, as in "has the mode user, but"; or NULL. */
static const char *find_difference(struct file_merge *merge, struct table *const *tables,
                                   size_t count)
{
    struct arena *const arena = &merge->arena;
    const struct schema *const schema = tables[0]->schema;
    const char *const first = merge->files[0]->name, *own = NULL, *others = NULL;
    bool has_same_groups = count == merge->group_count;

    for (size_t i = 0; i < merge->group_count; i++)
        has_same_groups &= table_named(tables, count, merge->groups[i].name) != NULL;
    for (size_t i = 0; !has_same_groups && i < count; i++)
        own = text_join(arena, own, " and ", tables[i]->group->group->name);
    for (size_t i = 0; !has_same_groups && i < merge->group_count; i++)
        others = text_join(arena, others, " and ", merge->groups[i].name);
    if (!has_same_groups)
        return arena_printf(arena,
                            "the group %.200s, but %.200s has %.200s; -g chooses one that all have",
                            own, first, others);
    if (schema->scope != merge->schema.scope)
        return arena_printf(arena, "the scope %s, but %.200s has %s", scope_names[schema->scope],
                            first, scope_names[merge->schema.scope]);
    if (schema->mode != merge->schema.mode)
        return arena_printf(arena, "the mode %s, but %.200s has %s", mode_names[schema->mode],
                            first, mode_names[merge->schema.mode]);
    if (strcmp(tables[0]->region ?: "", merge->region ?: "") != 0)
        return arena_printf(arena, "another --region than %.200s", first);
    for (const struct merged_group *it = merge->groups; it < merge->groups + count; it++) {
        const struct table *const table = table_named(tables, count, it->name);
        bool is_alike =
            table->row_count[ROW_METRIC] == it->metric_count && it->row_count < ROW_LIMIT;

        for (size_t i = 0; is_alike && i < it->metric_count; i++)
            is_alike = strcmp(table->rows[ROW_METRIC][i].name, it->metric_names[i]) == 0;
        if (!is_alike)
            return arena_printf(arena, "other rows in the group %.200s than %.200s", it->name,
                                first);
    }
    return NULL;
}

static const struct merge_file *describe_file(struct arena *arena, const char *name,
                                              const struct table *table)
{
    const struct schema *const schema = table->schema;
    const struct merge_file file = {
        arena_strdup(arena, name),
        arena_strdup(arena, *schema->machine->host ? schema->machine->host : name),
        arena_strdup(arena, schema->target),
        schema->rank ? ARENA_COPY(arena, schema->rank, 1) : NULL,
        {ARENA_COPY(arena, table->cpus.cpus ?: &(uint32_t){0}, table->cpus.count),
         schema_has_cpus(schema) ? table->cpus.count : 0},
        schema->start_unix_s,
        seconds_from_ns(table->to_ns - table->from_ns),
    };

    return ARENA_COPY(arena, &file, 1);
}

bool file_merge_add(struct file_merge *merge, const char *file_name, struct table *const *tables,
                    size_t table_count, struct error *error)
{
    const struct merge_file *const file = describe_file(&merge->arena, file_name, tables[0]);

    if (!merge->file_count)
        start_merge(merge, tables, table_count);
    *HEAP_PUSH(merge->files, merge->file_count) = file;
    const char *const difference = find_difference(merge, tables, table_count);

    if (difference)
        return error_set(error, STATUS_BAD_INPUT, "%.200s has %s", file_name, difference);
    if (strcmp(merge->cpu_name, tables[0]->schema->machine->name) != 0)
        merge->cpu_name = "";
    merge->schema.start_unix_s = fmin(merge->schema.start_unix_s, file->start_unix_s);
    for (struct merged_group *it = merge->groups; it < merge->groups + table_count; it++) {
        const struct table *const table = table_named(tables, table_count, it->name);

        add_part(merge, it, table, file, NULL);
        if (merge->by_region)
            add_regions(merge, it, table, file);
    }
    return true;
}
