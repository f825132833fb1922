#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <pthread.h>

#include "percore/snapshot/ring.h"

enum {
    SMALL_RING_BYTES = 4096,
    RACED_SNAPSHOTS = 200000,
};

static const struct schema narrow = {.reading_count = 4}, wide = {.reading_count = 40};

/* Every number of the snapshot at a time is that time, so a torn copy shows. */
static void write_range(struct ring *ring, const struct schema *schema, uint64_t first,
                        uint64_t last)
{
    struct snapshot snapshot = {0};

    snapshot_set_schema(&snapshot, schema);
    for (uint64_t t = first; t <= last; t++) {
        snapshot.time_ns = t;
        for (size_t i = 0; i < schema->reading_count; i++)
            snapshot.readings[i] = (struct reading){t, t, t, t, t};
        ring_write(ring, &snapshot);
        if (t == 0)
            ring_keep(ring, &snapshot);
    }
    snapshot_free(&snapshot);
}

static struct ring *ring_up_to(uint64_t last)
{
    struct ring *const ring = ring_new(SMALL_RING_BYTES);

    ring_reserve(ring, &narrow);
    write_range(ring, &narrow, 0, last);
    return ring;
}

static void assert_whole(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->schema->reading_count; i++) {
        assert_int_equal(snapshot->readings[i].count, snapshot->time_ns);
        assert_int_equal(snapshot->readings[i].watched_ns, snapshot->time_ns);
    }
}

static void the_start_outlives_the_span(void **state)
{
    struct ring *const ring = ring_up_to(1000);
    const struct history *const history = ring_history(ring);
    const struct history_span span = history->span(history);
    struct snapshot snapshot = {0};

    (void)state;
    assert_int_equal(span.newest_ns, 1000);
    assert_in_range(span.oldest_ns, 1000 - SMALL_RING_BYTES / (4 * sizeof(struct reading)), 990);
    history->at(history, 995, &snapshot);
    assert_int_equal(snapshot.time_ns, 995);
    history->at(history, 500, &snapshot);
    assert_int_equal(snapshot.time_ns, 0);
    assert_true(history->next(history, 0, &snapshot));
    assert_int_equal(snapshot.time_ns, span.oldest_ns);
    assert_false(history->next(history, 1000, &snapshot));
    snapshot_free(&snapshot);
    ring_free(ring);
}

static void a_wider_schema_keeps_the_newest_snapshots(void **state)
{
    struct ring *const ring = ring_up_to(10);
    const struct history *const history = ring_history(ring);
    struct snapshot before = {0}, after = {0};

    (void)state;
    ring_reserve(ring, &wide);
    write_range(ring, &wide, 11, 11);
    history->at(history, 10, &before);
    history->at(history, HISTORY_LATEST, &after);
    assert_ptr_equal(before.schema, &narrow);
    assert_whole(&before);
    assert_int_equal(snapshot_difference(&before, &after, 3).count, 1);
    assert_int_equal(snapshot_difference(&before, &after, 39).count, 11);
    snapshot_free(&before);
    snapshot_free(&after);
    ring_free(ring);
}

static void *keep_writing(void *ring)
{
    write_range(ring, &narrow, 1, RACED_SNAPSHOTS);
    return NULL;
}

static void a_slow_reader_sees_whole_snapshots_and_loses_no_count(void **state)
{
    struct ring *const ring = ring_up_to(0);
    const struct history *const history = ring_history(ring);
    struct snapshot from = {0}, to = {0};
    uint64_t sum = 0;
    pthread_t writer;

    (void)state;
    history->at(history, 0, &from);
    assert_int_equal(pthread_create(&writer, NULL, keep_writing, ring), 0);
    while (from.time_ns < RACED_SNAPSHOTS) {
        history->at(history, HISTORY_LATEST, &to);
        assert_whole(&to);
        assert_true(to.time_ns >= from.time_ns);
        if (!history->next(history, from.time_ns, &to))
            continue;
        assert_whole(&to);
        assert_true(to.time_ns > from.time_ns);
        sum += (uint64_t)snapshot_difference(&from, &to, 0).count;
        snapshot_copy(&from, &to);
    }
    pthread_join(writer, NULL);
    assert_int_equal(sum, RACED_SNAPSHOTS);
    snapshot_free(&from);
    snapshot_free(&to);
    ring_free(ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_outlives_the_span),
        cmocka_unit_test(a_wider_schema_keeps_the_newest_snapshots),
        cmocka_unit_test(a_slow_reader_sees_whole_snapshots_and_loses_no_count),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
