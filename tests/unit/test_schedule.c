/* Feeds made-up records to the schedule, and looks at the breakdown that comes of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <string.h>

#include "percore/base/number.h"
#include "source/switches/accounting/schedule.h"
#include "source/switches/storm.h"

static const struct target target = {.scope = SCOPE_SYSTEM};
static const struct task_id idle = {0, 0}, shell = {10, 10}, child = {11, 11};
static const struct task_id reaped = {REAPED_ID, REAPED_ID};

static struct accounting accounting;
static struct breakdown_sum *sum;

static void feed(uint32_t cpu, struct record record)
{
    schedule_follow(&accounting, &accounting.cpus[cpu], &record);
}

static void change(uint32_t cpu, uint64_t time_ns, struct task_id from, struct task_id to,
                   bool is_preemption)
{
    feed(cpu, (struct record){RECORD_SWITCH_OUT, time_ns, 0, from, to, true,
                              .was_preempted = is_preemption});
    feed(cpu, (struct record){RECORD_SWITCH_IN, time_ns, 0, to, from, .has_subject = true});
}

static void tell(enum record_kind kind, uint64_t time_ns, struct task_id running,
                 struct task_id subject, const char *name)
{
    struct record record = {kind, time_ns, 0, running, .subject = subject};

    snprintf(record.name, sizeof(record.name), "%s", name);
    feed(0, record);
}

/* Both CPUs are watched from time 100. The shell runs on the first, and the second idles. */
static int set_up(void **state)
{
    (void)state;
    accounting_init(&accounting, &target, 2);
    accounting.is_cpu_wide = true;
    sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
    for (size_t i = 0; i < accounting.cpu_count; i++) {
        accounting.cpus[i].is_online = true;
        schedule_change_mode(&accounting.cpus[i], CPU_EXACT, 100);
        schedule_apply_mode(&accounting, &accounting.cpus[i], 100);
    }
    tell(RECORD_RENAME, 100, shell, shell, "sh");
    feed(1, (struct record){RECORD_TICK, 100, .running = idle});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    breakdown_sum_free(sum);
    accounting_free(&accounting);
    return 0;
}

static void end_at(uint64_t time_ns)
{
    for (size_t i = 0; i < accounting.cpu_count; i++)
        schedule_advance(&accounting, &accounting.cpus[i], time_ns);
    accounting_flush(&accounting, sum);
}

static const struct breakdown_item *item_of(enum key_kind kind, const char *name)
{
    const struct breakdown *const result = breakdown_sum_result(sum);

    for (size_t i = 0; i < result->item_count; i++)
        if (result->items[i].key.kind == kind && strcmp(result->items[i].key.name, name) == 0)
            return &result->items[i];
    return NULL;
}

static uint64_t total_of(const struct breakdown_item *item, enum key_quantity quantity)
{
    uint64_t total = 0;

    for (size_t i = 0; item && i < item->entry_count; i++)
        total += breakdown_entry_count(&item->entries[i], quantity);
    return total;
}

static uint64_t of_thread(const char *name, enum key_quantity quantity)
{
    return total_of(item_of(KEY_THREAD, name), quantity);
}

static void test_time_and_waits(void **state)
{
    (void)state;
    tell(RECORD_FORK, 110, shell, child, "");
    change(0, 130, shell, child, true);
    tell(RECORD_EXEC, 135, child, child, "cc");
    change(1, 150, idle, shell, true);
    change(0, 170, child, idle, false);
    end_at(200);
    assert_int_equal(of_thread("sh", KEY_TIME_NS), 30 + 50);
    assert_int_equal(of_thread("sh", KEY_WAIT_NS), 20);
    assert_int_equal(of_thread("sh", KEY_PREEMPTIONS), 1);
    assert_int_equal(of_thread("cc", KEY_TIME_NS), 40);
    assert_int_equal(of_thread("cc", KEY_WAIT_NS), 20);
    assert_int_equal(of_thread("cc", KEY_SWITCHES), 1);
    assert_int_equal(of_thread("cc", KEY_PREEMPTIONS), 0);
    assert_int_equal(total_of(item_of(KEY_IDLE, ""), KEY_TIME_NS), 50 + 30);
    assert_int_equal(total_of(item_of(KEY_IDLE, ""), KEY_PREEMPTIONS), 0);
}

static void test_a_wait_counts_from_the_start(void **state)
{
    (void)state;
    tell(RECORD_FORK, 110, shell, child, "");
    accounting.start_ns = 125;
    change(0, 130, shell, child, false);
    tell(RECORD_EXEC, 135, child, child, "cc");
    end_at(200);
    assert_int_equal(of_thread("cc", KEY_WAIT_NS), 5);
}

static void test_the_end_of_an_exit_and_a_reused_id(void **state)
{
    (void)state;
    for (uint64_t round = 0, time_ns = 100; round < 2; round++, time_ns += 100) {
        tell(RECORD_FORK, time_ns, shell, child, "");
        change(0, time_ns, shell, child, false);
        tell(RECORD_EXEC, time_ns + 1, child, child, round ? "second" : "first");
        tell(RECORD_EXIT, time_ns + 10, child, child, "");
        change(0, time_ns + 20 + round, reaped, shell, false);
    }
    end_at(300);
    assert_int_equal(of_thread("first", KEY_TIME_NS), 20);
    assert_int_equal(of_thread("second", KEY_TIME_NS), 21);
    assert_int_not_equal(item_of(KEY_THREAD, "first")->key.process_serial,
                         item_of(KEY_THREAD, "second")->key.process_serial);
    assert_null(item_of(KEY_OTHER, ""));
}

static void test_an_exec_from_a_later_thread(void **state)
{
    const struct task_id thread = {shell.pid, 12};

    (void)state;
    tell(RECORD_FORK, 110, shell, thread, "");
    tell(RECORD_EXIT, 120, shell, shell, "");
    change(0, 130, shell, thread, false);
    tell(RECORD_EXEC, 140, shell, shell, "new");
    change(0, 160, shell, idle, false);
    end_at(200);
    assert_int_equal(of_thread("sh", KEY_TIME_NS), 30);
    assert_int_equal(of_thread("new", KEY_TIME_NS), 30);
    assert_int_equal(item_of(KEY_THREAD, "new")->key.tid, shell.pid);
    assert_string_equal(item_of(KEY_THREAD, "sh")->key.command, "new");
}

static void test_a_loss(void **state)
{
    (void)state;
    tell(RECORD_FORK, 110, shell, child, "");
    change(0, 120, shell, child, true);
    tell(RECORD_RENAME, 120, child, child, "child");
    feed(0, (struct record){RECORD_LOST, .time_ns = 170});
    change(0, 170, child, shell, false);
    end_at(200);
    assert_int_equal(item_of(KEY_OTHER, "")->key.cause, OTHER_LOST);
    assert_int_equal(total_of(item_of(KEY_OTHER, ""), KEY_TIME_NS), 50);
    assert_int_equal(of_thread("child", KEY_TIME_NS), 0);
    assert_int_equal(of_thread("sh", KEY_TIME_NS), 20 + 30);
    assert_int_equal(of_thread("sh", KEY_WAIT_NS), 0); /* It may have run meanwhile. */
    assert_int_equal(item_of(KEY_THREAD, "sh")->entries->counts->estimates, ESTIMATE_INCOMPLETE);
}

static void test_a_thread_that_the_timer_misses_in_a_storm_is_marked(void **state)
{
    (void)state;
    tell(RECORD_FORK, 110, shell, child, "");
    change(0, 120, shell, child, true);
    tell(RECORD_RENAME, 120, child, child, "child");
    schedule_change_mode(&accounting.cpus[0], CPU_SAMPLED, 130);
    feed(0, (struct record){RECORD_TICK, 160, .running = child});
    end_at(200);
    assert_int_equal(of_thread("sh", KEY_TIME_NS), 20);
    assert_int_equal(item_of(KEY_THREAD, "sh")->entries->counts->estimates, ESTIMATE_INCOMPLETE);
    assert_int_equal(of_thread("child", KEY_TIME_NS), 80);
    assert_true(item_of(KEY_THREAD, "child")->entries->counts->estimates & ESTIMATE_SAMPLED);
}

static void test_a_hidden_task_is_not_idle(void **state)
{
    (void)state;
    accounting.hides_tasks = true;
    change(0, 150, shell, idle, false);
    end_at(200);
    assert_int_equal(item_of(KEY_OTHER, "")->key.cause, OTHER_HIDDEN);
    assert_int_equal(total_of(item_of(KEY_OTHER, ""), KEY_TIME_NS), 50);
}

static void test_an_exit_outside_the_namespace_is_nobodys(void **state)
{
    (void)state;
    accounting.hides_tasks = true;
    tell(RECORD_EXIT, 110, shell, shell, "");
    change(0, 120, shell, idle, false);
    change(0, 130, idle, reaped, false);
    change(0, 190, reaped, idle, false);
    end_at(200);
    assert_int_equal(of_thread("sh", KEY_TIME_NS), 20);
}

static void test_ended_tasks_leave_the_table(void **state)
{
    const int32_t task_count = 200000, tasks_in_an_interval = 1000;
    uint64_t time_ns = NS_PER_S;

    (void)state;
    for (int32_t pid = 100; pid < task_count; pid++, time_ns += 100 * NS_PER_US) {
        const struct task_id brief = {pid, pid};

        tell(RECORD_FORK, time_ns, shell, brief, "");
        change(0, time_ns, shell, brief, false);
        tell(RECORD_EXIT, time_ns + 1, brief, brief, "");
        change(0, time_ns + 2, reaped, shell, false);
        if (pid % tasks_in_an_interval)
            continue;
        end_at(time_ns + 2);
        accounting_sweep(&accounting, time_ns);
        assert_in_range(accounting.tasks.count, 1, 2 * (size_t)tasks_in_an_interval);
    }
}

/* Returns after how many tenths of a second at this rate the storm begins or ends, up to 100. */
static int tenths_until_change(struct storm *storm, uint64_t rate)
{
    const bool was_active = storm->is_active;
    int tenths = 0;

    for (; tenths < 100 && storm->is_active == was_active; tenths++)
        storm_judge(storm, &(struct storm_news){storm->judged_ns + NS_PER_S / 10, rate / 10,
                                                .cost_ns = 2000, .highest_rate = 4000});
    return tenths;
}

static void test_storms_do_not_flap(void **state)
{
    struct storm storm = {.judged_ns = 100 * NS_PER_S};

    (void)state;
    assert_int_equal(tenths_until_change(&storm, 3900), 100);
    assert_int_equal(tenths_until_change(&storm, 10000), 5);
    assert_false(storm.is_severe);
    assert_int_equal(tenths_until_change(&storm, 3000), 100);
    assert_int_equal(tenths_until_change(&storm, 1000), 10);
    assert_int_equal(tenths_until_change(&storm, 300000), 1);
    assert_true(storm.is_severe);
    assert_int_equal(tenths_until_change(&storm, 0), 20);
    assert_false(storm.is_severe);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_time_and_waits),
        TEST(test_a_wait_counts_from_the_start),
        TEST(test_the_end_of_an_exit_and_a_reused_id),
        TEST(test_an_exec_from_a_later_thread),
        TEST(test_a_loss),
        TEST(test_a_thread_that_the_timer_misses_in_a_storm_is_marked),
        TEST(test_a_hidden_task_is_not_idle),
        TEST(test_an_exit_outside_the_namespace_is_nobodys),
        TEST(test_ended_tasks_leave_the_table),
        TEST(test_storms_do_not_flap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
