#include "generic.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "sysfs.h"

struct generic_event {
    char name[32];
    const char *alias;
    uint32_t type;
    uint64_t config;
    const char *description;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE(cache, operation, result)                                                          \
    PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
                         PERF_COUNT_HW_CACHE_RESULT_##result << 16)

static const struct generic_event generic_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Clock cycles while not halted"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "Cache accesses: last level on Intel, L2 on AMD, L1 on Arm"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES),
     "Cache misses: last level on Intel, L2 on AMD, L1 on Arm"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus or crystal clock"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles in which the front end delivered nothing"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles in which the back end accepted nothing"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at the base clock while not halted"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds of a CPU's clock"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Nanoseconds in which the task ran"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Context switches"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves of a task to another CPU"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for I/O"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses the kernel fixed"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions the kernel emulated"},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Context switches to another cgroup"},
};

/* A cache event is named CACHE-OPERATION. Both lists are in the order of the kernel's ABI. */
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const operations[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

/* Before Linux 6.6 a generic event cannot choose among Arm's PMUs, so sysfs names stand in. */
static const struct {
    uint32_t type;
    uint64_t config;
    const char *name;
} arm_events[] = {
    {HARDWARE(CPU_CYCLES), "cpu_cycles"},
    {HARDWARE(CPU_CYCLES), "cycles"}, /* Apple's */
    {HARDWARE(INSTRUCTIONS), "inst_retired"},
    {HARDWARE(INSTRUCTIONS), "instructions"}, /* Apple's */
    {HARDWARE(CACHE_REFERENCES), "l1d_cache"},
    {HARDWARE(CACHE_MISSES), "l1d_cache_refill"},
    {HARDWARE(BRANCH_INSTRUCTIONS), "br_retired"},
    {HARDWARE(BRANCH_INSTRUCTIONS), "pc_write_retired"},
    {HARDWARE(BRANCH_MISSES), "br_mis_pred"},
    {HARDWARE(BUS_CYCLES), "bus_cycles"},
    {HARDWARE(STALLED_CYCLES_FRONTEND), "stall_frontend"},
    {HARDWARE(STALLED_CYCLES_BACKEND), "stall_backend"},
    {CACHE(L1D, READ, ACCESS), "l1d_cache"},
    {CACHE(L1D, READ, MISS), "l1d_cache_refill"},
    {CACHE(L1I, READ, ACCESS), "l1i_cache"},
    {CACHE(L1I, READ, MISS), "l1i_cache_refill"},
    {CACHE(DTLB, READ, ACCESS), "l1d_tlb"},
    {CACHE(DTLB, READ, MISS), "l1d_tlb_refill"},
    {CACHE(ITLB, READ, ACCESS), "l1i_tlb"},
    {CACHE(ITLB, READ, MISS), "l1i_tlb_refill"},
    {CACHE(LL, READ, ACCESS), "ll_cache_rd"},
    {CACHE(LL, READ, MISS), "ll_cache_miss_rd"},
    {CACHE(BPU, READ, ACCESS), "br_pred"},
    {CACHE(BPU, READ, MISS), "br_mis_pred"},
};

/* Software events work even where sysfs is not mounted. */
static const struct pmu software_pmu = {.name = "software", .type = PERF_TYPE_SOFTWARE};

/* Gives the events of generic_events by index, and then the cache events. False at the end. */
static bool generic_at(size_t index, struct generic_event *event)
{
    if (index < COUNT_OF(generic_events)) {
        *event = generic_events[index];
        return true;
    }
    index -= COUNT_OF(generic_events);

    const size_t result = index % 2;
    const size_t operation = index / 2 % COUNT_OF(operations);
    const size_t cache = index / 2 / COUNT_OF(operations);

    if (cache >= COUNT_OF(caches))
        return false;
    *event =
        (struct generic_event){"", NULL, PERF_TYPE_HW_CACHE, cache | operation << 8 | result << 16,
                               "Cache event, if the kernel maps it for this CPU"};
    snprintf(event->name, sizeof(event->name), "%s-%s", caches[cache],
             operations[operation][result]);
    return true;
}

static bool encode_software(const struct query *query, const struct generic_event *event)
{
    const struct pmu *const listed = pmu_find(&query->catalog->pmus, software_pmu.name);
    const struct pmu_unit unit = unit_of_pmu(query->catalog, listed ? listed : &software_pmu);
    struct encoding *const encoding = query_answer(query, &unit);

    encoding->config[0] = event->config;
    if (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK)
        encoding->unit = "ns";
    return true;
}

static bool encode_on_arm(const struct query *query, const struct pmu_unit *core,
                          const struct generic_event *event)
{
    for (size_t i = 0; i < COUNT_OF(arm_events); i++)
        if (arm_events[i].type == event->type && arm_events[i].config == event->config &&
            sysfs_event_find(query, core, arm_events[i].name) == LOOKUP_FOUND)
            return true;
    return error_set(query->error, STATUS_UNMEASURABLE, "%s has no such event", core->name);
}

static bool encode_hardware(const struct query *query, const struct generic_event *event)
{
    const struct machine *const machine = query->catalog->machine;
    struct pmu_unit core;

    if (!unit_require_core(query, &core))
        return false;
    if (machine->vendor == VENDOR_ARM && machine->core_type_count > 1)
        return encode_on_arm(query, &core, event);
    /* Zen 4 and 5 have reference cycles, but only a recent kernel knows their code. */
    if (machine->vendor == VENDOR_AMD && strcmp(event->name, "ref-cycles") == 0 &&
        name_resolve(*query, "CPU_CLK_UNHALTED_REF", false) == LOOKUP_FOUND)
        return true;

    struct encoding *const encoding = query_answer(query, &core);

    encoding->type = event->type;
    encoding->config[0] = event->config;
    /* On Intel's hybrids, the upper half of the config chooses the PMU. */
    if (text_starts_with(core.name, "cpu_"))
        encoding->config[0] |= (uint64_t)core.pmus[0]->type << PERF_PMU_TYPE_SHIFT;
    return true;
}

static enum lookup find_raw(const struct query *query)
{
    const char *const digits = query->name + (text_starts_with(query->name, "r0x") ? 3 : 1);
    const size_t length = strspn(digits, "0123456789abcdefABCDEF");
    struct pmu_unit core;

    if (!length || digits[length])
        return LOOKUP_UNKNOWN;
    if (length > 16)
        return lookup_from(error_set(query->error, STATUS_BAD_INPUT, "it has over 64 bits"));
    if (!unit_require_core(query, &core))
        return LOOKUP_FAILED;
    query_answer(query, &core)->config[0] = strtoull(digits, NULL, 16);
    return LOOKUP_FOUND;
}

static enum lookup find_generic(const struct query *query)
{
    struct generic_event event;
    /* It takes time to spell the cache events' names, which all have a dash. */
    const size_t count = strchr(query->name, '-') ? SIZE_MAX : COUNT_OF(generic_events);

    for (size_t i = 0; i < count && generic_at(i, &event); i++)
        if (strcasecmp(query->name, event.name) == 0 ||
            (event.alias && strcasecmp(query->name, event.alias) == 0))
            return lookup_from(event.type == PERF_TYPE_SOFTWARE ? encode_software(query, &event)
                                                                : encode_hardware(query, &event));
    return *query->name == 'r' ? find_raw(query) : LOOKUP_UNKNOWN;
}

static bool each_generic(const struct query *query, event_visitor *visit, void *context)
{
    struct generic_event event;

    (void)query;
    for (size_t i = 0; generic_at(i, &event); i++)
        visit(
            &(struct event_entry){event.name, event.alias, event.description, .origin = "generic"},
            context);
    return true;
}

const struct name_provider generic_names = {find_generic, each_generic, false};
