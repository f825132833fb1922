/* The tracker of interrupts on files below a sysroot, and the pairing of entries and exits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "percore/source/tracker.h"
#include "source/irq/tracepoints.h"
#include "support/pmu_tree.h"

#define TWO_CPUS "  CPU0  CPU1\n"

static struct pmu_tree *tree;
static struct tracker *tracker;
static const struct breakdown *breakdown;
static uint64_t clock_ns;

static int setup(void **state)
{
    pmu_tree_setup(state);
    tree = *state;
    tree->machine.cpu_limit = 4;
    tracker = NULL;
    pmu_tree_write(tree, "proc/softirqs", "  CPU0\n HI: 0");
    return 0;
}

static int teardown(void **state)
{
    if (tracker)
        irq_tracker.close(tracker);
    return pmu_tree_teardown(state);
}

/* Ends an interval of a second, with this text in /proc/interrupts. CPU 3 is not watched. */
static void step(const char *text)
{
    const struct schema schema = {.machine = &tree->machine};
    const struct tracker_context context = {
        .schema = &schema, .level = TRACKING_ON, .watched = {{7}}};
    struct breakdown_sum *const sum = breakdown_sum_new(BREAKDOWN_IRQS, STORED_KEY_LIMIT);

    pmu_tree_write(tree, "proc/interrupts", text);
    tracker = tracker ?: irq_tracker.open(&irq_tracker, &context);
    clock_ns += NS_PER_S;
    irq_tracker.end_interval(tracker, &(struct interval_end){.clock_ns = clock_ns}, sum);
    breakdown = breakdown_copy(&tree->arena, breakdown_sum_result(sum));
    breakdown_sum_free(sum);
}

/* Compares the last interval with a text of NAME@CPU=COUNT, in which ~ marks an estimate. */
static void assert_interval(const char *expected)
{
    const char *text = NULL;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        for (size_t j = 0; j < item->entry_count; j++) {
            const struct key_count *const count = item->entries[j].counts;

            assert_int_equal(count->counter, KEY_INTERRUPTS);
            assert_int_equal(count->covered, count->count);
            text = text_join(&tree->arena, text, " ",
                             arena_printf(&tree->arena, "%s@%u=%s%ju",
                                          item->key.kind == KEY_OTHER ? "(lost)" : item->key.name,
                                          item->entries[j].cpu, count->estimates ? "~" : "",
                                          (uintmax_t)count->count));
        }
    }
    assert_string_equal(text ?: "", expected);
}

static void handlers_are_found_in_each_layout(void **state)
{
    static const char *const rows[][2] = {
        {"IO-APIC   2-edge      timer", "timer"},
        {"IR-IO-APIC   16-fasteoi   ehci_hcd:usb1, i801_smbus", "ehci_hcd:usb1, i801_smbus"},
        {"PCI-MSIX-0000:00:01.0    0-edge      virtio0-config", "virtio0-config"},
        {"PCI-MSI 458752-edge      PCIe PME, aerdrv", "PCIe PME, aerdrv"},
        {"Hyper-V PCIe MSI 134250496-edge      mlx5_async0@pci:0", "mlx5_async0@pci:0"},
        {"IO-APIC-edge      i8042", "i8042"},
        {"xen-percpu    -virq      timer0", "timer0"},
        {"GICv3  27 Level     arch_timer", "arch_timer"},
        {"ITS-MSI 524289 Edge      nvme0q1", "nvme0q1"},
        {"GICv2  30 Level   -fasteoi   kvm guest vtimer", "kvm guest vtimer"},
        {"amd_gpio    9  ELAN0001:00", "ELAN0001:00"},
        {"1-0020   3 Edge      3-0048", "3-0048"},
        {"PCI-MSI 5-edge      a  b", "a  b"},
        {"PCI-MSI 524288-edge", ""},
        {"GICv3  25 Level", ""},
        {"", ""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(irq_row_handlers(&(struct irq_row){.text = rows[i][0]}), rows[i][1]);
}

static void each_row_gains_on_each_watched_cpu(void **state)
{
    (void)state;
    pmu_tree_write(tree, "proc/softirqs", " CPU0 CPU1 CPU2 CPU3\n HI: 1 1 1 1\n NET_RX: 5 5 5 5");
    step(" CPU0 CPU2 CPU3\n 24: 1 2 3  MSI 1-edge  nvme0q3\nIPI0: 7 7 7  Rescheduling\nErr: 0");
    pmu_tree_write(tree, "proc/softirqs", " CPU0 CPU1 CPU2 CPU3\n HI: 1 1 1 1\n NET_RX: 5 5 9 9");
    step(" CPU0 CPU2 CPU3\n 24: 1 52 9  MSI 1-edge  nvme0q3\nIPI0: 8 9 7  Rescheduling\nErr: 4");
    assert_interval("nvme0q3@2=50 IPI0@0=1 IPI0@2=2 NET_RX@2=4");
    assert_int_equal(breakdown->items[0].key.tid, 24);
    assert_int_equal(breakdown->items[1].key.kind, KEY_IRQ);
    assert_int_equal(breakdown->items[2].key.kind, KEY_SOFTIRQ);
}

static void rows_of_one_name_are_joined_and_nameless_ones_stay_apart(void **state)
{
    (void)state;
    step(" CPU0\n 1: 0 A 1-edge  i8042\n 12: 0 A 12-edge  i8042\n 30: 0 A 1-edge\n 31: 0 A 2-edge");
    step(" CPU0\n 1: 1 A 1-edge  i8042\n 12: 2 A 12-edge  i8042\n 30: 4 A 1-edge\n 31: 8 A 2-edge");
    assert_interval("i8042@0=3 irq-30@0=4 irq-31@0=8");
    assert_int_equal(breakdown->items[0].key.tid, 0);
}

static void no_interrupt_counts_twice(void **state)
{
    (void)state;
    step(TWO_CPUS "NMI: 0 0 a\nPMI: 0 0 b\nCAL: 0 0 c\nTLB: 0 0 d\nMCP: 0 0 e\nERR: 0\nMIS: 0");
    step(TWO_CPUS "NMI: 5 1 a\nPMI: 5 0 b\nCAL: 90 10 c\nTLB: 30 25 d\nMCP: 2 2 e\nERR: 3\nMIS: 3");
    assert_interval("PMI@0=5 NMI@1=1 TLB@0=30 TLB@1=~10 CAL@0=60");
}

static void a_number_of_the_whole_machine_belongs_to_no_cpu(void **state)
{
    (void)state;
    step(" CPU0\nLOC: 0 a\nERR: 0");
    step(" CPU0\nLOC: 1 a\nERR: 9");
    assert_interval("LOC@0=1");
}

static void a_wrap_loses_nothing_and_a_restart_is_no_wrap(void **state)
{
    (void)state;
    step(TWO_CPUS "LOC: 4294967290 7 a\n 24: 3000000000 5 A 1-edge  eth0");
    step(TWO_CPUS "LOC: 4 8 a\n 24: 10 20 A 1-edge  eth0");
    assert_interval("LOC@0=10 LOC@1=1 eth0@0=~10 eth0@1=~20");
}

static void a_row_that_comes_or_changes_its_device_brings_no_old_counts(void **state)
{
    (void)state;
    step(" CPU0\n 24: 100 A 1-edge  eth0\n 25: 7 A 2-edge  gone");
    step(" CPU0\n 24: 900 A 1-edge  vfio\n 26: 5000 A 3-edge  new\n 27: 0 A 4-edge  quiet");
    assert_interval("vfio@0=~0 new@0=~0");
    step(" CPU0\n 24: 901 A 1-edge  vfio\n 26: 5002 A 3-edge  new\n 27: 3 A 4-edge  quiet");
    assert_interval("vfio@0=1 new@0=2 quiet@0=3");
}

static void columns_follow_their_cpus_through_hotplug(void **state)
{
    (void)state;
    step(" CPU0 CPU1 CPU2\nLOC: 10 2000 300 a");
    step(" CPU0 CPU2\nLOC: 11 302 a");
    assert_interval("LOC@0=1 LOC@2=2 (lost)@1=~0");
    step(" CPU0 CPU1 CPU2\nLOC: 11 2005 305 a");
    assert_interval("LOC@2=3 (lost)@1=~0");
    step(" CPU0 CPU1 CPU2\nLOC: 11 2009 305 a");
    assert_interval("LOC@1=4");
}

static void a_row_that_does_not_fit_the_heading_gives_no_count(void **state)
{
    (void)state;
    step(TWO_CPUS "LOC: 1 1 a\nRES: 1 1 b\nCAL: 1 1 c");
    step(TWO_CPUS "LOC: 2 1 a\nRES: 1 500 1 b\nCAL: 900 c\nLOC: 70 70 a");
    assert_interval("LOC@0=1");
}

static void the_next_read_makes_up_for_a_failed_one(void **state)
{
    (void)state;
    step(" CPU0\nLOC: 1 a");
    step("");
    assert_interval("(lost)@0=~0 (lost)@1=~0 (lost)@2=~0");
    step(" CPU0\nLOC: 8 a");
    assert_interval("LOC@0=7");
}

static void a_file_may_grow_and_a_name_may_hold_any_bytes(void **state)
{
    (void)state;
    step(" CPU0\n 9: 1 A 9-edge  \033[2J:\xff 7");
    step(arena_printf(&tree->arena, " CPU0\n 8: 0 A 8-edge  %0100000d\n 9: 3 A 9-edge  %s", 0,
                      "\033[2J:\xff 7"));
    assert_interval("\033[2J:\xff 7@0=2");
}

static const struct site disk = {SITE_HANDLER, 3}, net_rx = {SITE_SOFTIRQ, 3};

static void assert_timed(struct durations *durations, struct site site, uint64_t count,
                         uint64_t total_ns)
{
    const struct duration_sum sum = durations_take(durations, site);

    assert_int_equal(sum.count, count);
    assert_int_equal(sum.total_ns, total_ns);
}

static void an_interrupt_within_a_softirq_counts_once(void **state)
{
    struct durations durations = {0};

    (void)state;
    durations_enter(&durations, net_rx, 1000);
    for (uint64_t time_ns = 1100; time_ns <= 1200; time_ns += 100) {
        durations_enter(&durations, disk, time_ns);
        durations_exit(&durations, disk, time_ns + 30, 1);
    }
    durations_exit(&durations, net_rx, 1500, 1);
    assert_timed(&durations, disk, 2, 60);
    assert_timed(&durations, net_rx, 1, 440);
    assert_timed(&durations, net_rx, 0, 0);
    durations_free(&durations);
}

static void missing_and_misplaced_records_give_no_time(void **state)
{
    struct durations durations = {0};

    (void)state;
    durations_exit(&durations, disk, 100, 1);
    durations_enter(&durations, disk, 200);
    durations_break(&durations);
    durations_exit(&durations, disk, 900, 1);
    /* The entry of an interrupt within a softirq is missing. */
    durations_enter(&durations, net_rx, 1000);
    durations_exit(&durations, disk, 1100, 1);
    durations_exit(&durations, net_rx, 1200, 1);
    /* An interrupt came after the time of the softirq's exit was taken, and before its record. */
    durations_enter(&durations, net_rx, 2000);
    durations_enter(&durations, disk, 2020);
    durations_exit(&durations, disk, 2090, 1);
    durations_exit(&durations, net_rx, 2010, 1);
    for (uint64_t i = 0; i < 100; i++)
        durations_enter(&durations, net_rx, 3000 + i);
    assert_timed(&durations, net_rx, 0, 0);
    assert_timed(&durations, disk, 1, 70);
    durations_free(&durations);
}

static void write_pair(const char *path, int id, const char *field, int bytes)
{
    for (int is_exit = 0; is_exit < 2; is_exit++)
        pmu_tree_write(
            tree,
            arena_printf(&tree->arena, "sys/kernel/tracing/events/%s_%s/format", path,
                         is_exit ? "exit" : "entry"),
            arena_printf(&tree->arena,
                         "name: x\nID: %d\nformat:\n"
                         "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                         "\tfield:%s;\toffset:8;\tsize:%d;\tsigned:0;\n\nprint fmt: \"x\"",
                         id + is_exit, field, bytes));
}

static void assert_record_of_row(const struct irq_tracepoints *tracepoints, uint64_t id,
                                 uint64_t value, struct irq_source source)
{
    const uint64_t raw[] = {id, value};
    struct site of_record, of_row;

    assert_null(irq_tracepoints_decode(tracepoints, (const unsigned char *)raw, 1, &of_record));
    assert_non_null(
        irq_tracepoints_decode(tracepoints, (const unsigned char *)raw, sizeof(raw), &of_record));
    assert_true(irq_tracepoints_site(tracepoints, &source, &of_row));
    assert_int_equal(of_record.kind, of_row.kind);
    assert_int_equal(of_record.number, of_row.number);
}

static void records_lead_to_their_rows(void **state)
{
    const struct irq_source calls = {.row = {.label = "CAL", .text = "Function calls"}};
    struct irq_tracepoints tracepoints;

    (void)state;
    assert_int_equal(irq_tracepoints_find(&tree->arena, &tracepoints).absence, ABSENT_UNSUPPORTED);
    write_pair("irq/irq_handler", 10, "int irq", 4);
    write_pair("irq_vectors/call_function", 20, "int vector", 4);
    write_pair("irq_vectors/call_function_single", 30, "int vector", 4);
    write_pair("ipi/ipi", 40, "const char * reason", 8);
    pmu_tree_write(tree, "sys/kernel/tracing/printk_formats",
                   "0xffff800000000010 : \"Rescheduling\"\n0xffff800000000020 : \"IRQ work\"");
    assert_int_equal(irq_tracepoints_find(&tree->arena, &tracepoints).absence, PRESENT);
    assert_record_of_row(&tracepoints, 11, 24,
                         (struct irq_source){{"24", "", .is_numbered = true}, .number = 24});
    assert_record_of_row(&tracepoints, 20, 252, calls);
    assert_record_of_row(&tracepoints, 31, 251, calls);
    assert_record_of_row(&tracepoints, 40, 0xffff800000000020,
                         (struct irq_source){.row = {.label = "IPI5", .text = "IRQ work"}});
    assert_false(irq_tracepoints_site(&tracepoints,
                                      &(struct irq_source){.row = {.label = "NMI", .text = "NMIs"}},
                                      &(struct site){0}));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(handlers_are_found_in_each_layout),
        TEST(each_row_gains_on_each_watched_cpu),
        TEST(rows_of_one_name_are_joined_and_nameless_ones_stay_apart),
        TEST(no_interrupt_counts_twice),
        TEST(a_number_of_the_whole_machine_belongs_to_no_cpu),
        TEST(a_wrap_loses_nothing_and_a_restart_is_no_wrap),
        TEST(a_row_that_comes_or_changes_its_device_brings_no_old_counts),
        TEST(columns_follow_their_cpus_through_hotplug),
        TEST(a_row_that_does_not_fit_the_heading_gives_no_count),
        TEST(the_next_read_makes_up_for_a_failed_one),
        TEST(a_file_may_grow_and_a_name_may_hold_any_bytes),
        TEST(an_interrupt_within_a_softirq_counts_once),
        TEST(missing_and_misplaced_records_give_no_time),
        TEST(records_lead_to_their_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
