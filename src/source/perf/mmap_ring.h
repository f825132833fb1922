/* Reads the records of a sampling event from its perf ring buffer, without a system call. */
#pragma once

#include "percore/source/perf/event.h"

struct mmap_ring {
    int fd;
    struct perf_event_mmap_page *control;
    size_t mapped_bytes;
    uint64_t head, tail; /* the records that are being read */
};

/* A record of an event that samples PERF_SAMPLE_TIME and PERF_SAMPLE_RAW. */
struct tracepoint_record {
    struct perf_event_header header;
    uint64_t time_ns; /* In a PERF_RECORD_LOST, this is the event's id. */
    union {
        uint64_t lost;
        struct {
            uint32_t raw_bytes;
            unsigned char raw[252];
        };
    };
};

/*
 * Opens an event for all tasks on a CPU, and maps a buffer whose size in pages is a power of two.
 * On failure nothing stays open, and errno is set.
 */
bool mmap_ring_open(struct mmap_ring *ring, struct perf_event_attr *attr, uint32_t cpu,
                    size_t data_pages);
bool mmap_ring_open_at(struct mmap_ring *ring, struct perf_event_attr *attr,
                       const struct perf_location *location, size_t data_pages);
void mmap_ring_close(const struct mmap_ring *ring);

/* These do the same for an event that another has opened, and will close. */
bool mmap_ring_map(struct mmap_ring *ring, int fd, size_t data_pages);
void mmap_ring_unmap(const struct mmap_ring *ring);

/* Begins to read the records that the kernel has written so far. */
void mmap_ring_begin(struct mmap_ring *ring);

/*
 * Copies the next record, which starts with a perf_event_header. A record longer than `bytes` is
 * cut. After the last record, it gives their space back to the kernel and returns false.
 */
bool mmap_ring_next(struct mmap_ring *ring, void *record, size_t bytes);
