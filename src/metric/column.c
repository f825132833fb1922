#include "columns.h"

#include <string.h>

const char *const by_names[BY_COUNT] = {"cpu", "core", "cache", "node", "socket", "type", "all"};

/* Equal for the CPUs of one column, and below CPU_LIMIT. */
static uint32_t key_of(const struct cpu *cpu, enum by by)
{
    const uint32_t keys[BY_COUNT] = {
        [BY_CPU] = cpu->instance[DOMAIN_CPU],
        [BY_CORE] = cpu->instance[DOMAIN_CORE],
        [BY_CACHE] = cpu->cache,
        [BY_NODE] = cpu->node % CPU_LIMIT,
        [BY_SOCKET] = cpu->instance[DOMAIN_PACKAGE],
        [BY_TYPE] = cpu->type,
    };

    return keys[by];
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

struct cpu_list table_cpus_of_window(struct arena *arena, const struct snapshot *from,
                                     const struct snapshot *to)
{
    const struct schema *const schema = to->schema;
    struct cpuset cpus = cpuset_from_list(&schema->measured);

    for (uint32_t cpu = 0; cpu < schema->machine->cpu_limit && !schema->origin; cpu++)
        if (schema->presence_of_cpu[cpu] != NO_READING &&
            snapshot_difference(from, to, schema->presence_of_cpu[cpu]).watched_ns)
            cpuset_add(&cpus, cpu);
    return cpuset_count(&cpus) > schema->measured.count ? cpuset_to_list(arena, &cpus)
                                                        : schema->measured;
}

struct cpu_list columns_choose_cpus(struct arena *arena, const struct snapshot *from,
                                    const struct snapshot *to, enum by by)
{
    const struct cpu_list all = table_cpus_of_window(arena, from, to);
    struct cpu_list list = {.cpus = ARENA_NEW(arena, uint32_t, all.count)};

    for (size_t i = 0; i < all.count; i++)
        if (by == BY_CPU || by == BY_ALL || to->schema->machine->cpus[all.cpus[i]].known)
            list.cpus[list.count++] = all.cpus[i];
    return list;
}

const size_t *columns_build(struct arena *arena, struct table *table)
{
    const struct machine *const machine = table->schema->machine;
    const struct origin *const origin = table->schema->origin;
    const struct cpu_list *const measured = &table->cpus;
    size_t *const column_of = ARENA_NEW(arena, size_t, measured->count);
    uint32_t key_limit = 0; /* no key is above it */

    for (size_t i = 0; i < measured->count; i++)
        key_limit |= key_of(&machine->cpus[measured->cpus[i]], table->by);

    struct column **const column_of_key = ARENA_NEW(arena, struct column *, key_limit + 1);

    table->column_count = 0;
    table->columns = ARENA_NEW(arena, struct column, measured->count);
    for (size_t i = 0; i < measured->count; i++) {
        const struct cpu *const cpu = &machine->cpus[measured->cpus[i]];
        const char *const type =
            machine->core_type_count > 1 && cpu->known ? machine->core_types[cpu->type].name : "";
        struct column **const slot = &column_of_key[key_of(cpu, table->by)];

        if (!*slot) {
            *slot = &table->columns[table->column_count++];
            (*slot)->name = !schema_has_cpus(table->schema) && table->by == origin->finest
                                ? origin->column_names[measured->cpus[i]]
                                : name_of(arena, machine, cpu, table->by);
            (*slot)->core_type = type;
        }

        struct column *const column = *slot;

        if (strcmp(column->core_type, type) != 0)
            column->core_type = "";
        *ARENA_PUSH(arena, column->cpus.cpus, column->cpus.count) = measured->cpus[i];
        column_of[i] = (size_t)(column - table->columns);
    }
    return column_of;
}

uint32_t column_first_cpu(const struct column *column)
{
    return column->cpus.cpus[0];
}

bool table_is_by_cpu(const struct table *table)
{
    return table->by == BY_CPU && schema_has_cpus(table->schema);
}

bool table_splits_domain(const struct table *table, enum domain domain)
{
    const struct machine *const machine = table->schema->machine;
    const struct cpuset measured = cpuset_from_list(&table->cpus);
    const struct cpuset others = cpuset_difference(&machine->online, &measured);
    struct cpuset instances = {0};

    CPUSET_EACH(cpu, &measured)
        cpuset_add(&instances, machine->cpus[cpu].instance[domain]);
    CPUSET_EACH(cpu, &others)
        if (cpuset_has(&instances, machine->cpus[cpu].instance[domain]))
            return true;
    return false;
}
