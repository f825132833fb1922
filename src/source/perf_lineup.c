/*
 * A group that opens may never run: the kernel checks it against an empty PMU, while the NMI
 * watchdog or a hypervisor may hold counters. So each candidate is tried as a pinned group, which
 * is put on the counters at once or not at all.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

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
    struct perf_site trial_site;
    struct lineup_list list;
    size_t *refusals; /* by lineup */
    bool halved;      /* one of the requests leaves each thread of the core half its counters */
};

static bool same_event(const struct encoding *a, const struct encoding *b, enum mode run_mode)
{
    return a->type == b->type && memcmp(a->config, b->config, sizeof(a->config)) == 0 &&
           perf_mode_of(a, run_mode) == perf_mode_of(b, run_mode);
}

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

static void append(struct arena *arena, struct lineup *lineup, struct member member)
{
    *ARENA_PUSH(arena, lineup->members, lineup->count) = member;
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
            append(arena, &all, base->members[i]);
    for (size_t i = 0; i < more->count; i++)
        append(arena, &all, (struct member){&more->requests[i]->encoding, more->requests[i]});
    for (size_t i = 0; i < all.count; i++)
        leader = all.members[i].encoding->leader ?: leader;
    if (!leader)
        return all;
    append(arena, &ordered, (struct member){leader, NULL});
    for (size_t i = 0; i < all.count; i++) {
        if (!ordered.members[0].request &&
            same_event(all.members[i].encoding, leader, packer->order->setting.target->mode))
            ordered.members[0] = all.members[i];
        else
            append(arena, &ordered, all.members[i]);
    }
    return ordered;
}

static bool runs(const struct packer *packer, const struct lineup *lineup)
{
    int *const fds = ARENA_NEW(packer->arena, int, lineup->count);
    const size_t bytes = PERF_VALUES_BYTES(lineup->count);
    size_t opened = 0;

    for (; opened < lineup->count; opened++) {
        fds[opened] =
            perf_open(lineup->members[opened].encoding, packer->order->setting.target->mode,
                      &packer->trial_site, opened ? fds[0] : -1);
        if (fds[opened] < 0)
            break;
    }

    const bool ran = opened == lineup->count && ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
                     read(fds[0], arena_alloc(packer->arena, bytes, 1), bytes) == (ssize_t)bytes;

    for (size_t i = 0; i < opened; i++)
        close(fds[i]);
    return ran;
}

/* The kernel counts each top-down event in the mode of its leader, whatever its own is. */
static bool has_right_leader(const struct packer *packer, const struct lineup *lineup)
{
    for (size_t i = 1; i < lineup->count; i++) {
        const struct encoding *const wanted = lineup->members[i].encoding->leader;

        if (wanted &&
            !same_event(wanted, lineup->members[0].encoding, packer->order->setting.target->mode))
            return false;
    }
    return true;
}

/* A copy with one more generic event, which only takes up a counter. */
static struct lineup with_filler(const struct packer *packer, const struct lineup *lineup,
                                 enum perf_hw_id event)
{
    const struct encoding filler = {packer->example->encoding.pmus, 1, PERF_TYPE_HARDWARE,
                                    .config = {event}};
    struct lineup filled = {.takes_turns = lineup->takes_turns};

    for (size_t i = 0; i < lineup->count; i++)
        append(packer->arena, &filled, lineup->members[i]);
    append(packer->arena, &filled, (struct member){ARENA_COPY(packer->arena, &filler, 1), NULL});
    return filled;
}

/*
 * A trial beside an idle sibling has all four counters, so two fillers stand in for the half that
 * the sibling will take away. The driver itself halves them for a lineup that has such an event.
 */
static bool runs_in_half(const struct packer *packer, const struct lineup *lineup)
{
    for (size_t i = 0; i < lineup->count; i++)
        if (perf_halves_counters(packer->order->setting.machine, lineup->members[i].encoding))
            return runs(packer, lineup);

    const struct lineup one_more = with_filler(packer, lineup, PERF_COUNT_HW_BRANCH_MISSES);
    const struct lineup two_more = with_filler(packer, &one_more, PERF_COUNT_HW_BRANCH_MISSES);

    return runs(packer, &two_more);
}

/*
 * Two lineups that ran at once would take the sibling's half too. Only one counter can count
 * reference cycles, so lineups that all have them run one at a time.
 */
static void keep_apart(struct packer *packer)
{
    for (size_t i = 0; i < packer->list.count; i++) {
        const struct lineup filled =
            with_filler(packer, &packer->list.lineups[i], PERF_COUNT_HW_REF_CPU_CYCLES);

        if (runs(packer, &filled))
            packer->list.lineups[i] = filled;
    }
}

static bool fits(const struct packer *packer, const struct lineup *lineup)
{
    return has_right_leader(packer, lineup) &&
           (packer->halved ? runs_in_half(packer, lineup) : runs(packer, lineup));
}

static bool try_to_join(struct packer *packer, size_t index, const struct bundle *newcomers)
{
    if (packer->refusals[index] >= MOST_REFUSALS)
        return false;

    const struct lineup candidate = extend(packer, &packer->list.lineups[index], newcomers);
    const bool joined = fits(packer, &candidate);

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

    fresh.takes_turns = !fits(packer, &fresh);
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
                append(packer->arena, &family, (struct member){.request = other->requests[i]});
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
    for (size_t i = 0; i < packer->list.count; i++)
        packer->list.lineups[i].takes_turns = true;
    if (packer->halved)
        keep_apart(packer);
}

/* Without rights to the whole CPU, the trial counts our own thread, which must be on that CPU. */
static void try_on_cpu(struct packer *packer, void (*trials)(struct packer *packer))
{
    const bool own_thread = packer->order->setting.target->scope == SCOPE_TASK;
    struct cpuset affinity, there = {0};

    packer->trial_site =
        (struct perf_site){.pid = own_thread ? 0 : -1, .cpu = (int)packer->cpu, .pinned = true};
    cpuset_add(&there, packer->cpu);
    affinity_get(0, &affinity);
    if (own_thread && !affinity_set(0, &there))
        packer->trial_site.cpu = -1;
    trials(packer);
    if (own_thread)
        affinity_set(0, &affinity);
}

/* Leaves one lineup, with one copy of the example more than fit. */
static void fill_with_copies(struct packer *packer)
{
    enum {
        MOST_COUNTERS = 64
    };
    struct lineup *const lineup =
        ARENA_PUSH(packer->arena, packer->list.lineups, packer->list.count);

    do
        append(packer->arena, lineup, (struct member){&packer->example->encoding, NULL});
    while (lineup->count <= MOST_COUNTERS && runs(packer, lineup));
}

size_t perf_free_counters(const struct setting *setting, const struct encoding *encoding,
                          uint32_t cpu)
{
    struct packer packer = {setting->arena, &(struct order){.setting = *setting},
                            &(struct request){.encoding = *encoding}, .cpu = cpu};

    try_on_cpu(&packer, fill_with_copies);
    return packer.list.lineups[0].count - 1;
}

struct lineup_list lineups_for_cpu(struct arena *arena, const struct order *order, uint32_t cpu)
{
    const bool for_task = order->setting.target->scope == SCOPE_TASK;
    struct packer packer = {.arena = arena, .order = order, .cpu = cpu};
    struct lineup software = {0};
    struct lineup_list list = {0};

    for (size_t i = 0; i < order->request_count; i++) {
        const struct request *const request = order->requests[i];
        const struct pmu *const pmu = request->encoding.pmus[0];

        if (request->channel.reading_of_cpu[cpu] == NO_READING)
            continue;
        packer.halved |= perf_halves_counters(order->setting.machine, &request->encoding);
        if (pmu->kind == PMU_SOFTWARE)
            append(arena, &software, (struct member){&request->encoding, request});
        else if (pmu->kind == PMU_CORE)
            packer.example = request;
    }
    if (packer.example)
        try_on_cpu(&packer, pack);
    if (!for_task && packer.list.count == 1 && !packer.list.lineups[0].takes_turns) {
        /* One group costs the CPU one interrupt for each read. */
        for (size_t i = 0; i < software.count; i++)
            append(arena, &packer.list.lineups[0], software.members[i]);
        software.count = 0;
    }
    if (for_task && packer.list.count && !software.count)
        append(arena, &software, (struct member){&perf_dummy, NULL});
    if (software.count)
        *ARENA_PUSH(arena, list.lineups, list.count) = software;
    for (size_t i = 0; i < packer.list.count; i++)
        *ARENA_PUSH(arena, list.lineups, list.count) = packer.list.lineups[i];
    /* Going offline dissolves a CPU's groups, which shows only in one that has two members. */
    if (!for_task && list.count && list.lineups[0].count == 1)
        append(arena, &list.lineups[0], (struct member){&perf_dummy, NULL});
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
        struct packer packer = {arena, order, request, cpuset_next(&sites, 0), .list = list};

        if (pmu->kind != PMU_SHARED || !cpuset_count(&sites) || !is_waiting(&packer, request))
            continue;
        perf_shared_site(&order->setting, request, packer.cpu, &packer.trial_site);
        packer.trial_site.pinned = true;
        packer.list = (struct lineup_list){0};
        pack(&packer);
        for (size_t j = 0; j < packer.list.count; j++)
            *ARENA_PUSH(arena, list.lineups, list.count) = packer.list.lineups[j];
    }
    return list;
}
