/* Decodes the records that the kernel writes into a CPU's ring. */
#pragma once

#include "percore/source/perf/event.h"

/* Every event of a ring has these, so that all records end alike. */
#define RECORD_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
/*
 * Linux 6.12 gives all samples of one switch the id of the event that came first. So a group's
 * sampler, which is its last member, is known by the id among the values. A sample that only tells
 * of a switch has one more field than a timer's.
 */
#define RECORD_READ_FORMAT (PERF_VALUES_FORMAT | PERF_FORMAT_ID)
#define RECORD_LEAVING_MARK PERF_SAMPLE_CPU

enum {
    TASK_NAME_BYTES = 64, /* Only kernel threads have names of more than 15 bytes. */
    REAPED_ID = -1,       /* The kernel gives this id to a task at the end of its exit. */
};

enum record_kind {
    RECORD_OTHER,
    RECORD_SWITCH_OUT,
    RECORD_SWITCH_IN,
    RECORD_FORK,
    RECORD_RENAME,
    RECORD_EXEC,
    RECORD_EXIT,
    RECORD_LOST,
    RECORD_COUNTS,  /* a perf group's values */
    RECORD_LEAVING, /* a context switch that names only the outgoing thread */
    RECORD_TICK,
};

struct task_id {
    int32_t pid, tid;
};

struct record {
    enum record_kind kind;
    uint64_t time_ns, event_id;
    struct task_id running; /* as the record was written */
    struct task_id subject; /* the new, renamed or ended task, or the other one of a switch */
    bool has_subject, was_preempted;
    char name[TASK_NAME_BYTES];
    const struct perf_values *values;
    uint64_t cgroup_id; /* of the running task; 0 if the sample lacks it */
};

/*
 * Decodes as many words as the header states. Returns false if they are too few for their type. A
 * group's values go to `room`, which is as large as the record. If it is NULL, they are skipped.
 */
bool record_decode(const uint64_t *words, struct record *record, struct perf_values *room);
