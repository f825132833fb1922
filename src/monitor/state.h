/* The monitor's state, which its parts share. */
#pragma once

#include "percore/collector/sampler.h"
#include "percore/monitor/monitor.h"

enum {
    PERIODS_HELD = 8, /* by the ring, between wakings, so that a slow reader loses no sample */
};

struct monitor {
    struct arena arena;
    struct monitor_settings settings;
    struct saved_process_state saved_state;
    const struct machine *machine;
    struct catalog *catalog;

    struct target target;
    const char *warning; /* what is missing, and what would fix it; or NULL */
    struct cpu_list measured;
    bool cpus_named; /* so CPUs that appear are not added */
    bool has_changed_cpus;
    struct cpuset pinned;
    struct cpu_list pin_order;
    struct cpuset sampler_cpus; /* empty unless named */

    struct workload *command, *attached;
    int signal_fd;
    sigset_t ending_signals;
    bool has_handlers;
    int ending_signal;
    enum status status; /* of the measuring itself, once it has ended */

    struct planner *planner;
    struct bound_group *groups; /* the extra one first, then those of the settings */
    bool has_extra;
    struct bound_group *extras; /* each that has been bound so far */
    size_t extra_count;
    size_t turn;
    struct schema **turn_schemas;   /* by group, so that a long run makes no new ones */
    struct bound_group evidence[2]; /* by whether it is watchful; bound when first needed */
    struct plan *plan;
    struct ring *ring;
    struct sampler *sampler; /* NULL before the start and after the end */
    uint64_t interval_ns;
    struct recorder *recorder; /* NULL without one, and once it has ended */
    struct recorder_progress recorded;

    struct cpuset online; /* at the last look, if CPUs are watched */
    uint64_t retry_ns;    /* when an incomplete plan is next opened anew; or 0 */
    uint32_t retry_count;
    uint64_t repack_ns, repack_pause_ns;
};

/* ---- target.c: what is measured, and where ---- */

/* Checks the CPUs, process and cgroup of the settings, and forks the command. */
bool target_prepare(struct monitor *monitor, struct error *error);

/* Finds the widest scope and mode that are allowed, and the CPUs that follow from them. */
bool target_choose_scope(struct monitor *monitor, struct error *error);

/* Decides whether a task gets counters on each CPU, or one set that follows it. */
void target_choose_counters(struct monitor *monitor);

const char *target_describe(struct monitor *monitor);
struct cpuset target_default_cpus(const struct monitor *monitor);
/* Those to which a task may move from the measured ones, and is still counted. */
struct cpuset target_followed_cpus(const struct monitor *monitor);
bool target_check_measured(const struct monitor *monitor, const struct cpu_list *cpus,
                           struct error *error);

/* ---- cgroup.c ---- */

/* The target's path is a directory, or a cgroup's name as /proc/PID/cgroup gives it. */
bool cgroup_open(struct target *target, struct error *error);
/* Whether the cgroup has been removed, and the target is now a new one of the same name. */
bool cgroup_reopen(struct target *target);
void cgroup_close(const struct target *target);

/* ---- replan.c: schemas and plans ---- */

bool plans_open_first(struct monitor *monitor, struct error *error);

/* Whether work is lost if a CPU comes, so that plans_update() must not wait for a sample. */
bool plans_need_cpu_polling(const struct monitor *monitor);

/* Acts on the sampler's sampler_events, on CPUs that it watches, and on a retry that has come due.
 */
void plans_update(struct monitor *monitor, uint32_t sampler_events);

/* The caller has changed the monitor; if no plan can be made of that, the change is undone. */
bool plans_apply_change(struct monitor *monitor, const struct monitor *before, struct error *error);

/* ---- review.c: what is to be said of a run that has ended ---- */

/* Notes CPUs that have columns though they are not the measured ones. */
void check_cpus(const struct monitor *monitor);

/* Notes if the counters missed most of a command's CPU time. */
void check_cpu_time(const struct monitor *monitor);

/* Fails, with a note, if a named group gave nothing for the reason that was foreseen. */
enum status check_groups(const struct monitor *monitor);

/* ---- affinity.c ---- */

/* Our threads keep off the measured CPUs, or failing that off the pinned and the isolated ones. */
void avoid_measured_cpus(struct monitor *monitor);

/* ---- recording.c; these do nothing without a recording ---- */

/* Also makes the settings' ring large enough, and its waking frequent enough. */
bool recording_prepare(struct monitor *monitor, struct error *error);
void recording_follow(struct monitor *monitor);
void recording_end(struct monitor *monitor);

/* ---- deadline.c: a signal ends percore even if its output is stuck ---- */

/* Armed while the caller has the main thread. */
void deadline_arm(struct monitor *monitor);
void deadline_disarm(const struct monitor *monitor);

/* The process tree that gets the signal too; 0 for none. */
void deadline_set_command(pid_t pid);
