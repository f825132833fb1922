#include "percore/metric/column.h"

#include <string.h>

const char *const by_names[BY_COUNT] = {
    "cpu",     "core",    "cache",  "node", "socket",   "type",   "all",  "thread",
    "process", "command", "cgroup", "irq",  "function", "region", "rank", "host"};

/* Returns a number below CPU_LIMIT that is the same for all CPUs of one column. */
static uint32_t column_id(const struct cpu *cpu, enum by by)
{
    const uint32_t ids[BY_COUNT] = {
        [BY_CPU] = cpu->instance[DOMAIN_CPU],
        [BY_CORE] = cpu->instance[DOMAIN_CORE],
        [BY_CACHE] = cpu->cache,
        [BY_NODE] = cpu->node % CPU_LIMIT,
        [BY_SOCKET] = cpu->instance[DOMAIN_PACKAGE],
        [BY_TYPE] = cpu->type,
    };

    return ids[by];
}

static const char *name_of(struct arena *arena, const struct machine *machine,
                           const struct cpu *cpu, enum by by)
{
    switch (by) {
    case BY_CPU:
        return arena_printf(arena, "%u", cpu->instance[DOMAIN_CPU]);
    case BY_CORE:
        return arena_printf(arena, "socket%u-core%u", cpu->socket, cpu->core);
    case BY_CACHE:
        return arena_printf(arena, "cache%u", cpu->cache);
    case BY_NODE:
        return cpu->node == NO_NODE ? "none" : arena_printf(arena, "node%u", cpu->node);
    case BY_SOCKET:
        return arena_printf(arena, "socket%u", cpu->socket);
    case BY_TYPE:
        return machine->core_types[cpu->type].name;
    default:
        return "all";
    }
}

size_t columns_build(struct arena *arena, const struct schema *schema, const struct cpu_list *cpus,
                     enum by by, struct column *columns, size_t *column_of)
{
    const struct machine *const machine = schema->machine;
    const bool has_imported_names = !schema_has_cpus(schema) && by == schema->origin->finest;
    uint32_t id_limit = 0; /* No id is above this. */
    size_t count = 0;

    for (size_t i = 0; i < cpus->count; i++)
        id_limit |= column_id(&machine->cpus[cpus->cpus[i]], by);

    struct column **const column_of_id = ARENA_NEW(arena, struct column *, id_limit + 1);

    for (size_t i = 0; i < cpus->count; i++) {
        const struct cpu *const cpu = &machine->cpus[cpus->cpus[i]];
        const char *const type =
            machine->core_type_count > 1 && cpu->known ? machine->core_types[cpu->type].name : "";
        struct column *column = column_of_id[column_id(cpu, by)];

        if (!column) {
            column = column_of_id[column_id(cpu, by)] = &columns[count++];
            column->name = has_imported_names ? schema->origin->column_names[cpus->cpus[i]]
                                              : name_of(arena, machine, cpu, by);
            column->core_type = type;
        }
        if (strcmp(column->core_type, type) != 0)
            column->core_type = "";
        *ARENA_PUSH(arena, column->cpus.cpus, column->cpus.count) = cpus->cpus[i];
        column_of[i] = (size_t)(column - columns);
    }
    return count;
}

bool column_is_remainder(const struct column *column)
{
    return column->key && (column->key->kind == KEY_OTHER || column->key->kind == KEY_IDLE);
}

uint32_t column_first_cpu(const struct column *column)
{
    return column->cpus.count ? column->cpus.cpus[0] : 0;
}
