/* The names of events and groups. Expected encodings are those of perf and the kernel's ABI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "support/pmu_tree.h"

#define HASWELL "haswell", "GenuineIntel-6-3C-3"
#define JAKETOWN "jaketown", "GenuineIntel-6-2D-7"
#define ALDER_LAKE "alderlake", "GenuineIntel-6-97-2"
#define ZEN3 "zen3", "AuthenticAMD-25-1-1"

static struct encoding_sum encode_sum(void **state, const char *name, size_t core_type)
{
    struct encoding_sum sum = {0};
    struct error error;

    if (!catalog_encode(pmu_tree_catalog(*state, NULL), name, core_type, NULL, &sum, &error))
        fail_msg("%s: %s", name, error.text);
    return sum;
}

static const struct encoding *encode_on(void **state, const char *name, size_t core_type)
{
    const struct encoding_sum sum = encode_sum(state, name, core_type);

    assert_int_equal(sum.count, 1);
    return &sum.terms[0].encoding;
}

static const struct encoding *expect(void **state, const char *name, uint32_t type, uint64_t config)
{
    const struct encoding *const encoding = encode_on(state, name, 0);

    assert_int_equal(encoding->type, type);
    assert_int_equal(encoding->config[0], config);
    return encoding;
}

static void refuse_on(void **state, const char *name, size_t core_type, enum status status,
                      const char *words)
{
    struct encoding_sum sum;
    struct error error = {0};

    if (catalog_encode(pmu_tree_catalog(*state, NULL), name, core_type, NULL, &sum, &error) ||
        error.status != status || !strstr(error.text, words))
        fail_msg("%s gave status %d, '%s'; expected '%s'", name, error.status, error.text, words);
}

static void refuse(void **state, const char *name, enum status status, const char *words)
{
    refuse_on(state, name, 0, status, words);
}

static void generic_names(void **state)
{
    pmu_tree_load(*state, HASWELL);
    expect(state, "cycles", PERF_TYPE_HARDWARE, 0);
    expect(state, "CPU-cycles", PERF_TYPE_HARDWARE, 0);
    expect(state, "branch-instructions", PERF_TYPE_HARDWARE, 4);
    expect(state, "ref-cycles", PERF_TYPE_HARDWARE, 9);
    expect(state, "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000);
    expect(state, "LLC-stores", PERF_TYPE_HW_CACHE, 0x102);
    expect(state, "node-prefetch-misses", PERF_TYPE_HW_CACHE, 0x10206);
    expect(state, "cs", PERF_TYPE_SOFTWARE, 3);
    expect(state, "r1a8", PERF_TYPE_RAW, 0x1a8);
    refuse(state, "r11112222333344445", STATUS_BAD_INPUT, "64 bits");
}

static void without_any_pmu(void **state)
{
    assert_string_equal(expect(state, "faults", PERF_TYPE_SOFTWARE, 2)->pmus[0]->name, "software");
    refuse(state, "cycles", STATUS_UNMEASURABLE, "no PMU");
    refuse(state, "r3c", STATUS_UNMEASURABLE, "no PMU");
    refuse(state, "cpu/event=0x3c/", STATUS_UNMEASURABLE, "no PMU");
    refuse(state, "LLC_MISSES", STATUS_UNMEASURABLE, "no PMU");
    refuse(state, "power/energy-pkg/", STATUS_UNMEASURABLE, "no power PMU");
    refuse(state, "energy-pkg", STATUS_UNMEASURABLE, "no PMU");
    refuse(state, "cycels", STATUS_BAD_INPUT, "the nearest is 'cycles'");
}

static void terms(void **state)
{
    pmu_tree_load(*state, HASWELL);
    expect(state, "cpu/event=0xa3,umask=0x04,cmask=4/", PERF_TYPE_RAW, 0x40004a3);
    expect(state, "cpu/inv, event=14,umask=1,name=x/", PERF_TYPE_RAW, 0x80010e);
    expect(state, "cpu/config=0x1234/", PERF_TYPE_RAW, 0x1234);
    expect(state, "cpu/cache-misses,umask=0x4f/", PERF_TYPE_RAW, 0x4f2e);
    expect(state, "cpu/r1a8/", PERF_TYPE_RAW, 0x1a8);
    assert_int_equal(encode_on(state, "cpu/event=0xb7,offcore_rsp=0x10001/", 0)->config[1],
                     0x10001);
    refuse(state, "cpu/event=0x100/", STATUS_BAD_INPUT, "8 bits");
    refuse(state, "cpu/event=-1/", STATUS_BAD_INPUT, "not a number");
    refuse(state, "cpu/event=1,umsk=1/", STATUS_BAD_INPUT, "the nearest is 'umask'");
    refuse(state, "cpu/event=1", STATUS_BAD_INPUT, "closing '/'");
    refuse(state, "cpu//", STATUS_BAD_INPUT, "names no event");
    refuse(state, "cycles/cmask=1/", STATUS_BAD_INPUT, "takes no terms");
    refuse(state, "cpu/cs/", STATUS_BAD_INPUT, "no event of cpu");
    refuse(state, "pwer/energy-pkg/", STATUS_BAD_INPUT, "'power/energy-pkg/'");
}

static void split_field(void **state)
{
    pmu_tree_load(*state, ZEN3);
    expect(state, "cpu/event=0x18e/", PERF_TYPE_RAW, 0x10000008e);
}

static void modes(void **state)
{
    pmu_tree_load(*state, HASWELL);
    assert_false(encode_on(state, "cycles", 0)->has_mode);
    assert_true(encode_on(state, "cycles:uk", 0)->has_mode);
    assert_int_equal(encode_on(state, "cycles:uk", 0)->mode, MODE_ALL);
    assert_int_equal(encode_on(state, "r3c:u", 0)->mode, MODE_USER);
    assert_int_equal(encode_on(state, "cpu/event=1/k", 0)->mode, MODE_KERNEL);
    assert_int_equal(encode_on(state, "cpu/event=1/:u", 0)->mode, MODE_USER);
    refuse(state, "cpu/event=1/x", STATUS_BAD_INPUT, "u, k or uk");
}

static void sysfs_names(void **state)
{
    pmu_tree_load(*state, HASWELL);
    pmu_tree_file(*state, "msr", "events/cpu_thermal_margin", "event=0x07");
    pmu_tree_file(*state, "msr", "events/cpu_thermal_margin.snapshot", "1");
    pmu_tree_file(*state, "cpu", "events/pick", "event=0x12,umask=?");
    pmu_tree_file(*state, "cstate_pkg", "cpumask", "0");
    pmu_tree_file(*state, "cstate_pkg", "events/c6-residency", "config=2");

    const struct encoding *const energy = encode_on(state, "energy-pkg", 0);

    assert_true(energy->scale == 0x1p-32);
    assert_string_equal(energy->unit, "Joules");
    assert_false(energy->snapshot);
    assert_true(encode_on(state, "msr/cpu_thermal_margin/", 0)->snapshot);
    expect(state, "pick/umask=3/", PERF_TYPE_RAW, 0x312);
    refuse(state, "pick", STATUS_BAD_INPUT, "value for umask");
    refuse(state, "c6-residency", STATUS_BAD_INPUT, "cstate_pkg/c6-residency/");
    refuse(state, "power/energy-gpu/", STATUS_UNMEASURABLE, "has no energy-gpu");
    refuse(state, "power/energy-pgk/", STATUS_BAD_INPUT, "the nearest is 'energy-pkg'");
}

static void uncore_boxes(void **state)
{
    pmu_tree_load(*state, JAKETOWN);
    pmu_tree_file(*state, "uncore_imc_free_running_0", "cpumask", "0");
    assert_int_equal(encode_on(state, "cas_count_read", 0)->pmu_count, 4);
    assert_int_equal(encode_on(state, "uncore_imc/cas_count_read/", 0)->pmu_count, 4);
    assert_int_equal(encode_on(state, "cbox/event=0x34/", 0)->pmu_count, 2);

    const struct encoding *const one = encode_on(state, "uncore_imc_2/cas_count_write/", 0);

    assert_int_equal(one->pmu_count, 1);
    assert_string_equal(one->pmus[0]->name, "uncore_imc_2");
    assert_int_equal(one->config[0], 0xc04);
}

static void intel_hybrid(void **state)
{
    pmu_tree_load(*state, ALDER_LAKE);

    const struct encoding *const small = encode_on(state, "instructions", 1);

    expect(state, "instructions", PERF_TYPE_HARDWARE, 0x400000001);
    assert_string_equal(small->pmus[0]->name, "cpu_atom");
    assert_int_equal(small->config[0], (uint64_t)small->pmus[0]->type << 32 | 1);
    assert_int_equal(encode_on(state, "rc4", 1)->type, small->pmus[0]->type);
    assert_int_equal(expect(state, "topdown-be-bound", 4, 0x8300)->leader->config[0], 0x400);
    assert_null(encode_on(state, "slots", 0)->leader);
    assert_null(encode_on(state, "topdown-be-bound", 1)->leader);
    assert_int_equal(encode_on(state, "topdown-be-bound", 1)->config[0], 0x74);
    assert_int_equal(encode_on(state, "msr/aperf/", 1)->config[0], 1);
    refuse_on(state, "slots", 1, STATUS_UNMEASURABLE, "cpu_core");
    refuse_on(state, "cpu_atom/event=1/", 0, STATUS_UNMEASURABLE, "cpu_atom");
    refuse(state, "cpu/event=1/", STATUS_UNMEASURABLE, "cpu_core");
}

static void arm_big_little(void **state)
{
    struct pmu_tree *const tree = *state;

    tree->machine.vendor = VENDOR_ARM;
    tree->machine.core_type_count = 2;
    tree->core_types[0] = (struct core_type){"P", "armv8_cortex_a72", .key = "0x00000000410fd080"};
    tree->core_types[1] = (struct core_type){"E", "armv8_cortex_a53", .key = "0x00000000410fd030"};
    for (size_t i = 0; i < 2; i++) {
        pmu_tree_file(tree, tree->core_types[i].pmu, "cpus", i ? "0-3" : "4-5");
        pmu_tree_file(tree, tree->core_types[i].pmu, "format/event", "config:0-15");
        pmu_tree_file(tree, tree->core_types[i].pmu, "events/cpu_cycles", "event=0x0011");
    }
    expect(state, "cycles", PERF_TYPE_MAX, 0x11);
    assert_int_equal(encode_on(state, "cycles", 1)->type, PERF_TYPE_MAX + 1);
    refuse(state, "ref-cycles", STATUS_UNMEASURABLE, "no such event");
}

static void portable_names(void **state)
{
    pmu_tree_load(*state, HASWELL);
    expect(state, "DTLB_STORE_MISSES_WALK_DURATION", PERF_TYPE_RAW, 0x1049);
    expect(state, "dtlb_load_misses.walk_duration", PERF_TYPE_RAW, 0x1008);
    expect(state, "LLC_MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES);
}

static void unknown_cpu(void **state)
{
    pmu_tree_load(*state, "zen3", "CentaurHauls-7-3B-0");
    expect(state, "INSTR_RETIRED_ANY", PERF_TYPE_HARDWARE, 1);
    refuse(state, "LLC_MISSES", STATUS_UNMEASURABLE, "no such event is known");
}

#ifdef __x86_64__
static void libpfm_names(void **state)
{
    pmu_tree_load(*state, HASWELL);
    expect(state, "INST_RETIRED:ANY_P", PERF_TYPE_RAW, 0xc0);
    assert_false(expect(state, "UNHALTED_REFERENCE_CYCLES", PERF_TYPE_RAW, 0x300)->has_mode);
    assert_int_equal(expect(state, "UOPS_ISSUED:ANY:k:c=2", 4, 0x200010e)->mode, MODE_KERNEL);
    assert_int_equal(
        expect(state, "OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE", 4, 0x1b7)->config[1],
        0x10001);
    refuse(state, "INST_RETIRED:ANY_Q", STATUS_BAD_INPUT, "the nearest is 'INST_RETIRED:ANY_P'");
}
#endif

static void built_in_groups_parse(void **state)
{
    struct pmu_tree *const tree = *state;
    const struct name_list list = catalog_group_names(&tree->arena);
    struct error error;

    assert_true(list.count > 0);
    for (size_t i = 0; i < list.count; i++) {
        const struct group *const group = catalog_find_group(&tree->arena, list.names[i], &error);

        assert_non_null(group);
        assert_true(*group->summary && *group->help);
        for (size_t j = 0; j < group->metric_count; j++)
            assert_non_null(group->metrics[j].formula);
    }
}

static void user_groups(void **state)
{
    struct pmu_tree *const tree = *state;
    struct error error;

    pmu_tree_write(tree, ".config/percore/groups/Mine.txt", "SHORT mine\nMETRICS\nx cs");
    pmu_tree_write(tree, ".config/percore/groups/TLB_DATA.txt", "SHORT mine\nMETRICS\nx cs");
    assert_string_equal(catalog_find_group(&tree->arena, "MINE", &error)->name, "Mine");
    assert_null(catalog_find_group(&tree->arena, "tlb_data", &error)->path);
    assert_null(catalog_find_group(&tree->arena, "TLB_DAT", &error));
    assert_string_equal(error.text, "unknown group 'TLB_DAT'; the nearest is 'TLB_DATA'");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, pmu_tree_setup, pmu_tree_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(generic_names),  TEST(without_any_pmu), TEST(terms),
        TEST(split_field),    TEST(modes),           TEST(sysfs_names),
        TEST(uncore_boxes),   TEST(intel_hybrid),    TEST(arm_big_little),
        TEST(portable_names), TEST(unknown_cpu),     TEST(built_in_groups_parse),
        TEST(user_groups),
#ifdef __x86_64__
        TEST(libpfm_names),
#endif
    };

    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
