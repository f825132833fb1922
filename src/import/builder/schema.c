#include "schema.h"

#include <string.h>
#include <sys/param.h>

#include "history.h"

/* A schema while its channels are added. */
struct schema_builder {
    struct arena *arena;
    struct schema *schema;
    struct imported_history *history;
    struct channel *channels;
    uint32_t *presence_of_cpu;
    double *spreads; /* by channel */
};

/* Returns the first CPU that came with this key, which stands for its core or package. */
static uint32_t first_cpu_with(struct arena *arena, struct name_index *seen, const char *key,
                               struct import_column *column)
{
    void **const slot = name_index_slot(arena, seen, key);

    *slot = *slot ?: column;
    return ((const struct import_column *)*slot)->number;
}

static void describe_cpu(struct arena *arena, struct name_index *seen, bool has_cores,
                         struct import_column *column, struct machine *machine)
{
    const char *const core_key =
        arena_printf(arena, "%u %u %u", column->socket, column->die, column->core);
    const uint32_t cpu = column->number;
    const uint32_t core = has_cores ? first_cpu_with(arena, seen, core_key, column) : cpu;
    const uint32_t package =
        first_cpu_with(arena, seen, arena_printf(arena, "%u", column->socket), column);

    machine->cpus[cpu] = (struct cpu){
        .known = true,
        .socket = column->socket,
        .core = column->core,
        .die = column->die,
        .cache = package,
        .node = column->node,
        .type = column->type,
        .instance = {[DOMAIN_CPU] = cpu,
                     [DOMAIN_CORE] = core,
                     [DOMAIN_CACHE] = package,
                     [DOMAIN_PACKAGE] = package},
    };
    machine->smt |= core != cpu;
    machine->socket_count += package == cpu;
    machine->node_count = MAX(machine->node_count, column->node + 1);
    cpuset_add(&machine->online, cpu);
}

/* Describes as much of the machine as the columns tell. The Totals get the CPU after the last. */
static struct machine *describe_machine(struct arena *arena, struct run_builder *run)
{
    struct machine *const machine = ARENA_NEW(arena, struct machine, 1);
    struct name_index seen = {0};

    machine->host = run->host;
    machine->name = run->cpu_name;
    machine->core_type_count = MAX(run->core_types.count, 1);
    machine->core_types = ARENA_NEW(arena, struct core_type, machine->core_type_count);
    for (size_t i = 0; i < machine->core_type_count; i++)
        machine->core_types[i] = (struct core_type){
            .name = run->core_types.count ? run->core_types.names[i] : "all", .key = ""};
    machine->cpu_limit = (uint32_t)run->number_limit;
    if (run->total)
        run->total->number = machine->cpu_limit++;
    machine->cpus = ARENA_NEW(arena, struct cpu, machine->cpu_limit);
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        for (enum domain domain = 0; domain < DOMAIN_MACHINE; domain++)
            machine->cpus[cpu].instance[domain] = cpu;
    for (size_t i = 0; i < run->column_count; i++)
        if (run->columns[i] != run->total)
            describe_cpu(arena, &seen, run->supports_by[BY_CORE], run->columns[i], machine);
    machine->present = machine->allowed = machine->online;
    return machine;
}

static struct cpu_list measured_cpus(struct arena *arena, const struct run_builder *run)
{
    struct cpuset cpus = {0};

    for (size_t i = 0; i < run->column_count; i++)
        if (run->columns[i] != run->total && !run->columns[i]->is_unmeasured)
            cpuset_add(&cpus, run->columns[i]->number);
    return cpuset_to_list(arena, &cpus);
}

static bool is_denied(const struct import_event *event)
{
    struct import_sample sample;

    for (size_t i = 0; event->needs_kernel && i < event->series_count; i++)
        for (struct series_reader it = series_start(event->series[i]); series_next(&it, &sample);)
            if (sample.value > 0)
                return false;
    return event->needs_kernel;
}

static struct bound_event add_channel(struct schema_builder *out, const struct import_event *event)
{
    struct schema *const schema = out->schema;
    const enum scope scope = event->is_of_machine ? SCOPE_SYSTEM : schema->scope;
    const struct term term = {schema->channel_count++, 1};
    const struct binding binding =
        is_denied(event)
            ? (struct binding){.absence = ABSENT_DENIED, .cause = "user mode cannot count it"}
            : (struct binding){.terms = ARENA_COPY(out->arena, &term, 1), .term_count = 1};
    struct binding *const bindings =
        ARENA_NEW(out->arena, struct binding, schema->machine->core_type_count);

    out->channels[term.channel] = (struct channel){
        .name = event->name,
        .source = schema->origin->tool,
        .unit = event->unit,
        .level = event->level,
        .scope = scope,
        .domain = event->domain,
        .aggregation = event->aggregation,
    };
    imported_history_add(out->history, event, &out->channels[term.channel]);
    for (uint32_t cpu = 0; event->role == EVENT_PRESENCE && cpu < schema->machine->cpu_limit; cpu++)
        if (out->channels[term.channel].reading_of_cpu[cpu] != NO_READING)
            out->presence_of_cpu[cpu] = out->channels[term.channel].reading_of_cpu[cpu];
    out->spreads[term.channel] = event->spread;
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        bindings[type] = binding;
    return (struct bound_event){
        .name = event->name,
        .counter = event->counter,
        .unit = event->unit,
        .scope = scope,
        .domain = event->domain,
        .aggregation = event->aggregation,
        .bindings = bindings,
    };
}

/* The shown events come first. Formulas point to each event's `input`, so they follow the order. */
static void bind_events(struct schema_builder *out, const struct import_group *imported,
                        struct group *group, struct bound_group *bound)
{
    struct bound_event *const events =
        ARENA_NEW(out->arena, struct bound_event, imported->event_count);

    for (int shown = 1; shown >= 0; shown--) {
        for (size_t i = 0; i < imported->event_count; i++) {
            struct import_event *const event = imported->events[i];

            if ((event->role == EVENT_SHOWN) != shown)
                continue;
            event->input = (struct formula){.kind = FORMULA_INPUT,
                                            .name = event->name,
                                            .input = INPUT_FIRST_EVENT + bound->event_count};
            events[bound->event_count++] = add_channel(out, event);
            if (shown)
                *ARENA_PUSH(out->arena, group->events, group->event_count) = (struct group_event){
                    .name = event->name, .counter = event->counter, .options = ""};
        }
    }
    bound->events = events;
    bound->shown_event_count = group->event_count;
}

struct used_events {
    struct arena *arena;
    size_t *indexes, count;
};

static void list_event(const struct formula *leaf, void *context)
{
    struct used_events *const used = context;

    if (leaf->input < INPUT_FIRST_EVENT)
        return;
    for (size_t i = 0; i < used->count; i++)
        if (used->indexes[i] == leaf->input - INPUT_FIRST_EVENT)
            return;
    *ARENA_PUSH(used->arena, used->indexes, used->count) = leaf->input - INPUT_FIRST_EVENT;
}

/* Returns a copy of `bound` with either the metrics for tables, or the evidence for findings. */
static struct bound_group with_metrics(struct arena *arena, struct bound_group bound,
                                       const struct import_group *imported, bool evidence)
{
    struct group *const group = ARENA_COPY(arena, bound.group, 1);
    struct bound_metric *metrics = NULL;

    for (size_t i = 0; i < imported->metric_count; i++) {
        const struct import_metric *const metric = &imported->metrics[i];
        struct used_events used = {.arena = arena};

        if (metric->is_evidence != evidence)
            continue;

        const struct metric_label label = metric_label_parse(arena, metric->name, NULL);

        formula_visit(metric->formula, list_event, &used);
        *ARENA_PUSH(arena, metrics, bound.metric_count) =
            (struct bound_metric){.name = metric->name,
                                  .formula = metric->formula,
                                  .events = used.indexes,
                                  .event_count = used.count,
                                  .label = label};
        *ARENA_PUSH(arena, group->metrics, group->metric_count) =
            (struct group_metric){metric->name, label, .formula = metric->formula};
    }
    bound.group = group;
    bound.metrics = metrics;
    return bound;
}

static struct bound_group bind_imported_group(struct schema_builder *out,
                                              const struct import_group *it)
{
    struct group group = {.name = it->name, .summary = it->summary, .help = it->help};
    struct bound_group bound = {.group = &group};

    bind_events(out, it, &group, &bound);

    const struct bound_group evidence = with_metrics(out->arena, bound, it, true);

    if (evidence.metric_count && out->history->has_time)
        out->schema->evidence = ARENA_COPY(out->arena, &evidence, 1);
    return with_metrics(out->arena, bound, it, false);
}

static const struct origin *describe_origin(const struct schema_builder *out,
                                            const struct run_builder *run, const char *tool)
{
    const char **names = NULL;

    for (size_t i = 0; i < run->column_count; i++) {
        if (!run->columns[i]->name)
            continue;
        names = names ?: ARENA_NEW(out->arena, const char *, out->schema->machine->cpu_limit);
        names[run->columns[i]->number] = run->columns[i]->name;
    }

    struct origin origin = {
        .tool = tool,
        .timeless = !out->history->has_time,
        .finest = run->finest,
        .column_names = names,
        .total_cpu = run->total ? run->total->number : CPU_LIMIT,
        .run_count = run->run_count,
        .time_spread = run->time_spread,
        .spreads = out->spreads,
    };

    memcpy(origin.supports_by, run->supports_by, sizeof(origin.supports_by));
    return ARENA_COPY(out->arena, &origin, 1);
}

static char *const *split_command(struct arena *arena, const char *command)
{
    char **words = NULL, *rest = arena_strdup(arena, command);
    size_t count = 0;

    while (rest)
        *ARENA_PUSH(arena, words, count) = strsep(&rest, " ");
    *ARENA_PUSH(arena, words, count) = NULL;
    return words;
}

const struct history *run_builder_history(struct arena *arena, struct run_builder *run,
                                          const char *tool)
{
    struct schema *const schema = ARENA_NEW(arena, struct schema, 1);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, run->group_count);
    struct schema_builder out = {
        .arena = arena,
        .schema = schema,
        .history = imported_history_new(arena, run, schema),
        .channels = ARENA_NEW(arena, struct channel, run->event_count),
        .spreads = ARENA_NEW(arena, double, run->event_count),
    };

    run->supports_by[run->finest] = run->supports_by[BY_ALL] = true;
    schema->machine = describe_machine(arena, run);
    schema->measured = measured_cpus(arena, run);
    schema->presence_of_cpu = out.presence_of_cpu =
        ARENA_NEW(arena, uint32_t, schema->machine->cpu_limit);
    schema->origin = describe_origin(&out, run, tool);
    schema->start_unix_s = run->start_unix_s;
    schema->command = run->command ? split_command(arena, run->command) : NULL;
    schema->label = run->label;
    schema->rank = run->rank;
    schema->scope = run->scope;
    schema->mode = run->mode;
    schema->target = run->scope == SCOPE_UNKNOWN ? "scope unknown" : run->target ?: "all tasks";
    schema->channels = out.channels;
    schema->groups = groups;
    for (size_t i = 0; i < run->group_count; i++)
        if (run->groups[i].event_count)
            groups[schema->group_count++] = bind_imported_group(&out, &run->groups[i]);
    return &out.history->history;
}
