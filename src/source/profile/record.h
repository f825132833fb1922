/* Decodes the records that the kernel writes for sampled events, and for the mappings they need. */
#pragma once

#include "percore/source/perf/event.h"
#include "percore/symbols/lookup/symbols.h"

#define PROFILE_SAMPLE_TYPE                                                         \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
     PERF_SAMPLE_PERIOD)

enum {
    PROFILE_SAMPLE_BYTES = 48,
    PROFILE_RECORD_LIMIT_BYTES = 4352, /* A mapping's path has up to PATH_MAX. */
};

enum profile_record_kind {
    PROFILE_IGNORED,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_FORK, /* of a process, and not of a thread */
    PROFILE_EXEC,
    PROFILE_KERNEL_CODE,
    PROFILE_THROTTLE, /* Sampling was paused, or goes on again. */
    PROFILE_LOSS,
};

enum code_mode {
    CODE_USER,
    CODE_KERNEL,
    CODE_GUEST, /* or a hypervisor */
};

struct profile_record {
    uint64_t time_ns;
    uint64_t event_id;
    uint64_t address, period;
    const struct mapping *mapping;
    enum profile_record_kind kind;
    enum code_mode mode;
    int32_t pid;
    union {
        int32_t tid, parent;
    };

    /* The reader of the rings adds these. */
    uint32_t cpu, counter;
    bool is_out_of_mode; /* The clock sees all modes, and a counter's interrupt may come late. */
    size_t serial;       /* It orders records of the same time. */
};

/* Decodes as many bytes as the header states. A record that is too short counts as a loss. */
struct profile_record profile_record_decode(struct arena *arena, const uint64_t *words);
