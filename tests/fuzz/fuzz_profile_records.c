/* Takes the bytes as the records of a ring of samples, and follows them to a breakdown. */
#include <string.h>

#include "fuzzing.h"
#include "percore/base/heap.h"
#include "source/profile/profile.h"

/* No process has such an id, and no file such a path, so nothing of this machine is read. */
static struct profile_record made_harmless(struct arena *arena, struct profile_record record)
{
    record.pid = INT32_MAX - (record.pid & 3);
    record.tid = INT32_MAX - (record.tid & 3);
    record.mode = record.mode == CODE_KERNEL ? CODE_GUEST : record.mode;
    record.period %= NS_PER_S;
    if (record.mapping) {
        struct mapping *const mapping = ARENA_COPY(arena, record.mapping, 1);

        mapping->path = arena_printf(arena, "/nonexistent/%s", mapping->path);
        record.mapping = mapping;
    }
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile *const profile = profile_new((struct profile_settings){.keeps_threads = true});
    struct profile_batch batch = {
        .until_ns = UINT64_MAX / 2, {0, 1}, &(struct sample_weights){.factor = 1, size % 2}, 1, 1};
    struct perf_event_header header;

    for (; size >= sizeof(header); data += header.size, size -= header.size) {
        memcpy(&header, data, sizeof(header));
        if (header.size < sizeof(header) || header.size > size)
            break;

        uint64_t *const words = must_have(malloc(header.size));

        *HEAP_PUSH(batch.records, batch.record_count) = made_harmless(
            &batch.arena, profile_record_decode(&batch.arena, memcpy(words, data, header.size)));
        free(words);
    }
    breakdown_sum_free(profile_take(profile, &batch));
    profile_batch_free(&batch);
    profile_free(profile);
    return 0;
}
