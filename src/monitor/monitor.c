#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/metric/findings/findings.h"
#include "state.h"

enum {
    POLL_PERIOD_MS = 20, /* between looks at whether a process or cgroup ended, or a CPU came */
};

/* Under nohup, a hang-up stays ignored. */
static int take_signals(struct monitor *monitor)
{
    const struct saved_process_state *const saved_state = &monitor->saved_state;
    static const int taken[] = {SIGINT, SIGTERM, SIGQUIT, SIGCHLD, SIGHUP};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (taken[i] != SIGHUP || !sigismember(&saved_state->ignored_signals, SIGHUP))
            sigaddset(&set, taken[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    monitor->ending_signals = set;
    sigdelset(&monitor->ending_signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and says why */
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool prepare(struct monitor *monitor, struct error *error)
{
    const rlim_t most_files = monitor->saved_state.open_files.rlim_max;

    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most_files, most_files});
    monitor->signal_fd = take_signals(monitor);
    if (monitor->signal_fd < 0)
        return error_set(error, STATUS_UNMEASURABLE, "cannot watch for signals: %m");
    monitor->machine = machine_read(&monitor->arena, NULL, error);
    if (!monitor->machine)
        return false;
    monitor->catalog = catalog_new(monitor->machine, monitor->settings.events_dir);
    if (!target_prepare(monitor, error) || !target_choose_scope(monitor, error))
        return false;
    target_choose_counters(monitor);
    return plans_open_first(monitor, error) && recording_prepare(monitor, error);
}

struct monitor *monitor_open(const struct monitor_settings *settings, struct error *error)
{
    struct monitor *const monitor = must_have(calloc(1, sizeof(*monitor)));

    monitor->settings = *settings;
    monitor->interval_ns = settings->interval_ns;
    monitor->saved_state = settings->saved_state ? *settings->saved_state : process_state_save();

    const bool prepared = prepare(monitor, error);

    monitor->ring = ring_new(monitor->settings.ring_bytes);
    if (!settings->without_findings && !settings->findings_for_later)
        ring_set_findings(monitor->ring, findings_log_new(FINDINGS_AS_THEY_COME));
    if (!prepared) {
        monitor_close(monitor);
        return NULL;
    }
    deadline_set_command(monitor->command ? workload_pid(monitor->command) : 0);
    deadline_arm(monitor);
    return monitor;
}

/* Whoever follows the samples must see them before the ring forgets them. */
static uint64_t wake_period_ns(const struct monitor *monitor)
{
    const struct monitor_settings *const settings = &monitor->settings;
    const uint64_t samples = settings->ring_bytes / PERIODS_HELD /
                             ((monitor->plan->schema->reading_count + 1) * sizeof(struct reading));
    const bool is_followed = settings->every_sample || monitor_history(monitor)->findings;

    if (!is_followed || settings->wake_period_ns / settings->interval_ns < samples)
        return settings->wake_period_ns;
    return samples * settings->interval_ns;
}

bool monitor_start(struct monitor *monitor, struct error *error)
{
    const struct sampler_timing timing = {monitor->interval_ns, monitor->settings.duration_ns,
                                          wake_period_ns(monitor), EVIDENCE_PERIOD_NS};
    struct timespec now;

    if (monitor->warning)
        note("%s.", monitor->warning);
    deadline_disarm(monitor);
    clock_gettime(CLOCK_REALTIME, &now);
    monitor->plan->schema->start_unix_s =
        (double)now.tv_sec + seconds_from_ns((uint64_t)now.tv_nsec);
    monitor->sampler = sampler_start(monitor->plan, monitor->ring, &timing, error);
    monitor->target.held = false;

    const bool started =
        monitor->sampler && (!monitor->command || workload_release(monitor->command, error));

    (started ? recording_follow : recording_end)(monitor);
    deadline_arm(monitor);
    return started;
}

/* Passes signals on to the command. Returns whether one of them asks us to end. */
static bool relay_signals(struct monitor *monitor)
{
    struct signalfd_siginfo received;
    bool ending = false;

    while (read(monitor->signal_fd, &received, sizeof(received)) == sizeof(received)) {
        const int number = (int)received.ssi_signo;
        /* The terminal sends its keys to the whole process group. */
        const bool has_it = received.ssi_code == SI_KERNEL && number != SIGHUP &&
                            monitor->settings.command_io != WORKLOAD_IO_SPOOL;

        if (number == SIGCHLD)
            continue;
        ending = true;
        monitor->ending_signal = number;
        if (monitor->command && !has_it)
            workload_signal(monitor->command, number);
    }
    return ending;
}

static bool command_is_done(const struct monitor *monitor)
{
    return monitor->command && workload_has_ended(monitor->command) &&
           !(monitor->settings.wait_all && workload_has_survivors(monitor->command));
}

/* A negative timeout is none. */
static int sooner_ms(int timeout_ms, int other_ms)
{
    return timeout_ms < 0 ? other_ms : MIN(timeout_ms, other_ms);
}

static int poll_timeout_ms(const struct monitor *monitor, int timeout_ms)
{
    if (monitor->attached || monitor->target.cgroup_path || plans_need_cpu_polling(monitor))
        timeout_ms = sooner_ms(timeout_ms, POLL_PERIOD_MS);
    if (!monitor->retry_ns)
        return timeout_ms;

    const uint64_t now_ns = clock_now_ns();

    return sooner_ms(timeout_ms, (int)((MAX(monitor->retry_ns, now_ns) - now_ns) / NS_PER_MS) + 1);
}

static void follow_samples(struct monitor *monitor)
{
    findings_follow(monitor_history(monitor));
    recording_follow(monitor);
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
        [SIGNALS] = {monitor->signal_fd, POLLIN, 0},
        [INPUT] = {fd, POLLIN, 0},
    };

    poll(fds, COUNT_OF(fds), poll_timeout_ms(monitor, timeout_ms));

    const uint32_t sampler_events = fds[SAMPLER].revents ? sampler_take_news(monitor->sampler) : 0;
    const bool signalled =
        fds[SIGNALS].revents && (relay_signals(monitor) || command_is_done(monitor));

    if (signalled || (sampler_events & SAMPLER_FINISHED) ||
        (monitor->attached && workload_has_ended(monitor->attached))) {
        monitor_stop(monitor);
        return MONITOR_SAMPLE | MONITOR_ENDED;
    }
    plans_update(monitor, sampler_events);
    if (sampler_events & SAMPLER_SAMPLED)
        follow_samples(monitor);
    return (sampler_events & SAMPLER_SAMPLED ? MONITOR_SAMPLE : 0U) |
           (fds[INPUT].revents & POLLIN ? MONITOR_INPUT : 0U) |
           (fds[INPUT].revents & ~POLLIN ? MONITOR_HANGUP : 0U);
}

uint32_t monitor_wait(struct monitor *monitor, int fd, int timeout_ms)
{
    deadline_disarm(monitor);

    const uint32_t events = await_event(monitor, fd, timeout_ms);

    deadline_arm(monitor);
    return events;
}

void monitor_stop(struct monitor *monitor)
{
    if (monitor->sampler) {
        const struct sampler_record record = sampler_stop(monitor->sampler);

        if (record.missed && monitor->settings.every_sample && !monitor->recorder) /* it tells */
            note("missed %ju of %ju samples; their counts are in the longer intervals that follow",
                 (uintmax_t)record.missed, (uintmax_t)(record.taken + record.missed));
        follow_samples(monitor);
        check_cpus(monitor);
        check_cpu_time(monitor);
        monitor->status = check_groups(monitor);
    }
    monitor->sampler = NULL;
    recording_end(monitor);
}

int monitor_finish(struct monitor *monitor)
{
    deadline_disarm(monitor);
    monitor_stop(monitor);
    while (monitor_command_runs(monitor)) {
        poll(&(struct pollfd){monitor->signal_fd, POLLIN, 0}, 1, -1);
        relay_signals(monitor);
    }

    const int status = monitor->command ? workload_wait(monitor->command) : STATUS_OK;

    return status ?: (int)monitor->status;
}

int monitor_ending_signal(struct monitor *monitor)
{
    deadline_disarm(monitor);
    relay_signals(monitor);
    return monitor->ending_signal;
}

void monitor_close(struct monitor *monitor)
{
    deadline_disarm(monitor);
    monitor_stop(monitor);
    workload_free(monitor->command);
    workload_free(monitor->attached);
    plan_close(monitor->plan);
    planner_free(monitor->planner);
    findings_log_free(monitor_history(monitor)->findings);
    ring_free(monitor->ring);
    if (monitor->catalog)
        catalog_free(monitor->catalog);
    cgroup_close(&monitor->target);
    if (monitor->signal_fd >= 0)
        close(monitor->signal_fd);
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

uint64_t monitor_interval_ns(const struct monitor *monitor)
{
    return monitor->interval_ns;
}

void monitor_set_interval(struct monitor *monitor, uint64_t interval_ns)
{
    monitor->interval_ns = interval_ns;
    if (monitor->sampler)
        sampler_set_interval(monitor->sampler, interval_ns);
}
