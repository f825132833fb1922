/* Random breakdowns go through the log and a recording. A plain array says what must come back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "percore/base/note.h"
#include "percore/snapshot/breakdown_codec.h"
#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/snapshot/ring.h"
#include "percore/store/recording/recorder.h"
#include "percore/store/store.h"
#include "store/recording/frame.h"

enum {
    MOST_SECONDS = 1200,
    THREADS = 12,
    CPUS = 4,
};

struct scene {
    struct store *fixture, *reopened;
    struct snapshot now;
    struct ring *ring;
    struct breakdown_log *log;
    struct recorder *recorder;
    int fd;
    unsigned short seed[3];
    size_t second;
    uint32_t short_lived; /* processes in each second */
    uint32_t commands;    /* in each second, each with one process and a name of its own */
    uint64_t busy_ns;     /* what each of the THREADS runs beyond a random time */
    uint32_t stray_cpu, stray_counter;
    uint64_t truth_ns[MOST_SECONDS + 1][THREADS + 1]; /* running totals; the last is of "cc1" */
};

static int setup(void **state)
{
    struct scene *const scene = *state = must_have(calloc(1, sizeof(*scene)));
    struct error error;
    char path[64];

    notes_hold();
    scene->fixture =
        store_open("tests/data/recordings/version-1.percore", &(struct store_settings){0}, &error);
    snapshot_set_schema(&scene->now, history_schema_at(scene->fixture->runs->history, 0));
    scene->ring = ring_new(1 << 20);
    ring_reserve(scene->ring, scene->now.schema);
    ring_write(scene->ring, &scene->now);
    ring_keep(scene->ring, &scene->now);
    scene->fd = memfd_create("recording", MFD_CLOEXEC);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", scene->fd);
    scene->recorder = recorder_open(path, true, &error);
    return 0;
}

static int teardown(void **state)
{
    struct scene *const scene = *state;

    if (scene->recorder)
        recorder_close(scene->recorder);
    if (scene->reopened)
        store_close(scene->reopened);
    if (scene->log)
        breakdown_log_free(scene->log);
    ring_free(scene->ring);
    snapshot_free(&scene->now);
    store_close(scene->fixture);
    close(scene->fd);
    free(scene);
    return 0;
}

static void start_log(struct scene *scene, size_t budget_bytes)
{
    scene->log = breakdown_log_new(budget_bytes);
    ring_set_breakdowns(scene->ring, breakdown_log_store(scene->log));
}

static void run_task(struct scene *scene, struct breakdown_sum *sum, uint32_t serial)
{
    const bool is_lone = serial >= THREADS && serial < THREADS + scene->commands;
    char lone_name[16];
    const char *const name = serial < THREADS ? "daemon" : is_lone ? lone_name : "cc1";
    const struct key key = {KEY_THREAD,
                            .tid = (int32_t)serial,
                            .pid = (int32_t)serial,
                            .thread_serial = serial,
                            .process_serial = serial,
                            .name = name,
                            .command = name,
                            .cgroup = "/a"};
    const uint64_t time_ns =
        (serial < THREADS ? scene->busy_ns : 0) + 1000 + (uint64_t)nrand48(scene->seed) % 100000;
    const struct key_count counts[] = {
        {KEY_TIME_NS, 0, time_ns, .covered = time_ns},
        {scene->stray_counter ?: KEY_FIRST_CHANNEL, 0, 3 * time_ns, .covered = time_ns}};

    snprintf(lone_name, sizeof(lone_name), "lone%u", serial);
    breakdown_sum_add(sum, &key, scene->stray_cpu ?: serial % CPUS, counts, COUNT_OF(counts));
    if (!is_lone)
        scene->truth_ns[scene->second][serial < THREADS ? serial : THREADS] += time_ns;
}

/* In every fifth second, the recorder sees the snapshot before the breakdown. */
static void pass(struct scene *scene, size_t seconds, bool follows)
{
    while (seconds--) {
        struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
        const size_t second = ++scene->second;
        const struct period period = {scene->now.time_ns, second * NS_PER_S};

        memcpy(scene->truth_ns[second], scene->truth_ns[second - 1], sizeof(*scene->truth_ns));
        for (uint32_t serial = 0; serial < THREADS; serial++)
            if (nrand48(scene->seed) % 2)
                run_task(scene, sum, serial);
        for (uint32_t i = 0; i < scene->commands; i++)
            run_task(scene, sum, THREADS + i);
        for (uint32_t i = 0; i < scene->short_lived; i++)
            run_task(scene, sum, (uint32_t)second * 10000 + i);
        breakdown_sum_append(sum, &(struct breakdown){.period = period, .watched_ns = NS_PER_S});
        scene->now.time_ns = period.to_ns;
        ring_write(scene->ring, &scene->now);
        if (follows && second % 5 == 0)
            recorder_follow(scene->recorder, ring_history(scene->ring));
        breakdown_log_append(scene->log, breakdown_sum_result(sum));
        if (follows)
            recorder_follow(scene->recorder, ring_history(scene->ring));
        breakdown_sum_free(sum);
    }
}

static const struct history *reopen(struct scene *scene)
{
    struct error error;

    if (scene->recorder) {
        recorder_follow(scene->recorder, ring_history(scene->ring));
        assert_string_equal(recorder_close(scene->recorder).failure.text, "");
    }
    scene->recorder = NULL;
    if (scene->reopened)
        store_close(scene->reopened);
    scene->reopened = store_open_fd(fcntl(scene->fd, F_DUPFD_CLOEXEC, 0), "file",
                                    &(struct store_settings){0}, &error);
    assert_non_null(scene->reopened);
    return scene->reopened->runs->history;
}

/* Returns the seconds that were watched. If that is all of the sum's period, it checks each key. */
static uint64_t check(const struct scene *scene, const struct history *history, uint64_t from_s,
                      uint64_t to_s)
{
    struct arena arena = {0};
    const struct breakdown *const sum = breakdown_of_window(
        &arena, history, BREAKDOWN_TASKS, (struct period){from_s * NS_PER_S, to_s * NS_PER_S});
    const uint64_t watched_s = sum ? sum->watched_ns / NS_PER_S : 0;
    uint64_t found_ns[THREADS + 1] = {0};

    for (size_t i = 0; sum && i < sum->item_count; i++) {
        const struct breakdown_item *const item = &sum->items[i];
        const bool is_short_lived = strcmp(item->key.command, "cc1") == 0;

        assert_string_equal(item->key.cgroup, "/a");
        assert_true(item->key.kind == KEY_THREAD || is_short_lived);
        for (size_t j = 0; j < item->entry_count && item->key.name[0] != 'l'; j++) {
            assert_int_equal(item->entries[j].counts[1].count, 3 * item->entries[j].counts->count);
            found_ns[is_short_lived ? THREADS : item->key.pid] += item->entries[j].counts->count;
        }
    }
    for (size_t i = 0; sum && i <= THREADS; i++) {
        const uint64_t true_ns = scene->truth_ns[sum->period.to_ns / NS_PER_S][i] -
                                 scene->truth_ns[sum->period.from_ns / NS_PER_S][i];

        assert_in_range(found_ns[i],
                        sum->watched_ns == sum->period.to_ns - sum->period.from_ns ? true_ns : 0,
                        true_ns);
    }
    arena_free(&arena);
    return watched_s;
}

static void any_window_comes_back_and_a_long_one_from_few_frames(void **state)
{
    struct scene *const scene = *state;
    struct arena arena = {0};
    size_t count = 0;

    start_log(scene, 0);
    pass(scene, MOST_SECONDS, true);

    const struct history *const history = reopen(scene);

    for (uint64_t from_s = 0; from_s < MOST_SECONDS; from_s += 64 + from_s / 3)
        for (uint64_t seconds = 1; from_s + seconds <= MOST_SECONDS; seconds *= 4)
            assert_int_equal(check(scene, history, from_s, from_s + seconds), seconds);
    for (struct period rest = {0, MOST_SECONDS * NS_PER_S}; rest.from_ns < rest.to_ns; count++)
        rest.from_ns = history->breakdowns->find(history->breakdowns, &arena, BREAKDOWN_TASKS, rest)
                           ->period.to_ns;
    assert_in_range(count, 2, 3 + MOST_SECONDS % 128);
    assert_int_equal(history->breakdowns->newest_ns(history->breakdowns, BREAKDOWN_IRQS), 0);
    arena_free(&arena);
}

static void a_recorder_that_falls_behind_the_log_loses_and_doubles_nothing(void **state)
{
    struct scene *const scene = *state;

    start_log(scene, 0);
    pass(scene, 21, true);
    pass(scene, 900, false);
    pass(scene, 30, true);

    const struct history *const history = reopen(scene);
    uint64_t end_s = 0;
    size_t count = 0;

    assert_int_equal(check(scene, history, 0, 951), 951);
    for (uint64_t next_s; end_s < 951; end_s = next_s, count++) {
        next_s = breakdown_next_ns(history, BREAKDOWN_TASKS, end_s * NS_PER_S) / NS_PER_S;
        assert_int_equal(check(scene, history, end_s, next_s), next_s - end_s);
    }
    assert_in_range(count, 51, 150);
}

static void what_is_saved_at_the_end_reaches_back_to_the_start(void **state)
{
    struct scene *const scene = *state;

    start_log(scene, 20000);
    pass(scene, 700, false);
    assert_int_equal(check(scene, reopen(scene), 0, 700), 700);
    assert_int_equal(check(scene, reopen(scene), 697, 699), 2);
}

static void a_storm_of_processes_is_folded_into_its_command(void **state)
{
    struct scene *const scene = *state;

    start_log(scene, 0);
    scene->short_lived = 2000;
    scene->busy_ns = 100 * NS_PER_MS;
    pass(scene, 24, true);
    assert_int_equal(check(scene, reopen(scene), 0, 24), 24);
    assert_int_equal(check(scene, reopen(scene), 22, 24), 2);
    /* In full, the processes would take 500 kB. */
    assert_in_range(lseek(scene->fd, 0, SEEK_END), 0, 280000);
}

/* `check` finds each of them as a thread, long after the allowance has run out. */
static void many_commands_keep_their_names_and_only_idle_intervals_are_joined(void **state)
{
    struct scene *const scene = *state;

    start_log(scene, 0);
    scene->commands = 1000;
    pass(scene, 101, true);
    scene->busy_ns = 200 * NS_PER_MS;
    scene->short_lived = 100;
    pass(scene, 3, true);
    scene->busy_ns = scene->short_lived = 0;
    pass(scene, 10, true);

    const struct history *const history = reopen(scene);

    assert_int_equal(check(scene, history, 1, 2), 1);
    assert_in_range(check(scene, history, 90, 91), 2, 16);
    for (uint64_t from_s = 101; from_s < 104; from_s++)
        assert_int_equal(check(scene, history, from_s, from_s + 1), 1);
    assert_int_equal(check(scene, history, 0, 114), 114);
}

static void a_damaged_frame_leaves_a_short_gap_and_no_wrong_number(void **state)
{
    struct scene *const scene = *state;
    uint8_t header[FRAME_HEADER_BYTES], byte;
    struct frame frame;
    size_t gap_count = 0;

    start_log(scene, 0);
    pass(scene, 20, true);
    reopen(scene);
    for (off_t offset = FILE_HEADER_BYTES;
         pread(scene->fd, header, sizeof(header), offset) == sizeof(header);
         offset = (off_t)frame_end(&frame)) {
        assert_true(frame_unpack(header, (uint64_t)offset, &frame));

        const off_t place = offset + (offset % 2 ? 12 : FRAME_HEADER_BYTES + 10);

        assert_int_equal(pread(scene->fd, &byte, 1, place), 1);
        assert_int_equal(pwrite(scene->fd, &(uint8_t){byte ^ 1}, 1, place), 1);

        const uint64_t watched_s = check(scene, reopen(scene), 1, 15);

        assert_in_range(watched_s, frame.kind == FRAME_BREAKDOWNS ? 12 : 14, 14);
        gap_count += watched_s < 14;
        assert_int_equal(pwrite(scene->fd, &byte, 1, place), 1);
    }
    assert_true(gap_count >= 10);
}

static void a_cpu_or_counter_that_the_schema_lacks_is_refused(void **state)
{
    struct scene *const scene = *state;
    const uint32_t counters[] = {0, KEY_QUANTITY_COUNT,
                                 KEY_FIRST_CHANNEL + (uint32_t)scene->now.schema->channel_count};

    start_log(scene, 0);
    pass(scene, 2, true);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        scene->stray_counter = counters[i];
        scene->stray_cpu = i ? 0 : scene->now.schema->machine->cpu_limit;
        pass(scene, 1, true);
    }
    scene->stray_counter = 0;
    pass(scene, 2, true);
    assert_int_equal(check(scene, reopen(scene), 0, 7), 4);
}

static uint64_t random_bits(unsigned short seed[3])
{
    const uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint64_t)jrand48(seed);

    return nrand48(seed) % 4 ? bits >> nrand48(seed) % 64 : 0;
}

static const struct breakdown *random_breakdown(struct breakdown_sum *sum, unsigned short seed[3])
{
    static const char *const names[] = {"", "a", "ab", "ab\x1b[2J\xff", "b"};

    for (long left = nrand48(seed) % 60; left > 0; left--) {
        const uint32_t serial = (uint32_t)random_bits(seed);
        struct key key = {KEY_THREAD,
                          (enum key_owner)(serial % OWNER_COUNT),
                          .tid = (int32_t)~serial,
                          .pid = (int32_t)(serial / 2),
                          .thread_serial = serial,
                          .process_serial = serial / 2,
                          .name = names[serial % 5],
                          .command = names[serial / 2 % 5],
                          .cgroup = names[left % 5]};
        const uint64_t time_ns = random_bits(seed);
        const struct key_count counts[] = {
            {KEY_FIRST_CHANNEL + serial % 3, serial % 8, time_ns / 3, .covered = random_bits(seed)},
            {KEY_TIME_NS, 0, time_ns, .covered = time_ns},
            {KEY_WAIT_NS, 0, random_bits(seed), .covered = time_ns}};

        while (nrand48(seed) % 3 == 0)
            key = key_folded(&key);
        breakdown_sum_add(sum, &key, left % 7 ? (uint32_t)left * 100 : NO_CPU, counts,
                          (size_t)left % 4);
    }
    return breakdown_sum_result(sum);
}

static void any_breakdown_comes_back_from_its_bytes(void **state)
{
    unsigned short seed[3] = {7};
    struct key_table dictionary = {0};

    (void)state;
    for (size_t round = 0; round < 300; round++) {
        struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
        const struct breakdown *const written = random_breakdown(sum, seed);
        struct breakdown read = {0};
        struct byte_buffer bytes = {0};
        struct arena arena = {0};

        breakdown_encode(&bytes, written, &dictionary);

        const struct byte_cursor cursor = byte_cursor_over(bytes.at, bytes.count);

        assert_true(!bytes.count || !breakdown_decode(&arena, cursor, &dictionary, 64, &read));
        assert_true(breakdown_decode(&arena, cursor, &dictionary, SIZE_MAX, &read));
        assert_int_equal(read.item_count, written->item_count);
        for (size_t i = 0; i < read.item_count; i++) {
            const struct breakdown_item *const a = &read.items[i], *const b = &written->items[i];

            assert_true(key_equal(&a->key, &b->key) && a->key.tid == b->key.tid &&
                        a->key.pid == b->key.pid);
            assert_string_equal(a->key.name, b->key.name);
            assert_string_equal(a->key.command, b->key.command);
            assert_int_equal(a->entry_count, b->entry_count);
            for (size_t j = 0; j < a->entry_count; j++) {
                assert_int_equal(a->entries[j].cpu, b->entries[j].cpu);
                assert_int_equal(a->entries[j].counter_count, b->entries[j].counter_count);
                assert_memory_equal(a->entries[j].counts, b->entries[j].counts,
                                    a->entries[j].counter_count * sizeof(struct key_count));
            }
            key_table_put(&dictionary, &a->key);
        }
        arena_free(&arena);
        free(bytes.at);
        breakdown_sum_free(sum);
    }
    key_table_free(&dictionary);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_breakdown_comes_back_from_its_bytes),
        SCENE_TEST(any_window_comes_back_and_a_long_one_from_few_frames),
        SCENE_TEST(a_recorder_that_falls_behind_the_log_loses_and_doubles_nothing),
        SCENE_TEST(what_is_saved_at_the_end_reaches_back_to_the_start),
        SCENE_TEST(a_storm_of_processes_is_folded_into_its_command),
        SCENE_TEST(many_commands_keep_their_names_and_only_idle_intervals_are_joined),
        SCENE_TEST(a_damaged_frame_leaves_a_short_gap_and_no_wrong_number),
        SCENE_TEST(a_cpu_or_counter_that_the_schema_lacks_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
