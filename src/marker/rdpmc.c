#include "rdpmc.h"

#include "percore/marker/layout.h"

#ifdef __x86_64__

enum {
    FIXED_COUNTER = 1 << 30,
    /* Each core type of Intel's hybrids has at least these. */
    COMMON_GENERAL_COUNTERS = 6,
    COMMON_FIXED_COUNTERS = 3,
};

/* The thread may move just before rdpmc, which would fault if the new core lacked the counter. */
static bool all_cores_have(uint32_t counter)
{
    return counter < COMMON_GENERAL_COUNTERS || counter - FIXED_COUNTER < COMMON_FIXED_COUNTERS;
}

static uint64_t read_counter(uint32_t counter, uint16_t width_bits)
{
    const unsigned spare_bits = 64U - width_bits;
    uint32_t low, high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter));
    return (uint64_t)((int64_t)(((uint64_t)high << 32 | low) << spare_bits) >> spare_bits);
}

static uint64_t ns_since_update(const volatile struct perf_event_mmap_page *page)
{
    const unsigned __int128 ticks = __builtin_ia32_rdtsc();

    return page->time_offset + (uint64_t)(ticks * page->time_mult >> page->time_shift);
}

/* The kernel changes a page only on the thread's own CPU, so volatile orders the reads enough. */
static enum rdpmc_result read_page(const volatile struct perf_event_mmap_page *page, bool is_hybrid,
                                   uint64_t *count, uint64_t *times)
{
    uint32_t lock, index;

    do {
        lock = page->lock;
        index = page->index;
        *count = (uint64_t)page->offset;
        if (index && (!page->cap_user_rdpmc || !page->cap_user_time ||
                      (is_hybrid && !all_cores_have(index - 1))))
            return RDPMC_FAILED;
        if (index)
            *count += read_counter(index - 1, page->pmc_width);
        if (times) {
            const uint64_t since_ns = index ? ns_since_update(page) : 0;

            times[MARKER_ENABLED_NS] = page->time_enabled + since_ns;
            times[MARKER_RUNNING_NS] = page->time_running + since_ns;
        }
    } while (page->lock != lock);
    return index ? RDPMC_RUNNING : RDPMC_IDLE;
}

enum rdpmc_result percore_rdpmc_read(const struct perf_event_mmap_page *const *pages,
                                     uint32_t page_count, bool is_hybrid, uint64_t *values)
{
    uint64_t *const counts = values + MARKER_FIRST_MEMBER;
    const enum rdpmc_result result = read_page(pages[0], is_hybrid, &counts[0], values);

    for (uint32_t i = 1; i < page_count; i++)
        if (read_page(pages[i], is_hybrid, &counts[i], NULL) == RDPMC_FAILED)
            return RDPMC_FAILED;
    return result;
}

#else

/* Arm forbids user space to read its counters, unless the administrator has allowed that. */
enum rdpmc_result percore_rdpmc_read(const struct perf_event_mmap_page *const *pages,
                                     uint32_t page_count, bool is_hybrid, uint64_t *values)
{
    (void)pages, (void)page_count, (void)is_hybrid, (void)values;
    return RDPMC_FAILED;
}

#endif
