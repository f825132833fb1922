/*
 * The memory that percore shares with the marker library: a header, and then the records. percore
 * fills in the header before the command starts. Each record is written by one thread alone.
 *
 * A program may hold an older library, so any change here needs a new MARKER_VERSION.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Its value is "PID FD INODE". The memory is that descriptor, inherited or in percore's process. */
#define MARKER_VARIABLE "PERCORE_MARKERS"
#define MARKER_NO_CPU (-1)

enum {
    MARKER_VERSION = 1,
    MARKER_NAME_BYTES = 256,
    MARKER_TASK_NAME_BYTES = 16,
    MARKER_REGION_LIMIT = 4096, /* the names in one thread */
    MARKER_RECORD_LIMIT = 1 << 16,
    MARKER_LANE_LIMIT = 4096,
    MARKER_SET_LIMIT = 64,
    MARKER_GROUP_LIMIT = 128,      /* in a set */
    MARKER_VALUE_LIMIT = 512,      /* in a set */
    MARKER_RECORD_ALIGNMENT = 128, /* Threads then share no pair of cache lines. */
};

/* The values of a reading, and the totals of a record. Those of the perf groups follow. */
enum marker_value {
    MARKER_CALLS,
    MARKER_UNBEGUN_ENDS,
    MARKER_ELAPSED_NS,
    MARKER_CPU_TIME_NS,
    MARKER_FIRST_GROUP,
};

/* The values of a perf group lie as read(2) gives them, but for the first. */
enum marker_group_value {
    MARKER_OPEN_NS, /* the thread's CPU time while the group was open */
    MARKER_ENABLED_NS,
    MARKER_RUNNING_NS,
    MARKER_FIRST_MEMBER,
};

/* The fields of perf_event_attr that tell one event from another. */
struct marker_event {
    uint64_t config[3];
    uint32_t type;
    uint8_t excludes_user, excludes_kernel, excludes_hypervisor, excludes_guest;
};

struct marker_group {
    uint32_t first_value, member_count;
    /* An uncore group counts on `cpu`, and is read by the threads that start on `reader_cpu`. */
    int32_t cpu, reader_cpu;
    uint32_t is_pinned;
};

/* One value's part in an event of LIKWID_MARKER_GET. */
struct marker_term {
    uint32_t event, value;
    uint32_t scaling_group; /* the first value of its group, if that is multiplexed; else 0 */
    double weight;
};

/* What each thread counts at one time. */
struct marker_set {
    uint32_t group_count, value_count, term_count, event_count;
    uint32_t has_pages; /* The mapped page of each event tells its count, with rdpmc. */
    struct marker_group groups[MARKER_GROUP_LIMIT];
    struct marker_event events[MARKER_VALUE_LIMIT]; /* by value */
    struct marker_term terms[MARKER_VALUE_LIMIT];
};

/* The numbers are unlikely ones, so that a stray write does not pass for a record. */
enum marker_state {
    MARKER_FREE,
    MARKER_CLAIMED = 0x6d726b31, /* Its thread is filling it in. */
    MARKER_LIVE,
    MARKER_RETIRED,   /* It will not change again, so percore frees it after reading it. */
    MARKER_DISCARDED, /* percore frees it without reading it. */
};

struct marker_thread {
    uint64_t pid_namespace; /* its inode; 0 if it is not known */
    int32_t pid, tid;
    uint32_t serial; /* No two threads of a run have the same. */
    uint32_t lane;   /* Threads that live at the same time have different lanes. */
    char name[MARKER_TASK_NAME_BYTES], command[MARKER_TASK_NAME_BYTES];
};

/* The totals of the calls of one region that one thread has ended on one CPU, with one set. */
struct marker_record {
    _Atomic uint32_t state;
    _Atomic uint32_t sequence; /* It is odd while the totals change. */
    _Atomic uint32_t is_open;
    uint32_t is_whole_thread; /* It is no region, but all that the thread's counters have seen. */
    uint32_t set;
    int32_t cpu;
    _Atomic int32_t begin_cpu;    /* of the last call; only a hybrid machine needs it */
    _Atomic uint64_t last_end_ns; /* by CLOCK_MONOTONIC */
    struct marker_thread thread;
    char name[MARKER_NAME_BYTES];
    _Atomic uint64_t totals[];
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the padding parts two cache lines. */
struct marker_header {
    /* These two stay in their places in every version. */
    uint32_t version;
    _Atomic uint32_t refused_version; /* that of a library which cannot use this layout */

    uint32_t value_room;     /* the totals that each record has room for */
    uint32_t is_read_at_end; /* percore wants only the sums of the whole run. */
    uint32_t has_turns;      /* The program chooses among the sets, with LIKWID_MARKER_SWITCH. */
    uint32_t is_virtual, is_hybrid;
    _Atomic uint32_t set_count, present_set;

    /* The library writes the rest. The lines above are read at every call, so it starts a line. */
    _Alignas(MARKER_RECORD_ALIGNMENT) _Atomic uint32_t next_record; /* Those below are taken. */
    _Atomic uint32_t record_count; /* Those above have never been used. */
    _Atomic uint32_t claim_count;  /* how often a record has been taken */
    _Atomic uint32_t last_serial;
    _Atomic uint32_t uncounted_threads;
    _Atomic int32_t counter_errno; /* why the last of those has no counters */
    _Atomic uint64_t dropped_calls;
    _Atomic uint64_t
        lanes[MARKER_LANE_LIMIT]; /* each owner's pid, above its tid; 0 if it is free */

    struct marker_set sets[MARKER_SET_LIMIT];
};

static inline size_t marker_record_bytes(uint32_t value_room)
{
    const size_t bytes = sizeof(struct marker_record) + value_room * sizeof(uint64_t);

    return (bytes + MARKER_RECORD_ALIGNMENT - 1) / MARKER_RECORD_ALIGNMENT *
           MARKER_RECORD_ALIGNMENT;
}

static inline size_t marker_memory_bytes(uint32_t value_room)
{
    return sizeof(struct marker_header) + MARKER_RECORD_LIMIT * marker_record_bytes(value_room);
}

static inline struct marker_record *marker_record_at(struct marker_header *header,
                                                     uint32_t value_room, uint32_t index)
{
    return (struct marker_record *)((char *)(header + 1) + index * marker_record_bytes(value_room));
}
