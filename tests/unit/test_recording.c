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
#include "percore/snapshot/ring.h"
#include "percore/store/recording/recorder.h"
#include "percore/store/store.h"

#define FIXTURE "tests/data/recordings/version-1.percore"
#define FIXTURE_CAUSE "no cpufreq or thermal driver tells it"

enum {
    SNAPSHOT_COUNT = 300,
    SEED_COUNT = 3,
};

/* Holds random snapshots that use the two schemas of the fixture. */
struct test_state {
    struct store *fixture;
    struct schema schemas[2];
    struct snapshot written[SNAPSHOT_COUNT];
    size_t count;
    unsigned short seed[3];
    int fd;
};

static uint64_t random_bits(struct test_state *test, unsigned most)
{
    const uint64_t bits = (uint64_t)jrand48(test->seed) << 32 ^ (uint64_t)jrand48(test->seed);
    const unsigned count = (unsigned)nrand48(test->seed) % (most + 1);

    return count ? bits >> (64 - count) : 0;
}

static int setup(void **state)
{
    struct test_state *const test = *state = must_have(calloc(1, sizeof(*test)));
    struct snapshot snapshot = {0};
    struct error error;

    test->fixture = store_open(FIXTURE, &(struct store_settings){0}, &error);
    assert_non_null(test->fixture);
    for (size_t i = 0; i < COUNT_OF(test->schemas); i++) {
        const struct history *const history = test->fixture->runs->history;

        history->at(history, i ? HISTORY_LATEST : 0, &snapshot);
        test->schemas[i] = *snapshot.schema;
    }
    snapshot_free(&snapshot);
    test->count = SNAPSHOT_COUNT;
    test->fd = memfd_create("recording", MFD_CLOEXEC);
    return 0;
}

static int teardown(void **state)
{
    struct test_state *const test = *state;

    for (size_t i = 0; i < SNAPSHOT_COUNT; i++)
        snapshot_free(&test->written[i]);
    store_close(test->fixture);
    close(test->fd);
    free(test);
    return 0;
}

/* Adds gains of any size, so that totals wrap. The times of a reading are often equal. */
static void invent_snapshot(struct test_state *test, size_t index)
{
    struct snapshot *const snapshot = &test->written[index];

    if (index)
        snapshot_copy(snapshot, snapshot - 1);
    snapshot_set_schema(snapshot, &test->schemas[index > test->count / 3]);
    snapshot->time_ns += index ? 1 + random_bits(test, 31) : 0;
    for (size_t i = 0; i < snapshot->schema->reading_count; i++) {
        struct reading *const reading = &snapshot->readings[i];
        const uint64_t enabled_ns = random_bits(test, 64);

        reading->count += random_bits(test, 64);
        reading->enabled_ns += enabled_ns;
        reading->running_ns += i % 2 ? enabled_ns : random_bits(test, 64);
        reading->counted_ns += i % 3 ? enabled_ns : random_bits(test, 64);
        reading->watched_ns += i % 5 ? enabled_ns : random_bits(test, 64);
    }
}

/* Records random snapshots, and lets the recorder follow after every `period` of them. */
static struct recorder_progress record(struct test_state *test, size_t ring_bytes, size_t period)
{
    struct ring *const ring = ring_new(ring_bytes);
    struct error error;
    char path[64];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", test->fd);

    struct recorder *const recorder = recorder_open(path, true, &error);

    assert_non_null(recorder);
    ring_reserve(ring, &test->schemas[1]);
    for (size_t i = 0; i < test->count; i++) {
        invent_snapshot(test, i);
        ring_write(ring, &test->written[i]);
        if (i == 0)
            ring_keep(ring, &test->written[i]);
        if ((i + 1) % period == 0)
            recorder_follow(recorder, ring_history(ring));
    }

    const struct recorder_progress progress = recorder_close(recorder);

    assert_int_equal(progress.failure.status, STATUS_OK);
    ring_free(ring);
    return progress;
}

static struct store *reopen(int fd)
{
    struct error error = {0};
    struct store *const store =
        store_open_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0), "file", &(struct store_settings){0}, &error);

    assert_int_equal(error.status, store ? STATUS_OK : STATUS_BAD_INPUT);
    return store;
}

static void assert_same(const struct snapshot *read, const struct snapshot *written)
{
    assert_int_equal(read->time_ns, written->time_ns);
    assert_int_equal(read->schema->reading_count, written->schema->reading_count);
    assert_true(memcmp(read->readings, written->readings,
                       written->schema->reading_count * sizeof(struct reading)) == 0);
}

static void every_snapshot_comes_back_in_any_order(void **state)
{
    struct test_state *const test = *state;
    struct snapshot read = {0};

    for (size_t seed = 1; seed <= SEED_COUNT; seed++) {
        test->seed[0] = (unsigned short)seed;
        assert_int_equal(record(test, 8 << 20, seed).snapshots, SNAPSHOT_COUNT);

        struct store *const store = reopen(test->fd);
        const struct history *const history = store->runs->history;

        for (size_t step = 0; step < SNAPSHOT_COUNT; step++) {
            const size_t i = 1 + step * 131 % (SNAPSHOT_COUNT - 1);
            const struct snapshot *const it = &test->written[i];

            history->at(history, it->time_ns, &read);
            assert_same(&read, it);
            history->at(history, it->time_ns - 1, &read);
            assert_same(&read, it - 1);
            assert_true(history->next(history, it[-1].time_ns, &read));
            assert_same(&read, it);
        }
        assert_false(history->next(history, test->written[SNAPSHOT_COUNT - 1].time_ns, &read));
        store_close(store);
        read.schema = NULL;
    }
    snapshot_free(&read);
}

static void a_slow_recorder_gets_longer_intervals_and_the_same_totals(void **state)
{
    struct test_state *const test = *state;
    const struct recorder_progress progress = record(test, 0, SNAPSHOT_COUNT / 3);
    struct store *const store = reopen(test->fd);
    const struct history *const history = store->runs->history;
    struct snapshot read = {0};

    assert_in_range(progress.snapshots, 4, SNAPSHOT_COUNT / 10);
    history->at(history, 0, &read);
    assert_same(&read, &test->written[0]);
    history->at(history, HISTORY_LATEST, &read);
    assert_same(&read, &test->written[SNAPSHOT_COUNT - 1]);
    snapshot_free(&read);
    store_close(store);
}

static void schemas_share_the_groups_that_they_have_in_common(void **state)
{
    const struct test_state *const test = *state;

    assert_true(test->schemas[0].reading_count < test->schemas[1].reading_count);
    assert_ptr_equal(test->schemas[0].groups->group, test->schemas[1].groups->group);
}

/* Returns the binding of cpufreq.clock, which the fixture's machine could not measure. */
static struct binding *find_absent_binding(const struct schema *schema)
{
    const struct bound_group *const group = schema->evidence;
    size_t i = 0;

    while (i + 1 < group->event_count && strcmp(group->events[i].name, "cpufreq.clock") != 0)
        i++;
    assert_string_equal(group->events[i].name, "cpufreq.clock");
    return (struct binding *)group->events[i].bindings;
}

/* The fixture's schemas have no key "advice". */
static void a_recording_without_advice_keeps_its_cause(void **state)
{
    const struct test_state *const test = *state;
    const struct binding *const binding = find_absent_binding(&test->schemas[1]);

    assert_int_not_equal(binding->absence, PRESENT);
    assert_string_equal(binding->cause, FIXTURE_CAUSE);
    assert_null(binding->remedy.advice);
}

static void advice_comes_back_apart_from_its_cause(void **state)
{
    struct test_state *const test = *state;

    find_absent_binding(&test->schemas[1])->remedy.advice = "try: sudo modprobe msr";
    record(test, 8 << 20, 1);

    struct store *const store = reopen(test->fd);
    const struct binding *const binding =
        find_absent_binding(history_schema_at(store->runs->history, HISTORY_LATEST));

    assert_string_equal(binding->cause, FIXTURE_CAUSE);
    assert_non_null(binding->remedy.advice);
    assert_string_equal(binding->remedy.advice, "try: sudo modprobe msr");
    store_close(store);
}

/* Small schemas make a short file that opens quickly. */
static void shrink_schemas(struct test_state *test)
{
    static const struct group group = {.name = "EMPTY"};
    static const struct bound_group bound = {.group = &group};

    test->schemas[0].groups = &bound;
    test->schemas[0].group_count = 1;
    test->schemas[0].evidence = NULL;
    test->schemas[0].channel_count = 0;
    test->schemas[0].reading_count = test->schemas[0].measured.count;
    test->schemas[1] = test->schemas[0];
    test->schemas[1].reading_count++;
}

static void a_recording_cut_at_any_byte_keeps_its_whole_frames(void **state)
{
    struct test_state *const test = *state;
    size_t index = (test->count = 12) - 1, losses = 0;

    shrink_schemas(test);
    notes_hold(); /* each cut prints a note */
    for (off_t length = (off_t)record(test, 1 << 20, 1).bytes; length >= 0; length--) {
        assert_int_equal(ftruncate(test->fd, length), 0);

        struct store *const store = reopen(test->fd);
        struct snapshot read = {0};

        if (!store) {
            assert_int_equal(index, 0);
            continue;
        }
        store->runs->history->at(store->runs->history, HISTORY_LATEST, &read);
        losses += read.time_ns != test->written[index].time_ns;
        while (index && test->written[index].time_ns > read.time_ns)
            index--;
        assert_same(&read, &test->written[index]);
        snapshot_free(&read);
        store_close(store);
    }
    assert_true(losses >= 2); /* each schema has a frame, besides that of the start */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_snapshot_comes_back_in_any_order, setup, teardown),
        cmocka_unit_test_setup_teardown(a_slow_recorder_gets_longer_intervals_and_the_same_totals,
                                        setup, teardown),
        cmocka_unit_test_setup_teardown(schemas_share_the_groups_that_they_have_in_common, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(a_recording_without_advice_keeps_its_cause, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(advice_comes_back_apart_from_its_cause, setup, teardown),
        cmocka_unit_test_setup_teardown(a_recording_cut_at_any_byte_keeps_its_whole_frames, setup,
                                        teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
