#include "suspects.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/text.h"

/* A few members stand for their process or command if they have this share of its weight. */
#define MEMBERS_SHARE 0.75
/* No step has such a weight, but a damaged file may claim it. */
#define HEAVIEST_NS 1e18

/* A digest is JSON, which holds only UTF-8, and must give the same names as the samples. */
static const char *storable(struct arena *arena, const char *name)
{
    return text_valid(arena, arena_strndup(arena, name, LONGEST_CULPRIT_NAME));
}

void suspects_add(struct suspects *suspects, const struct key *key, double weight_ns,
                  const double values[CULPRIT_VALUE_COUNT])
{
    if (!(weight_ns >= 1 && weight_ns < HEAVIEST_NS))
        return;
    suspects->total_ns += weight_ns;
    if (key->kind == KEY_OTHER)
        return;

    struct culprit *const it = ARENA_PUSH(suspects->arena, suspects->items, suspects->count);

    *it = (struct culprit){.key = *key, .weight_ns = (uint64_t)weight_ns};
    it->key.owner = OWNER_OTHERS;
    it->key.name = storable(suspects->arena, key->name);
    it->key.command = storable(suspects->arena, key->command);
    it->key.cgroup = key->kind == KEY_CGROUP ? storable(suspects->arena, key->cgroup) : "";
    for (size_t i = 0; i < CULPRIT_VALUE_COUNT; i++)
        it->lowest[i] = it->highest[i] = values && isfinite(values[i]) ? values[i] : NAN;
}

struct culprits *suspects_select_all(struct suspects *suspects, uint64_t step_ns)
{
    for (size_t i = 0; i < suspects->count; i++)
        suspects->items[i].credit_ns = suspects->items[i].weight_ns;
    return culprits_new(suspects->items, suspects->count, 0, step_ns);
}

/* This order keeps each command together, and within it each process. */
static int compare_families(const void *left, const void *right)
{
    const struct key *const a = &((const struct culprit *)left)->key;
    const struct key *const b = &((const struct culprit *)right)->key;
    const int64_t by_process = (int64_t)a->process_serial - b->process_serial;
    const int64_t by_serial = by_process ?: (int64_t)a->thread_serial - b->thread_serial;

    return strcmp(a->command, b->command)
               ?: (by_serial > 0) - (by_serial < 0)
               ?: strcmp(a->cgroup, b->cgroup);
}

/* Neighbours among the sorted suspects that are one thread, process or command. */
struct family {
    const struct culprit *first, *end;
    struct culprit sum;
};

/* Cuts suspects into the families of a kind, and returns how many there are. */
static size_t split(struct arena *arena, const struct family *whole, enum key_kind kind,
                    struct family **parts)
{
    size_t count = 0;

    *parts = NULL;
    for (const struct culprit *it = whole->first; it < whole->end; it++) {
        const struct key key = culprit_key_as(it->key, kind);
        struct family *last = count ? &(*parts)[count - 1] : NULL;

        if (last && key_equal(&last->sum.key, &key)) {
            last->sum.weight_ns += it->weight_ns;
        } else {
            last = ARENA_PUSH(arena, *parts, count);
            *last = (struct family){.first = it, .sum = *it};
            last->sum.key = key;
        }
        last->end = it + 1;
    }
    return count;
}

/* Removes the bystanders, and returns the weight of the rest. */
static double keep_major(struct family *parts, size_t *count)
{
    const struct family *const end = parts + *count;
    uint64_t heaviest_ns = 0;
    double kept_ns = 0;

    for (const struct family *part = parts; part < end; part++)
        heaviest_ns = MAX(heaviest_ns, part->sum.weight_ns);
    *count = 0;
    for (const struct family *part = parts; part < end; part++) {
        if (part->sum.weight_ns < heaviest_ns / BYSTANDER_RATIO)
            continue;
        kept_ns += (double)part->sum.weight_ns;
        parts[(*count)++] = *part;
    }
    return kept_ns;
}

/* Adds the few members that stand for a family to the culprits, or else the family itself. */
static void narrow(struct suspects *culprits, const struct family *family)
{
    const enum key_kind kind = family->sum.key.kind;
    struct family *parts = NULL;
    size_t count = kind == KEY_PROCESS || kind == KEY_COMMAND
                       ? split(culprits->arena, family, kind - 1, &parts)
                       : 0;
    bool has_few = count &&
                   keep_major(parts, &count) >= MEMBERS_SHARE * (double)family->sum.weight_ns &&
                   count <= MOST_NAMED;

    /* The breakdown itself may have folded some members. */
    for (size_t i = 0; has_few && i < count; i++)
        has_few = parts[i].sum.key.kind < kind;
    for (size_t i = 0; has_few && i < count; i++)
        narrow(culprits, &parts[i]);
    if (!has_few)
        *ARENA_PUSH(culprits->arena, culprits->items, culprits->count) = family->sum;
}

struct culprits *suspects_select(struct suspects *suspects, double effect_ns, uint64_t step_ns)
{
    struct suspects culprits = {.arena = suspects->arena};
    struct family *commands;

    if (!suspects->count)
        return NULL;
    qsort(suspects->items, suspects->count, sizeof(*suspects->items), compare_families);

    const struct family all = {.first = suspects->items, .end = suspects->items + suspects->count};
    size_t count = split(suspects->arena, &all, KEY_COMMAND, &commands);

    if (2 * keep_major(commands, &count) < fmax(effect_ns, suspects->total_ns))
        return NULL;
    for (size_t i = 0; i < count; i++)
        narrow(&culprits, &commands[i]);
    return suspects_select_all(&culprits, step_ns);
}
