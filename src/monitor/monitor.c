#include "percore/monitor/monitor.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cgroup.h"
#include "checks.h"
#include "markers.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/catalog/metrics/group.h"
#include "percore/catalog/top_down/tree.h"
#include "percore/metric/findings/findings.h"
#include "plans.h"
#include "recording.h"
#include "target.h"

/* Findings need the breakdowns of single steps, which the log soon replaces with their sums. */
#define FINDINGS_WAKE_PERIOD_NS (4 * NS_PER_S)

enum {
    /* The time between checks for an ended process, a new cgroup or CPU, or a late breakdown. */
    POLL_PERIOD_MS = 20,
    /* Breakdowns get this share of the memory that the snapshots get. */
    BREAKDOWN_RING_SHARE = 4,
    LEAST_BREAKDOWN_BYTES = 1 << 20,
};

static void warn_of_shallow_tree(struct monitor *monitor, const struct group *tree)
{
    const uint32_t depth = tree_depth(tree), level = monitor->settings.level;
    const char *const hint = level > MIN(depth, 2) ? catalog_top_down_hint(monitor->catalog) : NULL;

    if (hint)
        monitor->warning =
            arena_printf(&monitor->arena, "Only the built-in nodes are counted: %s", hint);
    else if (depth < level && monitor->machine->core_types[0].pmu)
        monitor->warning = arena_printf(&monitor->arena, "This CPU's tree ends at level %u", depth);
}

/* The top-down tree and the vendor's metrics depend on the machine, which only now is known. */
static bool complete_groups(struct monitor *monitor, struct error *error)
{
    struct monitor_settings *const settings = &monitor->settings;
    const struct group **const given = settings->groups;
    const size_t given_count = settings->group_count;

    settings->groups = NULL;
    settings->group_count = 0;
    for (size_t i = 0; i < given_count; i++) {
        const struct group *const group =
            catalog_fit_group(monitor->catalog, given[i], settings->level, error);

        if (!group)
            return false;
        if (group != given[i])
            warn_of_shallow_tree(monitor, group);
        *ARENA_PUSH(&monitor->arena, settings->groups, settings->group_count) = group;
    }
    if (!settings->metric_names.count)
        return true;

    const struct group *const metrics =
        catalog_vendor_metrics(&monitor->arena, monitor->catalog, settings->metric_names, error);

    return metrics && group_list_add(&monitor->arena, &settings->groups, &settings->group_count,
                                     metrics, error);
}

static bool prepare(struct monitor *monitor, struct error *error)
{
    const rlim_t most_files = monitor->saved_state.open_files.rlim_max;

    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most_files, most_files});
    monitor->signals.has_screen = monitor->settings.command_io == WORKLOAD_IO_SCROLLBACK;
    if (!signals_open(&monitor->signals, &monitor->saved_state.ignored_signals, error))
        return false;
    monitor->machine = machine_read(&monitor->arena, NULL, error);
    if (!monitor->machine)
        return false;
    monitor->catalog = catalog_new(monitor->machine, monitor->settings.events_dir);
    if (!complete_groups(monitor, error) || !target_prepare(monitor, error) ||
        !target_choose_scope(monitor, error))
        return false;
    target_choose_counters(monitor);
    return plans_open_first(monitor, error) && recording_prepare(monitor, error);
}

struct monitor *monitor_open(const struct monitor_settings *settings, struct error *error)
{
    struct monitor *const monitor = must_have(calloc(1, sizeof(*monitor)));

    monitor->settings = *settings;
    monitor->saved_state = settings->saved_state ? *settings->saved_state : process_state_save();

    const bool prepared = prepare(monitor, error);

    monitor->ring = ring_new(monitor->settings.ring_bytes);
    monitor->breakdowns = breakdown_log_new(
        MAX(monitor->settings.ring_bytes / BREAKDOWN_RING_SHARE, LEAST_BREAKDOWN_BYTES));
    ring_set_breakdowns(monitor->ring, breakdown_log_store(monitor->breakdowns));
    if (!settings->without_findings && !settings->findings_for_later)
        ring_set_findings(monitor->ring, findings_log_new(FINDINGS_LIVE));
    if (!prepared) {
        monitor_close(monitor);
        return NULL;
    }
    signals_arm_watchdog(&monitor->signals);
    return monitor;
}

/* Shortens the wake period if a reader of every sample would otherwise lose some from the ring. */
static uint64_t wake_period_ns(const struct monitor *monitor)
{
    const struct monitor_settings *const settings = &monitor->settings;
    const uint64_t samples = settings->ring_bytes / RING_WAKE_PERIODS /
                             ((monitor->plan->schema->reading_count + 1) * sizeof(struct reading));
    const bool is_followed = settings->every_sample || monitor_history(monitor)->findings;
    const uint64_t wanted_ns = monitor_history(monitor)->findings
                                   ? MIN(settings->wake_period_ns, FINDINGS_WAKE_PERIOD_NS)
                                   : settings->wake_period_ns;

    if (!is_followed || wanted_ns / settings->interval_ns < samples)
        return wanted_ns;
    return samples * settings->interval_ns;
}

/* A breakdown that the user has named never falls back. That of cgroups only adds to the tasks. */
static bool check_tracking(const struct monitor *monitor, struct error *error)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (kind != BREAKDOWN_CGROUPS && monitor->settings.tracking[kind] == TRACKING_NAMED &&
            !check_tracked(monitor, kind, error))
            return false;
    return true;
}

bool monitor_start(struct monitor *monitor, struct error *error)
{
    const struct sampler_timing timing = {monitor->settings.interval_ns,
                                          monitor->settings.duration_ns, wake_period_ns(monitor),
                                          EVIDENCE_PERIOD_NS};
    struct timespec now;

    if (monitor->warning)
        note("%s.", monitor->warning);
    signals_disarm_watchdog(&monitor->signals);
    clock_gettime(CLOCK_REALTIME, &now);
    monitor->plan->schema->start_unix_s =
        (double)now.tv_sec + seconds_from_ns((uint64_t)now.tv_nsec);
    monitor->tracking = tracking_new(&monitor->target, monitor->breakdowns);
    monitor->sampler =
        sampler_start(monitor->plan, monitor->ring, monitor->tracking, &timing, error);
    monitor->target.held = false;

    const bool started = monitor->sampler && check_tracking(monitor, error) &&
                         (!monitor->command || workload_release(monitor->command, error));

    if (started)
        recording_follow(monitor);
    else
        recording_end(monitor);
    signals_arm_watchdog(&monitor->signals);
    return started;
}

static bool command_is_done(const struct monitor *monitor)
{
    return monitor->command && workload_has_ended(monitor->command) &&
           !(monitor->settings.wait_all && workload_has_survivors(monitor->command));
}

/* A negative timeout means no limit. */
static int sooner_ms(int timeout_ms, int other_ms)
{
    return timeout_ms < 0 ? other_ms : MIN(timeout_ms, other_ms);
}

static int poll_timeout_ms(const struct monitor *monitor, int timeout_ms)
{
    if (monitor->attached || monitor->target.cgroup_path || monitor->holds_sample ||
        plans_need_cpu_polling(monitor))
        timeout_ms = sooner_ms(timeout_ms, POLL_PERIOD_MS);
    if (!monitor->retry_ns)
        return timeout_ms;

    const uint64_t now_ns = clock_now_ns();

    return sooner_ms(timeout_ms, (int)((MAX(monitor->retry_ns, now_ns) - now_ns) / NS_PER_MS) + 1);
}

static void follow_samples(struct monitor *monitor)
{
    findings_log_update(monitor_history(monitor));
    recording_follow(monitor);
}

/*
 * Returns whether there are samples to follow. A step's findings are judged only once, so a sample
 * waits for late breakdowns that would name the culprits, but only until the sampler's next news.
 */
static bool release_sample(struct monitor *monitor, bool is_new)
{
    const bool was_held = monitor->holds_sample;

    monitor->holds_sample = is_new != was_held && tracking_is_behind(monitor->tracking);
    return (is_new || was_held) && !monitor->holds_sample;
}

static uint32_t await_event(struct monitor *monitor, int fd, int timeout_ms)
{
    enum {
        SAMPLER,
        SIGNALS,
        INPUT
    };

    if (!monitor->sampler)
        return MONITOR_ENDED;

    struct pollfd fds[] = {
        [SAMPLER] = {sampler_fd(monitor->sampler), POLLIN, 0},
        [SIGNALS] = {monitor->signals.fd, POLLIN, 0},
        [INPUT] = {fd, POLLIN, 0},
    };

    poll(fds, COUNT_OF(fds), poll_timeout_ms(monitor, timeout_ms));

    const uint32_t sampler_events = fds[SAMPLER].revents ? sampler_take_flags(monitor->sampler) : 0;
    const bool signalled =
        fds[SIGNALS].revents && (signals_relay(&monitor->signals) || command_is_done(monitor));

    if (signalled || (sampler_events & SAMPLER_FINISHED) ||
        (monitor->attached && workload_has_ended(monitor->attached))) {
        monitor_stop(monitor);
        return MONITOR_SAMPLE | MONITOR_ENDED;
    }
    plans_update(monitor, sampler_events);

    const bool has_sample = release_sample(monitor, sampler_events & SAMPLER_SAMPLED);

    if (has_sample)
        follow_samples(monitor);
    return (has_sample ? MONITOR_SAMPLE : 0U) | (fds[INPUT].revents & POLLIN ? MONITOR_INPUT : 0U) |
           (fds[INPUT].revents & ~POLLIN ? MONITOR_HANGUP : 0U);
}

uint32_t monitor_wait(struct monitor *monitor, int fd, int timeout_ms)
{
    signals_disarm_watchdog(&monitor->signals);

    const uint32_t events = await_event(monitor, fd, timeout_ms);

    signals_arm_watchdog(&monitor->signals);
    return events;
}

void monitor_stop(struct monitor *monitor)
{
    if (monitor->sampler) {
        const struct sampler_counts record = sampler_stop(monitor->sampler);

        /* A recording reports its missed samples itself. */
        if (record.missed && monitor->settings.every_sample && !monitor->recorder)
            note("missed %ju of %ju samples; their counts are in the longer intervals that follow",
                 (uintmax_t)record.missed, (uintmax_t)(record.taken + record.missed));
        follow_samples(monitor);
        markers_note_losses(monitor);
        monitor->status = check_ended_run(monitor);
    }
    monitor->sampler = NULL;
    recording_end(monitor);
}

int monitor_finish(struct monitor *monitor)
{
    signals_disarm_watchdog(&monitor->signals);
    monitor_stop(monitor);
    while (monitor_command_runs(monitor)) {
        poll(&(struct pollfd){monitor->signals.fd, POLLIN, 0}, 1, -1);
        signals_relay(&monitor->signals);
    }

    const int status = monitor->command ? workload_wait(monitor->command) : STATUS_OK;

    return status ?: (int)monitor->status;
}

int monitor_ending_signal(struct monitor *monitor)
{
    return signals_check(&monitor->signals);
}

void monitor_close(struct monitor *monitor)
{
    signals_disarm_watchdog(&monitor->signals);
    monitor_stop(monitor);
    workload_free(monitor->command);
    workload_free(monitor->attached);
    plan_close(monitor->plan);
    planner_free(monitor->planner);
    findings_log_free(monitor_history(monitor)->findings);
    ring_free(monitor->ring);
    breakdown_log_free(monitor->breakdowns);
    catalog_free(monitor->catalog);
    cgroup_close(&monitor->target);
    region_memory_free(monitor->target.regions);
    if (monitor->signals.fd >= 0)
        close(monitor->signals.fd);
    arena_free(&monitor->arena);
    free(monitor);
}

const struct history *monitor_history(const struct monitor *monitor)
{
    return ring_history(monitor->ring);
}

const struct schema *monitor_schema(const struct monitor *monitor)
{
    return monitor->plan->schema;
}

struct catalog *monitor_catalog(const struct monitor *monitor)
{
    return monitor->catalog;
}

struct workload *monitor_workload(const struct monitor *monitor)
{
    return monitor->attached ?: monitor->command;
}

struct workload *monitor_command(const struct monitor *monitor)
{
    return monitor->command;
}

bool monitor_command_runs(const struct monitor *monitor)
{
    return monitor->command && !workload_has_ended(monitor->command);
}

const struct bound_group *monitor_group(const struct monitor *monitor, size_t index)
{
    return &monitor->groups[1 + index];
}

const struct recorder_progress *monitor_recorded(const struct monitor *monitor)
{
    return monitor->recorder ? recorder_progress(monitor->recorder) : &monitor->recorded;
}

uint64_t monitor_interval_ns(const struct monitor *monitor)
{
    return monitor->settings.interval_ns;
}

void monitor_set_interval(struct monitor *monitor, uint64_t interval_ns)
{
    monitor->settings.interval_ns = interval_ns;
    if (monitor->sampler)
        sampler_set_interval(monitor->sampler, interval_ns);
}
