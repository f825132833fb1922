/* Builds the tables of a merge. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "notes.h"
#include "once.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/store/merge/merge.h"
#include "pool.h"

struct merged_column {
    struct key key;
    struct part_list *parts; /* by group */
    struct cell sort_cell;
};

struct merge_builder {
    struct file_merge *merge;
    const struct key_table_request *request;
    struct merged_column **columns;
    size_t column_count, folded_count;
    struct part_list *files; /* by group: the parts that the Total is pooled from */
};

enum by file_merge_default_by(const struct file_merge *merge)
{
    for (size_t i = 0; i < merge->file_count; i++)
        if (!merge->files[i]->rank)
            return BY_HOST;
    return BY_RANK;
}

static struct key key_of_part(const struct merge_part *part, enum by by)
{
    struct key key = by == BY_REGION ? key_of_region(part->region) : key_idle();

    if (by != BY_REGION) {
        key.kind = by == BY_RANK ? KEY_RANK : KEY_HOST;
        key.name = part->file->host;
        key.rank = by == BY_RANK ? part->file->rank->number : 0;
    }
    return key;
}

static struct merged_column *column_new(struct file_merge *merge, struct key key)
{
    const struct merged_column column = {
        key, .parts = ARENA_NEW(&merge->arena, struct part_list, merge->group_count)};

    return ARENA_COPY(&merge->arena, &column, 1);
}

static void list_part(struct arena *arena, struct part_list *list, const struct merge_part *part)
{
    *ARENA_PUSH(arena, list->parts, list->count) = part;
}

static void gather_columns(struct merge_builder *builder)
{
    struct file_merge *const merge = builder->merge;
    struct arena scratch = {0};
    struct name_index by_name = {0};

    builder->files = ARENA_NEW(&merge->arena, struct part_list, merge->group_count);
    for (size_t i = 0; i < merge->group_count; i++) {
        const struct merged_group *const group = &merge->groups[i];

        for (const struct merge_part *it = group->parts; it < group->parts + group->part_count;
             it++) {
            if (!it->region)
                list_part(&merge->arena, &builder->files[i], it);
            if (merge->by_region && !it->region)
                continue;
            const struct key key = key_of_part(it, builder->request->by);
            void **const slot =
                name_index_slot(&scratch, &by_name, key_column_name(&scratch, &key));

            if (!*slot)
                *slot = *ARENA_PUSH(&merge->arena, builder->columns, builder->column_count) =
                    column_new(merge, key);
            list_part(&merge->arena, &((struct merged_column *)*slot)->parts[i], it);
        }
    }
    arena_free(&scratch);
}

/* A column of one file has that file's own value, even if another file has seen the same. */
static struct cell cell_of(const struct merged_group *group, size_t row, struct part_list list)
{
    double inputs[GROUP_MEMBER_LIMIT + 1];

    if (list.count == 1 && part_value_of(list.parts[0], row))
        return list.parts[0]->values[row].cell;
    return pool_row(group, row, list, inputs);
}

static int compare_columns(const void *left, const void *right)
{
    const struct merged_column *const a = *(struct merged_column *const *)left;
    const struct merged_column *const b = *(struct merged_column *const *)right;

    return (a->sort_cell.absence != PRESENT) - (b->sort_cell.absence != PRESENT)
               ?: (a->sort_cell.value < b->sort_cell.value) - (a->sort_cell.value > b->sort_cell.value)
               ?: (a->key.rank > b->key.rank) - (a->key.rank < b->key.rank)
               ?: strverscmp(a->key.region ?: a->key.name, b->key.region ?: b->key.name);
}

static bool take_sort_cells(struct merge_builder *builder, const char *name, struct error *error)
{
    struct file_merge *const merge = builder->merge;

    for (size_t i = 0; i < merge->group_count; i++) {
        const struct merged_group *const group = &merge->groups[i];
        struct row_name *const names = ARENA_NEW(&merge->arena, struct row_name, group->row_count);

        for (size_t j = 0; j < group->row_count; j++)
            names[j] = row_name_of(group->rows[j].kind, group->rows[j].row.name,
                                   group->rows[j].row.label.title);
        const struct row_name *const found = row_name_find(names, group->row_count, name, error);

        for (size_t j = 0; found && j < builder->column_count; j++)
            builder->columns[j]->sort_cell =
                cell_of(group, (size_t)(found - names), builder->columns[j]->parts[i]);
        if (found) {
            *error = (struct error){0};
            return true;
        }
    }
    return error_prefix(error, "--sort: ");
}

/* Ranks and hosts stand in their own order, unless only some are shown: then the slowest. */
static bool order_columns(struct merge_builder *builder, struct error *error)
{
    struct file_merge *const merge = builder->merge;
    const struct key_table_request *const request = builder->request;
    const char *const sort = request->sort
                                 ?: merge->by_region ? CPU_TIME_NAME
                                : request->top       ? ELAPSED_NAME
                                                     : NULL;

    if (sort && !take_sort_cells(builder, sort, error))
        return false;
    if (builder->column_count)
        qsort((void *)builder->columns, builder->column_count, sizeof(struct merged_column *),
              compare_columns);
    if (!request->top || builder->column_count <= request->top)
        return true;

    struct merged_column *const other = column_new(merge, key_other(OWNER_OTHERS, OTHER_FOLDED));

    for (size_t column = request->top; column < builder->column_count; column++)
        for (size_t i = 0; i < merge->group_count; i++)
            for (size_t j = 0; j < builder->columns[column]->parts[i].count; j++)
                list_part(&merge->arena, &other->parts[i],
                          builder->columns[column]->parts[i].parts[j]);
    builder->folded_count = builder->column_count - request->top;
    builder->columns[request->top] = other;
    builder->column_count = request->top + 1;
    return true;
}

/* CPU numbers mean nothing across hosts, so only a rank or a host lists them. */
static struct cpu_list cpus_of(struct arena *arena, const struct merged_column *column)
{
    const bool is_one_host = column->key.kind == KEY_RANK || column->key.kind == KEY_HOST;
    struct cpuset cpus = {0};

    for (size_t i = 0; is_one_host && i < column->parts->count; i++) {
        const struct cpuset own = cpuset_from_list(&column->parts->parts[i]->file->cpus);

        cpus = cpuset_union(&cpus, &own);
    }
    return cpuset_to_list(arena, &cpus);
}

static struct column *describe_columns(const struct merge_builder *builder)
{
    struct arena *const arena = &builder->merge->arena;
    struct column *const columns = ARENA_NEW(arena, struct column, builder->column_count);
    struct key *const keys = ARENA_NEW(arena, struct key, builder->column_count);

    for (size_t i = 0; i < builder->column_count; i++)
        keys[i] = builder->columns[i]->key;
    const char **const names = key_column_names(arena, keys, builder->column_count);

    for (size_t i = 0; i < builder->column_count; i++) {
        columns[i] =
            (struct column){names[i], "", cpus_of(arena, builder->columns[i]), .key = &keys[i]};
        columns[i].cpu_amounts = ARENA_NEW(arena, uint64_t, columns[i].cpus.count);
    }
    return columns;
}

/* The merged table can itself be merged again, with the inputs of its Total. */
static struct cell pool_total(struct arena *arena, const struct merged_group *group, size_t index,
                              struct part_list files, struct row_pooling *pooling)
{
    const struct merged_row *const row = &group->rows[index];
    struct named_input *const named = ARENA_NEW(arena, struct named_input, row->leaf_count);
    double inputs[GROUP_MEMBER_LIMIT + 1];

    for (size_t i = 0; i < row->leaf_count; i++)
        inputs[i] = NAN;
    const struct cell total = pool_row(group, index, files, inputs);

    *pooling = row->pooling;
    pooling->inputs = named;
    for (size_t i = 0; i < row->leaf_count; i++) {
        named[pooling->input_count++] = (struct named_input){row->leaves[i].name, inputs[i]};
        if (!isfinite(inputs[i]))
            pooling->formula = NULL;
    }
    return files.count == 1 ? cell_of(group, index, files) : total;
}

/* Returns the nodes of the rows. */
static const struct tree_node **fill_rows(const struct merge_builder *builder, size_t number,
                                          enum row_kind kind, struct table *table)
{
    struct arena *const arena = &builder->merge->arena;
    const struct merged_group *const group = &builder->merge->groups[number];
    struct row_pooling *const pooling = ARENA_NEW(arena, struct row_pooling, group->row_count);
    const struct tree_node **const nodes =
        ARENA_NEW(arena, const struct tree_node *, group->row_count);

    table->rows[kind] = ARENA_NEW(arena, struct row, group->row_count);
    table->pooling[kind] = pooling;
    for (size_t i = 0; i < group->row_count; i++) {
        if (group->rows[i].kind != kind)
            continue;
        const size_t place = table->row_count[kind]++;
        struct row *const row = &table->rows[kind][place];

        *row = group->rows[i].row;
        row->cells = ARENA_NEW(arena, struct cell, table->column_count);
        for (size_t column = 0; column < builder->column_count; column++)
            row->cells[column] = cell_of(group, i, builder->columns[column]->parts[number]);
        row->stats[STAT_TOTAL] =
            pool_total(arena, group, i, builder->files[number], &pooling[place]);
        row->unseen.absence = ABSENT_UNDEFINED;
        row_summarise_columns(row, table_compared_columns(table));
        nodes[place] = group->rows[i].node;
    }
    return nodes;
}

static void add_note(struct arena *arena, struct name_list *notes, const char *text)
{
    if (text)
        *ARENA_PUSH(arena, notes->names, notes->count) = text;
}

/* Names the rows that the columns have, but whose Total cannot be pooled. */
static const char *unpooled_note(struct arena *arena, const struct table *table)
{
    const char *names = NULL;

    TABLE_EACH_ROW(row, table)
        if (row->stats[STAT_TOTAL].absence && !row->stats[STAT_AVG].absence)
            names = text_join(arena, names, ", ", row->name);
    return names ? arena_printf(
                       arena, "No Total, as the files' counts cannot be pooled for it: %s.", names)
                 : NULL;
}

static void add_notes(const struct merge_builder *builder, size_t number, struct table *table,
                      struct name_list file_warnings, struct name_list *warnings)
{
    struct file_merge *const merge = builder->merge;
    struct arena *const arena = &merge->arena;
    const struct merged_group *const group = &merge->groups[number];
    const size_t *const elapsed = name_index_find(&group->indexes[ROW_METRIC], ELAPSED_NAME);
    const char *const gaps = merge_gap_warning(merge, group);
    struct key_facts facts = {.sort_kind = ROW_METRIC};

    add_note(arena, &facts.notes, merge_slowest_note(merge, group, *elapsed));
    for (size_t i = 0; i < file_warnings.count; i++)
        add_note(arena, &facts.notes, file_warnings.names[i]);
    add_note(arena, &facts.notes, gaps);
    add_note(arena, warnings, gaps);
    add_note(arena, &facts.notes, unpooled_note(arena, table));
    if (builder->folded_count)
        add_note(arena, &facts.notes,
                 arena_printf(arena, "Under other: %zu more.", builder->folded_count));
    table->keys = ARENA_COPY(arena, &facts, 1);
}

static const struct machine *common_machine(struct file_merge *merge)
{
    struct machine *const machine = ARENA_NEW(&merge->arena, struct machine, 1);

    machine->host = merge->files[0]->host;
    for (size_t i = 1; i < merge->file_count; i++)
        if (strcmp(merge->files[i]->host, machine->host) != 0)
            machine->host = "";
    machine->name = merge->cpu_name;
    machine->cpus = ARENA_NEW(&merge->arena, struct cpu, machine->cpu_limit = 1);
    machine->core_types = ARENA_COPY(&merge->arena, (&(struct core_type){"all", .key = ""}), 1);
    machine->core_type_count = 1;
    return machine;
}

static bool check_request(const struct file_merge *merge, enum by by, struct error *error)
{
    for (size_t i = 0; by == BY_RANK && i < merge->file_count; i++)
        if (!merge->files[i]->rank)
            return error_set(error, STATUS_BAD_INPUT,
                             "--by rank: %.600s has none, as no MPI launcher started its run",
                             merge->files[i]->name);
    return merge_check_ranks(merge, error);
}

bool file_merge_build(struct file_merge *merge, const struct key_table_request *request,
                      struct merged_tables *merged, struct error *error)
{
    struct arena *const arena = &merge->arena;
    struct merge_builder builder = {merge, .request = request};
    struct table common = {.by = request->by, .region = merge->region, .run_count = 1};
    bool shares_cpus = false;

    if (!check_request(merge, request->by, error))
        return false;
    for (size_t i = 0; i < merge->group_count; i++)
        shares_cpus |= merge_count_once(&merge->groups[i]);
    gather_columns(&builder);
    if (!order_columns(&builder, error))
        return false;
    merge->schema.machine = common_machine(merge);
    common.columns = describe_columns(&builder);
    common.column_count = builder.column_count;
    for (size_t i = 0; i < merge->file_count; i++)
        common.to_ns =
            MAX(common.to_ns, (uint64_t)llround(merge->files[i]->seconds * (double)NS_PER_S));

    const struct name_list file_warnings =
        merge_file_warnings(merge, request->by, shares_cpus && merge->schema.scope != SCOPE_TASK);

    *merged = (struct merged_tables){ARENA_NEW(arena, struct table *, merge->group_count),
                                     .count = merge->group_count};
    for (size_t i = 0; i < file_warnings.count; i++)
        add_note(arena, &merged->warnings, file_warnings.names[i]);
    for (size_t i = 0; i < merge->group_count; i++) {
        struct table *const table = merged->tables[i] = ARENA_COPY(arena, &common, 1);

        fill_rows(&builder, i, ROW_EVENT, table);
        table_add_group(arena, table, &merge->schema, merge->groups[i].name, i + 1,
                        fill_rows(&builder, i, ROW_METRIC, table));
        add_notes(&builder, i, table, file_warnings, &merged->warnings);
    }
    return true;
}
