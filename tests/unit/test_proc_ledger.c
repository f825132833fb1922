/* How what /proc tells of threads is placed on CPUs, whose times lie below a sysroot. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "percore/source/tracker.h"
#include "source/tasks/proc/ledger.h"
#include "support/pmu_tree.h"

static struct pmu_tree *tree;
static struct ledger *ledger;
static struct breakdown_sum *sum;
static uint32_t busy_ticks[2], all_ticks, switches = 1;

/* Lets a second pass, in which each CPU is busy for so many ms, and places at most one gain. */
static void play_round(uint32_t first_ms, uint32_t second_ms, struct gain *gain)
{
    busy_ticks[0] += first_ms / 10;
    busy_ticks[1] += second_ms / 10;
    all_ticks += 100;
    pmu_tree_write(tree, "proc/stat",
                   arena_printf(&tree->arena, "cpu\ncpu0 %u 0 0 %u\ncpu1 %u 0 0 %u\nctxt %u",
                                busy_ticks[0], all_ticks - busy_ticks[0], busy_ticks[1],
                                all_ticks - busy_ticks[1], switches));
    ledger = ledger ?: ledger_new(&tree->arena, &tree->machine);
    ledger_begin_round(ledger);
    ledger_place(ledger, gain, gain != NULL, OF_ALL_OWNERS, sum);
    ledger_end_round(ledger, OTHER_UNSEEN, sum);
}

static int setup(void **state)
{
    pmu_tree_setup(state);
    tree = *state;
    tree->machine.cpu_limit = 2;
    ledger = NULL;
    sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
    play_round(0, 0, NULL);
    return 0;
}

static int teardown(void **state)
{
    ledger_close(ledger);
    breakdown_sum_free(sum);
    return pmu_tree_teardown(state);
}

static struct gain *ran(uint64_t time_ms, uint32_t earlier_cpu, uint32_t cpu)
{
    static struct gain gain;

    gain = (struct gain){{KEY_THREAD, .name = "", .command = "", .cgroup = ""},
                         {{[KEY_TIME_NS] = time_ms * NS_PER_MS, [KEY_FAULTS] = time_ms}},
                         LASTING_QUANTITIES,
                         .cpu = cpu,
                         .earlier_cpu = earlier_cpu};
    return &gain;
}

static uint64_t count_of(enum key_kind kind, uint32_t cpu, enum key_quantity quantity)
{
    const struct breakdown *const result = breakdown_sum_result(sum);

    for (size_t i = 0; i < result->item_count; i++)
        for (size_t j = 0; j < result->items[i].entry_count; j++)
            if (result->items[i].key.kind == kind && result->items[i].entries[j].cpu == cpu)
                return breakdown_entry_count(&result->items[i].entries[j], quantity);
    return 0;
}

static uint64_t ms_of(enum key_kind kind, uint32_t cpu)
{
    return count_of(kind, cpu, KEY_TIME_NS) / NS_PER_MS;
}

static void a_cpu_gets_no_more_of_a_moved_thread_than_it_was_busy(void **state)
{
    (void)state;
    play_round(900, 100, ran(1000, 0, 1));
    assert_in_range(ms_of(KEY_THREAD, 0), 880, 900);
    assert_in_range(ms_of(KEY_THREAD, 1), 100, 120);
    assert_int_equal(count_of(KEY_THREAD, 0, KEY_FAULTS) + count_of(KEY_THREAD, 1, KEY_FAULTS),
                     1000);
    assert_int_equal(ms_of(KEY_OTHER, 0) + ms_of(KEY_OTHER, 1), 0);
    assert_int_equal(ms_of(KEY_IDLE, 0), 100);
    assert_int_equal(ms_of(KEY_IDLE, 1), 900);
}

static void the_machines_other_switches_go_where_the_threads_switched(void **state)
{
    struct gain *const gain = ran(100, 1, 1);

    (void)state;
    gain->quantities |= OF_QUANTITY(KEY_SWITCHES);
    gain->usage.of[KEY_SWITCHES] = 400;
    switches += 790;
    play_round(0, 100, gain);
    assert_int_equal(count_of(KEY_THREAD, 1, KEY_SWITCHES), 400);
    assert_int_equal(count_of(KEY_IDLE, 1, KEY_SWITCHES), 390);
    assert_int_equal(count_of(KEY_IDLE, 0, KEY_SWITCHES), 0);
}

static void errors_of_rounding_never_add_up_to_other(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 200; round++)
        play_round(round % 2 ? 490 : 510, 0, ran(500, 0, 0));
    assert_int_equal(ms_of(KEY_THREAD, 0), 100000);
    assert_int_equal(ms_of(KEY_OTHER, 0), 0);
}

static void a_little_unexplained_time_in_each_round_is_not_lost(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 100; round++)
        play_round(500, 10, ran(500, 0, 0));
    assert_in_range(ms_of(KEY_OTHER, 1), 950, 1000);
    assert_int_equal(ms_of(KEY_OTHER, 0), 0);
}

static void reaped_time_that_no_cpu_had_is_dropped(void **state)
{
    struct gain *const children = ran(60000, NO_CPU, NO_CPU);

    (void)state;
    children->key = key_other(OWNER_WORKLOAD, OTHER_UNSEEN);
    play_round(300, 0, children);
    assert_int_equal(ms_of(KEY_OTHER, 0) + ms_of(KEY_OTHER, 1), 300);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)
    const struct CMUnitTest tests[] = {
        TEST(a_cpu_gets_no_more_of_a_moved_thread_than_it_was_busy),
        TEST(errors_of_rounding_never_add_up_to_other),
        TEST(the_machines_other_switches_go_where_the_threads_switched),
        TEST(a_little_unexplained_time_in_each_round_is_not_lost),
        TEST(reaped_time_that_no_cpu_had_is_dropped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
