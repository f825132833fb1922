/* The columns and cells of tables by key (doc/tables.md), against arithmetic. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "support/cells.h"
#include "support/made_keys.h"

#define TABLE(...) made_key_table(run, 0, 1e3, (struct key_table_request){__VA_ARGS__})
#define TOTAL(row) (row)->stats[STAT_TOTAL]

static const char *names_of(struct made_run *run, const struct table *table)
{
    const char *names = NULL;

    for (size_t i = 0; i < table->column_count; i++)
        names = text_join(&run->arena, names, " ", table->columns[i].name);
    return names ?: "";
}

static struct key in_cgroup(struct key key, const char *cgroup)
{
    key.cgroup = cgroup;
    return key;
}

static struct key task(const char *name, int32_t pid)
{
    return made_thread(name, pid, name, pid);
}

static void count(struct made_run *run, struct key key, uint32_t cpu, size_t event, uint64_t value,
                  double covered_s)
{
    made_key_count(run, key, cpu,
                   (struct key_count){KEY_FIRST_CHANNEL + (uint32_t)event, 0, value,
                                      .covered = made_ns(covered_s)});
}

static void make_ipc_group(struct made_run *run)
{
    made_event(run, "instructions", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(run, "cycles", DOMAIN_CPU, AGGREGATE_SUM);
    made_group(run, "EVENTSET\nC0 instructions\nC1 cycles\nMETRICS\nIPC C0/C1\nBusy [%] best.busy\n"
                    "Waiting [%] 100*best.wait/time\nClock [MHz] best.clock\n");
}

static void ran(struct made_run *run, struct key key, uint32_t cpu, double time_s,
                uint64_t instructions, uint64_t cycles)
{
    made_key_ran(run, key, cpu, time_s, time_s / 2);
    count(run, key, cpu, 0, instructions, time_s);
    count(run, key, cpu, 1, cycles, time_s);
}

/* In 2 s, CPUs 0 and 1 run a database of two threads and two compilers. */
static void make_load(struct made_run *run)
{
    make_ipc_group(run);
    ran(run, in_cgroup(made_thread("io", 11, "db", 10), "/a/b"), 0, 0.5, 100, 1000);
    ran(run, in_cgroup(made_thread("db", 10, "db", 10), "/a/b"), 0, 0.25, 600, 200);
    ran(run, in_cgroup(task("cc", 20), "/a"), 1, 0.375, 800, 400);
    made_key_tick(run, 1);
    ran(run, in_cgroup(made_thread("io", 11, "db", 10), "/a/b"), 1, 0.5, 100, 1000);
    ran(run, in_cgroup(task("cc", 21), "/ab"), 1, 0.125, 400, 400);
    ran(run, key_idle(), 0, 1.25, 7, 70);
    ran(run, key_idle(), 1, 1, 3, 30);
    made_key_tick(run, 1);
}

static void threads_fold_into_processes_commands_and_cgroups(void **state)
{
    struct made_run *const run = *state;

    make_load(run);
    assert_string_equal(names_of(run, TABLE(.by = BY_THREAD)), "io-11 cc-20 db-10 cc-21 idle");
    assert_string_equal(names_of(run, TABLE(.by = BY_PROCESS)), "db-10 cc-20 cc-21 idle");
    assert_string_equal(names_of(run, TABLE(.by = BY_CGROUP)), "/a/b /a /ab idle");

    const struct table *const table = TABLE(.by = BY_COMMAND);

    assert_string_equal(names_of(run, table), "db cc idle");
    assert_string_equal(metric(table, 0)->name, "CPU time [s]");
    assert_value(metric(table, 0)->cells[0], 1.25);
    assert_true(metric(table, 0)->cells[0].coverage == 1);
    assert_value(metric(table, 1)->cells[0], 800.0 / 2200);
    assert_value(metric(table, 2)->cells[1], 25);
    assert_value(metric(table, 3)->cells[1], 12.5);
    assert_value(metric(table, 4)->cells[1], 1e-6 * 800 / 0.5);
    assert_int_equal(table->columns[0].cpus.count, 2);
    assert_int_equal(table->columns[0].cpu_amounts[0], made_ns(0.75));
    assert_int_equal(table->columns[0].cpu_amounts[1], made_ns(0.5));
    assert_string_equal(formula_format(&run->arena, table->group->metrics[1].formula,
                                       table_inputs(&run->arena, table, 1, 1)),
                        "1200/800");
}

static void idle_has_time_and_counts_but_is_not_busy(void **state)
{
    struct made_run *const run = *state;

    make_load(run);

    const struct table *const table = TABLE(.by = BY_COMMAND);

    assert_value(metric(table, 0)->cells[2], 2.25);
    assert_value(TOTAL(metric(table, 0)), 4);
    assert_value(metric(table, 0)->stats[STAT_MAX], 1.25);
    assert_value(metric(table, 0)->stats[STAT_AVG], 0.875);
    assert_value(TOTAL(metric(table, 1)), 2010.0 / 3100);
    assert_value(metric(table, 2)->cells[2], 0);
    assert_value(TOTAL(metric(table, 2)), 87.5);
    assert_value(metric(table, 3)->cells[2], 0);
    assert_absent(metric(table, 4)->cells[2], "undefined");
    assert_value(TOTAL(metric(table, 4)), 1e-6 * 3000 / 1.75);
}

static void top_folds_counts_and_sort_takes_any_row(void **state)
{
    struct made_run *const run = *state;
    const char *notes[KEY_NOTE_LIMIT];
    struct error error;

    make_load(run);

    const struct table *const table = TABLE(.by = BY_THREAD, .top = 1, .sort = "ipc");

    assert_string_equal(names_of(run, table), "db-10 other idle");
    assert_value(table->rows[ROW_EVENT][0].cells[1], 1400);
    assert_value(TOTAL(&table->rows[ROW_EVENT][0]), 2010);
    assert_value(metric(table, 1)->cells[1], 1400.0 / 2800);
    assert_value(metric(table, 1)->stats[STAT_MIN], 3);
    assert_int_equal(table_keys_notes(&run->arena, table, notes), 1);
    assert_string_equal(notes[0], "Under other: 1.5 s of 3 more threads.");
    assert_string_equal(names_of(run, TABLE(.by = BY_THREAD, .sort = "cycles", .ascending = true)),
                        "db-10 cc-20 cc-21 io-11 idle");

    struct key_table_request request = {BY_THREAD, .sort = "cpu time"};

    assert_true(table_keys_check_sort(&run->schema, &run->group, 1, &request, &error));
    request.sort = "IPD";
    assert_false(table_keys_check_sort(&run->schema, &run->group, 1, &request, &error));
    assert_non_null(strstr(error.text, "'IPC'"));
}

static void cpus_scope_and_within_narrow_a_table(void **state)
{
    struct made_run *const run = *state;
    const struct key cgroup = made_cgroup("/a"), root = made_cgroup("/");
    struct cpuset cpus = {0};

    make_load(run);
    cpuset_add(&cpus, 0);
    assert_value(metric(TABLE(.by = BY_THREAD, .cpus = &cpus), 0)->cells[0], 0.5);
    assert_string_equal(names_of(run, TABLE(.by = BY_THREAD, .cpus = &cpus)), "io-11 db-10 idle");
    assert_string_equal(names_of(run, TABLE(.by = BY_PROCESS, .within = &cgroup)), "db-10 cc-20");
    assert_string_equal(names_of(run, TABLE(.by = BY_COMMAND, .within = &root)), "db cc");

    const struct key *const process = TABLE(.by = BY_PROCESS)->columns[0].key;
    const struct key *const command = TABLE(.by = BY_COMMAND)->columns[1].key;

    assert_string_equal(names_of(run, TABLE(.by = BY_THREAD, .within = process)), "io-11 db-10");
    assert_string_equal(names_of(run, TABLE(.by = BY_PROCESS, .within = command)), "cc-20 cc-21");
    run->schema.scope = SCOPE_TASK;

    const struct table *const empty = TABLE(.by = BY_THREAD);

    assert_int_equal(empty->column_count, 0);
    assert_value(TOTAL(metric(empty, 0)), 0);
    assert_absent(metric(empty, 0)->stats[STAT_MIN], "undefined");
}

static void given_keys_stay_though_they_counted_nothing(void **state)
{
    struct made_run *const run = *state;
    const struct key keys[] = {task("gone", 99), task("cc", 21)};

    make_load(run);

    const struct table *const table = TABLE(.by = BY_PROCESS, .keys = keys, .key_count = 2);

    assert_string_equal(names_of(run, table), "gone-99 cc-21 other idle");
    assert_int_equal(table->columns[0].cpus.count, 0);
    assert_value(metric(table, 0)->cells[0], 0);
    assert_absent(metric(table, 1)->cells[0], "undefined");
    assert_value(metric(table, 0)->cells[2], 1.625);
}

static void no_two_columns_print_alike(void **state)
{
    struct made_run *const run = *state;
    const char *const names[] = {"other", "idle", "Total", "", "a\001", "a\377", "a?#2", "x"};
    struct key reused = task("x", 8);

    for (int32_t i = 0; i < (int32_t)COUNT_OF(names); i++)
        made_key_ran(run, task(names[i], i + 1), 0, 0.1 - i * 0.01, 0);
    reused.thread_serial = reused.process_serial = 100;
    made_key_ran(run, reused, 0, 0.001, 0);
    made_key_ran(run, key_idle(), 0, 0.1, 0);
    made_key_ran(run, key_other(OWNER_OTHERS, OTHER_LOST), 0, 0.1, 0);
    made_key_tick(run, 1);
    assert_string_equal(names_of(run, TABLE(.by = BY_COMMAND)),
                        "other#2 idle#2 Total#2 (unnamed) a\001 a\377#2#2 a?#2 x other idle");
    assert_non_null(strstr(names_of(run, TABLE(.by = BY_PROCESS)), " x-8 x-8#2 "));
}

static void what_is_not_attributed_is_in_other_and_is_said(void **state)
{
    struct made_run *const run = *state;
    const struct key thread = task("t", 1), process = key_folded(&thread);
    const char *notes[KEY_NOTE_LIMIT];

    made_key_tick(run, 1);
    made_key_ran(run, process, 0, 0.25, 0);
    made_key_ran(run, key_other(OWNER_OTHERS, OTHER_LOST), 0, 0.125, 0);
    made_key_count(run, in_cgroup(task("u", 2), ""), 1,
                   (struct key_count){KEY_TIME_NS, ESTIMATE_POLLED, NS_PER_S, .covered = NS_PER_S});
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_THREAD);

    assert_string_equal(names_of(run, table), "u-2 other");
    assert_true(metric(table, 0)->cells[0].coverage < 1 && TOTAL(metric(table, 0)).coverage < 1);
    assert_true(metric(table, 0)->cells[1].coverage == 1);
    assert_int_equal(table_keys_notes(&run->arena, table, notes), 3);
    assert_string_equal(
        notes[0], "Under other: 125 ms whose records were lost, 250 ms whose thread is not known.");
    assert_string_equal(notes[1], "Estimated: /proc was read at intervals.");
    assert_string_equal(notes[2], "The breakdown lacks 1.000 s of the window.");
    assert_int_equal(TABLE(.by = BY_CGROUP)->keys->too_coarse, NS_PER_S);
}

static void multiplexed_counts_are_scaled_or_absent(void **state)
{
    struct made_run *const run = *state;
    const double times_s[] = {0.4, 0.2, 0.1}, covered_s[] = {0.1, 0, 0.0005};

    make_ipc_group(run);
    for (int32_t i = 0; i < 3; i++) {
        made_key_ran(run, task("t", i + 1), 0, times_s[i], 0);
        count(run, task("t", i + 1), 0, 0, covered_s[i] > 0 ? 10 : 0, covered_s[i]);
        count(run, task("t", i + 1), 0, 1, 100, times_s[i]);
    }
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_THREAD);
    const struct row *const instructions = &table->rows[ROW_EVENT][0];

    assert_value(instructions->cells[0], 40);
    assert_true(instructions->cells[0].coverage == 0.25);
    assert_absent(instructions->cells[1], "not-counted");
    assert_value(instructions->cells[2], 2000);
    assert_value(metric(table, 1)->cells[0], 0.4);
    assert_absent(metric(table, 1)->cells[2], "not-counted");
    /* The key that was never counted gets the rate of the others, whatever is folded. */
    for (size_t top = 0; top <= 2; top++) {
        const struct table *const folded = TABLE(.by = BY_THREAD, .top = top);

        assert_value(TOTAL(&folded->rows[ROW_EVENT][0]), 2040 * 0.7 / 0.5);
        assert_value(TOTAL(metric(folded, 1)), 2040 * 0.7 / 0.5 / 300);
        assert_true(TOTAL(metric(folded, 1)).coverage < 0.15);
    }
    assert_value(TABLE(.by = BY_THREAD, .top = 1)->rows[ROW_EVENT][0].cells[1], 2856 - 40);
}

static void multiplexed_keys_add_up_to_the_total_of_the_cpus(void **state)
{
    struct made_run *const run = *state;

    make_ipc_group(run);
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
        for (size_t event = 0; event < 2; event++)
            made_count(run, event, cpu, cpu ? 0 : 300, 1, 0.25);
    for (int32_t i = 1; i <= 2; i++) {
        made_key_ran(run, task("t", i), 0, 0.5, 0);
        count(run, task("t", i), 0, 0, 25 * (uint64_t)i, 0.0625);
        count(run, task("t", i), 0, 1, 50, 0.0625);
    }
    made_key_tick(run, 1);

    const struct row *const row = &TABLE(.by = BY_THREAD)->rows[ROW_EVENT][0];

    assert_value(TOTAL(row), 1200);
    assert_value(row->cells[0], 400);
    assert_value(row->cells[1], 800);
    assert_value(metric(TABLE(.by = BY_THREAD), 1)->cells[0], 0.5);
    assert_value(TOTAL(metric(TABLE(.by = BY_THREAD), 1)), 1);
}

static void a_count_whose_rest_is_under_other_is_not_scaled(void **state)
{
    struct made_run *const run = *state;

    make_ipc_group(run);
    made_key_ran(run, task("t", 1), 0, 0.5, 0);
    made_key_count(
        run, task("t", 1), 0,
        (struct key_count){KEY_FIRST_CHANNEL, ESTIMATE_UNSCALED, 80, .covered = made_ns(0.125)});
    count(run, key_other(OWNER_OTHERS, OTHER_UNSEEN), 0, 0, 20, 0);
    made_key_tick(run, 1);

    const struct row *const row = &TABLE(.by = BY_THREAD)->rows[ROW_EVENT][0];

    assert_value(row->cells[0], 80);
    assert_true(row->cells[0].coverage == 0.25);
    assert_value(TOTAL(row), 100);
}

/* The CPUs' counters tell of multiplexing. A key's coverage may be low for other reasons. */
static void low_coverage_is_judged_by_the_cpus(void **state)
{
    struct made_run *const run = *state;

    make_ipc_group(run);
    run->schema.evidence = NULL;
    for (size_t second = 0; second < 2; second++) {
        for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
            for (size_t event = 0; event < 2; event++)
                made_count(run, event, cpu, 100, 1, second ? 0.1 : 1);
        ran(run, task("seen", 1), 0, 0.05, 10, 10);
        made_key_ran(run, key_other(OWNER_OTHERS, OTHER_UNSEEN), 0, 0.95, 0);
        made_key_tick(run, 1);

        struct table *const table = made_key_table(run, (double)second, (double)second + 1,
                                                   (struct key_table_request){.by = BY_THREAD});

        findings_add(&run->arena, table, ring_history(run->ring));
        assert_true(TOTAL(metric(table, 1)).coverage < 0.15);
        assert_int_equal(table->finding_count, second);
        if (second)
            assert_string_equal(table->findings->text, "CPUs 0-7 counted IPC for as little as 10 % "
                                                       "of the time; count fewer events at once");
    }
}

static void a_lacking_counter_lowers_the_coverage_but_not_a_ratio(void **state)
{
    struct made_run *const run = *state;
    const uint32_t counters[] = {KEY_TIME_NS, KEY_FIRST_CHANNEL, KEY_FIRST_CHANNEL + 1};

    make_ipc_group(run);
    ran(run, task("t", 1), 0, 0.25, 100, 1000000);
    made_key_ran(run, task("t", 1), 1, 0.75, 0);
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        made_key_count(
            run, task("sampled", 2), 2,
            (struct key_count){counters[i], ESTIMATE_SAMPLED, NS_PER_MS, .covered = NS_PER_MS});
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_THREAD);

    assert_value(table->rows[ROW_EVENT][0].cells[0], 100);
    assert_true(table->rows[ROW_EVENT][0].cells[0].coverage == 0.25);
    assert_value(metric(table, 4)->cells[0], 4);
    assert_absent(metric(table, 1)->cells[1], "not-counted");
    assert_value(metric(table, 2)->cells[1], 0.1);
}

static void each_core_type_has_its_own_channels(void **state)
{
    struct made_run *const run = *state;
    const struct term terms[] = {{1, 2}};

    run->machine.cpus[7].type = 1;
    made_event(run, "both", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(run, "of_e", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(run, "of_p", DOMAIN_CPU, AGGREGATE_SUM);
    run->bindings[0][1].terms = terms;
    run->bindings[2][1] = (struct binding){.absence = ABSENT_UNSUPPORTED};
    made_group(run, "METRICS\nBoth both\nRatio of_p/both\n");
    made_key_ran(run, task("moves", 1), 0, 0.5, 0);
    count(run, task("moves", 1), 0, 0, 10, 0.5);
    count(run, task("moves", 1), 0, 2, 5, 0.5);
    for (int32_t pid = 1; pid <= 2; pid++) {
        made_key_ran(run, task("moves", pid), 7, 0.5, 0);
        count(run, task("moves", pid), 7, 1, 100, 0.5);
    }
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_THREAD);

    assert_value(metric(table, 1)->cells[0], 210);
    assert_true(metric(table, 1)->cells[0].coverage == 1);
    assert_value(metric(table, 2)->cells[0], 0.5);
    assert_absent(metric(table, 2)->cells[1], "unsupported");
}

static void what_keys_lack_is_shared_or_not_counted(void **state)
{
    struct made_run *const run = *state;
    const char *const names[] = {"instructions", "energy",   "cycles",
                                 "proc.user",    "rdtsc.hz", "cpu-clock"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        made_event(run, names[i], i == 1 ? DOMAIN_PACKAGE : DOMAIN_CPU,
                   i == 4 ? AGGREGATE_MEAN : AGGREGATE_SUM);
    run->channels[3].source = "/proc/stat";
    run->events[4].constant = true;
    run->channels[5].scale = 1e-6;
    made_group(run,
               "METRICS\nPower energy/time\nMixed energy/instructions\nCycles cycles\n"
               "User first(process.user,proc.user)\nFallback instructions+first(energy,0)\n"
               "Unknown nothing\nScaled instructions*inverseClock\nClock {cpu-clock}\n"
               "Switches first({context-switches},process.context_switches)\nCPU time [s] 7\n");
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            made_count(run, i, cpu, i == 1 ? 5 : 10, i == 1 ? 0.25 : 1, i == 1 ? 0.25 : 1);
    made_key_ran(run, task("t", 1), 0, 0.5, 0);
    made_key_ran(run, key_idle(), 0, 0.5, 0);
    count(run, task("t", 1), 0, 0, 30, 0.5);
    made_key_count(run, task("t", 1), 0,
                   (struct key_count){KEY_SWITCHES, 0, 4, .covered = NS_PER_S / 2});
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_THREAD);
    const char *const reasons[] = {
        "", "shared", "shared", "not-counted", "not-counted", "shared", "unsupported", "", "", ""};
    const struct cpuset socket = {{0xf}};

    assert_int_equal(table->row_count[ROW_METRIC], COUNT_OF(reasons));
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_absent(metric(table, i)->cells[0], reasons[i]);
    assert_value(metric(table, 0)->cells[0], 0.5);
    assert_value(TOTAL(metric(table, 1)), 40);
    assert_value(TOTAL(metric(TABLE(.by = BY_THREAD, .cpus = &socket), 1)), 20);
    assert_value(TOTAL(metric(table, 2)), 0.5);
    assert_value(TOTAL(metric(table, 3)), 80);
    assert_absent(TOTAL(metric(TABLE(.by = BY_THREAD, .within = table->columns[0].key), 3)),
                  "not-counted");
    assert_absent(TOTAL(metric(table, 4)), "not-counted");
    assert_value(metric(table, 7)->cells[0], 3);
    assert_value(metric(table, 8)->cells[0], 500);
    assert_value(TOTAL(metric(table, 8)), 1000);
    assert_value(metric(table, 9)->cells[0], 4);
}

static void poll_cgroup(struct made_run *run, const char *path, uint64_t throttled, double stall_s)
{
    const struct key_count counts[] = {
        {KEY_POLLED_NS, 0, NS_PER_S, .covered = NS_PER_S},
        {KEY_PRESSURE_CPU_NS, 0, made_ns(stall_s), .covered = NS_PER_S},
        {KEY_PERIODS, 0, 10, .covered = NS_PER_S},
        {KEY_THROTTLED_PERIODS, 0, throttled, .covered = NS_PER_S},
    };

    for (size_t i = 0; i < (throttled ? 4 : 2); i++)
        made_key_count(run, made_cgroup(path), NO_CPU, counts[i]);
}

static void throttling_and_pressure_are_those_of_the_cgroup(void **state)
{
    struct made_run *const run = *state;

    made_group(run, "METRICS\nThrottled 100*cgroup.throttled_periods/cgroup.periods\nPressure "
                    "100*pressure.cpu/time\n");
    made_key_ran(run, in_cgroup(task("a", 1), "/job/step"), 0, 0.5, 0);
    made_key_ran(run, in_cgroup(task("a", 2), "/free"), 0, 0.25, 0);
    poll_cgroup(run, "/job", 8, 0.5);
    poll_cgroup(run, "/job/step", 1, 0.25);
    poll_cgroup(run, "/free", 0, 0.125);
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_PROCESS);

    assert_value(metric(table, 1)->cells[0], 80);
    assert_absent(metric(table, 1)->cells[1], "undefined");
    assert_absent(TOTAL(metric(table, 1)), "unsupported");
    assert_value(metric(table, 2)->cells[0], 25);
    assert_value(metric(table, 2)->cells[1], 12.5);
    assert_int_equal(table->row_count[ROW_EVENT], 0);
    assert_value(metric(TABLE(.by = BY_CGROUP), 1)->cells[0], 10);
    assert_absent(metric(TABLE(.by = BY_COMMAND), 2)->cells[0], "undefined");

    /* In a second without work the cgroups are left out, and have no pressure. */
    made_key_tick(run, 1);
    assert_value(metric(TABLE(.by = BY_PROCESS), 2)->cells[0], 12.5);
    assert_true(metric(TABLE(.by = BY_PROCESS), 2)->cells[0].coverage == 1);
}

static void interrupts_have_metrics_of_their_own(void **state)
{
    struct made_run *const run = *state;
    const struct key timer = made_irq(KEY_IRQ, "TIMER"), soft = made_irq(KEY_SOFTIRQ, "TIMER");
    const struct cpuset first = {{1}};

    made_key_count(run, timer, 0, (struct key_count){KEY_INTERRUPTS, 0, 100, .covered = 100});
    made_key_count(run, timer, 3, (struct key_count){KEY_INTERRUPTS, 0, 300, .covered = 300});
    made_key_count(run, made_irq(KEY_IRQ, "ERR"), NO_CPU,
                   (struct key_count){KEY_INTERRUPTS, 0, 1, .covered = 1});
    made_key_tick(run, 1);
    assert_absent(metric(TABLE(.by = BY_IRQ), 2)->cells[0], "not-counted");
    assert_non_null(strstr(TABLE(.by = BY_IRQ)->group->missing, "timed only"));
    made_key_count(run, soft, 0, (struct key_count){KEY_INTERRUPTS, 0, 1000, .covered = 1000});
    made_key_count(
        run, soft, 0,
        (struct key_count){KEY_INTERRUPT_NS, ESTIMATE_SAMPLED, 10 * NS_PER_MS, .covered = 500});
    made_key_tick(run, 1);

    const struct table *const table = TABLE(.by = BY_IRQ);

    assert_string_equal(names_of(run, table), "TIMER#2 TIMER ERR");
    assert_string_equal(names_of(run, TABLE(.by = BY_IRQ, .cpus = &first)), "TIMER#2 TIMER");
    assert_value(TOTAL(metric(table, 0)), 1401);
    assert_value(metric(table, 1)->cells[1], 200);
    assert_value(metric(table, 2)->cells[0], 0.02);
    assert_value(metric(table, 3)->cells[0], 1);
    assert_value(metric(table, 4)->cells[0], 20);
    assert_value(TOTAL(metric(table, 4)), 20);
    assert_int_equal(table->columns[1].cpus.cpus[1], 3);
    assert_int_equal(table->columns[1].cpu_amounts[1], 300);

    const char *notes[KEY_NOTE_LIMIT];

    assert_int_equal(table_keys_notes(&run->arena, table, notes), 1);
    assert_string_equal(notes[0], "Estimated: only some of the interrupts were timed.");
}

static void thirty_thousand_keys_add_up(void **state)
{
    struct made_run *const run = *state;
    const int32_t key_count = 30000;

    make_ipc_group(run);
    for (int32_t i = 1; i <= key_count; i++)
        ran(run, task("t", i), (uint32_t)i % MADE_CPU_COUNT, 1e-9 * i, (uint64_t)i, 1);
    made_key_tick(run, 1);
    for (size_t top = 0; top <= 20; top += 20) {
        const struct table *const table = TABLE(.by = BY_THREAD, .top = top);
        double sum = 0;

        for (size_t i = 0; i < table->column_count; i++)
            sum += table->rows[ROW_EVENT][0].cells[i].value;
        assert_true(sum == key_count * (key_count + 1.0) / 2);
        assert_true(sum == TOTAL(&table->rows[ROW_EVENT][0]).value);
        assert_string_equal(table->columns[0].name, "t-30000");
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, made_keys_setup, made_keys_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_fold_into_processes_commands_and_cgroups),
        TEST(idle_has_time_and_counts_but_is_not_busy),
        TEST(top_folds_counts_and_sort_takes_any_row),
        TEST(cpus_scope_and_within_narrow_a_table),
        TEST(given_keys_stay_though_they_counted_nothing),
        TEST(no_two_columns_print_alike),
        TEST(what_is_not_attributed_is_in_other_and_is_said),
        TEST(multiplexed_counts_are_scaled_or_absent),
        TEST(multiplexed_keys_add_up_to_the_total_of_the_cpus),
        TEST(a_count_whose_rest_is_under_other_is_not_scaled),
        TEST(low_coverage_is_judged_by_the_cpus),
        TEST(a_lacking_counter_lowers_the_coverage_but_not_a_ratio),
        TEST(each_core_type_has_its_own_channels),
        TEST(what_keys_lack_is_shared_or_not_counted),
        TEST(throttling_and_pressure_are_those_of_the_cgroup),
        TEST(interrupts_have_metrics_of_their_own),
        TEST(thirty_thousand_keys_add_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
