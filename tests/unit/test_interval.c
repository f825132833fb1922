/* The sampling interval that `percore view` shows is inferred from the times of the samples. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/base/number.h"
#include "percore/snapshot/ring.h"
#include "ui/model/history/interval.h"

enum {
    RING_BYTES = 1 << 16,
    MOST_SAMPLES = 16,
};

/* The samples after the one at time 0. Each list ends at the first 0. */
struct sampled_run {
    uint64_t times_us[MOST_SAMPLES];
    uint64_t intervals_us[MOST_SAMPLES]; /* The last one holds for the remaining samples. */
};

static void check(struct sampled_run run)
{
    static const struct schema schema = {.reading_count = 1};
    struct ring *const ring = ring_new(RING_BYTES);
    struct snapshot snapshot = {0};
    uint64_t interval_us = 0;

    snapshot_set_schema(&snapshot, &schema);
    ring_reserve(ring, &schema);
    ring_write(ring, &snapshot);
    ring_keep(ring, &snapshot);
    for (size_t i = 0; run.times_us[i]; i++) {
        snapshot.time_ns = run.times_us[i] * NS_PER_US;
        ring_write(ring, &snapshot);
    }
    for (size_t i = 0; run.times_us[i]; i++) {
        interval_us = run.intervals_us[i] ?: interval_us;
        assert_int_equal(interval_around_ns(ring_history(ring), run.times_us[i] * NS_PER_US),
                         interval_us * NS_PER_US);
    }
    snapshot_free(&snapshot);
    ring_free(ring);
}

static void late_and_missed_samples_change_nothing(void **state)
{
    (void)state;
    check((struct sampled_run){{521000, 1003000, 1512000, 2000400, 2500100, 3000900}, {500000}});
    check((struct sampled_run){{1010, 2030, 3000, 6020, 7000, 8040, 9010, 10000}, {1000}});
}

static void the_early_sample_and_the_short_last_one_change_nothing(void **state)
{
    (void)state;
    check((struct sampled_run){{1000100, 1300000}, {1000000}});
    check((struct sampled_run){{200100, 1200200, 1500000}, {1000000}});
}

static void all_digits_that_were_asked_for_stay(void **state)
{
    (void)state;
    check((struct sampled_run){{125080, 250110, 375060, 500090, 520000}, {125000}});
    check((struct sampled_run){{125080, 250110, 385000, 500090, 625100, 750070, 875100, 900000},
                               {125000}});
    check((struct sampled_run){{333100, 666050, 999200, 1332100}, {333000}});
}

/* perf stat -I 100 sleeps for the interval after each read. */
static void the_drift_of_other_tools_is_rounded_away(void **state)
{
    (void)state;
    check((struct sampled_run){{100170, 200590, 300910, 401280, 451769}, {100000}});
}

static void a_change_shows_from_its_first_sample(void **state)
{
    (void)state;
    check((struct sampled_run){{100, 200, 300, 400, 500, 1500, 2500, 3500, 4500, 5500, 5600},
                               {100, 100, 100, 100, 100, 1000}});
    check((struct sampled_run){{1000, 2000, 3000, 4000, 4286, 4386, 4486, 4586, 4686, 4786, 4790},
                               {1000, 1000, 1000, 1000, 1000, 100}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_and_missed_samples_change_nothing),
        cmocka_unit_test(the_early_sample_and_the_short_last_one_change_nothing),
        cmocka_unit_test(all_digits_that_were_asked_for_stay),
        cmocka_unit_test(the_drift_of_other_tools_is_rounded_away),
        cmocka_unit_test(a_change_shows_from_its_first_sample),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
