#include "table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "percore/bind/by_key.h"
#include "percore/metric/pooling/pooling.h"
#include "percore/metric/table_keys.h"

#define SUM_TOLERANCE 1e-9

enum {
    GROUP_LIMIT = 256,
    ROW_LIMIT = 1 << 14,
};

static struct key key_of(const struct json_fields *fields, const json_t *json)
{
    const char *const name = fields_text(fields, MEMBER(json, "name"), NULL);
    const char *const file = fields_text(fields, MEMBER(json, "file"), "");
    struct key key = {
        fields_choice(fields, MEMBER(json, "kind"), key_kind_names, KEY_KIND_COUNT, KEY_KIND_COUNT),
        OWNER_WORKLOAD,
        .tid = (int32_t)fields_whole(fields, MEMBER(json, "tid"), (uint32_t)INT32_MAX + 1, 0),
        .pid = (int32_t)fields_whole(fields, MEMBER(json, "pid"), (uint32_t)INT32_MAX + 1, 0),
        .name = fields_text(fields, MEMBER(json, "host"), name),
        .command = fields_text(fields, MEMBER(json, "command"), ""),
        .cgroup = fields_text(fields, MEMBER(json, "cgroup"), ""),
        .rank = fields_whole(fields, MEMBER(json, "rank"), UINT32_MAX, 0),
    };

    /* The ids stand in for the order in which the tasks started. */
    key.thread_serial = (uint32_t)key.tid;
    key.process_serial = (uint32_t)key.pid;
    if (key.kind == KEY_REGION)
        key.region = name;
    if (key.kind == KEY_FUNCTION) {
        const struct function function =
            json_object_get(json, "nameless")
                ? function_nameless(file, fields_text(fields, MEMBER(json, "nameless"), ""))
                : function_named(name, file, fields_text(fields, MEMBER(json, "signature"), ""));

        key.function = function_copy(fields->arena, &function);
    }
    return key;
}

static uint64_t count_at(const struct json_fields *fields, const json_t *list, size_t index,
                         const char *key)
{
    return (uint64_t)fmin(fmax(fields_number(fields, json_array_get(list, index), key, 0), 0),
                          0x1p63);
}

/* Returns the CPUs of all columns. */
static struct cpuset read_columns(const struct json_fields *fields, const json_t *line,
                                  struct table *table)
{
    const json_t *const names = fields_list(fields, line, "columns", SIZE_MAX);
    const size_t count = table->column_count = json_array_size(names);
    const json_t *const cpus = fields_list(fields, line, "cpus", count);
    const json_t *const keys =
        by_is_key(table->by) ? fields_list(fields, line, "keys", count) : NULL;
    struct cpuset all = {0};

    table->columns = ARENA_NEW(fields->arena, struct column, count);
    for (size_t i = 0; i < count && !fields->error->status; i++) {
        struct column *const column = &table->columns[i];

        *column = (struct column){fields_text(fields, json_array_get(names, i), "columns", NULL),
                                  "", .cpus = fields_cpus(fields, json_array_get(cpus, i), "cpus")};
        uint64_t *const amounts = ARENA_NEW(fields->arena, uint64_t, column->cpus.count);

        for (size_t j = 0; j < column->cpus.count; j++) {
            cpuset_add(&all, column->cpus.cpus[j]);
            amounts[j] =
                count_at(fields, json_object_get(json_array_get(keys, i), "counts"), j, "counts");
        }
        column->cpu_amounts = amounts;
        if (keys) {
            const struct key key = key_of(fields, json_array_get(keys, i));

            column->key = ARENA_COPY(fields->arena, &key, 1);
        }
    }
    return all;
}

static void name_core_types(struct table *table, const struct machine *machine)
{
    for (struct column *it = table->columns;
         machine->core_type_count > 1 && it < table->columns + table->column_count; it++) {
        const uint32_t type = machine->cpus[column_first_cpu(it)].type;

        it->core_type = it->key ? "" : machine->core_types[type].name;
        for (size_t i = 0; i < it->cpus.count; i++)
            if (machine->cpus[it->cpus.cpus[i]].type != type ||
                !machine->cpus[it->cpus.cpus[i]].known)
                it->core_type = "";
    }
}

static struct cell cell_of(const struct json_fields *fields, const json_t *value,
                           const json_t *absence, const json_t *coverage, struct cell otherwise)
{
    struct cell cell = {
        fields_choice(fields, absence, "absent", absence_names, ABSENCE_COUNT, otherwise.absence),
        fields_number(fields, value, "values", 0),
        fields_number(fields, coverage, "coverage", otherwise.coverage), .spread = NAN};

    if (json_is_number(value) != (cell.absence == PRESENT))
        fields_refuse(fields, "values", "numbers, or null where 'absent' has a reason");
    if (cell.coverage < 0 || cell.coverage > 2)
        fields_refuse(fields, "coverage", "a share of the time");
    return cell;
}

static void read_cells(const struct json_fields *fields, const json_t *json,
                       const struct table *table, struct row *row)
{
    const size_t count = table->column_count;
    const json_t *const values = fields_list(fields, json, "values", count);
    const json_t *const absences = fields_list(fields, json, "absent", count);
    const json_t *const coverages = fields_list(fields, json, "coverage", count);
    const json_t *const total = json_object_get(json, "total");
    /* This serves a Total of which the file has only the value. */
    struct cell implied = {json_is_number(total) ? PRESENT : ABSENT_UNDEFINED, .coverage = 1};

    row->cells = ARENA_NEW(fields->arena, struct cell, fields->error->status ? 0 : count);
    for (size_t i = 0; i < count && !fields->error->status; i++) {
        row->cells[i] = cell_of(fields, json_array_get(values, i), json_array_get(absences, i),
                                json_array_get(coverages, i), (struct cell){.coverage = 1});
        row->cells[i].samples = count_at(fields, json_object_get(json, "samples"), i, "samples");
        implied.coverage = fmin(implied.coverage, row->cells[i].coverage);
        if (i == 0 && implied.absence && row->cells[0].absence)
            implied.absence = row->cells[0].absence;
    }
    row->stats[STAT_TOTAL] = cell_of(fields, total, json_object_get(json, "total_absent"),
                                     json_object_get(json, "total_coverage"), implied);
    row->stats[STAT_TOTAL].spread = fields_number(fields, MEMBER(json, "spread"), NAN);
    if (!fields->error->status)
        row_summarise_columns(row, table_compared_columns(table));
}

/* What a key that the table lacks has counted is known only for the counts themselves. */
static struct cell unseen_of(const struct table *table, const struct row *row,
                             const struct row_pooling *pooling)
{
    const bool is_zero = pooling->aggregation == AGGREGATE_SUM && !row->stats[STAT_AVG].absence;
    const size_t after = table_compared_columns(table);
    const bool has_other =
        after < table->column_count && table->columns[after].key->kind == KEY_OTHER;

    return is_zero ? (struct cell){.coverage = has_other ? COVERAGE_OF_A_KEY_ESTIMATE : 1}
                   : (struct cell){.absence = ABSENT_UNDEFINED};
}

static struct row_pooling pooling_of(const struct json_fields *fields, const json_t *json)
{
    json_t *const given = json_object_get(json, "inputs"), *value;
    struct named_input *const inputs =
        ARENA_NEW(fields->arena, struct named_input, json_object_size(given));
    const char *const formula = fields_text(fields, MEMBER(json, "formula"), ""), *name;
    struct row_pooling pooling = {
        fields_choice(fields, MEMBER(json, "aggregation"), aggregation_names,
                      COUNT_OF(aggregation_names), AGGREGATE_NONE),
        json_is_true(json_object_get(json, "level")), *formula ? formula : NULL, .inputs = inputs};

    if (json_object_size(given) > GROUP_MEMBER_LIMIT)
        fields_refuse(fields, "inputs", "an object of at most 1024 numbers");
    json_object_foreach(given, name, value)
        inputs[pooling.input_count++] = (struct named_input){
            arena_strdup(fields->arena, name), fields_number(fields, value, "inputs", NAN)};
    return pooling;
}

/* JSON without the key "aggregation" shows by its Total that an event is a count. */
static bool is_sum_of_cells(const struct row *row, size_t column_count)
{
    const double total = row->stats[STAT_TOTAL].value;
    double sum = 0;
    size_t count = 0;

    for (size_t i = 0; i < column_count; i++) {
        sum += row->cells[i].value;
        count += row->cells[i].value != 0;
    }
    return fabs(sum - total) <= SUM_TOLERANCE * fabs(total) &&
           (count > 1 || row->domain == DOMAIN_CPU);
}

static const struct tree_node *node_of(const struct json_fields *fields, const json_t *json)
{
    const char *const threshold = fields_text(fields, MEMBER(json, "threshold"), "");
    const char *const parent = fields_text(fields, MEMBER(json, "parent"), "");
    struct tree_node node = {.parent = *parent ? parent : NULL};

    if (*threshold)
        node.threshold = formula_parse_expanded(fields->arena, threshold, &(struct error){0});
    if (*threshold && !node.threshold)
        fields_refuse(fields, "threshold", "a formula");
    return node.threshold ? ARENA_COPY(fields->arena, &node, 1) : NULL;
}

/* Returns the nodes of the rows. */
static const struct tree_node **read_rows(const struct json_fields *fields, const json_t *line,
                                          struct table *table, enum row_kind kind)
{
    const char *const key = kind == ROW_EVENT ? "events" : "metrics";
    const json_t *const list = fields_list(fields, line, key, SIZE_MAX);
    const size_t count = table->row_count[kind] = MIN(json_array_size(list), ROW_LIMIT);
    const struct tree_node **const nodes =
        ARENA_NEW(fields->arena, const struct tree_node *, count);
    struct row_pooling *const pooling = ARENA_NEW(fields->arena, struct row_pooling, count);

    if (count < json_array_size(list))
        fields_refuse(fields, key, "a list of at most 16384 rows");
    table->rows[kind] = ARENA_NEW(fields->arena, struct row, count);
    table->pooling[kind] = pooling;
    for (size_t i = 0; i < count && !fields->error->status; i++) {
        const json_t *const json = json_array_get(list, i);
        const char *const unit = fields_text(fields, MEMBER(json, "unit"), "");
        struct row *const row = &table->rows[kind][i];

        row->name = fields_text(fields, MEMBER(json, "name"), NULL);
        row->counter = fields_text(fields, MEMBER(json, "counter"), "");
        row->domain = fields_choice(fields, MEMBER(json, "domain"), domain_names, DOMAIN_COUNT, 0);
        row->scope =
            fields_choice(fields, MEMBER(json, "scope"), scope_names, SCOPE_COUNT, SCOPE_UNKNOWN);
        row->label = kind == ROW_EVENT
                         ? (struct metric_label){row->name, unit}
                         : metric_label_parse(fields->arena, row->name, *unit ? unit : NULL);
        read_cells(fields, json, table, row);
        pooling[i] = pooling_of(fields, json);
        nodes[i] = node_of(fields, json);
        if (fields->error->status) {
            error_prefix(fields->error, "%s '%.200s': ", row_kind_names[kind], row->name);
            break;
        }
        if (kind == ROW_EVENT && !json_object_get(json, "aggregation") &&
            is_sum_of_cells(row, table->column_count))
            pooling[i].aggregation = AGGREGATE_SUM;
        if (table->keys)
            row->unseen = unseen_of(table, row, &pooling[i]);
    }
    return nodes;
}

static struct finding finding_of(const struct json_fields *fields, const json_t *json)
{
    const json_t *const keys = json_object_get(json, "who");
    struct key *const who = ARENA_NEW(fields->arena, struct key, json_array_size(keys));

    for (size_t i = 0; i < json_array_size(keys) && !fields->error->status; i++)
        who[i] = key_of(fields, json_array_get(keys, i));
    return (struct finding){
        fields_text(fields, MEMBER(json, "kind"), NULL),
        fields_cpus(fields, MEMBER(json, "cpus")),
        fields_text(fields, MEMBER(json, "text"), NULL),
        {
            .count = fields_whole(fields, MEMBER(json, "episodes"), UINT32_MAX, 0),
            .held_ns = fields_time_ns(fields, MEMBER(json, "seconds")),
            .first.from_ns = fields_time_ns(fields, MEMBER(json, "from")),
            .longest = {fields_time_ns(fields, MEMBER(json, "longest_from")),
                        fields_time_ns(fields, MEMBER(json, "longest_to"))},
            .last.to_ns = fields_time_ns(fields, MEMBER(json, "to")),
        },
        who,
        json_array_size(keys),
    };
}

/* Adds the CPUs that the findings name to `cpus`. */
static void read_findings(const struct json_fields *fields, const json_t *line, struct table *table,
                          struct cpuset *cpus)
{
    const json_t *const list = json_object_get(line, "findings");
    struct finding *const findings =
        ARENA_NEW(fields->arena, struct finding, json_array_size(list));

    table->findings = findings;
    for (size_t i = 0; i < json_array_size(list) && !fields->error->status; i++) {
        findings[table->finding_count++] = finding_of(fields, json_array_get(list, i));
        for (size_t j = 0; j < findings[i].cpus.count; j++)
            cpuset_add(cpus, findings[i].cpus.cpus[j]);
    }
}

static const struct key_facts *facts_of(const struct json_fields *fields, const json_t *line)
{
    const json_t *const notes = json_object_get(line, "notes");
    struct key_facts facts = {.sort_kind = ROW_METRIC};

    for (size_t i = 0; i < MIN(json_array_size(notes), KEY_NOTE_LIMIT); i++)
        *ARENA_PUSH(fields->arena, facts.notes.names, facts.notes.count) =
            fields_text(fields, json_array_get(notes, i), "notes", NULL);
    return ARENA_COPY(fields->arena, &facts, 1);
}

static size_t group_number(struct table_reader *reader, const char *name)
{
    struct name_list *const known = &reader->group_names;

    for (size_t i = 0; i < known->count; i++)
        if (strcmp(known->names[i], name) == 0)
            return i + 1;
    if (known->count == GROUP_LIMIT)
        fields_refuse(&reader->fields, "group", "one of at most 256 in a file");
    *ARENA_PUSH(reader->fields.arena, known->names, known->count) = name;
    return known->count;
}

/* Those who show a table by key rely on its first metrics. */
static void check_first_metrics(const struct json_fields *fields, const struct table *table)
{
    const bool is_of_regions = table_is_of_regions(table);

    if (table->keys && table->row_count[ROW_METRIC] < (is_of_regions ? REGION_METRIC_COUNT : 1U))
        fields_refuse(fields, "metrics", "a list that starts with the times of the keys");
}

struct table *table_from_json(struct table_reader *reader, const json_t *line)
{
    const struct json_fields *const fields = &reader->fields;
    const char *const group = fields_text(fields, MEMBER(line, "group"), NULL);
    const char *const region = fields_text(fields, MEMBER(line, "region"), "");
    const uint64_t length_ns = fields_time_ns(fields, MEMBER(line, "seconds"));
    struct table *const table = ARENA_NEW(fields->arena, struct table, 1);

    table->by = fields_choice(fields, MEMBER(line, "by"), by_names, BY_COUNT, BY_COUNT);
    table->region = *region ? region : NULL;
    table->to_ns = MAX(fields_time_ns(fields, MEMBER(line, "time")), length_ns);
    table->from_ns = table->to_ns - length_ns;
    table->run_count =
        MAX(fields_whole(fields, MEMBER(line, "runs"), UINT32_MAX, RUN_COUNT_UNKNOWN), 1);
    table->time_spread = fields_number(fields, MEMBER(line, "seconds_spread"), NAN);
    table->keys = by_is_key(table->by) || table->region ? facts_of(fields, line) : NULL;

    const struct cpuset of_columns = read_columns(fields, line, table);
    struct cpuset named = of_columns;

    read_findings(fields, line, table, &named);
    read_rows(fields, line, table, ROW_EVENT);
    const struct tree_node **const nodes = read_rows(fields, line, table, ROW_METRIC);
    const struct schema schema =
        schema_from_line(fields, &reader->known, line, &named, &of_columns);
    const size_t number = group_number(reader, group);

    check_first_metrics(fields, table);
    if (fields->error->status)
        return NULL;
    table->cpus = schema.measured;
    name_core_types(table, schema.machine);
    table_add_group(fields->arena, table, &schema, group, number, nodes);
    return table;
}
