/* How the count of a multiplexed event is scaled to a whole read. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "source/perf/estimate.h"

enum {
    CYCLES,
    MISSES,
    READ_NS = 3000000,
    CYCLES_PER_READ = 9000000,
};

static const struct scaled_event events[] = {
    [CYCLES] = {.scaled_by = {NO_EVENT, NO_EVENT}},
    [MISSES] = {.scaled_by = {NO_EVENT, CYCLES}},
};

/* Cycles are counted all the time, and misses in a time slice that saw so many of those cycles. */
static struct reading read_misses(struct estimate *estimates, uint64_t running_ns, uint64_t misses,
                                  uint64_t cycles)
{
    estimates[CYCLES].now = (struct raw_count){.count = CYCLES_PER_READ, .running_ns = READ_NS};
    estimates[MISSES].now = (struct raw_count){misses, running_ns, {[SCALE_BY_CYCLES] = cycles}};
    estimates[CYCLES].enabled_ns = estimates[MISSES].enabled_ns = READ_NS;
    estimate_finish(estimates, events, CYCLES);
    return estimate_finish(estimates, events, MISSES);
}

static void a_turn_is_scaled_by_its_share_of_cycles(void **state)
{
    struct estimate estimates[2] = {0};

    (void)state;
    assert_int_equal(read_misses(estimates, 1000000, 100, 100000).count, 9000);
    assert_int_equal(read_misses(estimates, 0, 0, 0).count, 9000);
    assert_int_equal(read_misses(estimates, 1000000, 200, 100000).count, 18000);
}

static void a_few_microseconds_are_pooled_with_the_turn_before(void **state)
{
    struct estimate estimates[2] = {0};

    (void)state;
    read_misses(estimates, 1000000, 99, 99900);
    read_misses(estimates, 0, 0, 0);
    assert_int_equal(read_misses(estimates, 3000, 1, 100).count, 9000);
    assert_int_equal(read_misses(estimates, 0, 0, 0).count, 9000);
}

static void a_few_microseconds_at_the_start_fill_in_no_later_read(void **state)
{
    struct estimate estimates[2] = {0};

    (void)state;
    read_misses(estimates, 3000, 1, 100);
    assert_int_equal(read_misses(estimates, 0, 0, 0).counted_ns, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turn_is_scaled_by_its_share_of_cycles),
        cmocka_unit_test(a_few_microseconds_are_pooled_with_the_turn_before),
        cmocka_unit_test(a_few_microseconds_at_the_start_fill_in_no_later_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
