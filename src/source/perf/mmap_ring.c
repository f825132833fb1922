#include "mmap_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/source/perf/event.h"

bool mmap_ring_open(struct mmap_ring *ring, struct perf_event_attr *attr, uint32_t cpu,
                    size_t data_pages)
{
    ring->fd = perf_open_attr(attr, &(struct perf_location){.pid = -1, .cpu = (int)cpu}, -1);
    if (ring->fd < 0)
        return false;
    ring->mapped_bytes = (1 + data_pages) * (size_t)getpagesize();
    ring->control = mmap(NULL, ring->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->control == MAP_FAILED)
        close(ring->fd);
    return ring->control != MAP_FAILED;
}

void mmap_ring_close(const struct mmap_ring *ring)
{
    munmap(ring->control, ring->mapped_bytes);
    close(ring->fd);
}

void mmap_ring_begin(struct mmap_ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    ring->tail = ring->control->data_tail;
}

bool mmap_ring_next(struct mmap_ring *ring, void *record, size_t bytes)
{
    if (ring->tail >= ring->head) {
        __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
        return false;
    }

    /* A record may wrap around the buffer's end. */
    const unsigned char *const data = (unsigned char *)ring->control + ring->control->data_offset;
    const size_t start = ring->tail % ring->control->data_size;
    const size_t first = MIN(bytes, ring->control->data_size - start);

    memcpy(mempcpy(record, data + start, first), data, bytes - first);
    ring->tail += ((const struct perf_event_header *)record)->size;
    return true;
}
