#include "merge.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

enum {
    LONGEST_RECORD_BYTES = UINT16_MAX + 1,
    /* With less room than this, a ring may have refused a record. */
    LEAST_ROOM_BYTES = 1024,
    EPOLL_BATCH = 64,
};

void merge_init(struct merge *merge, struct rings *rings)
{
    *merge = (struct merge){rings, .heap = must_have(calloc(rings->cpu_count, sizeof(uint32_t))),
                            .wrapped = must_have(malloc(LONGEST_RECORD_BYTES)),
                            .values = must_have(malloc(LONGEST_RECORD_BYTES))};
}

void merge_free(const struct merge *merge)
{
    free(merge->heap);
    free(merge->wrapped);
    free(merge->values);
}

/* The kernel reports a loss only with its next record, which a calm CPU may not write for long. */
static void look_at_head(struct cpu_ring *cpu)
{
    const struct perf_event_mmap_page *const control = cpu->ring.control;
    const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);

    cpu->ring.head = head;
    if (head - control->data_tail > control->data_size - LEAST_ROOM_BYTES)
        cpu->full_head = head;
}

/* Decodes the record at the tail, and returns its size. A full ring ends with a loss of size 0. */
static size_t decode_tail(const struct merge *merge, const struct cpu_ring *cpu,
                          struct record *record, struct perf_values *values)
{
    const struct mmap_ring *const ring = &cpu->ring;
    const unsigned char *const data = (unsigned char *)ring->control + ring->control->data_offset;
    const size_t start = ring->tail & (ring->control->data_size - 1);
    const size_t room = ring->control->data_size - start;
    const uint64_t *words = (const void *)(data + start);

    if (ring->tail == cpu->full_head && cpu->full_head) {
        *record = (struct record){RECORD_LOST, .time_ns = cpu->next_ns};
        return 0;
    }

    const size_t bytes = ((const struct perf_event_header *)words)->size;

    if (bytes > room) {
        memcpy(mempcpy(merge->wrapped, words, room), data, bytes - room);
        words = merge->wrapped;
    }
    if (!record_decode(words, record, values))
        *record = (struct record){RECORD_LOST, .time_ns = cpu->next_ns};
    return MAX(bytes, sizeof(*words));
}

static bool has_record(const struct cpu_ring *cpu)
{
    return cpu->ring.tail < cpu->ring.head || cpu->full_head;
}

/* Finds the time of a ring's oldest record, and returns whether that is to be read. */
static bool is_due(const struct merge *merge, struct cpu_ring *cpu)
{
    struct record record;

    if (!has_record(cpu))
        return false;
    decode_tail(merge, cpu, &record, NULL);
    cpu->next_ns = record.time_ns;
    return cpu->next_ns <= merge->until_ns;
}

static uint64_t time_at(const struct merge *merge, size_t place)
{
    return merge->rings->cpus[merge->heap[place]].next_ns;
}

static void sift_down(const struct merge *merge, size_t place)
{
    for (size_t child; (child = 2 * place + 1) < merge->heap_count; place = child) {
        child += child + 1 < merge->heap_count && time_at(merge, child + 1) < time_at(merge, child);
        if (time_at(merge, place) <= time_at(merge, child))
            return;

        const uint32_t cpu = merge->heap[place];

        merge->heap[place] = merge->heap[child];
        merge->heap[child] = cpu;
    }
}

void merge_begin(struct merge *merge, uint64_t until_ns)
{
    struct epoll_event events[EPOLL_BATCH];

    while (epoll_wait(merge->rings->epoll_fd, events, EPOLL_BATCH, 0) == EPOLL_BATCH)
        continue;
    merge->until_ns = until_ns;
    merge->heap_count = 0;
    for (uint32_t i = 0; i < merge->rings->cpu_count; i++) {
        struct cpu_ring *const cpu = &merge->rings->cpus[i];

        if (!cpu->is_open)
            continue;
        look_at_head(cpu);
        if (is_due(merge, cpu))
            merge->heap[merge->heap_count++] = i;
    }
    for (size_t place = merge->heap_count / 2; place-- > 0;)
        sift_down(merge, place);
}

static void give_space_back(const struct merge *merge)
{
    for (struct cpu_ring *cpu = merge->rings->cpus;
         cpu < merge->rings->cpus + merge->rings->cpu_count; cpu++) {
        if (!cpu->is_open || cpu->ring.tail == cpu->ring.control->data_tail)
            continue;

        const uint64_t read_head = cpu->ring.head, full_head = cpu->full_head;

        look_at_head(cpu);
        if (cpu->ring.head == read_head) /* That it was full is known already. */
            cpu->full_head = full_head;
        __atomic_store_n(&cpu->ring.control->data_tail, cpu->ring.tail, __ATOMIC_RELEASE);
    }
}

bool merge_next(struct merge *merge, uint32_t *cpu, struct record *record)
{
    if (!merge->heap_count) {
        give_space_back(merge);
        return false;
    }
    *cpu = merge->heap[0];

    struct cpu_ring *const ring = &merge->rings->cpus[*cpu];
    const size_t bytes = decode_tail(merge, ring, record, merge->values);

    ring->ring.tail += bytes;
    if (!bytes)
        ring->full_head = 0;
    if (!is_due(merge, ring))
        merge->heap[0] = merge->heap[--merge->heap_count];
    sift_down(merge, 0);
    return true;
}

bool merge_peek(struct merge *merge, uint32_t cpu, struct record *record)
{
    struct cpu_ring *const ring = &merge->rings->cpus[cpu];

    if (!ring->is_open)
        return false;
    look_at_head(ring);
    if (has_record(ring))
        decode_tail(merge, ring, record, NULL);
    return has_record(ring);
}
