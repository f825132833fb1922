#include "packing.h"

#include "scaling.h"
#include "source/common.h"
#include "uncore.h"

/* After so many refusals a group counts as full, which keeps the number of tests linear. */
#define MOST_REFUSALS 3

struct packer {
    struct arena *arena;
    const struct open_context *context;
    const struct request *example; /* Only requests of the same PMU and domain are packed. */
    uint32_t cpu;
    const struct encoding *cycles; /* or NULL */
    struct perf_validator validator;
    struct perf_group all;
    struct perf_group_list ratios; /* the events of each formula that has several on this PMU */
    struct perf_group_list list;
    size_t *refusals; /* by group */
};

static bool belongs(const struct packer *packer, const struct request *request)
{
    const struct request *const example = packer->example;

    return request->source == example->source &&
           request->encoding.pmus[0] == example->encoding.pmus[0] &&
           request->encoding.pmu_count == example->encoding.pmu_count &&
           request->channel.domain == example->channel.domain &&
           request->channel.reading_of_cpu[packer->cpu] != NO_READING;
}

static struct perf_member member_of(const struct request *request)
{
    return (struct perf_member){&request->encoding, .request = request};
}

static void add_group(struct arena *arena, struct perf_group_list *list, struct perf_group group)
{
    *ARENA_PUSH(arena, list->groups, list->count) = group;
}

static struct perf_group members_of(const struct packer *packer, const struct request_list *list)
{
    struct perf_group members = {0};

    for (size_t i = 0; i < list->count; i++)
        if (belongs(packer, list->items[i]))
            perf_group_append(packer->arena, &members, member_of(list->items[i]));
    return members;
}

/* Returns the member for a helper event. It reuses an equal request, which saves a counter. */
static struct perf_member member_for(const struct packer *packer, const struct encoding *encoding)
{
    for (size_t i = 0; i < packer->all.count; i++)
        if (perf_same_event(packer->all.members[i].encoding, encoding,
                            packer->context->base.target->mode))
            return packer->all.members[i];
    return (struct perf_member){.encoding = encoding};
}

static void add_once(struct arena *arena, struct perf_group *group, struct perf_member member)
{
    if (!perf_group_has(group, member.encoding))
        perf_group_append(arena, group, member);
}

/* Returns the members of both groups, each once. An event that must lead the others comes first. */
static struct perf_group unite(const struct packer *packer, const struct perf_group *a,
                               const struct perf_group *b)
{
    const struct perf_group *const parts[] = {a, b};
    struct perf_group both = {0};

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

static bool try_to_join(struct packer *packer, size_t index, const struct perf_group *members)
{
    if (packer->refusals[index] >= MOST_REFUSALS)
        return false;

    const struct perf_group candidate = unite(packer, &packer->list.groups[index], members);
    const bool joined = perf_group_fits(&packer->validator, &candidate);

    if (joined)
        packer->list.groups[index] = candidate;
    packer->refusals[index] += !joined;
    return joined;
}

/* Puts events into one group, preferably one that has most of them. Fails if they fit none. */
static bool place(struct packer *packer, const struct perf_group *members)
{
    const struct perf_group alone = unite(packer, members, &(struct perf_group){0});

    if (!perf_group_fits(&packer->validator, &alone))
        return false;
    for (size_t shared = members->count + 1; shared-- > 0;)
        for (size_t i = 0; i < packer->list.count; i++)
            if (perf_group_overlap(&packer->list.groups[i], members) == shared &&
                try_to_join(packer, i, members))
                return true;
    add_group(packer->arena, &packer->list, alone);
    return true;
}

static bool place_with_cycles(struct packer *packer, const struct perf_group *members)
{
    struct perf_member cycles = {.encoding = packer->cycles};

    if (!cycles.encoding)
        return place(packer, members);
    cycles = member_for(packer, cycles.encoding);

    const struct perf_group with_cycles =
        unite(packer, members, &(struct perf_group){&cycles, .count = 1});

    return place(packer, &with_cycles);
}

/* Returns the events of a ratio, and of all ratios that are linked to it by unplaced events. */
static struct perf_group connected_events(const struct packer *packer,
                                          const struct perf_group *ratio)
{
    struct perf_group connected = unite(packer, ratio, &(struct perf_group){0});

    for (size_t i = 0; i < connected.count; i++) {
        const struct perf_group one = {&connected.members[i], .count = 1};

        if (perf_groups_cover(&packer->list, &one))
            continue;
        for (const struct perf_group *other = packer->ratios.groups;
             other < packer->ratios.groups + packer->ratios.count; other++)
            for (size_t j = 0; j < other->count && perf_group_overlap(other, &one); j++)
                add_once(packer->arena, &connected, other->members[j]);
    }
    return connected;
}

/* Tries to keep linked ratios together, then single ratios, and last places the other events. */
static void pack_multiplexed(struct packer *packer)
{
    for (size_t i = 0; i < packer->ratios.count; i++) {
        const struct perf_group *const ratio = &packer->ratios.groups[i];

        if (perf_groups_cover(&packer->list, ratio))
            continue;

        const struct perf_group connected = connected_events(packer, ratio);

        if (!place_with_cycles(packer, &connected) && !place_with_cycles(packer, ratio))
            place(packer, ratio);
    }
    for (size_t i = 0; i < packer->all.count; i++) {
        const struct perf_group one = {&packer->all.members[i], .count = 1};

        /* An event that gets no counter now is opened anyway, since one may become free. */
        if (!perf_groups_cover(&packer->list, &one) && !place_with_cycles(packer, &one) &&
            !place(packer, &one))
            add_group(packer->arena, &packer->list, unite(packer, &one, &(struct perf_group){0}));
    }
    for (size_t i = 0; i < packer->list.count; i++) {
        packer->list.groups[i].multiplexed = true;
        /* Two groups at once would take the other thread's counters. */
        if (packer->validator.halved)
            perf_group_make_exclusive(&packer->validator, &packer->list.groups[i]);
    }
}

static void pack(struct packer *packer)
{
    const struct open_context *const context = packer->context;

    packer->all = members_of(packer, &context->requests);
    packer->refusals = ARENA_NEW(packer->arena, size_t, packer->all.count + context->ratio_count);
    if (place(packer, &packer->all))
        return;
    for (size_t i = 0; i < context->ratio_count; i++) {
        const struct perf_group ratio = members_of(packer, &context->ratios[i]);

        if (ratio.count > 1)
            add_group(packer->arena, &packer->ratios, ratio);
    }
    pack_multiplexed(packer);
}

/* Chooses each event's basis. The dithering copy is added afterwards, so that it has no say. */
static void finish(const struct packer *packer, struct perf_group_list *list)
{
    scaling_choose(packer->arena, list, &packer->ratios,
                   packer->cycles ? member_for(packer, packer->cycles).encoding : NULL);
    if (packer->list.count > 1) {
        struct perf_group copy = list->groups[list->count - 1];

        copy.dithers = true;
        add_group(packer->arena, list, copy);
    }
}

/*
 * Since Linux 6.12, a member that joins a running software group starts only if it has the leader's
 * PMU. A tracker's sampler has the plain software PMU, unlike clocks, tracepoints and `msr` events.
 */
static void lead_with_plain_event(struct arena *arena, struct perf_group *group)
{
    size_t plain = 0;

    while (plain < group->count && (group->members[plain].encoding->type != PERF_TYPE_SOFTWARE ||
                                    perf_is_clock(group->members[plain].encoding)))
        plain++;
    if (plain == group->count)
        perf_group_append(arena, group, (struct perf_member){.encoding = &perf_dummy});

    const struct perf_member leader = group->members[plain];

    group->members[plain] = group->members[0];
    group->members[0] = leader;
}

struct perf_group_list perf_pack_for_cpu(struct arena *arena, const struct open_context *context,
                                         uint32_t cpu, perf_group_test *runs)
{
    const bool for_task = context->base.target->scope == SCOPE_TASK;
    struct packer packer = {arena, context, .cpu = cpu,
                            .cycles = context->cycles[context->base.machine->cpus[cpu].type],
                            .validator = {arena, &context->base, .runs = runs}};
    struct perf_group software = {0};
    struct perf_group_list list = {0};

    for (size_t i = 0; i < context->requests.count; i++) {
        const struct request *const request = context->requests.items[i];
        const struct pmu *const pmu = request->encoding.pmus[0];

        if (request->channel.reading_of_cpu[cpu] == NO_READING)
            continue;
        packer.validator.halved |= perf_halves_counters(context->base.machine, &request->encoding);
        if (pmu->kind == PMU_SOFTWARE)
            perf_group_append(arena, &software, member_of(request));
        else if (pmu->kind == PMU_CORE)
            packer.example = request;
    }
    if (packer.example) {
        perf_validator_begin(&packer.validator, cpu);
        pack(&packer);
        perf_validator_end(&packer.validator);
        packer.list.groups[0].multiplexed |= context->base.target->samples_functions;
    }
    if (!for_task && packer.list.count == 1 && !packer.list.groups[0].multiplexed) {
        /* Each group costs the CPU an interrupt at each read, so the software events join. */
        for (size_t i = 0; i < software.count; i++)
            perf_group_append(arena, &packer.list.groups[0], software.members[i]);
        software.count = 0;
    }
    if (for_task && packer.list.count && !software.count)
        perf_group_append(arena, &software, (struct perf_member){.encoding = &perf_dummy});
    if (!for_task && software.count)
        lead_with_plain_event(arena, &software);
    if (software.count)
        add_group(arena, &list, software);
    for (size_t i = 0; i < packer.list.count; i++)
        add_group(arena, &list, packer.list.groups[i]);
    /* A CPU that goes offline has its groups dissolved. A read shows that only with two members. */
    if (!for_task && list.count && list.groups[0].count == 1)
        perf_group_append(arena, &list.groups[0], (struct perf_member){.encoding = &perf_dummy});
    finish(&packer, &list);
    return list;
}

struct perf_group_list *perf_pack_uncore(struct arena *arena, const struct open_context *context,
                                         size_t *count)
{
    /* Hotplug may move a reading into any shard, so the groups are packed for all CPUs. */
    const struct open_context whole = {context->base, .shard = context->base.measured};
    struct perf_group_list *lists = NULL;
    struct perf_group packed = {0};

    *count = 0;
    for (size_t i = 0; i < context->requests.count; i++) {
        const struct request *const request = context->requests.items[i];
        const struct cpuset cpus = request_cpus(&whole, request);
        struct packer packer = {arena, context, request, cpuset_next(&cpus, 0),
                                .validator = {arena, &context->base, .runs = perf_group_runs}};

        if (request->encoding.pmus[0]->kind != PMU_SHARED || !cpuset_count(&cpus) ||
            perf_group_has(&packed, &request->encoding))
            continue;
        perf_uncore_location(&context->base, request, packer.cpu, &packer.validator.location);
        packer.validator.location.pinned = true;
        pack(&packer);
        finish(&packer, &packer.list);
        packed = unite(&packer, &packed, &packer.all);
        *ARENA_PUSH(arena, lists, *count) = packer.list;
    }
    return lists;
}
