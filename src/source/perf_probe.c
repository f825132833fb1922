/* Learning whether an event can be counted, by trying. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf.h"

/* The PMUs that are not one to a package. */
static const struct {
    const char *prefix;
    enum domain domain;
} pmu_domains[] = {
    {"cstate_core", DOMAIN_CORE},
    {"power_core", DOMAIN_CORE},
    {"cstate_module", DOMAIN_CACHE},
    {"amd_l3", DOMAIN_CACHE},
};

static enum domain domain_of(const struct machine *machine, const struct encoding *encoding)
{
    enum {
        ENERGY_PSYS = 5
    };
    const struct pmu *const pmu = encoding->pmus[0];

    if (pmu->kind != PMU_SHARED)
        return DOMAIN_CPU;
    for (size_t i = 0; i < COUNT_OF(pmu_domains); i++)
        if (text_starts_with(pmu->name, pmu_domains[i].prefix))
            return pmu_domains[i].domain;
    if (cpuset_count(&pmu->cpus) < machine->socket_count ||
        (strcmp(pmu->name, "power") == 0 && encoding->config[0] == ENERGY_PSYS))
        return DOMAIN_MACHINE;
    return DOMAIN_PACKAGE;
}

struct cpuset perf_shared_cpus(const struct setting *setting, const struct request *request,
                               size_t box, uint32_t cpu)
{
    const struct pmu *const pmu = request->encoding.pmus[box];
    const enum domain domain = request->channel.domain;
    struct cpuset sharers = machine_domain_cpus(setting->machine, domain, cpu), mask, chosen = {0};

    sharers = cpuset_intersection(&sharers, &setting->online);
    sysfs_cpuset(&mask, PMU_DIRECTORY "/%s/cpumask", pmu->name); /* hotplug changes it */
    mask = cpuset_intersection(&mask, &sharers);
    /* A package of several dies has a CPU in the mask for each. Their idle times do not add up. */
    if (domain != DOMAIN_MACHINE && request->channel.fold == FOLD_SUM && cpuset_count(&mask))
        return mask;
    cpuset_add(&chosen, cpuset_next(cpuset_count(&mask) ? &mask : &sharers, 0));
    return chosen;
}

static struct verdict try_open(const struct setting *setting, const struct encoding *encoding,
                               const struct perf_site *site)
{
    const enum mode mode = setting->target->mode;

    if (sysroot_is_set())
        return verdict_unsupported(SYSROOT_OPENS_NOTHING);
    if (setting->target->passive && cpuset_has(&setting->measured, (uint32_t)site->cpu))
        return verdict_passive();

    const int leader_fd = encoding->leader ? perf_open(encoding->leader, mode, site, -1) : -1;
    const int fd =
        encoding->leader && leader_fd < 0 ? -1 : perf_open(encoding, mode, site, leader_fd);
    const int cause = errno;

    if (leader_fd >= 0)
        close(leader_fd);
    if (fd < 0)
        return perf_explain(setting, site, cause);
    close(fd);
    return verdict_present;
}

struct verdict perf_check_access(const struct setting *setting)
{
    const struct cpuset usable = cpuset_intersection(&setting->measured, &setting->online);
    const struct perf_site site = perf_target_site(setting->target, cpuset_next(&usable, 0));

    return try_open(setting, &perf_dummy, &site);
}

/* A hypervisor may offer the msr PMU's events, yet read every register as 0. */
static bool msrs_are_real(const struct encoding *msr_event)
{
    enum {
        MPERF_EVENT = 2,
        READS = 8
    };
    const struct perf_site own_thread = {.pid = 0, .cpu = -1};
    struct encoding mperf = *msr_event;
    uint64_t words[PERF_VALUES_BYTES(1) / sizeof(uint64_t)] = {0};
    const uint64_t *const count = &words[COUNT_OF(words) - 1];

    mperf.config[0] = MPERF_EVENT;

    const int fd = perf_open(&mperf, MODE_ALL, &own_thread, -1);

    if (fd < 0)
        return false;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    for (int i = 0; i < READS && !*count && read(fd, words, sizeof(words)) > 0; i++)
        continue;
    close(fd);
    return *count;
}

static void describe(const struct setting *setting, struct request *request)
{
    const struct encoding *const encoding = &request->encoding;
    struct channel *const channel = &request->channel;

    channel->domain = domain_of(setting->machine, encoding);
    channel->scope = encoding->pmus[0]->kind == PMU_SHARED ? SCOPE_SYSTEM : setting->target->scope;
    channel->scale = encoding->scale * (request->quantity ? request->quantity->scale : 1);
    if (!request->quantity)
        channel->unit = encoding->unit;
    if (encoding->snapshot) {
        channel->level = true;
        channel->fold = FOLD_MEAN;
    }
}

struct verdict perf_probe(const struct setting *setting, struct request *request, uint32_t cpu)
{
    const struct encoding *const encoding = &request->encoding;
    const struct pmu *const pmu = encoding->pmus[0];
    struct perf_site site = perf_target_site(setting->target, cpu);

    describe(setting, request);
    if (pmu->kind == PMU_SHARED) {
        const struct cpuset cpus = perf_shared_cpus(setting, request, 0, cpu);
        const struct cpuset interrupted = cpuset_intersection(&pmu->cpus, &setting->measured);

        site = (struct perf_site){.pid = -1, .cpu = (int)cpuset_next(&cpus, 0)};
        if (setting->target->passive && cpuset_count(&interrupted))
            return verdict_passive();
    }
    if (encoding->has_mode && encoding->mode != MODE_ALL && !perf_tells_modes_apart(encoding))
        return verdict_denied("it cannot be counted in one mode alone; leave out :u and :k");

    const struct verdict verdict = try_open(setting, encoding, &site);

    if (!verdict.absence && request->quantity && request->quantity->code == NEEDS_REAL_MSRS &&
        !msrs_are_real(encoding))
        return verdict_unsupported("the hypervisor does not pass its register on");
    return verdict;
}
