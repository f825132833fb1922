/* How samples become counts, and what is asked of the kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "source/profile/attributes.h"
#include "source/profile/profile.h"

static struct sample_ledger ledger_of(size_t samples, uint64_t period)
{
    struct sample_ledger ledger = {0};

    while (samples--)
        ledger_add_sample(&ledger, period);
    return ledger;
}

static void samples_of_a_multiplexed_event_divide_what_was_counted(void **state)
{
    struct sample_ledger ledger = ledger_of(100, 10);
    const struct sample_weights weights =
        ledger_end_counts(&ledger, (struct own_count){.gain = 1005}, 4000);

    (void)state;
    assert_float_equal(weights.factor, 4, 1e-9);
    assert_int_equal(weights.unsampled, 0);
}

static void what_no_sample_stands_for_is_not_spread_over_the_functions(void **state)
{
    struct sample_ledger ledger = ledger_of(100, 10);
    struct sample_weights weights =
        ledger_end_counts(&ledger, (struct own_count){.gain = 4020}, 4000);

    (void)state;
    assert_float_equal(weights.factor, 1, 1e-9);
    assert_int_equal(weights.unsampled, 3000);
    weights = ledger_end_counts(&ledger, (struct own_count){.gain = 7}, 7);
    assert_int_equal(weights.unsampled, 7);
}

static void a_long_period_weighs_no_more_than_its_interval_counted(void **state)
{
    struct sample_ledger ledger = ledger_of(1, 2000);

    (void)state;
    assert_float_equal(ledger_end_counts(&ledger, (struct own_count){.gain = 10}, 10).factor, 0.005,
                       1e-6);
}

/* Each interval of 100 ms has 1 ms that is not sampled, and the clock is read 0 to 20 ms late. */
static void a_late_read_of_the_clock_adds_no_time(void **state)
{
    const uint64_t length_ns = 100 * NS_PER_MS,
                   lates_ns[] = {0, 20 * NS_PER_MS, 0, 5 * NS_PER_MS, 0};
    struct sample_ledger ledger = {0};
    uint64_t unsampled_ns = 0;

    (void)state;
    for (size_t i = 1; i < COUNT_OF(lates_ns); i++) {
        const struct own_count own = {length_ns + lates_ns[i] - lates_ns[i - 1],
                                      (double)lates_ns[i] / (double)(lates_ns[i] + length_ns)};

        for (size_t j = 0; j < 99; j++)
            ledger_add_sample(&ledger, NS_PER_MS);
        unsampled_ns += ledger_end_time(&ledger, own, length_ns, false).unsampled;
    }
    assert_in_range(unsampled_ns, NS_PER_MS, 4 * NS_PER_MS);
}

/* A task runs half of the time, and samples meet half of that. The first read is 250 ms late. */
static void what_ran_unsampled_before_the_start_adds_no_time(void **state)
{
    struct sample_ledger ledger = {0};

    (void)state;
    ledger_add_sample(&ledger, 250 * NS_PER_MS);

    const uint64_t before_ns = ledger_start(&ledger, (struct own_count){625 * NS_PER_MS, 0.2});
    const struct own_count own = {NS_PER_S - before_ns, 0};

    ledger_add_sample(&ledger, 250 * NS_PER_MS);
    assert_in_range(ledger_end_time(&ledger, own, NS_PER_S, true).unsampled, 249 * NS_PER_MS,
                    251 * NS_PER_MS);
}

static void each_precision_is_tried_from_the_best_down(void **state)
{
    static const struct pmu core = {.name = "cpu", .kind = PMU_CORE};
    const struct request request = {
        .encoding = {(const struct pmu *const[]){&core}, .pmu_count = 1}};
    const struct tracker_context context = {&(struct target){.mode = MODE_USER},
                                            .requests = (const struct request *const[]){&request}};
    struct perf_event_attr attr =
        sampled_attributes(&context, KEY_FIRST_CHANNEL, &(struct perf_location){0}, 999);

    (void)state;
    assert_true(attr.freq && attr.sample_freq == 999 && attr.exclude_kernel);
    for (unsigned precision = 3; precision > 0; precision--) {
        assert_int_equal(attr.precise_ip, precision);
        assert_true(attributes_ask_less(&attr, MODE_USER));
    }
    assert_int_equal(attr.precise_ip, 0);
    assert_false(attributes_ask_less(&attr, MODE_USER));
}

/* The first samples of a frequency come in a burst, with tiny periods. */
static void a_sample_weighs_its_period(void **state)
{
    struct profile *const profile = profile_new((struct profile_settings){.scope = SCOPE_TASK});
    struct sample_weights weights = {0, KEY_FIRST_CHANNEL, .factor = 2};
    struct profile_record records[11];
    struct profile_batch batch = {
        .records = records, COUNT_OF(records), .period = {0, 1}, &weights, 1, 1};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(records); i++)
        records[i] = (struct profile_record){i, .period = i < 10 ? 1 : 990, .kind = PROFILE_SAMPLE,
                                             .mode = i < 10 ? CODE_GUEST : CODE_USER,
                                             .counter = KEY_FIRST_CHANNEL};

    struct breakdown_sum *const sum = profile_take(profile, &batch);
    const struct breakdown_item *const items = breakdown_sum_result(sum)->items;

    assert_string_equal(items[0].key.function->name, "[guest]");
    assert_int_equal(items[0].entries->counts->count, 20);
    assert_int_equal(items[0].entries->counts->samples, 10);
    assert_int_equal(items[1].key.cause, OTHER_HIDDEN);
    assert_int_equal(items[1].entries->counts->count, 1980);
    breakdown_sum_free(sum);
    arena_free(&batch.arena);
    profile_free(profile);
}

static void too_many_threads_are_folded_before_any_function(void **state)
{
    const struct function functions[] = {function_named("a", "f", ""),
                                         function_named("b", "f", "")};
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_FUNCTIONS, 64);
    uint64_t counts[COUNT_OF(functions)] = {0};

    (void)state;
    for (uint32_t i = 0; i < 1000; i++) {
        struct arena arena = {0};
        const char *const name = arena_printf(&arena, "%u", i);
        const struct key key = {KEY_THREAD, .thread_serial = i + 1, i + 1, "", name,
                                name,       &functions[i % 2]};

        breakdown_sum_add(sum, &key, 0, &(struct key_count){KEY_TIME_NS, .count = 1, .samples = 1},
                          1);
        arena_free(&arena);
    }

    const struct breakdown *const result = breakdown_sum_result(sum);

    assert_in_range(result->item_count, 2, 64);
    for (size_t i = 0; i < result->item_count; i++) {
        assert_non_null(result->items[i].key.function);
        counts[*result->items[i].key.function->name - 'a'] +=
            result->items[i].entries->counts->samples;
    }
    assert_int_equal(counts[0], 500);
    assert_int_equal(counts[1], 500);
    breakdown_sum_free(sum);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_of_a_multiplexed_event_divide_what_was_counted),
        cmocka_unit_test(what_no_sample_stands_for_is_not_spread_over_the_functions),
        cmocka_unit_test(a_long_period_weighs_no_more_than_its_interval_counted),
        cmocka_unit_test(a_late_read_of_the_clock_adds_no_time),
        cmocka_unit_test(what_ran_unsampled_before_the_start_adds_no_time),
        cmocka_unit_test(each_precision_is_tried_from_the_best_down),
        cmocka_unit_test(a_sample_weighs_its_period),
        cmocka_unit_test(too_many_threads_are_folded_before_any_function),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
