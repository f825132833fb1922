/*
 * Packing requests into as few groups as fit. Where they must take turns, the events of a ratio
 * stay together, even if that repeats one, and each group counts cycles, which relate it to the
 * rest.
 */
#include "perf.h"

/* After so many refusals a lineup counts as full, which keeps the number of trials linear. */
enum {
    MOST_REFUSALS = 3
};

struct packer {
    struct arena *arena;
    const struct open_context *order;
    const struct request *example; /* those that are opened where this one is are packed */
    uint32_t cpu;
    const struct encoding *cycles; /* or NULL */
    struct trial trial;
    struct lineup all;
    struct lineup *ratios; /* the bundles that have several of them */
    size_t ratio_count;
    struct lineup_list list;
    size_t *refusals; /* by lineup */
};

static bool belongs(const struct packer *packer, const struct request *request)
{
    const struct request *const example = packer->example;

    return request->source == &perf_source &&
           request->encoding.pmus[0] == example->encoding.pmus[0] &&
           request->encoding.pmu_count == example->encoding.pmu_count &&
           request->channel.domain == example->channel.domain &&
           request->channel.reading_of_cpu[packer->cpu] != NO_READING;
}

static struct lineup members_of(const struct packer *packer, const struct bundle *bundle)
{
    struct lineup members = {0};

    for (size_t i = 0; i < bundle->count; i++)
        if (belongs(packer, bundle->requests[i]))
            lineup_append(
                packer->arena, &members,
                (struct member){&bundle->requests[i]->encoding, .request = bundle->requests[i]});
    return members;
}

/* The request for an event if there is one, so that no counter is spent on it twice. */
static struct member member_for(const struct packer *packer, const struct encoding *encoding)
{
    for (size_t i = 0; i < packer->all.count; i++)
        if (perf_same_event(packer->all.members[i].encoding, encoding,
                            packer->order->setting.target->mode))
            return packer->all.members[i];
    return (struct member){.encoding = encoding};
}

static void add_once(struct arena *arena, struct lineup *lineup, struct member member)
{
    if (!lineup_has(lineup, member.encoding))
        lineup_append(arena, lineup, member);
}

static size_t count_shared(const struct lineup *a, const struct lineup *b)
{
    size_t count = 0;

    for (size_t i = 0; i < b->count; i++)
        count += lineup_has(a, b->members[i].encoding);
    return count;
}

bool lineups_count_together(const struct lineup_list *list, const struct lineup *members)
{
    for (size_t i = 0; i < list->count; i++)
        if (count_shared(&list->lineups[i], members) == members->count)
            return true;
    return false;
}

/* The members of both. An event that others need as their leader comes first, and once. */
static struct lineup unite(const struct packer *packer, const struct lineup *a,
                           const struct lineup *b)
{
    const struct lineup *const parts[] = {a, b};
    struct lineup both = {0};

    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t i = 0; i < parts[part]->count && !both.count; i++)
            if (parts[part]->members[i].encoding->leader)
                add_once(packer->arena, &both,
                         member_for(packer, parts[part]->members[i].encoding->leader));
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t i = 0; i < parts[part]->count; i++)
            add_once(packer->arena, &both, parts[part]->members[i]);
    return both;
}

static bool try_to_join(struct packer *packer, size_t index, const struct lineup *newcomers)
{
    if (packer->refusals[index] >= MOST_REFUSALS)
        return false;

    const struct lineup candidate = unite(packer, &packer->list.lineups[index], newcomers);
    const bool joined = trial_fits(&packer->trial, &candidate);

    if (joined)
        packer->list.lineups[index] = candidate;
    packer->refusals[index] += !joined;
    return joined;
}

/* Puts events into one lineup, best one that has most of them. False if they are too many. */
static bool place(struct packer *packer, const struct lineup *members)
{
    const struct lineup alone = unite(packer, members, &(struct lineup){0});

    if (!trial_fits(&packer->trial, &alone))
        return false;
    for (size_t shared = members->count + 1; shared-- > 0;)
        for (size_t i = 0; i < packer->list.count; i++)
            if (count_shared(&packer->list.lineups[i], members) == shared &&
                try_to_join(packer, i, members))
                return true;
    *ARENA_PUSH(packer->arena, packer->list.lineups, packer->list.count) = alone;
    return true;
}

static bool place_with_cycles(struct packer *packer, const struct lineup *members)
{
    struct member cycles = {.encoding = packer->cycles};

    if (!cycles.encoding)
        return place(packer, members);
    cycles = member_for(packer, cycles.encoding);

    const struct lineup with_cycles = unite(packer, members, &(struct lineup){&cycles, .count = 1});

    return place(packer, &with_cycles);
}

/* The events of all ratios that are tied to this one by events that have no place yet. */
static struct lineup family_of(const struct packer *packer, const struct lineup *ratio)
{
    struct lineup family = unite(packer, ratio, &(struct lineup){0});

    for (size_t i = 0; i < family.count; i++) {
        const struct lineup one = {&family.members[i], .count = 1};

        if (lineups_count_together(&packer->list, &one))
            continue;
        for (const struct lineup *other = packer->ratios;
             other < packer->ratios + packer->ratio_count; other++)
            for (size_t j = 0; j < other->count && count_shared(other, &one); j++)
                add_once(packer->arena, &family, other->members[j]);
    }
    return family;
}

/* From the best to the least that can be had: families of ratios, ratios, single events. */
static void pack_in_turns(struct packer *packer)
{
    for (const struct lineup *ratio = packer->ratios; ratio < packer->ratios + packer->ratio_count;
         ratio++) {
        if (lineups_count_together(&packer->list, ratio))
            continue;

        const struct lineup family = family_of(packer, ratio);

        if (!place_with_cycles(packer, &family) && !place_with_cycles(packer, ratio))
            place(packer, ratio);
    }
    for (size_t i = 0; i < packer->all.count; i++) {
        const struct lineup one = {&packer->all.members[i], .count = 1};

        /* One that has no counter now may get one later. */
        if (!lineups_count_together(&packer->list, &one) && !place_with_cycles(packer, &one) &&
            !place(packer, &one))
            *ARENA_PUSH(packer->arena, packer->list.lineups, packer->list.count) =
                unite(packer, &one, &(struct lineup){0});
    }
    for (size_t i = 0; i < packer->list.count; i++) {
        packer->list.lineups[i].takes_turns = true;
        if (packer->trial.halved) /* two at once would take the sibling's half too */
            trial_keep_apart(&packer->trial, &packer->list.lineups[i]);
    }
}

static void pack(struct packer *packer)
{
    const struct open_context *const order = packer->order;

    packer->all = members_of(packer, &(struct bundle){order->requests, order->request_count});
    packer->refusals = ARENA_NEW(packer->arena, size_t, order->request_count + order->bundle_count);
    if (place(packer, &packer->all))
        return;
    for (size_t i = 0; i < order->bundle_count; i++) {
        const struct lineup ratio = members_of(packer, &order->bundles[i]);

        if (ratio.count > 1)
            *ARENA_PUSH(packer->arena, packer->ratios, packer->ratio_count) = ratio;
    }
    pack_in_turns(packer);
}

/* The copy changes nothing in how events are scaled. */
static void finish(const struct packer *packer, struct lineup_list *list)
{
    scaling_choose(packer->arena, list, packer->ratios, packer->ratio_count,
                   packer->cycles ? member_for(packer, packer->cycles).encoding : NULL);
    if (packer->list.count > 1) {
        struct lineup copy = list->lineups[list->count - 1];

        copy.dithers = true;
        *ARENA_PUSH(packer->arena, list->lineups, list->count) = copy;
    }
}

struct lineup_list lineups_for_cpu(struct arena *arena, const struct open_context *order,
                                   uint32_t cpu)
{
    const bool for_task = order->setting.target->scope == SCOPE_TASK;
    struct packer packer = {arena, order, .cpu = cpu,
                            .cycles = order->cycles[order->setting.machine->cpus[cpu].type],
                            .trial = {.arena = arena, .setting = &order->setting}};
    struct lineup software = {0};
    struct lineup_list list = {0};

    for (size_t i = 0; i < order->request_count; i++) {
        const struct request *const request = order->requests[i];
        const struct pmu *const pmu = request->encoding.pmus[0];

        if (request->channel.reading_of_cpu[cpu] == NO_READING)
            continue;
        packer.trial.halved |= perf_halves_counters(order->setting.machine, &request->encoding);
        if (pmu->kind == PMU_SOFTWARE)
            lineup_append(arena, &software,
                          (struct member){&request->encoding, .request = request});
        else if (pmu->kind == PMU_CORE)
            packer.example = request;
    }
    if (packer.example) {
        trial_begin_on_cpu(&packer.trial, cpu);
        pack(&packer);
        trial_end_on_cpu(&packer.trial);
    }
    if (!for_task && packer.list.count == 1 && !packer.list.lineups[0].takes_turns) {
        /* One group costs the CPU one interrupt for each read. */
        for (size_t i = 0; i < software.count; i++)
            lineup_append(arena, &packer.list.lineups[0], software.members[i]);
        software.count = 0;
    }
    if (for_task && packer.list.count && !software.count)
        lineup_append(arena, &software, (struct member){.encoding = &perf_dummy});
    if (software.count)
        *ARENA_PUSH(arena, list.lineups, list.count) = software;
    for (size_t i = 0; i < packer.list.count; i++)
        *ARENA_PUSH(arena, list.lineups, list.count) = packer.list.lineups[i];
    /* Going offline dissolves a CPU's groups, which shows only in one that has two members. */
    if (!for_task && list.count && list.lineups[0].count == 1)
        lineup_append(arena, &list.lineups[0], (struct member){.encoding = &perf_dummy});
    finish(&packer, &list);
    return list;
}

struct lineup_list *lineups_shared(struct arena *arena, const struct open_context *order,
                                   size_t *count)
{
    /* Hotplug may move a reading into any share. */
    const struct open_context whole = {order->setting, .share = order->setting.measured};
    struct lineup_list *lists = NULL;
    struct lineup packed = {0};

    *count = 0;
    for (size_t i = 0; i < order->request_count; i++) {
        const struct request *const request = order->requests[i];
        const struct cpuset sites = request_sites(&whole, request);
        struct packer packer = {arena, order, request, cpuset_next(&sites, 0),
                                .trial = {.arena = arena, .setting = &order->setting}};

        if (request->encoding.pmus[0]->kind != PMU_SHARED || !cpuset_count(&sites) ||
            lineup_has(&packed, &request->encoding))
            continue;
        perf_shared_site(&order->setting, request, packer.cpu, &packer.trial.site);
        packer.trial.site.pinned = true;
        pack(&packer);
        finish(&packer, &packer.list);
        packed = unite(&packer, &packed, &packer.all);
        *ARENA_PUSH(arena, lists, *count) = packer.list;
    }
    return lists;
}
