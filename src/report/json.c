#include "percore/report/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "json_items.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/metric/comparison.h"
#include "percore/metric/pooling/pooling.h"
#include "percore/metric/table_keys.h"
#include "percore/metric/tree.h"

json_t *json_from_text(struct arena *arena, const char *bytes)
{
    return bytes ? json_string(text_valid(arena, bytes)) : json_null();
}

static json_t *from_text(const struct page *page, const char *bytes)
{
    return json_from_text(page->arena, bytes ?: "");
}

static json_t *from_scope(enum scope scope)
{
    return scope == SCOPE_UNKNOWN ? json_null() : json_string(scope_names[scope]);
}

static json_t *from_time(const struct schema *schema, uint64_t time_ns)
{
    return schema_has_time(schema) ? json_real(seconds_from_ns(time_ns)) : json_null();
}

static json_t *from_run_count(uint32_t run_count)
{
    return run_count == RUN_COUNT_UNKNOWN ? json_null() : json_integer(run_count);
}

static json_t *from_cpus(const struct cpu_list *list)
{
    json_t *const cpus = json_array();

    for (size_t i = 0; i < list->count; i++)
        append(cpus, json_integer(list->cpus[i]));
    return cpus;
}

static json_t *from_key(const struct page *page, const struct key *key)
{
    const bool has_pid = key->kind == KEY_THREAD || key->kind == KEY_PROCESS;
    json_t *const object = json_object();

    /* The name is without the id that a column's name has. */
    set(object, "name",
        from_text(page, key->kind == KEY_THREAD    ? key->name
                        : key->kind == KEY_PROCESS ? key->command
                                                   : key_column_name(page->arena, key)));
    set(object, "kind", json_string(key_kind_names[key->kind]));
    if (key->kind == KEY_THREAD)
        set(object, "tid", json_integer(key->tid));
    if (has_pid)
        set(object, "pid", json_integer(key->pid));
    if (key->kind == KEY_RANK)
        set(object, "rank", json_integer(key->rank));
    if (key->kind == KEY_RANK || key->kind == KEY_HOST)
        set(object, "host", from_text(page, key->name));
    if (key->command && *key->command)
        set(object, "command", from_text(page, key->command));
    if (key->cgroup && *key->cgroup)
        set(object, "cgroup", from_text(page, key->cgroup));
    if (key->function)
        set(object, "file", from_text(page, key->function->file));
    if (key->function && *key->function->detail)
        set(object, key->function->is_nameless ? "nameless" : "signature",
            from_text(page, key->function->detail));
    return object;
}

static json_t *from_counts(const struct column *column)
{
    json_t *const counts = json_array();

    for (size_t i = 0; i < column->cpus.count; i++)
        append(counts, json_integer((json_int_t)column->cpu_amounts[i]));
    return counts;
}

static json_t *from_notes(const struct page *page)
{
    const char *sentences[KEY_NOTE_LIMIT];
    const size_t count = table_keys_notes(page->arena, page->table, sentences);
    json_t *const notes = json_array();

    for (size_t i = 0; i < count; i++)
        append(notes, from_text(page, sentences[i]));
    return notes;
}

static json_t *from_key_columns(const struct page *page)
{
    json_t *const keys = json_array();

    for (size_t i = 0; i < page->table->column_count; i++) {
        const struct column *const column = &page->table->columns[i];
        json_t *const key = from_key(page, column->key);

        set(key, "cpus", from_cpus(&column->cpus));
        if (page->table->by == BY_IRQ)
            set(key, "counts", from_counts(column));
        append(keys, key);
    }
    return keys;
}

static json_t *from_cell(const struct cell *cell, enum row_kind kind)
{
    if (cell->absence != PRESENT)
        return json_null();
    if (kind == ROW_EVENT && cell->value == trunc(cell->value) && fabs(cell->value) < 0x1p63)
        return json_integer((json_int_t)cell->value);
    return json_real(cell->value);
}

static json_t *from_samples(const struct table *table, const struct row *row)
{
    json_t *const samples = json_array();

    for (size_t i = 0; i < table->column_count; i++)
        append(samples, json_integer((json_int_t)row->cells[i].samples));
    return samples;
}

static void describe_node(const struct page *page, size_t metric, json_t *object)
{
    const bool *const flags = table_flags(page->arena, page->table, metric);
    json_t *const flagged = json_array();

    for (size_t i = 0; i < page->table->column_count; i++)
        append(flagged, json_boolean(flags[i]));
    set(object, "parent", json_from_text(page->arena, table_node(page->table, metric)->parent));
    set(object, "flagged", flagged);
    set(object, "threshold",
        from_text(page,
                  formula_format(page->arena, table_node(page->table, metric)->threshold, NULL)));
}

static void describe_pooling(const struct page *page, const struct row_pooling *pooling,
                             enum row_kind kind, json_t *object)
{
    if (kind == ROW_EVENT || pooling->aggregation != AGGREGATE_NONE)
        set(object, "aggregation", json_string(aggregation_names[pooling->aggregation]));
    if (pooling->is_level)
        set(object, "level", json_true());
    if (!pooling->formula)
        return;

    json_t *const inputs = json_object();

    for (size_t i = 0; i < pooling->input_count; i++)
        set(inputs, text_valid(page->arena, pooling->inputs[i].name),
            json_real(pooling->inputs[i].value) ?: json_null());
    set(object, "formula", from_text(page, pooling->formula));
    set(object, "inputs", inputs);
}

static json_t *from_row(const struct page *page, enum row_kind kind, size_t index,
                        const struct row_pooling *pooling)
{
    const struct row *const row = &page->table->rows[kind][index];
    json_t *const object = json_object();
    const struct cell *const total = &row->stats[STAT_TOTAL];
    json_t *const values = json_array();
    json_t *const reasons = json_array();
    json_t *const coverages = json_array();

    for (size_t i = 0; i < page->table->column_count; i++) {
        const struct cell *const cell = &row->cells[i];
        const bool present = cell->absence == PRESENT;

        append(values, from_cell(cell, kind));
        append(reasons, present ? json_null() : json_string(absence_names[cell->absence]));
        append(coverages, present ? json_real(cell->coverage) : json_null());
    }
    set(object, "name", from_text(page, row->name));
    if (kind == ROW_EVENT)
        set(object, "counter", from_text(page, row->counter));
    if (kind == ROW_METRIC ? row_hides_unit(row) : row->label.unit && *row->label.unit)
        set(object, "unit", from_text(page, row->label.unit));
    if (kind == ROW_METRIC && table_node(page->table, index))
        describe_node(page, index, object);
    set(object, "domain", json_string(domain_names[row->domain]));
    set(object, "scope", from_scope(row->scope));
    set(object, "values", values);
    set(object, "absent", reasons);
    set(object, "coverage", coverages);
    if (page->table->by == BY_FUNCTION)
        set(object, "samples", from_samples(page->table, row));
    for (size_t i = 0; i < STAT_COUNT; i++)
        set(object, stat_keys[i], from_cell(&row->stats[i], kind));
    if (total->absence)
        set(object, "total_absent", json_string(absence_names[total->absence]));
    else
        set(object, "total_coverage", json_real(total->coverage));
    describe_pooling(page, pooling, kind, object);
    if (page->table->run_count > 1)
        set(object, "spread",
            total->absence || isnan(total->spread) ? json_null() : json_real(total->spread));
    return object;
}

static json_t *from_finding(const struct page *page, const struct finding *finding)
{
    const struct schema *const schema = page->table->schema;
    const struct episodes *const episodes = &finding->episodes;
    json_t *const object = json_object(), *const who = json_array();

    for (size_t i = 0; i < finding->who_count; i++)
        append(who, from_key(page, &finding->who[i]));
    set(object, "kind", from_text(page, finding->kind));
    set(object, "cpus", from_cpus(&finding->cpus));
    set(object, "text", from_text(page, finding->text));
    set(object, "who", who);
    if (episodes->count) {
        set(object, "from", from_time(schema, episodes->first.from_ns));
        set(object, "to", from_time(schema, episodes->last.to_ns));
        set(object, "seconds", from_time(schema, episodes->held_ns));
        set(object, "episodes", json_integer((json_int_t)episodes->count));
        set(object, "longest_from", from_time(schema, episodes->longest.from_ns));
        set(object, "longest_to", from_time(schema, episodes->longest.to_ns));
    }
    return object;
}

static json_t *from_command(const struct page *page)
{
    json_t *const command = json_array();

    for (char *const *word = page->table->schema->command; word && *word; word++)
        append(command, from_text(page, *word));
    return command;
}

static void describe_run(const struct page *page, json_t *line)
{
    const struct schema *const schema = page->table->schema;

    set(line, "version", json_integer(JSON_FORMAT_VERSION));
    set(line, "type", json_string(page->type_name));
    set(line, "host",
        *schema->machine->host ? from_text(page, schema->machine->host) : json_null());
    set(line, "rank", schema->rank ? json_integer(schema->rank->number) : json_null());
    if (schema->rank && schema->rank->count)
        set(line, "ranks", json_integer(schema->rank->count));
    set(line, "start", schema->start_unix_s != 0 ? json_real(schema->start_unix_s) : json_null());
    set(line, "command", schema->origin && !schema->command ? json_null() : from_command(page));
    set(line, "label", from_text(page, schema->label));
    set(line, "runs", from_run_count(page->table->run_count));
    if (schema->origin)
        set(line, "tool", from_text(page, schema->origin->tool));
}

/* Another tool's output does not tell the whole topology, and several files have no common one. */
static json_t *from_topology(const struct page *page)
{
    static const char *const keys[] = {"cpu", "core", "cache", "node", "socket", "type"};
    const struct schema *const schema = page->table->schema;
    const struct cpuset measured = cpuset_from_list(&page->table->cpus);
    const struct cpuset cpus = cpuset_union(&measured, &schema->machine->online);
    json_t *const topology = json_object();

    set(topology, "name", from_text(page, schema->machine->name));
    if (schema->origin || by_is_file(page->table->by))
        return topology;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        set(topology, keys[i], json_array());
    set(topology, "measured", from_cpus(&page->table->cpus));
    CPUSET_EACH(number, &cpus) {
        const struct cpu *const cpu = &schema->machine->cpus[number];
        const uint32_t ids[] = {number, cpu->core, cpu->cache, cpu->node, cpu->socket};

        for (size_t i = 0; i < COUNT_OF(ids); i++)
            append(json_object_get(topology, keys[i]), i == 0 || (cpu->known && ids[i] != NO_NODE)
                                                           ? json_integer(ids[i])
                                                           : json_null());
        append(json_object_get(topology, "type"),
               from_text(page, schema->machine->core_types[cpu->type].name));
    }
    return topology;
}

static void describe_table(const struct page *page, json_t *line)
{
    const struct table *const table = page->table;
    const struct schema *const schema = table->schema;
    json_t *const columns = json_array();
    json_t *const cpus = json_array();

    for (size_t i = 0; i < table->column_count; i++) {
        append(columns, from_text(page, table->columns[i].name));
        append(cpus, schema_has_cpus(schema) ? from_cpus(&table->columns[i].cpus) : json_null());
    }
    set(line, "group", from_text(page, table->group->group->name));
    set(line, "time", from_time(schema, table->to_ns));
    set(line, "seconds", from_time(schema, table->to_ns - table->from_ns));
    if (table->run_count > 1)
        set(line, "seconds_spread", json_real(table->time_spread) ?: json_null());
    set(line, "scope", from_scope(schema->scope));
    set(line, "target", from_text(page, schema->target));
    if (cpuset_count(&schema->pinned)) {
        const struct cpu_list pinned = cpuset_to_list(page->arena, &schema->pinned);

        set(line, "pinned", from_cpus(&pinned));
    }
    if (table->region)
        set(line, "region", from_text(page, table->region));
    set(line, "mode",
        schema->mode == MODE_UNKNOWN ? json_null() : json_string(mode_names[schema->mode]));
    set(line, "by", json_string(by_names[table->by]));
    set(line, "columns", columns);
    set(line, "cpus", cpus);
    if (by_is_key(table->by))
        set(line, "keys", from_key_columns(page));
    if (table->keys)
        set(line, "notes", from_notes(page));
}

/* jansson escapes every control character but DEL. */
void json_write_line(const json_t *line, FILE *stream)
{
    char *const text = must_have(json_dumps(line, JSON_ENSURE_ASCII));

    for (char *rest = text; rest;) {
        fputs(strsep(&rest, "\x7f"), stream);
        fputs(rest ? "\\u007F" : "\n", stream);
    }
    free(text);
}

json_t *json_from_table(const struct page *page)
{
    const struct table *const table = page->table;
    json_t *const line = json_object(), *const findings = json_array();

    describe_run(page, line);
    describe_table(page, line);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        const struct row_pooling *const pooling = table_pooling(page->arena, table, kind);
        json_t *const rows = json_array();

        for (size_t i = 0; i < table->row_count[kind]; i++)
            append(rows, from_row(page, kind, i, &pooling[i]));
        set(line, kind == ROW_EVENT ? "events" : "metrics", rows);
    }
    for (size_t i = 0; i < table->finding_count; i++)
        append(findings, from_finding(page, &table->findings[i]));
    set(line, "findings", findings);
    if (page->is_first || page->type != REPORT_INTERVAL)
        set(line, "topology", from_topology(page));
    return line;
}

static void write_and_free(json_t *line, FILE *stream)
{
    json_write_line(line, stream);
    json_decref(line);
}

void json_write_table(const struct page *page)
{
    write_and_free(json_from_table(page), page->stream);
}

/* json_real gives NULL for NaN, which "o?" packs as null. */
static json_t *from_change(const struct page *page, struct change change)
{
    return json_pack(
        "{ss ss so? so? so? so? so? ss so? so?}", "name", text_valid(page->arena, change.row->name),
        "kind", row_kind_names[change.row->kind], "base", json_real(moments_mean(change.base)),
        "value", json_real(moments_mean(change.other)), "change", json_real(change.fraction.value),
        "low", json_real(change.fraction.low), "high", json_real(change.fraction.high), "verdict",
        direction_names[change.direction], "base_coverage", json_real(change.base_coverage),
        "coverage", json_real(change.other_coverage));
}

json_t *json_from_comparison(const struct page *page, size_t input)
{
    const struct comparison *const comparison = page->comparison;
    const struct summary *const base = comparison->inputs[0];
    const struct summary *const other = comparison->inputs[input];
    json_t *const rows = json_array(), *const steps = json_array();

    for (size_t i = 0; i < comparison->row_count; i++)
        append(rows, from_change(page, comparison_change(comparison, input, i)));
    for (size_t i = 0; i < comparison->step_count; i++)
        if (comparison->steps[i].input == input)
            append(steps, from_change(page, comparison->steps[i].change));
    return must_have(json_pack("{si ss so so so so so so}", "version", JSON_FORMAT_VERSION, "type",
                               "comparison", "base", from_text(page, base->label), "label",
                               from_text(page, other->label), "base_runs",
                               from_run_count(base->run_count), "runs",
                               from_run_count(other->run_count), "rows", rows, "steps", steps));
}

void json_write_comparison(const struct page *page)
{
    for (size_t input = 1; input < page->comparison->input_count; input++)
        write_and_free(json_from_comparison(page, input), page->stream);
}
