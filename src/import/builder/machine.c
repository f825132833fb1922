/* The machine that a file describes: as much of it as its columns tell. */
#include <stdlib.h>
#include <sys/param.h>

#include "history.h"

static int order_cpus(const void *left, const void *right)
{
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

/* The first CPU that was given this key. */
static uint32_t instance_of(struct arena *arena, struct name_index *seen,
                            struct import_column *place, const char *key)
{
    void **const slot = name_index_slot(arena, seen, key);

    *slot = *slot ?: place;
    return ((const struct import_column *)*slot)->number;
}

static void describe_cpu(struct arena *arena, const struct run_builder *draft,
                         struct name_index *seen, struct import_column *place,
                         struct machine *machine)
{
    const uint32_t package =
        instance_of(arena, seen, place, arena_printf(arena, "%u", place->socket));
    const uint32_t core =
        draft->supports_by[BY_CORE]
            ? instance_of(arena, seen, place,
                          arena_printf(arena, "%u %u %u", place->socket, place->die, place->core))
            : place->number;

    machine->cpus[place->number] = (struct cpu){
        .known = true,
        .socket = place->socket,
        .core = place->core,
        .die = place->die,
        .cache = package,
        .node = place->node,
        .type = place->type,
        .instance = {[DOMAIN_CPU] = place->number,
                     [DOMAIN_CORE] = core,
                     [DOMAIN_CACHE] = package,
                     [DOMAIN_PACKAGE] = package},
    };
    machine->smt |= core != place->number;
    machine->socket_count += package == place->number;
    machine->node_count = MAX(machine->node_count, place->node + 1);
    cpuset_add(&machine->online, place->number);
}

static void name_core_types(struct arena *arena, const struct name_list *names,
                            struct machine *machine)
{
    machine->core_type_count = MAX(names->count, 1);
    machine->core_types = ARENA_NEW(arena, struct core_type, machine->core_type_count);
    for (size_t i = 0; i < machine->core_type_count; i++)
        machine->core_types[i] =
            (struct core_type){.name = names->count ? names->names[i] : "all", .key = ""};
}

struct machine *run_builder_machine(struct arena *arena, struct run_builder *draft,
                                    struct cpu_list *measured)
{
    struct machine *const machine = ARENA_NEW(arena, struct machine, 1);
    struct name_index seen = {0};

    machine->host = draft->host;
    machine->name = draft->cpu_name;
    name_core_types(arena, &draft->core_types, machine);
    *measured = (struct cpu_list){.cpus = ARENA_NEW(arena, uint32_t, draft->place_count)};
    for (size_t i = 0; i < draft->place_count; i++) {
        if (draft->places[i] != draft->total) {
            measured->cpus[measured->count++] = draft->places[i]->number;
            machine->cpu_limit = MAX(machine->cpu_limit, draft->places[i]->number + 1);
        }
    }
    qsort(measured->cpus, measured->count, sizeof(*measured->cpus), order_cpus);
    if (draft->total)
        draft->total->number = machine->cpu_limit++;
    machine->cpus = ARENA_NEW(arena, struct cpu, machine->cpu_limit);
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        for (enum domain domain = 0; domain < DOMAIN_MACHINE; domain++)
            machine->cpus[cpu].instance[domain] = cpu;
    for (size_t i = 0; i < draft->place_count; i++)
        if (draft->places[i] != draft->total)
            describe_cpu(arena, draft, &seen, draft->places[i], machine);
    machine->present = machine->allowed = machine->online;
    return machine;
}
