#include "record.h"

#include <string.h>
#include <sys/sysmacros.h>

/* PERF_RECORD_KSYMBOL, which the headers before Linux 5.1 lack */
#define RECORD_KSYMBOL 17

struct ids {
    int32_t pid, tid;
};

struct sample_body {
    uint64_t event_id, address;
    struct ids ids;
    uint64_t time_ns, period;
};

/* Every other record ends with this. */
struct trailer {
    struct ids ids;
    uint64_t time_ns, event_id;
};

struct mapping_body {
    struct ids ids;
    uint64_t start, bytes, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
};

struct fork_body {
    int32_t pid, parent;
};

static struct profile_record decode_sample(const struct perf_event_header *header)
{
    const int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct sample_body body;

    memcpy(&body, header + 1, sizeof(body));
    return (struct profile_record){body.time_ns,
                                   body.event_id,
                                   body.address,
                                   body.period,
                                   .kind = PROFILE_SAMPLE,
                                   .mode = mode == PERF_RECORD_MISC_USER     ? CODE_USER
                                           : mode == PERF_RECORD_MISC_KERNEL ? CODE_KERNEL
                                                                             : CODE_GUEST,
                                   .pid = body.ids.pid,
                                   .tid = body.ids.tid};
}

/*
 * percore asks for no build id. Many kernels would then set its flag in the records of other
 * profilers too, whose inode stays an inode. For the same reason, the flag is ignored here.
 */
static void decode_mapping(struct arena *arena, const char *bytes, size_t length,
                           struct profile_record *record)
{
    struct mapping_body body;

    memcpy(&body, bytes, sizeof(body));

    const char *const path = bytes + sizeof(body);
    const struct mapping mapping = {body.start,
                                    body.bytes,
                                    body.file_offset,
                                    makedev(body.major, body.minor),
                                    body.inode,
                                    body.generation,
                                    arena_strndup(arena, path, length - sizeof(body)),
                                    record->time_ns};

    record->kind = PROFILE_MAPPING;
    record->pid = body.ids.pid;
    record->mapping = ARENA_COPY(arena, &mapping, 1);
}

static size_t least_bytes(uint32_t type)
{
    if (type == PERF_RECORD_SAMPLE)
        return sizeof(struct sample_body);
    return sizeof(struct trailer) +
           (type == PERF_RECORD_MMAP2 ? sizeof(struct mapping_body) : sizeof(struct fork_body));
}

struct profile_record profile_record_decode(struct arena *arena, const uint64_t *words)
{
    const struct perf_event_header *const header = (const void *)words;
    const char *const bytes = (const char *)(header + 1);
    struct trailer trailer;
    struct fork_body ids;

    if (header->size < sizeof(*header) + least_bytes(header->type) ||
        header->size > PROFILE_RECORD_LIMIT_BYTES)
        return (struct profile_record){.kind = PROFILE_LOSS};
    if (header->type == PERF_RECORD_SAMPLE)
        return decode_sample(header);

    const size_t length = header->size - sizeof(*header) - sizeof(trailer);

    memcpy(&trailer, bytes + length, sizeof(trailer));
    memcpy(&ids, bytes, sizeof(ids));

    struct profile_record record = {trailer.time_ns, trailer.event_id, .pid = ids.pid,
                                    .parent = ids.parent};

    switch (header->type) {
    case PERF_RECORD_MMAP2:
        decode_mapping(arena, bytes, length, &record);
        break;
    case PERF_RECORD_FORK:
        record.kind = ids.pid != ids.parent ? PROFILE_FORK : PROFILE_IGNORED;
        break;
    case PERF_RECORD_COMM:
        record.kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? PROFILE_EXEC : PROFILE_IGNORED;
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        record.kind = PROFILE_THROTTLE;
        break;
    case PERF_RECORD_LOST:
        record.kind = PROFILE_LOSS;
        break;
    case RECORD_KSYMBOL:
        record.kind = PROFILE_KERNEL_CODE;
        break;
    default:
        break;
    }
    return record;
}
