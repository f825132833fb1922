#include "mmap_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool mmap_ring_map(struct mmap_ring *ring, int fd, size_t data_pages)
{
    ring->fd = fd;
    ring->head = ring->tail = 0;
    ring->mapped_bytes = (1 + data_pages) * (size_t)getpagesize();
    ring->control = mmap(NULL, ring->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return ring->control != MAP_FAILED;
}

void mmap_ring_unmap(const struct mmap_ring *ring)
{
    munmap(ring->control, ring->mapped_bytes);
}

bool mmap_ring_open_at(struct mmap_ring *ring, struct perf_event_attr *attr,
                       const struct perf_location *location, size_t data_pages)
{
    const int fd = perf_open_attr(attr, location, -1);

    if (fd < 0 || mmap_ring_map(ring, fd, data_pages))
        return fd >= 0;
    close(fd);
    return false;
}

bool mmap_ring_open(struct mmap_ring *ring, struct perf_event_attr *attr, uint32_t cpu,
                    size_t data_pages)
{
    return mmap_ring_open_at(ring, attr, &(struct perf_location){.pid = -1, .cpu = (int)cpu},
                             data_pages);
}

void mmap_ring_close(const struct mmap_ring *ring)
{
    mmap_ring_unmap(ring);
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
    const size_t own_bytes = ((const struct perf_event_header *)(data + start))->size;
    const size_t copied = MIN(bytes, MAX(own_bytes, sizeof(struct perf_event_header)));
    const size_t first = MIN(copied, ring->control->data_size - start);

    memcpy(mempcpy(record, data + start, first), data, copied - first);
    ring->tail += own_bytes;
    return true;
}
