/* Packing requests into as few groups as fit, with the events of a formula together. */
#include "perf.h"

/* After so many refusals a lineup counts as full, which keeps the number of trials linear. */
enum {
    MOST_REFUSALS = 3
};

struct packer {
    struct arena *arena;
    const struct order *order;
    const struct request *example; /* those that are opened where this one is are packed */
    uint32_t cpu;
    struct trial trial;
    struct lineup_list list;
    size_t *refusals; /* by lineup */
};

static bool has_request(const struct lineup *lineup, const struct request *request)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (lineup->members[i].request == request)
            return true;
    return false;
}

static bool is_waiting(const struct packer *packer, const struct request *request)
{
    const struct request *const example = packer->example;

    if (request->source != &perf_source || request->encoding.pmus[0] != example->encoding.pmus[0] ||
        request->encoding.pmu_count != example->encoding.pmu_count ||
        request->channel.domain != example->channel.domain ||
        request->channel.reading_of_cpu[packer->cpu] == NO_READING)
        return false;
    for (size_t i = 0; i < packer->list.count; i++)
        if (has_request(&packer->list.lineups[i], request))
            return false;
    return true;
}

/* A copy with more requests. An event that others need as their leader comes first, and once. */
static struct lineup extend(const struct packer *packer, const struct lineup *base,
                            const struct bundle *more)
{
    struct arena *const arena = packer->arena;
    struct lineup all = {0}, ordered = {0};
    const struct encoding *leader = NULL;

    for (size_t i = 0; i < base->count; i++)
        if (base->members[i].request)
            lineup_append(arena, &all, base->members[i]);
    for (size_t i = 0; i < more->count; i++)
        lineup_append(arena, &all,
                      (struct member){&more->requests[i]->encoding, more->requests[i]});
    for (size_t i = 0; i < all.count; i++)
        leader = all.members[i].encoding->leader ?: leader;
    if (!leader)
        return all;
    lineup_append(arena, &ordered, (struct member){leader, NULL});
    for (size_t i = 0; i < all.count; i++) {
        if (!ordered.members[0].request &&
            perf_same_event(all.members[i].encoding, leader, packer->order->setting.target->mode))
            ordered.members[0] = all.members[i];
        else
            lineup_append(arena, &ordered, all.members[i]);
    }
    return ordered;
}

static bool try_to_join(struct packer *packer, size_t index, const struct bundle *newcomers)
{
    if (packer->refusals[index] >= MOST_REFUSALS)
        return false;

    const struct lineup candidate = extend(packer, &packer->list.lineups[index], newcomers);
    const bool joined = trial_fits(&packer->trial, &candidate);

    if (joined)
        packer->list.lineups[index] = candidate;
    packer->refusals[index] += !joined;
    return joined;
}

static bool shares_a_request(const struct lineup *lineup, const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->count; i++)
        if (has_request(lineup, bundle->requests[i]))
            return true;
    return false;
}

/* Places a bundle's waiting requests together: best beside its others. False if they are too many.
 */
static bool place(struct packer *packer, const struct bundle *bundle)
{
    struct bundle newcomers = {0};

    for (size_t i = 0; i < bundle->count; i++)
        if (is_waiting(packer, bundle->requests[i]))
            *ARENA_PUSH(packer->arena, newcomers.requests, newcomers.count) = bundle->requests[i];
    if (!newcomers.count)
        return true;
    for (int related = 1; related >= 0; related--)
        for (size_t i = 0; i < packer->list.count; i++)
            if (shares_a_request(&packer->list.lineups[i], bundle) == related &&
                try_to_join(packer, i, &newcomers))
                return true;

    struct lineup fresh = extend(packer, &(struct lineup){0}, &newcomers);

    fresh.takes_turns = !trial_fits(&packer->trial, &fresh);
    if (fresh.takes_turns && newcomers.count > 1)
        return false;
    *ARENA_PUSH(packer->arena, packer->list.lineups, packer->list.count) = fresh;
    return true;
}

/* The requests of all bundles that are tied to this one, directly or through others. */
static struct bundle family_of(const struct packer *packer, const struct bundle *bundle)
{
    const struct order *const order = packer->order;
    struct lineup family = {0};
    struct bundle result = {0};
    size_t size_before;

    do {
        size_before = family.count;
        for (const struct bundle *other = order->bundles;
             other < order->bundles + order->bundle_count; other++) {
            if (other != bundle && !shares_a_request(&family, other))
                continue;
            for (size_t i = 0; i < other->count; i++) {
                if (!is_waiting(packer, other->requests[i]) ||
                    has_request(&family, other->requests[i]))
                    continue;
                lineup_append(packer->arena, &family,
                              (struct member){.request = other->requests[i]});
                *ARENA_PUSH(packer->arena, result.requests, result.count) = other->requests[i];
            }
        }
    } while (family.count > size_before);
    return result;
}

/* From the best to the least that can be had: all in one group, families, formulas, single events.
 */
static void pack(struct packer *packer)
{
    const struct order *const order = packer->order;

    packer->refusals = ARENA_NEW(packer->arena, size_t, order->request_count);
    if (place(packer, &(struct bundle){order->requests, order->request_count}))
        return;
    for (size_t i = 0; i < order->bundle_count; i++) {
        const struct bundle family = family_of(packer, &order->bundles[i]);

        if (!place(packer, &family))
            place(packer, &order->bundles[i]);
    }
    for (size_t i = 0; i < order->request_count; i++)
        place(packer, &(struct bundle){&order->requests[i], 1});
    for (size_t i = 0; i < packer->list.count; i++) {
        packer->list.lineups[i].takes_turns = true;
        if (packer->trial.halved) /* two at once would take the sibling's half too */
            trial_keep_apart(&packer->trial, &packer->list.lineups[i]);
    }
}

struct lineup_list lineups_for_cpu(struct arena *arena, const struct order *order, uint32_t cpu)
{
    const bool for_task = order->setting.target->scope == SCOPE_TASK;
    struct packer packer = {arena, order, .cpu = cpu,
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
            lineup_append(arena, &software, (struct member){&request->encoding, request});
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
        lineup_append(arena, &software, (struct member){&perf_dummy, NULL});
    if (software.count)
        *ARENA_PUSH(arena, list.lineups, list.count) = software;
    for (size_t i = 0; i < packer.list.count; i++)
        *ARENA_PUSH(arena, list.lineups, list.count) = packer.list.lineups[i];
    /* Going offline dissolves a CPU's groups, which shows only in one that has two members. */
    if (!for_task && list.count && list.lineups[0].count == 1)
        lineup_append(arena, &list.lineups[0], (struct member){&perf_dummy, NULL});
    return list;
}

struct lineup_list lineups_shared(struct arena *arena, const struct order *order)
{
    /* Hotplug may move a reading into any share. */
    const struct order whole = {order->setting, .share = order->setting.measured};
    struct lineup_list list = {0};

    for (size_t i = 0; i < order->request_count; i++) {
        const struct request *const request = order->requests[i];
        const struct cpuset sites = request_sites(&whole, request);
        const struct pmu *const pmu = request->encoding.pmus[0];
        struct packer packer = {arena,
                                order,
                                request,
                                cpuset_next(&sites, 0),
                                {.arena = arena, .setting = &order->setting},
                                .list = list};

        if (pmu->kind != PMU_SHARED || !cpuset_count(&sites) || !is_waiting(&packer, request))
            continue;
        perf_shared_site(&order->setting, request, packer.cpu, &packer.trial.site);
        packer.trial.site.pinned = true;
        packer.list = (struct lineup_list){0};
        pack(&packer);
        for (size_t j = 0; j < packer.list.count; j++)
            *ARENA_PUSH(arena, list.lineups, list.count) = packer.list.lineups[j];
    }
    return list;
}
