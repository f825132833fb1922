#include "record.h"

#include <string.h>
#include <sys/param.h>

enum {
    ID_WORDS = 2, /* the fields of RECORD_SAMPLE_TYPE */
    VALUES_HEAD_WORDS = sizeof(struct perf_values) / sizeof(uint64_t),
};

static struct task_id id_in(const uint64_t *word)
{
    struct task_id id;

    memcpy(&id, word, sizeof(id));
    return id;
}

static bool decode_sample(const uint64_t *rest, size_t word_count, struct record *record,
                          struct perf_values *room)
{
    if (word_count <= 1) {
        record->kind = word_count ? RECORD_LEAVING : RECORD_TICK;
        return true;
    }

    const uint64_t count = rest[0]; /* Each value is followed by its event's id. */

    if (word_count < VALUES_HEAD_WORDS || !count || count > (word_count - VALUES_HEAD_WORDS) / 2)
        return false;

    const uint64_t *const pairs = rest + VALUES_HEAD_WORDS;

    record->kind = RECORD_COUNTS;
    record->event_id = pairs[2 * count - 1];
    record->cgroup_id = word_count > VALUES_HEAD_WORDS + 2 * count ? pairs[2 * count] : 0;
    record->values = room;
    if (room)
        memcpy(room, rest, sizeof(*room));
    for (size_t i = 0; room && i < count; i++)
        room->values[i] = pairs[2 * i];
    return true;
}

static bool decode_body(const struct perf_event_header *header, const uint64_t *body,
                        size_t word_count, struct record *record)
{
    switch (header->type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record->kind =
            header->misc & PERF_RECORD_MISC_SWITCH_OUT ? RECORD_SWITCH_OUT : RECORD_SWITCH_IN;
        record->was_preempted = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        record->has_subject = word_count > 0;
        record->subject = id_in(body);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        /* One word has the pids of the task and its parent, and the next their tids. */
        record->kind = header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
        record->subject = (struct task_id){id_in(&body[0]).pid, id_in(&body[1]).pid};
        return word_count >= 2;
    case PERF_RECORD_COMM:
        if (word_count < 2)
            return false;
        record->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
        record->subject = id_in(body);
        memcpy(record->name, &body[1], MIN((word_count - 1) * sizeof(*body), TASK_NAME_BYTES - 1));
        return true;
    case PERF_RECORD_LOST:
        record->kind = RECORD_LOST;
        return true;
    default:
        return true;
    }
}

bool record_decode(const uint64_t *words, struct record *record, struct perf_values *room)
{
    struct perf_event_header header;

    memcpy(&header, words, sizeof(header));
    *record = (struct record){0};
    if (header.size < (1 + ID_WORDS) * sizeof(*words))
        return false;

    const size_t word_count = header.size / sizeof(*words) - 1;
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    const uint64_t *const body = words + 1;
    const uint64_t *const ids = is_sample ? body : body + word_count - ID_WORDS;

    record->running = id_in(&ids[0]);
    record->time_ns = ids[1];
    if (is_sample)
        return decode_sample(body + ID_WORDS, word_count - ID_WORDS, record, room);
    return decode_body(&header, body, word_count - ID_WORDS, record);
}
