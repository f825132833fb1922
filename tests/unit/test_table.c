/* The rules of doc/tables.md, against arithmetic. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>

#include "support/cells.h"
#include "support/made_run.h"

static void multiplexed_reads_are_scaled_before_they_are_summed(void **state)
{
    struct made_run *const run = *state;
    const size_t event = made_event(run, "e", DOMAIN_CPU, AGGREGATE_SUM);
    static const struct {
        double count, enabled_s, running_s;
    } reads[] = {{1e6, 1, 0.25}, {0, 1, 0},      {1e13, 3600, 3600},
                 {1e9, 1, 1},    {1e9, 1, 0.25}, {1e13, 3600, 1800}};

    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        made_count(run, event, 0, reads[i].count, reads[i].enabled_s, reads[i].running_s);
        made_tick(run, 1);
    }

#define CELL(from_s, to_s) made_table(run, from_s, to_s, BY_CPU)->rows[ROW_EVENT][0].cells[0]
    assert_value(CELL(0, 1), 4e6);
    assert_true(CELL(0, 1).coverage == 0.25);
    assert_absent(CELL(1, 2), "not-counted");
    assert_value(CELL(2, 3), 1e13);
    assert_value(CELL(3, 5), 5e9);
    assert_value(CELL(5, 6), 2e13);
    /* The read that never ran is filled in from the one that did. */
    assert_value(CELL(0, 2), 8e6);
    assert_true(CELL(0, 2).coverage == 0.125);
}

static void stat_rows_pass_over_a_missing_value(void **state)
{
    struct made_run *const run = *state;
    const size_t instructions = made_event(run, "i", DOMAIN_CPU, AGGREGATE_SUM);
    const size_t cycles = made_event(run, "c", DOMAIN_CPU, AGGREGATE_SUM);
    const size_t energy = made_event(run, "j", DOMAIN_PACKAGE, AGGREGATE_SUM);
    static const double counts[][2] = {{9e9, 3e9}, {1e8, 1e9}, {0, 0}};

    run->schema.measured.count = 3;
    made_metric(run, "IPC", "i/c");
    made_metric(run, "Energy", "j");
    for (uint32_t cpu = 0; cpu < 3; cpu++) {
        made_count(run, instructions, cpu, counts[cpu][0], 1, 1);
        made_count(run, cycles, cpu, counts[cpu][1], 1, 1);
    }
    made_count(run, energy, 0, 100, 1, 1);
    made_tick(run, 1);

    const struct table *const table = made_table(run, 0, 1, BY_CPU);

    assert_absent(metric(table, 0)->cells[2], "undefined");
    assert_value(metric(table, 0)->stats[STAT_MIN], 0.1);
    assert_value(metric(table, 0)->stats[STAT_MAX], 3);
    assert_value(metric(table, 0)->stats[STAT_AVG], 1.55);
    assert_value(metric(table, 0)->stats[STAT_TOTAL], 2.275);
    assert_value(metric(table, 1)->stats[STAT_TOTAL], 100);
    assert_value(metric(table, 1)->stats[STAT_MIN], 100);
    assert_absent(metric(table, 1)->cells[1], "shared");
}

/* 10 instructions on each CPU; 40 J on package 0 and 80 J on package 1; over 2 s. */
static void count_energy_and_instructions(struct made_run *run)
{
    const size_t instructions = made_event(run, "i", DOMAIN_CPU, AGGREGATE_SUM);
    const size_t energy = made_event(run, "j", DOMAIN_PACKAGE, AGGREGATE_SUM);

    made_metric(run, "Power", "j/time");
    made_metric(run, "Each", "j/i");
    made_metric(run, "Instructions", "i");
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
        if (!cpuset_has(&run->offline, cpu))
            made_count(run, instructions, cpu, 10, 2, 2);
    made_count(run, energy, 0, 40, 2, 2);
    made_count(run, energy, 4, 80, 2, 2);
    made_tick(run, 2);
}

static void a_package_stands_in_its_first_online_column(void **state)
{
    struct made_run *const run = *state;

    cpuset_add(&run->offline, 4);
    count_energy_and_instructions(run);

    const struct table *const table = made_table(run, 0, 2, BY_CPU);

    assert_absent(metric(table, 0)->cells[4], "offline");
    assert_value(metric(table, 0)->cells[5], 40);
    assert_value(metric(table, 0)->stats[STAT_TOTAL], 60);
    assert_value(metric(table, 1)->cells[5], 80.0 / 30);
    assert_absent(metric(table, 2)->cells[4], "offline");
    assert_value(metric(table, 2)->stats[STAT_AVG], 10);
    assert_value(metric(made_table(run, 0, 2, BY_SOCKET), 2)->cells[1], 30);
    assert_string_equal(made_table(run, 0, 2, BY_CORE)->columns[3].name, "socket1-core1");
}

static void a_cpu_that_left_adds_its_count_and_not_its_rate(void **state)
{
    struct made_run *const run = *state;
    const size_t event = made_event(run, "a", DOMAIN_CPU, AGGREGATE_SUM);

    made_metric(run, "Rate", "a/time");
    made_metric(run, "Rate of one", "a/time/cpus");
    run->schema.measured.count = 2;
    made_count(run, event, 0, 100, 1, 1);
    made_count(run, event, 1, 900, 1, 1);
    made_tick(run, 1);
    cpuset_add(&run->offline, 1);
    made_count(run, event, 0, 300, 3, 3);
    made_tick(run, 3);

    const struct table *const table = made_table(run, 0, 4, BY_CPU);

    assert_value(metric(table, 0)->cells[1], 900);
    assert_value(metric(table, 0)->stats[STAT_TOTAL], 1300.0 / 4);
    assert_value(metric(table, 1)->cells[1], 900);
    assert_value(metric(table, 1)->stats[STAT_TOTAL], 1300.0 / 5);
}

static void mixed_domains_need_the_whole_domain(void **state)
{
    struct made_run *const run = *state;

    run->schema.measured.count = 6;
    count_energy_and_instructions(run);

    const struct table *const table = made_table(run, 0, 2, BY_CPU);

    assert_value(metric(table, 0)->cells[4], 40);
    assert_value(metric(table, 1)->cells[0], 1);
    assert_absent(metric(table, 1)->cells[4], "undefined");
    assert_value(metric(table, 1)->stats[STAT_TOTAL], 1);
}

static void mixed_scopes_are_undefined(void **state)
{
    struct made_run *const run = *state;

    count_energy_and_instructions(run);
    run->schema.scope = run->events[0].scope = SCOPE_TASK;

    const struct table *const table = made_table(run, 0, 2, BY_CPU);

    assert_int_equal(metric(table, 0)->scope, SCOPE_SYSTEM);
    assert_absent(metric(table, 1)->stats[STAT_TOTAL], "undefined");
    assert_int_equal(metric(table, 2)->scope, SCOPE_TASK);
}

static void an_event_of_one_core_type_stays_out_of_the_other(void **state)
{
    struct made_run *const run = *state;

    count_energy_and_instructions(run);
    run->machine.cpus[2].type = run->machine.cpus[3].type = 1;
    run->bindings[0][1] = (struct binding){.absence = ABSENT_UNSUPPORTED};

    const struct table *const table = made_table(run, 0, 2, BY_TYPE);

    assert_value(metric(table, 2)->cells[0], 60);
    assert_absent(metric(table, 2)->cells[1], "unsupported");
    assert_value(metric(table, 2)->stats[STAT_MIN], 60);
    assert_absent(metric(table, 0)->cells[0], "shared");
    assert_value(metric(table, 0)->stats[STAT_TOTAL], 60);
}

static void inputs_must_cover_the_same_time(void **state)
{
    struct made_run *const run = *state;
    const size_t often = made_event(run, "a", DOMAIN_CPU, AGGREGATE_SUM);
    const size_t seldom = made_event(run, "b", DOMAIN_CPU, AGGREGATE_SUM);

    made_metric(run, "Ratio", "a/b");
    for (int sample = 1; sample <= 5; sample++) {
        made_count(run, often, 0, 2e18, 0.01, 0.01);
        if (sample == 5)
            made_count(run, seldom, 0, 1e19 / 2, 0.05, 0.05);
        made_tick(run, 0.01);
    }
    assert_absent(metric(made_table(run, 0.04, 0.05, BY_CPU), 0)->cells[0], "not-counted");
    assert_value(metric(made_table(run, 0, 0.05, BY_CPU), 0)->cells[0], 2); /* above 2^63 */
}

static void aggregates_agree_for_any_counts_and_windows(void **state)
{
    enum {
        ROUNDS = 50
    };
    struct made_run *const run = *state;
    const size_t summed = made_event(run, "s", DOMAIN_CPU, AGGREGATE_SUM);
    const size_t highest = made_event(run, "h", DOMAIN_CPU, AGGREGATE_MAX);
    unsigned short seed[3] = {1, 2, 3};

    made_metric(run, "Rate", "s/time");
    made_metric(run, "Highest", "h");
    made_metric(run, "CPUs", "cpus");
    for (int round = 0; round < ROUNDS; round++) {
        double rate = 0, most = 0;

        for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++) {
            const double count = (double)nrand48(seed);
            const double window_s = (double)(1 + nrand48(seed) % 1000) / 1000;

            made_count(run, summed, cpu, count, window_s, window_s);
            made_count(run, highest, cpu, count, window_s, window_s);
            rate += count / window_s;
            most = fmax(most, count);
        }
        made_tick(run, 1);
        for (enum by by = 0; by < BY_CPUS_COUNT; by++) {
            const struct table *const table = made_table(run, round, round + 1, by);

            assert_value(metric(table, 0)->stats[STAT_TOTAL], rate);
            assert_value(metric(table, 0)->stats[STAT_AVG], rate / (double)table->column_count);
            assert_value(metric(table, 1)->stats[STAT_TOTAL], most);
            assert_value(metric(table, 2)->stats[STAT_TOTAL], MADE_CPU_COUNT);
        }
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, made_run_setup, made_run_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(multiplexed_reads_are_scaled_before_they_are_summed),
        TEST(stat_rows_pass_over_a_missing_value),
        TEST(a_package_stands_in_its_first_online_column),
        TEST(a_cpu_that_left_adds_its_count_and_not_its_rate),
        TEST(mixed_domains_need_the_whole_domain),
        TEST(mixed_scopes_are_undefined),
        TEST(an_event_of_one_core_type_stays_out_of_the_other),
        TEST(inputs_must_cover_the_same_time),
        TEST(aggregates_agree_for_any_counts_and_windows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
