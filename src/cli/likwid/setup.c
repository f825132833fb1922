#include "setup.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/catalog/catalog.h"
#include "percore/catalog/likwid/groups.h"
#include "percore/collector/sampler.h"
#include "percore/machine/expression.h"

#define CLOCK_WINDOW_NS (20 * NS_PER_MS)

/* Adds Intel's fixed counters to an event string that lacks them, as LIKWID does. */
static bool add_fixed_counters(struct arena *arena, const struct machine *machine,
                               struct group *group, struct error *error)
{
    static const char *const fixed[] = {"INSTR_RETIRED_ANY:FIXC0", "CPU_CLK_UNHALTED_CORE:FIXC1",
                                        "CPU_CLK_UNHALTED_REF:FIXC2", "TOPDOWN_SLOTS:FIXC3"};
    const char *const pmu = machine->core_types[0].pmu;
    const bool has_slots = pmu && sysfs_exists(PMU_DIRECTORY "/%s/events/slots", pmu);

    for (size_t i = 0; machine->vendor == VENDOR_INTEL && i < COUNT_OF(fixed) - !has_slots; i++)
        if (!group_find_event(group, strchr(fixed[i], ':') + 1) &&
            !group_add_counters(arena, group, fixed[i], error))
            return false;
    return true;
}

static struct group *read_event_string(struct arena *arena, const struct machine *machine,
                                       const char *text, struct error *error)
{
    struct group *const group =
        ARENA_COPY(arena, (&(struct group){.name = "Custom", .summary = "", .help = ""}), 1);

    return group_add_counters(arena, group, text, error) &&
                   add_fixed_counters(arena, machine, group, error)
               ? group
               : NULL;
}

const struct group *likwid_find_group(struct arena *arena, const struct machine *machine,
                                      const char *text, struct error *error)
{
    const char *const path = strchr(text, '/') ? NULL : catalog_likwid_group_path(arena, text);

    if (!path && !strpbrk(text, "/:"))
        return catalog_find_group(arena, text, error);

    struct group *const group = path ? catalog_load_by_name(arena, path, error)
                                : strchr(text, '/')
                                    ? group_load(arena, text, error)
                                    : read_event_string(arena, machine, text, error);

    if (group) {
        group_make_lenient(arena, group);
        group_skip_missing_boxes(arena, group);
    }
    return group;
}

/* Puts "N:" before bare numbers, which within a cpuset LIKWID takes as indexes into its CPUs. */
static const char *make_lists_logical(struct arena *arena, const char *text)
{
    const char *logical = NULL;

    for (char *rest = arena_strdup(arena, text); rest;) {
        const char *const part = text_trim(strsep(&rest, "@"));

        logical =
            text_join(arena, logical, "@",
                      isdigit((unsigned char)*part) ? arena_printf(arena, "N:%s", part) : part);
    }
    return logical;
}

static size_t cut_to_openmp_threads(size_t count)
{
    uint64_t threads;

    if (!number_parse(getenv("OMP_NUM_THREADS") ?: "", &threads) || !threads || threads >= count)
        return count;
    note("OMP_NUM_THREADS is %ju, so only that many of the %zu CPUs are used", (uintmax_t)threads,
         count);
    return threads;
}

/* Allows only the CPUs that we were started on, as LIKWID does. MPI launchers place ranks so. */
static const struct machine *narrow_to_affinity(struct arena *arena, const struct machine *machine)
{
    struct machine *const narrow = ARENA_COPY(arena, machine, 1);
    struct cpuset affinity;

    if (!sysroot_is_set() && affinity_get(0, &affinity))
        narrow->allowed = cpuset_intersection(&machine->allowed, &affinity);
    return narrow;
}

const char *likwid_choose_cpus(const struct likwid_options *options, const struct machine *whole,
                               struct error *error)
{
    struct arena *const arena = options->common.arena;
    const struct machine *const machine = narrow_to_affinity(arena, whole);
    const char *text = options->cpus ?: cpuset_format(arena, &machine->allowed);
    const char *plain = NULL;
    struct cpu_list list;

    if (options->cpus && !cpuset_equal(&machine->allowed, &machine->online))
        text = make_lists_logical(arena, text);
    if (!cpu_expression_parse(arena, machine, text, &list, error)) {
        error_prefix(error, options->pins ? "-C: " : "-c: ");
        return NULL;
    }
    if (options->pins && options->common.operands[0])
        list.count = cut_to_openmp_threads(list.count);
    for (size_t i = 0; i < list.count; i++)
        plain = text_join(arena, plain, ",", arena_printf(arena, "%u", list.cpus[i]));
    return plain;
}

/* Samples a plan for a short time, and returns its first metric on its first CPU. */
static double sample_briefly(struct arena *arena, struct plan *plan)
{
    static const struct target untracked;
    struct ring *const ring = ring_new(0);
    struct error error;
    struct sampler *const sampler =
        sampler_start(plan, ring, tracking_new(&untracked, NULL),
                      &(struct sampler_timing){.interval_ns = NS_PER_S}, &error);
    struct likwid_totals totals = likwid_totals_new(arena, plan->schema, plan->schema->groups, 1);
    struct snapshot first = {0}, last = {0};

    if (sampler) {
        usleep(CLOCK_WINDOW_NS / NS_PER_US);
        sampler_stop(sampler);
        ring_history(ring)->at(ring_history(ring), 0, &first);
        ring_history(ring)->at(ring_history(ring), HISTORY_LATEST, &last);
        likwid_totals_add(&totals, &first, &last);
    }
    snapshot_free(&first);
    snapshot_free(&last);
    ring_free(ring);
    return likwid_metric(&totals, 0, 0);
}

/* Measures the nominal clock before the run, since the banner precedes the program's output. */
static double measure_clock_hz(const struct machine *machine)
{
    struct arena arena = {0};
    struct error error;
    const struct target target = {.scope = SCOPE_SYSTEM, .mode = MODE_ALL, .cgroup_fd = -1};
    uint32_t cpu = cpuset_next(&machine->online, 0);
    struct catalog *const catalog = catalog_new(machine, NULL);
    struct planner *const planner =
        planner_new(catalog, machine, &target, &(struct cpu_list){&cpu, 1});
    struct group *const group = group_custom(&arena);
    struct bound_group bound;
    struct plan *plan = NULL;

    if (group_add_metric(&arena, group, "clock=1/inverseClock", &error) &&
        planner_bind(planner, group, &bound, &error))
        plan = plan_open(
            planner,
            planner_make_schema(planner, &(struct schema){.groups = &bound, .group_count = 1}),
            &machine->online, NULL, &error);

    const double clock_hz = plan ? sample_briefly(&arena, plan) : NAN;

    plan_close(plan);
    planner_free(planner);
    catalog_free(catalog);
    arena_free(&arena);
    return clock_hz;
}

struct likwid_output likwid_describe_cpu(const struct machine *machine)
{
    const struct likwid_cpu *const cpu = likwid_cpu_of(machine);

    return (struct likwid_output){
        .stream = stdout,
        .cpu_name = machine->name,
        .cpu_type = cpu ? cpu->title : "unknown to LIKWID",
        .clock_hz = measure_clock_hz(machine),
    };
}
