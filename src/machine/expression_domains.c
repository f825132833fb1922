/* The domains that CPU expressions name. */
#include <stdlib.h>

#include "percore/machine/expression.h"

/* UINT64_MAX for a CPU that is in no domain of the kind. */
static uint64_t key_of(const struct cpu *cpu, char kind)
{
    switch (kind) {
    case 'S':
        return cpu->socket;
    case 'D':
        return (uint64_t)cpu->socket << 32 | cpu->die;
    case 'C':
        return cpu->cache;
    case 'M':
        return cpu->node == NO_NODE ? UINT64_MAX : cpu->node;
    default:
        return 0;
    }
}

static int by_place(const void *left, const void *right, void *cpus)
{
    const uint32_t x = *(const uint32_t *)left, y = *(const uint32_t *)right;
    const struct cpu *const a = (const struct cpu *)cpus + x;
    const struct cpu *const b = (const struct cpu *)cpus + y;
    const uint32_t keys[][2] = {
        {a->socket, b->socket}, {a->die, b->die}, {a->cluster, b->cluster},
        {a->core, b->core},     {x, y},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* UINT64_MAX if there is none. */
static uint64_t next_key(const struct machine *machine, char kind, uint64_t lowest)
{
    uint64_t next = UINT64_MAX;

    CPUSET_EACH(cpu, &machine->online) {
        const uint64_t key = key_of(&machine->cpus[cpu], kind);

        if (key >= lowest && key < next)
            next = key;
    }
    return next;
}

struct cpu_domains cpu_domains_of(struct arena *arena, const struct machine *machine, char kind)
{
    const struct cpu_list allowed = cpuset_to_list(arena, &machine->allowed);
    struct cpu_domains domains = {0};

    if (allowed.count)
        qsort_r(allowed.cpus, allowed.count, sizeof(*allowed.cpus), by_place, machine->cpus);
    for (uint64_t key = 0; (key = next_key(machine, kind, key)) != UINT64_MAX; key++) {
        /* The ids of sockets and dies may have gaps, or start at any number. */
        const size_t number = kind == 'S' || kind == 'D' ? domains.count : key;
        struct cpu_domain domain = {
            .name = kind == 'N' ? "N" : arena_printf(arena, "%c%zu", kind, number)};

        for (size_t i = 0; i < allowed.count; i++)
            if (key_of(&machine->cpus[allowed.cpus[i]], kind) == key)
                *ARENA_PUSH(arena, domain.cpus.cpus, domain.cpus.count) = allowed.cpus[i];
        *ARENA_PUSH(arena, domains.items, domains.count) = domain;
    }
    return domains;
}
