/*
 * Packing events into groups, on a fake PMU with Intel's rules: four general counters, one fixed
 * counter each for cycles, reference cycles and slots, and top-down events that need slots as
 * leader.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "source/perf/packing.h"
#include "source/perf/scaling.h"

enum {
    SLOTS = 0x400,
    TOP_DOWN = 0x8000,
    LEAKS_TO_SIBLING = 0x01d1, /* MEM_LOAD_UOPS_RETIRED.L1_HIT */
    HASWELL = 0x3c,
    SKYLAKE = 0x5e,
};

static const struct pmu core_pmu = {.name = "cpu", .type = PERF_TYPE_RAW, .kind = PMU_CORE};
static const struct pmu software_pmu = {.name = "software", .type = PERF_TYPE_SOFTWARE};
static const struct pmu *const core[] = {&core_pmu}, *const software[] = {&software_pmu};
static const struct encoding cycles = {core, 1, PERF_TYPE_HARDWARE,
                                       .config = {PERF_COUNT_HW_CPU_CYCLES}};
static const struct encoding slots = {core, 1, PERF_TYPE_RAW, .config = {SLOTS}};

static struct arena arena;
static struct machine machine;
static struct target target;
static struct open_context context;
static struct request_list *ratios;
static size_t free_counters;

static bool is_generic(const struct encoding *encoding, enum perf_hw_id event)
{
    return encoding->type == PERF_TYPE_HARDWARE && encoding->config[0] == event;
}

static size_t count_generic(const struct perf_group *group, enum perf_hw_id event)
{
    size_t count = 0;

    for (size_t i = 0; i < group->count; i++)
        count += is_generic(group->members[i].encoding, event);
    return count;
}

static size_t general_counters(const struct perf_group *group)
{
    size_t count = 0;

    for (size_t i = 0; i < group->count; i++) {
        const struct encoding *const event = group->members[i].encoding;

        count += event->pmus[0] == &core_pmu && event->config[0] != SLOTS &&
                 event->config[0] != TOP_DOWN;
    }
    return count - !!count_generic(group, PERF_COUNT_HW_CPU_CYCLES) -
           count_generic(group, PERF_COUNT_HW_REF_CPU_CYCLES);
}

static bool fake_runs(const struct perf_validator *validator, const struct perf_group *group)
{
    size_t limit = free_counters;

    assert_true(validator->location.pinned);
    for (size_t i = 0; i < group->count; i++) {
        const uint64_t config = group->members[i].encoding->config[0];

        if (config == TOP_DOWN && group->members[0].encoding->config[0] != SLOTS)
            return false;
        if (config == LEAKS_TO_SIBLING && machine.model == HASWELL)
            limit = 2;
    }
    return general_counters(group) <= limit &&
           count_generic(group, PERF_COUNT_HW_REF_CPU_CYCLES) <= 1;
}

static int setup(void **state)
{
    static const struct encoding *const cycles_by_type[] = {&cycles};
    static struct cpu cpu;

    (void)state;
    machine = (struct machine){
        .vendor = VENDOR_INTEL, .family = 6, .model = SKYLAKE, .smt = true, .cpus = &cpu};
    target = (struct target){.scope = SCOPE_SYSTEM};
    context = (struct open_context){.base = {&arena, &machine, .target = &target},
                                    .cycles = cycles_by_type};
    ratios = NULL;
    free_counters = 4;
    return 0;
}

static int teardown(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static struct request *add(struct encoding encoding)
{
    static const uint32_t reading_of_cpu[] = {0};
    struct request *const request = ARENA_NEW(&arena, struct request, 1);

    *request = (struct request){.encoding = encoding, .channel.reading_of_cpu = reading_of_cpu};
    *ARENA_PUSH(&arena, context.requests.items, context.requests.count) = request;
    return request;
}

static struct request *add_raw(uint64_t config)
{
    return add((struct encoding){core, 1, PERF_TYPE_RAW, .config = {config}});
}

static struct request *add_page_faults(void)
{
    return add(
        (struct encoding){software, 1, PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_PAGE_FAULTS}});
}

/* Adds raw events, whose indexes then start at 0. */
static void add_many(size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_raw(0x20 + i);
}

static void add_ratio(size_t a, size_t b)
{
    const struct request *const both[] = {context.requests.items[a], context.requests.items[b]};

    *ARENA_PUSH(&arena, ratios, context.ratio_count) =
        (struct request_list){ARENA_COPY(&arena, both, 2), 2};
    context.ratios = ratios;
}

static struct perf_group_list pack(void)
{
    return perf_pack_for_cpu(&arena, &context, 0, fake_runs);
}

/* Counts the groups that have both requests, without the dithering copy. */
static size_t groups_with(const struct perf_group_list *list, size_t a, size_t b)
{
    size_t count = 0;

    for (const struct perf_group *it = list->groups; it < list->groups + list->count; it++)
        count += !it->dithers && perf_group_has(it, &context.requests.items[a]->encoding) &&
                 perf_group_has(it, &context.requests.items[b]->encoding);
    return count;
}

static const struct encoding *basis_of(const struct perf_group_list *list, size_t request,
                                       enum scaling by)
{
    for (const struct scaled_event *it = list->events; it < list->events + list->event_count; it++)
        if (it->request == context.requests.items[request] && it->scaled_by[by] != NO_EVENT)
            return list->events[it->scaled_by[by]].encoding;
    return NULL;
}

static void events_that_fit_form_one_group_with_the_software_events(void **state)
{
    (void)state;
    add_many(4);
    add(cycles);
    add_page_faults();

    const struct perf_group_list list = pack();

    assert_int_equal(list.count, 1);
    assert_int_equal(list.groups[0].count, 6);
    assert_false(list.groups[0].multiplexed);
    assert_null(basis_of(&list, 0, SCALE_BY_CYCLES));
}

static void a_lone_event_gets_a_second_member(void **state)
{
    static const uint32_t other_core_type[] = {NO_READING};

    (void)state;
    add_many(1);
    add_raw(0x30)->channel.reading_of_cpu = other_core_type;

    const struct perf_group_list list = pack();

    assert_int_equal(list.count, 1);
    assert_int_equal(list.groups[0].count, 2);
    assert_ptr_equal(list.groups[0].members[1].encoding, &perf_dummy);
}

static void a_task_has_a_clock_group_that_needs_no_counter(void **state)
{
    (void)state;
    target.scope = SCOPE_TASK;
    add_many(2);

    const struct perf_group_list list = pack();

    assert_int_equal(list.count, 2);
    assert_int_equal(general_counters(&list.groups[0]), 0);
    assert_int_equal(list.groups[1].count, 2);
}

static void multiplexing_keeps_ratios_together_and_scales_by_cycles(void **state)
{
    (void)state;
    add_many(8);
    for (size_t i = 0; i < 4; i++)
        add_ratio(i, i + 4);

    const struct perf_group_list list = pack();

    /* Eight events fill four counters twice, and the last group is the dithering copy. */
    assert_int_equal(list.count, 3);
    for (size_t i = 0; i < list.count; i++) {
        assert_true(list.groups[i].multiplexed);
        assert_int_equal(list.groups[i].dithers, i == 2);
        assert_int_equal(general_counters(&list.groups[i]), 4);
        assert_int_equal(count_generic(&list.groups[i], PERF_COUNT_HW_CPU_CYCLES), 1);
    }
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(groups_with(&list, i, i + 4), 1);
        assert_ptr_equal(basis_of(&list, i, SCALE_BY_CYCLES), &cycles);
    }
}

static void a_common_denominator_is_repeated_and_scales_its_numerators(void **state)
{
    (void)state;
    add_many(7);
    for (size_t i = 1; i < 7; i++)
        add_ratio(i, 0);

    const struct perf_group_list list = pack();

    /* Beside the denominator, a group has room for three of the six. */
    assert_int_equal(groups_with(&list, 0, 0), 2);
    for (size_t i = 1; i < 7; i++) {
        assert_int_equal(groups_with(&list, i, 0), 1);
        assert_ptr_equal(basis_of(&list, i, SCALE_BY_OPERAND),
                         &context.requests.items[0]->encoding);
    }
}

static void a_counter_that_the_watchdog_holds_is_not_used(void **state)
{
    (void)state;
    free_counters = 3;
    add_many(4);
    add(cycles);

    const struct perf_group_list list = pack();

    for (size_t i = 0; i < list.count; i++) {
        assert_in_range(general_counters(&list.groups[i]), 1, 3);
        assert_int_equal(count_generic(&list.groups[i], PERF_COUNT_HW_CPU_CYCLES), 1);
    }
    assert_int_equal(groups_with(&list, 4, 4), 2);
}

static void events_without_a_free_counter_are_opened_all_the_same(void **state)
{
    (void)state;
    free_counters = 0;
    add_many(2);

    const struct perf_group_list list = pack();

    assert_int_equal(groups_with(&list, 0, 0), 1);
    assert_int_equal(groups_with(&list, 1, 1), 1);
    assert_int_equal(groups_with(&list, 0, 1), 0);
}

static void slots_lead_the_top_down_events(void **state)
{
    (void)state;
    add_many(1);
    add_raw(TOP_DOWN)->encoding.leader = &slots;

    const struct request *const requested_slots = add(slots);
    const struct perf_group_list list = pack();

    assert_int_equal(list.count, 1);
    assert_int_equal(list.groups[0].count, 3);
    assert_ptr_equal(list.groups[0].members[0].request, requested_slots);
}

static void an_event_that_leaks_halves_every_group_on_haswell(void **state)
{
    (void)state;
    add_many(3);
    add_raw(LEAKS_TO_SIBLING);
    assert_int_equal(pack().count, 1);
    machine.model = HASWELL;

    const struct perf_group_list list = pack();

    assert_int_equal(list.count, 3);
    for (size_t i = 0; i < list.count; i++) {
        assert_int_equal(general_counters(&list.groups[i]), 2);
        assert_int_equal(count_generic(&list.groups[i], PERF_COUNT_HW_REF_CPU_CYCLES), 1);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(events_that_fit_form_one_group_with_the_software_events),
        TEST(a_lone_event_gets_a_second_member),
        TEST(a_task_has_a_clock_group_that_needs_no_counter),
        TEST(multiplexing_keeps_ratios_together_and_scales_by_cycles),
        TEST(a_common_denominator_is_repeated_and_scales_its_numerators),
        TEST(a_counter_that_the_watchdog_holds_is_not_used),
        TEST(events_without_a_free_counter_are_opened_all_the_same),
        TEST(slots_lead_the_top_down_events),
        TEST(an_event_that_leaks_halves_every_group_on_haswell),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
