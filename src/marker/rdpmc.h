/* Reads a perf group of the calling thread through its mapped pages, without a system call. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum rdpmc_result {
    RDPMC_FAILED, /* The group must be read with read(2). */
    RDPMC_IDLE,   /* It is not on the counters now, so its enabled time is not known. */
    RDPMC_RUNNING,
};

/* Fills in a group's values, as enum marker_group_value orders them. */
enum rdpmc_result percore_rdpmc_read(const struct perf_event_mmap_page *const *pages,
                                     uint32_t page_count, bool is_hybrid, uint64_t *values);

#pragma GCC visibility pop
