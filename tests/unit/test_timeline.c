/* The buckets of a timeline, against arithmetic. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/report/html/timeline.h"
#include "support/made_run.h"

enum {
    INSTRUCTIONS,
    CYCLES,
    FIRST_CPU_CELL = 1, /* The only row's Total is cell 0. */
    BUCKET_LIMIT = 10,
    SPIKE_S = 700,
    LENGTH_S = 1000,
};

static void assert_packed(uint32_t packed, double value, uint32_t mark)
{
    const uint32_t bits = packed & ~(uint32_t)PACKED_MARK_MASK;
    float unpacked;

    memcpy(&unpacked, &bits, sizeof(unpacked));
    assert_int_equal(packed & PACKED_MARK_MASK, mark);
    assert_true(fabs(unpacked - value) <= fabs(value) * 0x1p-16);
}

static void add_ipc(struct made_run *run)
{
    run->schema.measured.count = 1;
    made_event(run, "i", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(run, "c", DOMAIN_CPU, AGGREGATE_SUM);
    made_metric(run, "IPC", "i/c");
    made_start(run);
}

/* The IPC is 3 and 0.5 in turns, over very different cycles. In one second it is 50. */
static double instructions_in(int second)
{
    return second == SPIKE_S ? 5000 : second % 2 ? 450 : 300;
}

static void pass_a_second(struct made_run *run, int second)
{
    made_count(run, INSTRUCTIONS, 0, instructions_in(second), 1, 1);
    made_count(run, CYCLES, 0, second % 2 ? 900 : 100, 1, 1);
    made_tick(run, 1);
}

/* The length is not known in advance, so 1000 s end as 7 buckets of 128 s and one of 104 s. */
static void buckets_widen_and_keep_their_counts(void **state)
{
    struct made_run *const run = *state;
    struct timeline *const timeline = timeline_new(NS_PER_S, BUCKET_LIMIT);
    struct snapshot from = {0};

    add_ipc(run);
    for (int second = 0; second < LENGTH_S; second++) {
        snapshot_copy(&from, &run->now);
        pass_a_second(run, second);
        timeline_add_interval(timeline, &from, &run->now, &run->group, BY_CPU);
    }

    const struct timeline_content *const content = timeline_end(timeline, &run->now, BUCKET_LIMIT);

    assert_int_equal(content->bucket_count, 8);
    for (size_t i = 0; i < content->bucket_count; i++) {
        const struct bucket *const bucket = &content->buckets[i];
        const size_t length_s = i == 7 ? 104 : 128;
        const bool has_spike = i == SPIKE_S / 128;
        const double spike_gain = has_spike ? (5000 - 300) / (500.0 * 128) : 0;

        assert_int_equal(bucket->period.from_ns, i * 128 * NS_PER_S);
        assert_int_equal(bucket->period.to_ns - bucket->period.from_ns, length_s * NS_PER_S);
        assert_int_equal(bucket->interval_count, length_s);
        /* The mean of the ratios would be 1.75. */
        assert_packed(bucket_get(bucket, FIRST_CPU_CELL, BUCKET_WHOLE), 0.75 + spike_gain,
                      PACKED_EXACT);
        assert_packed(bucket_get(bucket, FIRST_CPU_CELL, BUCKET_HIGHEST), has_spike ? 50 : 3,
                      PACKED_EXACT);
        assert_packed(bucket_get(bucket, FIRST_CPU_CELL, BUCKET_LOWEST), 0.5, PACKED_EXACT);
    }
    snapshot_free(&from);
    timeline_free(timeline);
}

static void tables_alone_give_only_extremes(void **state)
{
    struct made_run *const run = *state;
    struct timeline *const timeline = timeline_new(NS_PER_S, BUCKET_LIMIT);

    add_ipc(run);
    for (int second = 0; second < 9; second++) {
        pass_a_second(run, second);
        timeline_add_table(timeline, made_table(run, second, second + 1, BY_CPU));
    }

    const struct timeline_content *const content = timeline_end(timeline, NULL, 3);

    assert_int_equal(content->bucket_count, 3);
    assert_false(bucket_has_value(bucket_get(content->buckets, FIRST_CPU_CELL, BUCKET_WHOLE)));
    assert_packed(bucket_get(content->buckets, FIRST_CPU_CELL, BUCKET_HIGHEST), 3, PACKED_EXACT);
    /* The ninth interval is alone in its bucket. */
    assert_packed(bucket_get(&content->buckets[2], FIRST_CPU_CELL, BUCKET_WHOLE), 3, PACKED_EXACT);
    timeline_free(timeline);
}

static void packing_keeps_marks_and_reasons(void **state)
{
    (void)state;
    assert_packed(bucket_pack(&(struct cell){.value = -1234.567, .coverage = 0.25}), -1234.567, 25);
    assert_packed(bucket_pack(&(struct cell){.value = 0, .coverage = 0.9999}), 0, 99);
    assert_packed(bucket_pack(&(struct cell){.value = 1e-9, .coverage = 1e-6}), 1e-9, 1);
    assert_int_equal(bucket_pack(&(struct cell){.absence = ABSENT_OFFLINE}),
                     PACKED_ABSENCE + ABSENT_OFFLINE);
    assert_false(bucket_has_value(bucket_pack(&(struct cell){.value = 1e300, .coverage = 1})));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(buckets_widen_and_keep_their_counts, made_run_setup,
                                        made_run_teardown),
        cmocka_unit_test_setup_teardown(tables_alone_give_only_extremes, made_run_setup,
                                        made_run_teardown),
        cmocka_unit_test(packing_keeps_marks_and_reasons),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
