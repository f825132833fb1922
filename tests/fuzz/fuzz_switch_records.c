/* Takes the bytes as the records of two CPUs' rings, and follows them to a breakdown. */
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "source/switches/accounting/schedule.h"

enum {
    CPU_COUNT = 2,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct target target = {.scope = SCOPE_SYSTEM};
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
    struct perf_event_header header;
    struct accounting accounting;

    accounting_init(&accounting, &target, CPU_COUNT);
    accounting.is_cpu_wide = size / sizeof(header) % 2;
    for (size_t i = 0; i < CPU_COUNT; i++)
        schedule_change_mode(&accounting.cpus[i], (enum cpu_mode)(CPU_EXACT + (size + i) % 3 * i),
                             1);
    for (; size >= sizeof(header); data += header.size, size -= header.size) {
        struct record record;

        memcpy(&header, data, sizeof(header));
        if (header.size < sizeof(header) || header.size > size)
            break;

        uint64_t *const words = must_have(malloc(header.size));
        struct perf_values *const values = must_have(malloc(header.size));

        if (record_decode(memcpy(words, data, header.size), &record, values))
            schedule_follow(&accounting, &accounting.cpus[header.misc % CPU_COUNT], &record);
        free(words);
        free(values);
        if (header.type == PERF_RECORD_THROTTLE) {
            accounting_flush(&accounting, sum);
            accounting_sweep(&accounting, record.time_ns);
        }
    }
    accounting_flush(&accounting, sum);
    accounting_free(&accounting);
    breakdown_sum_free(sum);
    return 0;
}
