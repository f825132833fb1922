/* What is made of several tables by key: means, limits and baselines. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "percore/metric/baseline.h"
#include "percore/metric/limit.h"
#include "support/cells.h"
#include "support/made_keys.h"

static const struct key_table_request by_process = {.by = BY_PROCESS};

static struct key task(const char *name, int32_t pid)
{
    return made_thread(name, pid, name, pid);
}

static void make_group(struct made_run *run)
{
    made_group(run, "METRICS\nBusy [%] best.busy\nRatio task.wait/task.time\n");
}

static struct table *table_of_second(struct made_run *run, double second, size_t top)
{
    return made_key_table(run, second, second + 1,
                          (struct key_table_request){BY_PROCESS, .top = top});
}

static struct table *means_of_two_runs(struct made_run *run, size_t top)
{
    struct summary *const summary = summary_new(&run->arena, "");
    struct table *const tables[] = {table_of_second(run, 0, top), table_of_second(run, 1, top)};

    summary_add(summary, &tables[0], 1);
    summary_add(summary, &tables[1], 1);
    summary_fill(summary, tables[1]);
    return tables[1];
}

static void means_match_tasks_by_name_and_add_up(void **state)
{
    struct made_run *const run = *state;
    const char *const names[] = {"w#2", "first", "w", "last", "idle"};
    const double means_s[] = {0.5, 0.375, 0.1875, 0.03125, 0.5};

    make_group(run);
    made_key_ran(run, task("w", 1), 0, 0.125, 0);
    made_key_ran(run, task("w", 2), 0, 0.5, 0);
    made_key_ran(run, task("first", 3), 1, 0.75, 1.5);
    made_key_ran(run, key_idle(), 2, 1, 0);
    made_key_tick(run, 1);
    made_key_ran(run, task("w", 11), 0, 0.25, 0);
    made_key_ran(run, task("w", 12), 3, 0.5, 0);
    made_key_ran(run, task("last", 13), 0, 0.0625, 0);
    made_key_tick(run, 1);

    const struct table *const means = means_of_two_runs(run, 0);

    assert_int_equal(means->column_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(means->columns[i].name, names[i]);
        assert_value(metric(means, 0)->cells[i], means_s[i]);
        assert_true(metric(means, 0)->cells[i].coverage == 1);
    }
    assert_value(metric(means, 0)->stats[STAT_TOTAL], 1.59375);
    assert_value(metric(means, 0)->stats[STAT_AVG], 1.09375 / 4);
    assert_value(metric(means, 2)->cells[1], 2);
    assert_int_equal(means->columns[0].cpus.count, 2);
    assert_int_equal(means->columns[0].cpu_amounts[1], made_ns(0.25));

    /* With --top, a key that a run lacks may have been folded there. */
    const struct table *const folded = means_of_two_runs(run, 1);

    assert_string_equal(folded->columns[0].name, "first");
    assert_true(metric(folded, 0)->cells[0].coverage < 1);
}

static void limits_know_the_rows_of_tables_by_key(void **state)
{
    struct made_run *const run = *state;
    struct summary *const summary = summary_new(&run->arena, "");
    struct limit_list limits = {0};
    struct error error;

    make_group(run);
    made_key_ran(run, task("t", 1), 0, 0.5, 0);
    made_key_tick(run, 1);
    assert_true(limits_add(&run->arena, &limits, "CPU time>1", &error));
    assert_true(limits_add(&run->arena, &limits, "Ratio>1", &error));
    assert_true(limits_check_decidable_by(&limits, &run->schema, BY_THREAD, &error));
    assert_false(limits_check_decidable_by(&limits, &run->schema, BY_CPU, &error));
    assert_false(limits_check_decidable_by(&limits, &run->schema, BY_IRQ, &error));
    summary_add(summary, &(struct table *){table_of_second(run, 0, 0)}, 1);
    assert_int_equal(limits_test(&limits, NULL, summary, STATUS_OK), STATUS_OK);
    assert_true(limits_add(&run->arena, &limits, "Busy>40", &error));
    assert_int_equal(limits_test(&limits, NULL, summary, STATUS_OK), STATUS_LIMIT_BROKEN);
}

static void a_key_is_compared_with_itself_for_an_equal_time(void **state)
{
    struct made_run *const run = *state;
    struct baseline baseline = {0};
    struct snapshot from = {0};

    make_group(run);
    made_key_ran(run, task("old", 1), 0, 0.25, 0);
    made_key_tick(run, 1);

    const struct history *const history = ring_history(run->ring);

    history->at(history, 0, &from);
    baseline_set(&baseline, &from, &run->now);
    made_key_ran(run, task("new", 2), 0, 1, 0);
    made_key_ran(run, task("old", 1), 0, 0.75, 0);
    made_key_tick(run, 2);

    const struct table *const changes = baseline_key_changes(
        &baseline, &run->arena, history, made_key_table(run, 1, 3, by_process), &by_process, false);

    assert_value(metric(changes, 0)->cells[0], 1);
    assert_value(metric(changes, 0)->cells[1], 0.25);
    assert_value(metric(changes, 1)->cells[1], 12.5);
    assert_absent(metric(changes, 2)->cells[0], "undefined");
    baseline_clear(&baseline);
    snapshot_free(&from);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, made_keys_setup, made_keys_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(means_match_tasks_by_name_and_add_up),
        TEST(limits_know_the_rows_of_tables_by_key),
        TEST(a_key_is_compared_with_itself_for_an_equal_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
