/* How polled numbers become readings, with a fake poller and with files below a sysroot. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>
#include <unistd.h>

#include "source/polled.h"
#include "support/pmu_tree.h"

enum {
    MODULUS = 1000
};

static enum polled_result next_result;
static uint64_t next_raw;

static enum polled_result fake_read(const struct polled_value *value, uint64_t *raw)
{
    (void)value;
    *raw = next_raw;
    return next_result;
}

static const struct quantity counter = {"counter", .scale = 1, .domain = DOMAIN_MACHINE};
static const struct quantity level = {"level", .scale = 1, .domain = DOMAIN_MACHINE, .level = true};
static const struct source plain = {"plain",
                                    POLLER(.read = fake_read, .unreadable_cause = "no number")};
static const struct source wrapping = {"wrapping", POLLER(.modulus = MODULUS, .read = fake_read)};

static struct pmu_tree *tree;
static struct open_context context;
static struct request request;
static struct reader *reader;
static struct reading total;

static int setup(void **state)
{
    static const struct target target = {.scope = SCOPE_SYSTEM};
    static const struct request *requests[] = {&request};
    static struct cpu cpu = {.known = true};
    const struct cpuset first = {{1}};

    pmu_tree_setup(state);
    tree = *state;
    tree->machine.cpus = &cpu;
    tree->machine.cpu_limit = 1;
    tree->machine.present = tree->machine.online = first;
    context = (struct open_context){
        {&tree->arena, &tree->machine, &target, first, first}, first, .requests = {requests, 1}};
    reader = NULL;
    total = (struct reading){0};
    return 0;
}

static int teardown(void **state)
{
    if (reader)
        polled_close(reader);
    return pmu_tree_teardown(state);
}

/* Opens a reader, which takes over from the last one, as in a change of plan. */
static void open_reader(const struct source *source, const struct quantity *quantity)
{
    static const uint32_t reading_of_cpu[] = {0};
    struct reader *const previous = reader;

    request =
        (struct request){source, quantity,
                         .channel = {.domain = quantity->domain, .reading_of_cpu = reading_of_cpu}};
    reader = source->open(source, &context, &(struct error){0});
    source->start(reader, previous, &(struct read_context){.totals = &total});
    if (previous)
        source->close(previous);
}

/* Returns whether the read asked for a new plan. */
static bool read_in(struct read_context read)
{
    read.totals = &total;
    usleep(100);
    polled_read(reader, &read);
    return read.lost;
}

static bool read_once(void)
{
    return read_in((struct read_context){0});
}

static bool feed(enum polled_result result, uint64_t raw)
{
    next_result = result;
    next_raw = raw;
    return read_once();
}

static void assert_exact(uint64_t count)
{
    assert_int_equal(total.count, count);
    assert_true(total.watched_ns > 0);
    assert_int_equal(total.enabled_ns, total.watched_ns);
    assert_int_equal(total.running_ns, total.watched_ns);
    assert_int_equal(total.counted_ns, total.watched_ns);
}

/* Some of the time has no count, and tables will fill it in. */
static void assert_partial(uint64_t count)
{
    assert_int_equal(total.count, count);
    assert_int_equal(total.enabled_ns, total.watched_ns);
    assert_true(total.counted_ns < total.enabled_ns);
}

static void a_count_starts_at_the_first_number(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    feed(POLLED_FAILED, 0);
    feed(POLLED_OK, 500);
    assert_int_equal(total.watched_ns, 0);
    feed(POLLED_OK, 530);
    assert_exact(30);
}

static void the_next_number_makes_up_for_failed_reads(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    feed(POLLED_OK, 100);
    feed(POLLED_OK, 110);
    assert_false(feed(POLLED_FAILED, 0));
    feed(POLLED_FAILED, 0);
    assert_partial(10);
    feed(POLLED_OK, 150);
    assert_exact(50);
}

static void a_wrap_loses_nothing(void **state)
{
    (void)state;
    open_reader(&wrapping, &counter);
    feed(POLLED_OK, 990);
    feed(POLLED_OK, 5);
    assert_exact(15);
    feed(POLLED_OK, 900);
    feed(POLLED_FAILED, 0);
    feed(POLLED_OK, 0);
    assert_exact(2 * MODULUS - 990);
}

static void a_reset_or_a_restart_is_a_gap_and_no_count(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    feed(POLLED_OK, 990);
    feed(POLLED_OK, 5);
    feed(POLLED_OK, 12);
    assert_partial(7);
    feed(POLLED_RESTARTED, 800);
    feed(POLLED_OK, 803);
    assert_partial(10);
}

static void a_suspend_is_not_taken_for_a_wrap(void **state)
{
    (void)state;
    open_reader(&wrapping, &counter);
    feed(POLLED_OK, 700);
    next_raw = 20;
    read_in((struct read_context){.resumed = true});
    feed(POLLED_OK, 25);
    assert_exact(5);
}

static void a_complete_number_makes_up_for_blind_reads(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    feed(POLLED_COMPLETE, 100);
    feed(POLLED_BLIND, 40);
    feed(POLLED_OK, 45);
    assert_int_equal(total.count, 5);
    assert_true(total.enabled_ns < total.watched_ns);
    feed(POLLED_COMPLETE, 300);
    assert_exact(200);
}

static void a_level_is_its_integral_over_microseconds(void **state)
{
    (void)state;
    open_reader(&plain, &level);
    feed(POLLED_OK, 90);
    feed(POLLED_OK, 60);
    feed(POLLED_FAILED, 0);
    feed(POLLED_OK, 60);
    assert_in_range(total.counted_ns, 1, total.enabled_ns - 1);
    assert_int_equal(total.count, 60 * (total.counted_ns / NS_PER_US));
}

static void a_lost_value_asks_for_one_new_plan_and_goes_on_in_it(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    feed(POLLED_OK, 100);
    assert_true(feed(POLLED_LOST, 0));
    assert_false(feed(POLLED_LOST, 0));
    open_reader(&plain, &counter);
    feed(POLLED_OK, 170);
    assert_exact(70);
}

static void a_probe_needs_a_number(void **state)
{
    (void)state;
    open_reader(&plain, &counter);
    next_result = POLLED_OK;
    assert_int_equal(polled_probe(&context.base, &request, 0).absence, PRESENT);
    next_result = POLLED_FAILED;
    assert_string_equal(polled_probe(&context.base, &request, 0).cause, "no number");
}

static void a_file_that_outgrows_its_buffer_gets_a_larger_one(void **state)
{
    const size_t padding_bytes = 100000;
    const char *const padding =
        memset(arena_alloc(&tree->arena, padding_bytes + 1, 1), '\n', padding_bytes);

    (void)state;
    pmu_tree_write(tree, "proc/vmstat", "pgfault 100");
    open_reader(&vmstat_source, vmstat_source.quantities);
    assert_false(read_once());
    pmu_tree_write(tree, "proc/vmstat", arena_printf(&tree->arena, "pgfault 400%s", padding));
    assert_true(read_once());
    assert_partial(0);
    open_reader(&vmstat_source, vmstat_source.quantities);
    pmu_tree_write(tree, "proc/vmstat", arena_printf(&tree->arena, "%spgfault 700", padding));
    assert_false(read_once());
    assert_exact(600);
}

static void write_interrupts(const char *lines)
{
    pmu_tree_write(tree, "proc/interrupts", arena_printf(&tree->arena, "  CPU0\n%s", lines));
    read_once();
}

static void interrupts_wrap_at_32_bits_but_a_freed_one_is_no_wrap(void **state)
{
    (void)state;
    pmu_tree_write(tree, "proc/interrupts", "");
    open_reader(&interrupts_source, interrupts_source.quantities);
    write_interrupts("  9: 4294967290 acpi\n 24: 0 eth0");
    write_interrupts("  9: 4 acpi\n 24: 500 eth0");
    assert_exact(10 + 500);
    write_interrupts("  9: 4 acpi");
    write_interrupts("  9: 7 acpi");
    assert_partial(10 + 500 + 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_count_starts_at_the_first_number),
        TEST(the_next_number_makes_up_for_failed_reads),
        TEST(a_wrap_loses_nothing),
        TEST(a_reset_or_a_restart_is_a_gap_and_no_count),
        TEST(a_suspend_is_not_taken_for_a_wrap),
        TEST(a_complete_number_makes_up_for_blind_reads),
        TEST(a_level_is_its_integral_over_microseconds),
        TEST(a_lost_value_asks_for_one_new_plan_and_goes_on_in_it),
        TEST(a_probe_needs_a_number),
        TEST(a_file_that_outgrows_its_buffer_gets_a_larger_one),
        TEST(interrupts_wrap_at_32_bits_but_a_freed_one_is_no_wrap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
