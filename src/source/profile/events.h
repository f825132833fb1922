/* The sampled events of each CPU, and the ring into which they write. */
#pragma once

#include "attributes.h"
#include "source/perf/mmap_ring.h"
#include "weights.h"

/* One event on one CPU. For a task it has a descriptor for each thread that existed then. */
struct sampled_event {
    uint32_t counter; /* KEY_TIME_NS, SIDE_BAND, or that of a channel */
    int *fds;
    size_t fd_count;
    uint64_t first_id, last_id;
    enum mode mode;     /* in which its samples count */
    bool is_user_only;  /* It takes no sample in the kernel. */
    bool is_leaving;    /* The plan has dropped it, so it is closed when the interval ends. */
    bool was_throttled; /* in this interval */
    uint64_t enabled_clock_ns;  /* It is UINT64_MAX if the command's exec enables it. */
    uint64_t count, running_ns; /* at the last read */
    struct sample_ledger ledger;
};

struct sampled_cpu {
    struct mmap_ring ring;
    bool has_ring, has_lost_records;
    uint64_t online_stamp;
    struct sampled_event *events;
    size_t event_count;
};

/* Set the first three fields, and zero the rest. */
struct sampled_events {
    const struct target *target;
    uint32_t frequency_hz;
    int epoll_fd; /* Each ring is added to it. */
    struct sampled_cpu *cpus;
    uint32_t cpu_count;
};

/*
 * Opens what a plan needs and is not open yet, and marks the rest as leaving. A channel that cannot
 * be sampled is left out. It fails without a ring, the side band or the clock.
 */
bool sampled_events_follow(struct sampled_events *all, const struct tracker_context *context,
                           struct error *error);

void sampled_events_close(struct sampled_events *all);
void sampled_cpu_close_leaving(struct sampled_cpu *cpu);

/* Returns NULL if no event of the CPU has the id. */
struct sampled_event *sampled_cpu_find(const struct sampled_cpu *cpu, uint64_t id);

/* Updates `count` and `running_ns`. */
void sampled_event_read(struct sampled_event *event);
