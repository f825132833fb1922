#include "prometheus_labels.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

/* Returns the name or, if that has been taken, "NAME#2" and so on. */
static const char *take_name(struct arena *arena, struct name_index *taken, const char *name)
{
    void **const slot = name_index_slot(arena, taken, name);
    size_t *const uses = *slot = *slot ?: ARENA_NEW(arena, size_t, 1);

    return ++*uses == 1 ? name
                        : take_name(arena, taken, arena_printf(arena, "%s#%zu", name, *uses));
}

/* Makes a name printable and keeps it unique, although each control character becomes '?'. */
static const char *spell(const struct label_context *context, const char *bytes)
{
    struct spellings *const spellings = context->spellings;
    struct arena *const arena = &spellings->arena;
    const char *const text = text_printable(context->arena, bytes);

    if (!strchr(text, '?'))
        return text;

    void **const slot = name_index_slot(arena, &spellings->by_bytes, bytes);

    if (!*slot)
        *slot = arena_strdup(arena, take_name(arena, &spellings->taken, text));
    return *slot;
}

/* Appends a label to a list. To Prometheus an empty label is no label, so that is left out. */
static const char *with(const struct label_context *context, const char *list, const char *name,
                        const char *bytes)
{
    const char *text = spell(context, bytes);
    char *const quoted = arena_alloc(context->arena, 2 * strlen(text) + 1, 1);

    for (char *end = quoted; *text; *end++ = *text++)
        if (*text == '"' || *text == '\\')
            *end++ = '\\';
    return *quoted ? arena_printf(context->arena, "%s,%s=\"%s\"", list, name, quoted) : list;
}

static const char *with_number(const struct label_context *context, const char *list,
                               const char *name, uint32_t number)
{
    return arena_printf(context->arena, "%s,%s=\"%u\"", list, name, number);
}

static bool do_core_ids_repeat(const struct machine *machine)
{
    for (const struct cpu *a = machine->cpus; a < machine->cpus + machine->cpu_limit; a++)
        for (const struct cpu *b = machine->cpus; b < a && a->known; b++)
            if (b->known && a->core == b->core && a->socket == b->socket &&
                a->instance[DOMAIN_CORE] != b->instance[DOMAIN_CORE])
                return true;
    return false;
}

/* The events that have the same name and options. */
struct event_uses {
    const struct channel *channel; /* That of the first event. */
    bool differ;                   /* They have different channels, as on two memory controllers. */
};

static const char *options_of(const struct bound_group *group, size_t event)
{
    return event < group->group->event_count ? group->group->events[event].options : "";
}

static const char *key_of(struct arena *arena, const struct bound_group *group, size_t event)
{
    return arena_printf(arena, "%s\n%s", group->events[event].name, options_of(group, event));
}

static void record_event_use(struct label_context *context, const struct bound_group *group,
                             size_t event)
{
    struct arena *const arena = context->arena;
    const struct event_uses first = {
        .channel = event_first_channel(context->table->schema, &group->events[event])};

    if (!first.channel)
        return;

    void **const slot = name_index_slot(arena, &context->events, key_of(arena, group, event));
    struct event_uses *const known = *slot = *slot ?: ARENA_COPY(arena, &first, 1);

    known->differ |= known->channel != first.channel;
}

struct label_context label_context_new(struct arena *arena, const struct table *table,
                                       struct spellings *spellings)
{
    const struct schema *const schema = table->schema;
    struct label_context context = {arena, table, "", do_core_ids_repeat(schema->machine),
                                    .spellings = spellings};

    for (size_t i = 0; i < schema->group_count; i++)
        for (size_t event = 0; event < schema->groups[i].shown_event_count; event++)
            record_event_use(&context, &schema->groups[i], event);
    if (schema->scope == SCOPE_TASK || schema->scope == SCOPE_CGROUP)
        context.of_run = with(&context, "", "target", schema->target);
    if (schema->mode == MODE_USER || schema->mode == MODE_KERNEL)
        context.of_run = with(&context, context.of_run, "mode", mode_names[schema->mode]);
    if (by_is_key(table->by))
        context.of_run = with(&context, context.of_run, "by", by_names[table->by]);
    if (table->region && table->by != BY_REGION)
        context.of_run = with(&context, context.of_run, "region", table->region);
    context.of_run = with(&context, context.of_run, "run", schema->label);
    return context;
}

const char *labels_of_info(const struct label_context *context)
{
    const struct schema *const schema = context->table->schema;

    return with(context, with(context, "", "scope", scope_names[schema->scope]), "cpu_name",
                schema->machine->name);
}

/* Labels a row whose scope is not its table's, such as the machine's power in a task's table. */
static const char *with_scope(const struct label_context *context, const char *list,
                              const struct row *row)
{
    return row->scope == context->table->schema->scope
               ? list
               : with(context, list, "scope", scope_names[row->scope]);
}

const char *labels_of_event(const struct label_context *context, size_t event, const char *unit)
{
    const struct row *const row = &context->table->rows[ROW_EVENT][event];
    const struct bound_group *const group = context->table->group;
    const struct event_uses *const uses =
        name_index_find(&context->events, key_of(context->arena, group, event));
    const char *list = with(context, "", "event", row->name);

    list = with(context, list, "options", options_of(group, event));
    if (uses && uses->differ)
        list = with(context, with(context, list, "group", group->group->name), "counter",
                    row->counter);
    return with_scope(context, with(context, list, "unit", unit), row);
}

const char *labels_of_metric(struct label_context *context, const struct row *row)
{
    const char *const list = with(context, "", "group", context->table->group->group->name);
    const char *const name = take_name(context->arena, &context->metrics, row->name);

    return with_scope(context, with(context, list, "metric", name), row);
}

/* Names the instance of a domain that a CPU is in. */
static const char *with_domain(const struct label_context *context, const char *list,
                               enum domain domain, uint32_t number)
{
    const struct machine *const machine = context->table->schema->machine;
    const struct cpu *const cpu = &machine->cpus[number];

    if (domain == DOMAIN_CPU)
        list = with_number(context, list, "cpu", number);
    if (!cpu->known || domain == DOMAIN_MACHINE)
        return list;
    if (domain <= DOMAIN_CORE) {
        list = with_number(context, list, "core", cpu->core);
        if (context->core_ids_repeat)
            list = with_number(context, with_number(context, list, "cluster", cpu->cluster), "die",
                               cpu->die);
        if (machine->core_type_count > 1)
            list = with(context, list, "type", machine->core_types[cpu->type].name);
    }
    if (domain == DOMAIN_CACHE)
        list = with_number(context, list, "cache", cpu->cache);
    return with_number(context, list, "socket", cpu->socket);
}

const char *labels_of_finding(const struct label_context *context, const char *kind, uint32_t cpu)
{
    return with_domain(context, with(context, "", "kind", kind), DOMAIN_CPU, cpu);
}

/* A column's name depends on the other functions. It serves only if it needs its "#2". */
static const char *with_key(const struct label_context *context, const char *list,
                            const struct column *column)
{
    const struct function *const function = column->key->function;
    const char *const name =
        function && !strchr(column->name, '#') ? function_signature(function) : column->name;

    list = with(context, list, by_names[context->table->by], name);
    return function ? with(context, list, "file", function->file) : list;
}

/* A package's value is labelled as the package's, whichever of its columns it stands in. */
const char *labels_of_column(const struct label_context *context, const char *list,
                             const struct row *row, size_t index)
{
    static const enum domain domain_of_by[BY_COUNT] = {
        [BY_CPU] = DOMAIN_CPU,        [BY_CORE] = DOMAIN_CORE,   [BY_CACHE] = DOMAIN_CACHE,
        [BY_SOCKET] = DOMAIN_PACKAGE, [BY_ALL] = DOMAIN_MACHINE,
    };
    const struct table *const table = context->table;

    if (index < table->column_count && by_is_key(table->by))
        return with_key(context, list, &table->columns[index]);
    if (index == table->column_count || table->by == BY_ALL || row->domain == DOMAIN_MACHINE)
        return list;

    const struct column *const column = &table->columns[index];
    const uint32_t cpu = column_first_cpu(column);

    /* Another tool's output does not tell the whole topology. */
    if (table->schema->origin || table->by == BY_TYPE ||
        (table->by == BY_NODE && table->schema->machine->cpus[cpu].node == NO_NODE))
        return with(context, list, by_names[table->by], column->name);
    if (table->by == BY_NODE)
        return with_number(context, list, "node", table->schema->machine->cpus[cpu].node);
    return with_domain(context, list, MAX(domain_of_by[table->by], row->domain), cpu);
}
