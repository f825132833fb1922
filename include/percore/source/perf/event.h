/* Opens one perf event. */
#pragma once

#include <linux/perf_event.h>

#include "percore/source/source.h"

/* Where an event counts. */
struct perf_location {
    pid_t pid;  /* a thread, 0 for ours, -1 for all; or a cgroup's descriptor */
    int cpu;    /* -1 for any */
    size_t box; /* an index into the encoding's PMUs */
    bool cgroup, inherit, on_exec, pinned;
    bool reports_exits; /* A thread that inherited the event reports its own count as it ends. */
};

/* What a read of a group's leader returns. */
struct perf_values {
    uint64_t count, enabled_ns, running_ns;
    uint64_t values[];
};

#define PERF_VALUES_FORMAT \
    (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define PERF_VALUES_BYTES(count) (sizeof(struct perf_values) + (count) * sizeof(uint64_t))

/* PERF_COUNT_SW_DUMMY counts nothing. It gives a group its times, or a second member. */
extern const struct encoding perf_dummy;

/* Returns the location of the run's target on a CPU. For a task, that is its first thread. */
struct perf_location perf_target_location(const struct target *target, uint32_t cpu);

/* Lists the threads of a task target. Before a command's exec, only its first will survive. */
struct pid_list perf_target_threads(struct arena *arena, const struct target *target);
bool perf_has_new_thread(const struct pid_list *now, const struct pid_list *before);

/* Returns whether the event can be counted in user or kernel mode alone. */
bool perf_tells_modes_apart(const struct encoding *encoding);

/*
 * Returns an event that opens if and only if this one does. Opening and closing a software event
 * each patch the kernel's code, which interrupts every CPU, so a probe uses the dummy event.
 */
struct encoding perf_stand_in(const struct encoding *encoding, enum mode run_mode);

/* Returns whether the event is cpu-clock or task-clock. */
bool perf_is_clock(const struct encoding *encoding);

/* Returns whether both events are opened with the same code, in the same mode. */
bool perf_same_event(const struct encoding *a, const struct encoding *b, enum mode run_mode);

struct perf_event_attr perf_attributes(const struct encoding *encoding, enum mode run_mode,
                                       const struct perf_location *location, bool leads);

/* Calls perf_event_open. `leader_fd` is -1 for a group's leader. */
int perf_open_attr(struct perf_event_attr *attr, const struct perf_location *location,
                   int leader_fd);

/* Opens a counting event. A leader opens disabled. */
int perf_open(const struct encoding *encoding, enum mode run_mode,
              const struct perf_location *location, int leader_fd);

/* Whether a new descriptor that is not for counting leaves enough for that. Else it sets errno. */
bool perf_may_keep(int fd);
