#include "prometheus_labels.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

/* The name, or "NAME#2" and so on if that has been taken. */
static const char *take_name(struct arena *arena, struct name_index *taken, const char *name)
{
    void **const slot = name_index_slot(arena, taken, name);
    size_t *const uses = *slot = *slot ?: ARENA_NEW(arena, size_t, 1);

    return ++*uses == 1 ? name
                        : take_name(arena, taken, arena_printf(arena, "%s#%zu", name, *uses));
}

/* Each control character becomes '?', which can make two names alike. */
static const char *spell(const struct labelling *labelling, const char *bytes)
{
    struct spellings *const spellings = labelling->spellings;
    struct arena *const arena = &spellings->arena;
    const char *const text = text_printable(labelling->arena, bytes);

    if (!strchr(text, '?'))
        return text;

    void **const slot = name_index_slot(arena, &spellings->by_bytes, bytes);

    if (!*slot)
        *slot = arena_strdup(arena, take_name(arena, &spellings->taken, text));
    return *slot;
}

/* Adds to a list. Prometheus takes an empty label for none, so that is left out. */
static const char *with(const struct labelling *labelling, const char *list, const char *name,
                        const char *bytes)
{
    const char *text = spell(labelling, bytes);
    char *const quoted = arena_alloc(labelling->arena, 2 * strlen(text) + 1, 1);

    for (char *end = quoted; *text; *end++ = *text++)
        if (*text == '"' || *text == '\\')
            *end++ = '\\';
    return *quoted ? arena_printf(labelling->arena, "%s,%s=\"%s\"", list, name, quoted) : list;
}

static const char *with_number(const struct labelling *labelling, const char *list,
                               const char *name, uint32_t number)
{
    return arena_printf(labelling->arena, "%s,%s=\"%u\"", list, name, number);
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

/* The events of one name and options. */
struct namesakes {
    size_t channel; /* the first's */
    bool differ;    /* as those of two memory channels do */
};

static const char *options_of(const struct bound_group *group, size_t event)
{
    return event < group->group->event_count ? group->group->events[event].options : "";
}

static const char *key_of(struct arena *arena, const struct bound_group *group, size_t event)
{
    return arena_printf(arena, "%s\n%s", group->events[event].name, options_of(group, event));
}

static void meet_event(struct labelling *labelling, const struct bound_group *group, size_t event)
{
    struct arena *const arena = labelling->arena;

    for (size_t type = 0; type < labelling->table->schema->machine->core_type_count; type++) {
        const struct binding *const binding = &group->events[event].bindings[type];

        if (!binding->term_count)
            continue;

        const struct namesakes first = {.channel = binding->terms->channel};
        void **const slot = name_index_slot(arena, &labelling->events, key_of(arena, group, event));
        struct namesakes *const known = *slot = *slot ?: ARENA_COPY(arena, &first, 1);

        known->differ |= known->channel != first.channel;
        return;
    }
}

struct labelling labelling_of(struct arena *arena, const struct table *table,
                              struct spellings *spellings)
{
    const struct schema *const schema = table->schema;
    struct labelling labelling = {arena, table, "", do_core_ids_repeat(schema->machine),
                                  .spellings = spellings};

    for (size_t i = 0; i < schema->group_count; i++)
        for (size_t event = 0; event < schema->groups[i].shown_event_count; event++)
            meet_event(&labelling, &schema->groups[i], event);
    if (schema->scope == SCOPE_TASK || schema->scope == SCOPE_CGROUP)
        labelling.of_run = with(&labelling, "", "target", schema->target);
    if (schema->mode == MODE_USER || schema->mode == MODE_KERNEL)
        labelling.of_run = with(&labelling, labelling.of_run, "mode", mode_names[schema->mode]);
    labelling.of_run = with(&labelling, labelling.of_run, "run", schema->label);
    return labelling;
}

const char *labels_of_info(const struct labelling *labelling)
{
    const struct schema *const schema = labelling->table->schema;

    return with(labelling, with(labelling, "", "scope", scope_names[schema->scope]), "cpu_name",
                schema->machine->name);
}

/* A task's table has rows of the whole machine too. */
static const char *with_scope(const struct labelling *labelling, const char *list,
                              const struct row *row)
{
    return row->scope == labelling->table->schema->scope
               ? list
               : with(labelling, list, "scope", scope_names[row->scope]);
}

const char *labels_of_event(const struct labelling *labelling, size_t event, const char *unit)
{
    const struct row *const row = &labelling->table->rows[ROW_EVENT][event];
    const struct bound_group *const group = labelling->table->group;
    const struct namesakes *const namesakes =
        name_index_find(&labelling->events, key_of(labelling->arena, group, event));
    const char *list = with(labelling, "", "event", row->name);

    list = with(labelling, list, "options", options_of(group, event));
    if (namesakes && namesakes->differ)
        list = with(labelling, with(labelling, list, "group", group->group->name), "counter",
                    row->counter);
    return with_scope(labelling, with(labelling, list, "unit", unit), row);
}

const char *labels_of_metric(struct labelling *labelling, const struct row *row)
{
    const char *const list = with(labelling, "", "group", labelling->table->group->group->name);
    const char *const name = take_name(labelling->arena, &labelling->metrics, row->name);

    return with_scope(labelling, with(labelling, list, "metric", name), row);
}

/* Names the instance of a domain that a CPU is in. */
static const char *with_domain(const struct labelling *labelling, const char *list,
                               enum domain domain, uint32_t number)
{
    const struct machine *const machine = labelling->table->schema->machine;
    const struct cpu *const cpu = &machine->cpus[number];

    if (domain == DOMAIN_CPU)
        list = with_number(labelling, list, "cpu", number);
    if (!cpu->known || domain == DOMAIN_MACHINE)
        return list;
    if (domain <= DOMAIN_CORE) {
        list = with_number(labelling, list, "core", cpu->core);
        if (labelling->core_ids_repeat)
            list = with_number(labelling, with_number(labelling, list, "cluster", cpu->cluster),
                               "die", cpu->die);
        if (machine->core_type_count > 1)
            list = with(labelling, list, "type", machine->core_types[cpu->type].name);
    }
    if (domain == DOMAIN_CACHE)
        list = with_number(labelling, list, "cache", cpu->cache);
    return with_number(labelling, list, "socket", cpu->socket);
}

const char *labels_of_finding(const struct labelling *labelling, const char *kind, uint32_t cpu)
{
    return with_domain(labelling, with(labelling, "", "kind", kind), DOMAIN_CPU, cpu);
}

/* A package's value is labelled as the package's, whichever of its columns it stands in. */
const char *labels_of_place(const struct labelling *labelling, const struct row *row, size_t place)
{
    static const enum domain domain_of_by[BY_COUNT] = {
        [BY_CPU] = DOMAIN_CPU,        [BY_CORE] = DOMAIN_CORE,   [BY_CACHE] = DOMAIN_CACHE,
        [BY_SOCKET] = DOMAIN_PACKAGE, [BY_ALL] = DOMAIN_MACHINE,
    };
    const struct table *const table = labelling->table;

    if (place == table->column_count || table->by == BY_ALL || row->domain == DOMAIN_MACHINE)
        return "";

    const struct column *const column = &table->columns[place];
    const uint32_t cpu = column_first_cpu(column);

    /* Another tool's output does not tell the whole topology. */
    if (table->schema->origin || table->by == BY_TYPE ||
        (table->by == BY_NODE && table->schema->machine->cpus[cpu].node == NO_NODE))
        return with(labelling, "", by_names[table->by], column->name);
    if (table->by == BY_NODE)
        return with_number(labelling, "", "node", table->schema->machine->cpus[cpu].node);
    return with_domain(labelling, "", MAX(domain_of_by[table->by], row->domain), cpu);
}
