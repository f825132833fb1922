#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <string.h>

#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"

#define CYCLES KEY_FIRST_CHANNEL

static struct key thread(uint32_t serial, const char *command, const char *cgroup)
{
    return (struct key){KEY_THREAD,
                        .tid = (int32_t)serial,
                        .pid = (int32_t)serial,
                        .thread_serial = serial,
                        .process_serial = serial,
                        .name = command,
                        .command = command,
                        .cgroup = cgroup};
}

/* Each ns has three cycles. The counters are out of order on purpose. */
static void run(struct breakdown_sum *sum, struct key key, uint32_t cpu, uint64_t time_ns)
{
    const struct key_count counts[] = {{CYCLES, 0, 3 * time_ns, .covered = time_ns},
                                       {KEY_TIME_NS, 0, time_ns, .covered = time_ns}};

    breakdown_sum_add(sum, &key, cpu, counts, COUNT_OF(counts));
}

/* Returns the time of a command in a cgroup, or of all keys for NULL. */
static uint64_t time_of(const struct breakdown *breakdown, const char *command, const char *cgroup)
{
    uint64_t total_ns = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        if (command &&
            (strcmp(item->key.command, command) != 0 || strcmp(item->key.cgroup, cgroup) != 0))
            continue;
        for (size_t j = 0; j < item->entry_count; j++) {
            const struct breakdown_entry *const entry = &item->entries[j];

            assert_true(!j || entry[-1].cpu < entry->cpu);
            assert_int_equal(entry->counter_count, 2);
            assert_int_equal(entry->counts[0].counter, KEY_TIME_NS);
            assert_int_equal(entry->counts[1].count, 3 * entry->counts[0].count);
            assert_int_equal(entry->counts[1].covered, entry->counts[0].count);
            total_ns += entry->counts[0].count;
        }
    }
    return total_ns;
}

static void tiny_processes_stay_under_their_command_beside_large_ones(void **state)
{
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, 256);

    (void)state;
    run(sum, thread(1, "rare", "/a"), 0, 1);
    for (uint32_t i = 0; i < 200; i++)
        run(sum, thread(2 + i, "large", "/a"), i % 4, NS_PER_S);
    for (uint32_t i = 0; i < 20000; i++)
        run(sum, thread(1000 + i, "cc1", i % 2 ? "/a" : "/b"), i % 7, 10);

    const struct breakdown *const result = breakdown_sum_result(sum);

    assert_in_range(result->item_count, 4, 256);
    assert_int_equal(time_of(result, "rare", "/a"), 1);
    assert_int_equal(time_of(result, "large", "/a"), 200 * NS_PER_S);
    assert_int_equal(time_of(result, "cc1", "/a"), 100000);
    assert_int_equal(time_of(result, "cc1", "/b"), 100000);
    breakdown_sum_free(sum);
}

static void every_fold_conserves_the_sum_and_keeps_the_largest(void **state)
{
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, 64);
    char command[16], cgroup[16];

    (void)state;
    run(sum, thread(1, "large", "/"), 0, NS_PER_S);
    for (uint32_t i = 0; i < 5000; i++) {
        snprintf(command, sizeof(command), "c%u", i);
        snprintf(cgroup, sizeof(cgroup), "/%u", i / 2);
        run(sum, thread(2 + i, command, cgroup), i % 16, i);
    }
    assert_int_equal(breakdown_sum_result(sum)->items[0].key.kind, KEY_THREAD);
    assert_int_equal(time_of(breakdown_sum_result(sum), "large", "/"), NS_PER_S);
    assert_int_equal(time_of(breakdown_sum_result(sum), NULL, NULL), NS_PER_S + 4999UL * 2500);
    breakdown_sum_free(sum);
}

static void only_crowds_of_small_keys_are_folded_on_request(void **state)
{
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
    size_t counts[KEY_KIND_COUNT] = {0};

    (void)state;
    for (uint32_t i = 0; i < 100; i++) {
        struct key pooled = thread(200 + i, "java", "/");

        pooled.process_serial = 200;
        run(sum, pooled, 0, i ? 1 : NS_PER_S);
        run(sum, thread(1 + i, "cc1", "/"), 0, i ? 1 : NS_PER_S);
    }
    for (uint32_t i = 0; i < 3; i++)
        run(sum, thread(400 + i, "few", "/"), 0, 1);
    breakdown_sum_fold_crowds(sum, 2.5 / 203);

    const struct breakdown *const result = breakdown_sum_result(sum);

    for (size_t i = 0; i < result->item_count; i++)
        counts[result->items[i].key.kind]++;
    assert_memory_equal(counts, ((size_t[KEY_KIND_COUNT]){2 + 3, 1, 1}), sizeof(counts));
    assert_int_equal(time_of(result, "java", "/"), NS_PER_S + 99);
    assert_int_equal(time_of(result, "cc1", "/"), NS_PER_S + 99);
    breakdown_sum_free(sum);
}

static void idle_may_have_more_entries_than_the_limit(void **state)
{
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, 4);

    (void)state;
    for (uint32_t cpu = 1024; cpu-- > 0;)
        run(sum, key_idle(), cpu, 5);
    assert_int_equal(breakdown_sum_result(sum)->items[0].entry_count, 1024);
    assert_int_equal(time_of(breakdown_sum_result(sum), NULL, NULL), 5120);
    breakdown_sum_free(sum);
}

static void the_last_name_wins_in_every_cgroup_and_thread(void **state)
{
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, 8);
    struct key worker = thread(2, "sh", "/a");
    char name[16];

    (void)state;
    worker.process_serial = 1;
    worker.name = "worker";
    run(sum, worker, 0, 1);
    run(sum, thread(1, "sh", "/a"), 0, 1);
    /* These names are more than the sum has room for, but need no fold. */
    for (uint32_t i = 0; i <= 9999; i++) {
        snprintf(name, sizeof(name), "name%u", i);
        run(sum, thread(1, name, "/b"), 0, 1);
    }

    const struct breakdown *const result = breakdown_sum_result(sum);

    assert_int_equal(result->item_count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(result->items[i].key.command, "name9999");
        assert_string_equal(result->items[i].key.name, i ? "name9999" : "worker");
    }
    breakdown_sum_free(sum);
}

/* The interval that ends at second N has N ns of one thread. */
static struct breakdown_log *log_of_seconds(size_t budget_bytes, uint64_t first, uint64_t last)
{
    struct breakdown_log *const log = breakdown_log_new(budget_bytes);

    for (uint64_t second = first + 1; second <= last; second++) {
        struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, 8);
        const struct period period = {(second - 1) * NS_PER_S, second * NS_PER_S};

        run(sum, thread(1, "a", "/"), 0, second);
        breakdown_sum_append(sum, &(struct breakdown){.period = period, .watched_ns = NS_PER_S});
        breakdown_log_append(log, breakdown_sum_result(sum));
        breakdown_sum_free(sum);
    }
    return log;
}

/* Returns the seconds that a window was moved to, having checked that their sum is right. */
static struct period snapped(struct breakdown_log *log, double from_s, double to_s)
{
    const struct history history = {.breakdowns = breakdown_log_store(log)};
    const struct period window = {(uint64_t)(from_s * 1e9), (uint64_t)(to_s * 1e9)};
    struct arena arena = {0};
    const struct breakdown *const sum =
        breakdown_of_window(&arena, &history, BREAKDOWN_TASKS, window);
    const uint64_t from = sum ? sum->period.from_ns / NS_PER_S : 0;
    const uint64_t to = sum ? sum->period.to_ns / NS_PER_S : 0;

    if (sum) {
        assert_int_equal(time_of(sum, NULL, NULL), (to * (to + 1) - from * (from + 1)) / 2);
        assert_int_equal(sum->watched_ns, (to - from) * NS_PER_S);
    }
    arena_free(&arena);
    return (struct period){from, to};
}

static void each_end_of_a_window_moves_to_the_nearest_end(void **state)
{
    static const struct {
        double from_s, to_s;
        struct period expected;
    } cases[] = {
        {0, 1000, {4, 200}},    {4.4, 20.4, {4, 20}}, {4.6, 20.6, {5, 21}},
        {12.9, 150, {13, 150}}, {7.1, 7.2, {7, 8}},   {7.8, 8, {7, 8}},
        {200, 201, {199, 200}}, {300, 301, {0, 0}},   {0, 2, {0, 0}},
    };
    struct breakdown_log *const log = log_of_seconds(SIZE_MAX, 4, 200);

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct period period = snapped(log, cases[i].from_s, cases[i].to_s);

        assert_int_equal(period.from_ns, cases[i].expected.from_ns);
        assert_int_equal(period.to_ns, cases[i].expected.to_ns);
    }
    breakdown_log_free(log);
}

static void a_full_log_answers_from_the_start_with_few_blocks(void **state)
{
    struct breakdown_log *const log = log_of_seconds(0, 0, 5003);
    struct breakdown_store *const store = breakdown_log_store(log);
    struct arena arena = {0};
    size_t block_count = 0;

    (void)state;
    for (struct period rest = {0, 5003 * NS_PER_S}; rest.from_ns < rest.to_ns; block_count++)
        rest.from_ns = store->find(store, &arena, BREAKDOWN_TASKS, rest)->period.to_ns;
    assert_int_equal(block_count, 1 + 1 + 6 + 1 + 3); /* the octal digits of 5003 */
    assert_int_equal(snapped(log, 0, 5003).to_ns, 5003);
    assert_int_equal(snapped(log, 4999, 5001).from_ns, 4999);
    assert_true(snapped(log, 10, 11).to_ns > 11); /* Those intervals were dropped. */
    for (int from_s = 0; from_s < 5000; from_s += 97)
        assert_true(snapped(log, from_s, from_s + 300).to_ns > 0);
    arena_free(&arena);
    breakdown_log_free(log);
}

static void a_log_holds_half_an_hour_of_forty_threads_a_second_in_1100_kb(void **state)
{
    struct breakdown_log *const log = breakdown_log_new(1100000);
    const struct history history = {.breakdowns = breakdown_log_store(log)};

    (void)state;
    for (uint32_t second = 1; second <= 1800; second++) {
        struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_TASKS, STORED_KEY_LIMIT);
        const struct period period = {(second - 1) * NS_PER_S, second * NS_PER_S};

        for (uint32_t i = 0; i < 40; i++)
            run(sum, thread(1 + (second + 7 * i) % 300, "daemon", "/system.slice/a.service"), i % 8,
                (second * 7919 + i * 104729) % 1000000);
        breakdown_sum_append(sum, &(struct breakdown){.period = period, .watched_ns = NS_PER_S});
        breakdown_log_append(log, breakdown_sum_result(sum));
        breakdown_sum_free(sum);
    }
    assert_int_equal(breakdown_next_ns(&history, BREAKDOWN_TASKS, 0), NS_PER_S);
    breakdown_log_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_processes_stay_under_their_command_beside_large_ones),
        cmocka_unit_test(every_fold_conserves_the_sum_and_keeps_the_largest),
        cmocka_unit_test(only_crowds_of_small_keys_are_folded_on_request),
        cmocka_unit_test(idle_may_have_more_entries_than_the_limit),
        cmocka_unit_test(the_last_name_wins_in_every_cgroup_and_thread),
        cmocka_unit_test(each_end_of_a_window_moves_to_the_nearest_end),
        cmocka_unit_test(a_log_holds_half_an_hour_of_forty_threads_a_second_in_1100_kb),
        cmocka_unit_test(a_full_log_answers_from_the_start_with_few_blocks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
