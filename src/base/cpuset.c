#include "percore/base/cpuset.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORD_BITS = 64,
    WORD_COUNT = CPU_LIMIT / WORD_BITS,
};

static uint64_t bit_of(uint32_t cpu)
{
    return UINT64_C(1) << (cpu % WORD_BITS);
}

void cpuset_add(struct cpuset *set, uint32_t cpu)
{
    set->words[cpu / WORD_BITS] |= bit_of(cpu);
}

void cpuset_remove(struct cpuset *set, uint32_t cpu)
{
    set->words[cpu / WORD_BITS] &= ~bit_of(cpu);
}

bool cpuset_has(const struct cpuset *set, uint32_t cpu)
{
    return cpu < CPU_LIMIT && (set->words[cpu / WORD_BITS] & bit_of(cpu));
}

uint32_t cpuset_next(const struct cpuset *set, uint32_t cpu)
{
    for (; cpu < CPU_LIMIT; cpu = (cpu / WORD_BITS + 1) * WORD_BITS) {
        const uint64_t rest = set->words[cpu / WORD_BITS] >> (cpu % WORD_BITS);

        if (rest)
            return cpu + (uint32_t)__builtin_ctzll(rest);
    }
    return CPU_LIMIT;
}

size_t cpuset_count(const struct cpuset *set)
{
    return (size_t)CPU_COUNT_S(sizeof(*set), (const cpu_set_t *)set);
}

bool cpuset_equal(const struct cpuset *a, const struct cpuset *b)
{
    return memcmp(a, b, sizeof(*a)) == 0;
}

struct cpuset cpuset_union(const struct cpuset *a, const struct cpuset *b)
{
    struct cpuset result;

    for (size_t i = 0; i < WORD_COUNT; i++)
        result.words[i] = a->words[i] | b->words[i];
    return result;
}

struct cpuset cpuset_intersection(const struct cpuset *a, const struct cpuset *b)
{
    const struct cpuset outside = cpuset_difference(a, b);

    return cpuset_difference(a, &outside);
}

struct cpuset cpuset_difference(const struct cpuset *a, const struct cpuset *b)
{
    struct cpuset result;

    for (size_t i = 0; i < WORD_COUNT; i++)
        result.words[i] = a->words[i] & ~b->words[i];
    return result;
}

bool cpuset_parse(const char *text, struct cpuset *set)
{
    *set = (struct cpuset){0};
    while (isdigit((unsigned char)*text)) {
        char *end;
        const uint64_t first = strtoull(text, &end, 10);
        const uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : first;

        if (last >= CPU_LIMIT || last < first)
            return false;
        for (uint64_t cpu = first; cpu <= last; cpu++)
            cpuset_add(set, (uint32_t)cpu);
        text = end + (*end == ',');
    }
    return !*text || *text == '\n';
}

bool cpuset_parse_mask(const char *text, struct cpuset *set)
{
    enum {
        BITS_PER_FIELD = 32
    };
    uint64_t first_cpu = 0; /* of the current field; the last field starts at CPU 0 */

    *set = (struct cpuset){0};
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        first_cpu += BITS_PER_FIELD;
    for (char *end; isxdigit((unsigned char)*text); first_cpu -= BITS_PER_FIELD) {
        const uint64_t field = strtoull(text, &end, 16);

        if (field > UINT32_MAX || first_cpu >= CPU_LIMIT)
            return false;
        set->words[first_cpu / WORD_BITS] |= field << first_cpu % WORD_BITS;
        text = end + (*end == ',');
    }
    return !*text;
}

const char *cpuset_format(struct arena *arena, const struct cpuset *set)
{
    char *const text = arena_alloc(arena, cpuset_count(set) + 1, sizeof("8191,"));
    char *end = text;

    CPUSET_EACH(cpu, set) {
        const bool continues = cpu > 0 && cpuset_has(set, cpu - 1);

        if (!continues)
            end += sprintf(end, "%s%u", end == text ? "" : ",", cpu);
        else if (!cpuset_has(set, cpu + 1))
            end += sprintf(end, "-%u", cpu);
    }
    return text;
}

struct cpuset cpuset_from_list(const struct cpu_list *list)
{
    struct cpuset set = {0};

    for (size_t i = 0; i < list->count; i++)
        cpuset_add(&set, list->cpus[i]);
    return set;
}

struct cpu_list cpuset_to_list(struct arena *arena, const struct cpuset *set)
{
    struct cpu_list list = {.cpus = ARENA_NEW(arena, uint32_t, cpuset_count(set))};

    CPUSET_EACH(cpu, set)
        list.cpus[list.count++] = cpu;
    return list;
}

bool affinity_get(pid_t thread, struct cpuset *set)
{
    return sched_getaffinity(thread, sizeof(*set), (cpu_set_t *)set) == 0;
}

bool affinity_set(pid_t thread, const struct cpuset *set)
{
    return sched_setaffinity(thread, sizeof(*set), (const cpu_set_t *)set) == 0;
}
