/* Each CPU's ring, and the events that write into it. */
#pragma once

#include "accounting/accounting.h"
#include "source/perf/mmap_ring.h"

/* The events that a CPU has only in some modes. Each is opened when it is first needed. */
enum cpu_event {
    EVENT_SWITCHES, /* switch records */
    EVENT_LEAVING,  /* a sample at each switch */
    EVENT_TIMER,
    EVENT_PROBE,   /* one sample, which tells who runs */
    EVENT_COUNTER, /* It counts the switches in a storm. */
    CPU_EVENT_COUNT,
};

struct cpu_ring {
    struct mmap_ring ring; /* Its event reports forks, names and exits. */
    bool is_open;
    uint64_t online_stamp;
    uint64_t full_head; /* Records may be missing after this position; 0 if none are. */
    uint64_t next_ns;   /* the time of the record at the tail */
    int fds[CPU_EVENT_COUNT];
};

struct fd_list {
    int *fds;
    size_t count;
};

struct rings {
    struct cpu_ring *cpus;
    uint32_t cpu_count;
    int epoll_fd; /* It is readable when a ring is filling up. */
    size_t data_pages;
    bool is_cpu_wide;

    /* Without rights to whole CPUs, each of the workload's threads has these for each CPU. */
    struct process_tree workload;
    struct fd_list task_events, switch_events;
    uint64_t closed_ns, retry_ns; /* of the events for switches */
};

bool rings_init(struct rings *rings, uint32_t cpu_count, size_t ring_bytes);
void rings_free(struct rings *rings);

/* Returns the attributes of a software event that can write into a ring. */
struct perf_event_attr rings_attributes(uint64_t config);

/* Opens an event that writes into its CPU's ring, and returns its descriptor or -1. */
int rings_attach(const struct rings *rings, struct perf_event_attr *attr,
                 const struct perf_location *where, int leader_fd);

/* Wakes the tracker when this descriptor becomes readable. */
void rings_watch(const struct rings *rings, int fd);

/* Opens the rings of all these CPUs that have none, with less memory if need be. Sets errno. */
bool rings_open(struct rings *rings, const struct cpuset *cpus);
void rings_close_cpu(struct rings *rings, uint32_t cpu);

/* Without rights to whole CPUs, gives the workload's threads events that their children inherit. */
bool rings_follow_workload(struct rings *rings, const struct target *target);

/* Opens and closes a CPU's events for a mode. Returns the time of the change, or 0 on failure. */
uint64_t rings_set_mode(struct rings *rings, uint32_t cpu, enum cpu_mode mode);

/* Opens or closes one event. Returns whether it is open. */
bool rings_set_event(struct rings *rings, uint32_t cpu, enum cpu_event event, bool is_wanted);

/* Makes a CPU write a record soon. */
void rings_probe(struct rings *rings, uint32_t cpu);
