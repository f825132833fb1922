#include "records.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    READ_ATTEMPTS = 100,
    PID_BITS = 22,
    FEWEST_REUSED = 256, /* Fewer free records are not worth a search by the program's threads. */
    COUNTS_PER_NS = 1 << 10, /* No event comes as often. */
};

/* One pass over the records. */
struct pass {
    struct record_reader *reader;
    uint32_t cpu_limit;
    uint64_t age_ns;        /* No time in a record can be longer. */
    uint64_t pid_namespace; /* ours, if the pass looks for ended processes; else 0 */
    pid_t living_pid;
};

/* The texts of a key, which the command cannot change any more. */
struct record_names {
    struct marker_thread thread;
    char region[MARKER_NAME_BYTES + sizeof("-4294967295")];
};

uint32_t record_reader_used(const struct record_reader *reader)
{
    const uint32_t count = reader->memory->header->record_count;

    return MIN(count, MARKER_RECORD_LIMIT);
}

uint32_t record_reader_claimed(const struct record_reader *reader)
{
    return reader->memory->header->claim_count - reader->claim_count;
}

/*
 * A thread that was killed or preempted within an update leaves the sequence odd. Then the totals
 * are taken as they are, since each only grows and the rest comes with the next read.
 */
static void copy_totals(const struct marker_record *record, uint32_t count, uint64_t *totals)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        const uint32_t sequence = record->sequence;

        for (uint32_t i = 0; i < count; i++)
            totals[i] = record->totals[i];
        if (sequence % 2 == 0 && sequence == record->sequence)
            return;
    }
}

static bool is_sound(const struct pass *pass, const uint64_t *totals, const uint64_t *taken,
                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        /* A unit of energy can be very small, so a count of the uncore has no such bound. */
        const uint64_t most = i < MARKER_FIRST_GROUP ? pass->age_ns
                              : pass->reader->memory->settings.as_likwid
                                  ? INT64_MAX
                                  : pass->age_ns * COUNTS_PER_NS;

        if (totals[i] < taken[i] || totals[i] > most)
            return false;
    }
    return true;
}

static uint32_t checked_cpu(const struct pass *pass, int32_t cpu)
{
    return cpu >= 0 && (uint32_t)cpu < pass->cpu_limit ? (uint32_t)cpu : NO_CPU;
}

/* Ids tell in which order tasks started, which the order of their first markers does not. */
static uint32_t serial_of(const struct marker_thread *thread, int32_t id)
{
    return (uint32_t)(thread->pid_namespace << PID_BITS) + (uint32_t)id;
}

static struct key key_of(const struct pass *pass, const struct marker_record *record, uint32_t set,
                         struct record_names *names)
{
    struct marker_thread *const thread = &names->thread;

    memcpy(names->region, record->name, MARKER_NAME_BYTES);
    *thread = record->thread;
    names->region[MARKER_NAME_BYTES - 1] = '\0';
    thread->name[MARKER_TASK_NAME_BYTES - 1] = thread->command[MARKER_TASK_NAME_BYTES - 1] = '\0';
    if (pass->reader->memory->settings.as_likwid)
        sprintf(strchr(names->region, '\0'), "-%u", set);
    return (struct key){
        KEY_THREAD,
        OWNER_WORKLOAD,
        .tid = MAX(thread->tid, 0),
        .pid = MAX(thread->pid, 0),
        .thread_serial = serial_of(thread, thread->tid),
        .process_serial = serial_of(thread, thread->pid),
        .name = thread->name,
        .command = thread->command,
        .cgroup = "",
        .region = names->region,
        .lane = MIN(thread->lane, KEY_LANE_LIMIT - 1),
    };
}

/* Threads that end with their process cannot retire their records. */
static bool has_lost_its_process(struct pass *pass, const struct marker_record *record)
{
    const pid_t pid = record->thread.pid;

    if (!pass->pid_namespace || record->thread.pid_namespace != pass->pid_namespace || pid <= 0 ||
        pid == pass->living_pid)
        return false;
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    pass->living_pid = pid;
    return false;
}

/* Returns false if the record is damaged. */
static bool take_gain(const struct pass *pass, const struct marker_record *record, uint64_t *taken,
                      bool has_ended, record_visitor *visit, void *context)
{
    const uint32_t set = *(const volatile uint32_t *)&record->set;
    const bool is_left_open = has_ended && record->is_open;
    uint64_t values[MARKER_VALUE_LIMIT] = {0};
    struct record_names names;

    if (set >= pass->reader->set_count)
        return false;
    if (!is_left_open && record->totals[MARKER_CALLS] == taken[MARKER_CALLS] &&
        record->totals[MARKER_UNBEGUN_ENDS] == taken[MARKER_UNBEGUN_ENDS])
        return true;
    const uint32_t count = pass->reader->sets[set]->shared.value_count;

    const uint64_t end_ns = record->last_end_ns - pass->reader->start_clock_ns;

    copy_totals(record, count, values);
    if (!is_sound(pass, values, taken, count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        values[i] -= taken[i];
        taken[i] += values[i];
    }
    visit(&(struct record_gain){key_of(pass, record, set, &names), pass->reader->sets[set],
                                checked_cpu(pass, record->cpu),
                                checked_cpu(pass, record->begin_cpu), record->is_whole_thread != 0,
                                is_left_open, values,
                                pass->reader->memory->settings.as_likwid ? end_ns / NS_PER_MS : 0},
          context);
    return true;
}

static void make_room(struct record_reader *reader, uint32_t count)
{
    const size_t record_bytes = reader->memory->value_room * sizeof(*reader->taken);

    if (count <= reader->taken_count)
        return;
    reader->taken = must_have(realloc(reader->taken, count * record_bytes));
    memset((char *)reader->taken + reader->taken_count * record_bytes, 0,
           (count - reader->taken_count) * record_bytes);
    reader->taken_count = count;
}

void record_reader_read(struct record_reader *reader, uint32_t cpu_limit, bool is_last,
                        record_visitor *visit, void *context)
{
    struct region_memory *const memory = reader->memory;
    struct pass pass = {reader, cpu_limit,
                        .age_ns = 2 * (clock_now_ns() - reader->start_clock_ns + NS_PER_S)};
    uint32_t free_count = 0;
    struct stat pid_namespace;

    reader->claim_count = memory->header->claim_count;
    make_room(reader, record_reader_used(reader));
    if (reader->taken_count > FEWEST_REUSED && stat("/proc/self/ns/pid", &pid_namespace) == 0)
        pass.pid_namespace = pid_namespace.st_ino;
    for (uint32_t i = 0; i < reader->taken_count; i++) {
        struct marker_record *const record =
            marker_record_at(memory->header, memory->value_room, i);
        uint64_t *const taken = reader->taken + (size_t)i * memory->value_room;
        const uint32_t state = record->state;
        const bool has_ended = state == MARKER_RETIRED ||
                               (state == MARKER_LIVE && has_lost_its_process(&pass, record));

        if (state == MARKER_LIVE || state == MARKER_RETIRED)
            memory->damaged_count +=
                !take_gain(&pass, record, taken, has_ended || is_last, visit, context);
        else
            memory->damaged_count +=
                state != MARKER_FREE && state != MARKER_CLAIMED && state != MARKER_DISCARDED;
        if (has_ended || state == MARKER_DISCARDED) {
            memset(taken, 0, memory->value_room * sizeof(*taken));
            record->state = MARKER_FREE;
        }
        free_count += has_ended || state == MARKER_DISCARDED || state == MARKER_FREE;
    }
    if (free_count >= MAX(FEWEST_REUSED, reader->taken_count / 8))
        memory->header->next_record = 0;
}

void record_reader_free(struct record_reader *reader)
{
    for (uint32_t i = 0; i < reader->set_count; i++)
        free(reader->sets[i]);
    free(reader->taken);
}
