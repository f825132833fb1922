/* LIKWID's shipped groups, its counters, and a table that it printed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/likwid/tables.h"
#include "percore/base/user.h"
#include "percore/catalog/likwid/groups.h"
#include "support/pmu_tree.h"

#define GROUPS "build/likwid/usr/share/likwid/perfgroups/"
#define SAMPLE "samples/likwid/core-20cores-2sockets-l3.txt"

static struct arena *arena_of(void **state)
{
    return &((struct pmu_tree *)*state)->arena;
}

static const char *list_faults(struct arena *arena, const char *path, size_t *metric_count)
{
    struct error error;
    struct group *const group = group_load(arena, path, &error);
    const char *faults = "";

    if (!group) {
        fail_msg("%s", error.text);
        return faults;
    }
    group_make_lenient(arena, group);
    *metric_count += group->metric_count;
    for (size_t i = 0; i < group->metric_count; i++)
        if (group->metrics[i].fault)
            faults =
                arena_printf(arena, "%s%s %.*s\n", faults, path + strlen(GROUPS),
                             (int)strcspn(group->metrics[i].fault, " "), group->metrics[i].fault);
    return faults;
}

static void every_shipped_group_parses(void **state)
{
    struct arena *const arena = arena_of(state);
    const char *faults = "";
    size_t file_count = 0, metric_count = 0;
    glob_t files;

    if (glob(GROUPS "*/*.txt", 0, NULL, &files) != 0) {
        print_message("needs Debian's likwid: tools/unpack-likwid\n");
        skip();
    }
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (strstr(files.gl_pathv[i], "nvidia_gpu"))
            continue;
        faults = text_join(arena, faults, "", list_faults(arena, files.gl_pathv[i], &metric_count));
        file_count++;
    }
    globfree(&files);
    assert_int_equal(file_count, 710);
    assert_int_equal(metric_count, 5807);
    assert_string_equal(faults, "ivybridgeEP/CACHES.txt a\n"
                                "ivybridgeEP/CACHES.txt a\n"
                                "ivybridgeEP/CACHES.txt a\n"
                                "ivybridgeEP/UNCORECLOCK.txt 'IBOX0'\n"
                                "phi/VECTOR2.txt 'VPU_STALL_REG'\n"
                                "power8/CPISTACK1.txt 'PM5'\n"
                                "zen3/L2CACHE.txt 'FIXC1'\n"
                                "zen3/L3CACHE.txt 'FIXC1'\n");
}

/* "PMU[+PMU] CONFIG CONFIG1", or the error. */
static void expect_counter(void **state, const char *text, const char *expected)
{
    struct arena *const arena = arena_of(state);
    struct group *const group = group_custom(arena);
    struct encoding_sum sum;
    struct error error;
    const char *found = NULL;

    assert_true(group_add_counters(arena, group, text, &error));
    if (catalog_encode_event(pmu_tree_catalog(*state, NULL), group->events, 0, NULL, &sum,
                             &error)) {
        const struct encoding *const encoding = &sum.terms[0].encoding;

        for (size_t i = 0; i < encoding->pmu_count; i++)
            found = text_join(arena, found, "+", encoding->pmus[i]->name);
        found = arena_printf(arena, "%s %jx %jx", found, (uintmax_t)encoding->config[0],
                             (uintmax_t)encoding->config[1]);
        assert_int_equal(encoding->type, encoding->pmus[0]->type);
    }
    assert_string_equal(found ?: error.text, expected);
}

static void counters_name_boxes_and_fields(void **state)
{
    static const char *const cases[][2] = {
        {"CAS_COUNT_WR:MBOX2C1", "uncore_imc_2 c04 0"},
        {"CAS_COUNT_WR:MBOX4C1", "this machine has no uncore_imc_4 PMU"},
        {"LLC_LOOKUP_DATA_READ:CBOX1C0:STATE=1", "uncore_cbox_1 334 40000"},
        {"LLC_LOOKUP_DATA_READ:CBOX1C0:STATE=0x21", "filter_state=0x21 does not fit its 5 bits"},
        {"GENERIC_EVENT:CBOX0C1:CONFIG=35:UMASK=1:OPCODE=182:TID=3",
         "uncore_cbox_0 80135 c1000003"},
        {"GENERIC_EVENT:BBOX0C0:CONFIG=1:THRESHOLD=2:EDGEDETECT", "uncore_ha 2040001 0"},
        {"GENERIC_EVENT:BBOX1C0:CONFIG=1", "this machine has no uncore_ha_1 PMU"},
        {"GENERIC_EVENT:WBOX3:CONFIG=80:OCCUPANCY=1", "uncore_pcu 4080 0"},
        {"UNCORE_CLOCK:UBOXFIX", "uncore_ubox ff 0"},
        {"CAS_COUNT_RD:MBOX0C0:NID=1", "Linux has no field for the option NID on uncore_imc_0"},
        {"L1D_REPLACEMENT:PMC0:anythread:IN_TRANS", "cpu 100200151 0"},
        {"L1D_REPLACEMENT:PMC0:STATE=1", "STATE is an option of uncore counters"},
        {"L1D_REPLACEMENT:PMC0:THRESHOLD=100", "THRESHOLD takes a hexadecimal value up to 0xff"},
    };

    pmu_tree_load(*state, "jaketown", "GenuineIntel-6-2D-7");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_counter(state, cases[i][0], cases[i][1]);
}

static void ice_lakes_eight_channels_cover_twelve_boxes(void **state)
{
    pmu_tree_load(*state, "jaketown", "GenuineIntel-6-6A-6");
    for (int box = 0; box < 12; box++) {
        const char *const pmu = arena_printf(arena_of(state), "uncore_imc_%d", box);

        pmu_tree_file(*state, pmu, "cpumask", "0");
        pmu_tree_file(*state, pmu, "format/event", "config:0-7");
        pmu_tree_file(*state, pmu, "format/umask", "config:8-15");
    }
    expect_counter(state, "CAS_COUNT_RD:MBOX2C0", "uncore_imc_3 f04 0");
    expect_counter(state, "CAS_COUNT_RD:MBOX7C0", "uncore_imc_10+uncore_imc_11 f04 0");
}

static void top_down_counters_are_shares_of_slots(void **state)
{
    struct error error;
    struct group *const group =
        group_parse(arena_of(state), "T", NULL,
                    "EVENTSET\nTMA2 FRONTEND_BOUND\nMETRICS\nFront 100*TMA2", &error);

    group_make_lenient(arena_of(state), group);
    assert_string_equal(formula_format(arena_of(state), group->metrics[0].formula, NULL),
                        "100*(FRONTEND_BOUND/TOPDOWN_SLOTS)");
}

enum {
    CPUS = 20,
    EVENTS = 5, /* the TSC's rate follows them */
};

/* The boxes without rules and padding: "|Event|Counter|Core0|". */
static char *cells_of(struct arena *arena, const char *text)
{
    char *const cells = arena_alloc(arena, strlen(text) + 1, 1), *end = cells;

    for (const char *line = text; (line = strstr(line, "\n|"));) {
        for (line++; *line != '\n'; line++) {
            if (text_starts_with(line, "HWThread")) {
                end = stpcpy(end, "Core");
                line += strlen("HWThread");
            }
            if (*line != ' ')
                *end++ = *line;
        }
        *end++ = '\n';
    }
    return cells;
}

static double cell(const char *cells, const char *labels, size_t column)
{
    const char *at = strstr(cells, labels) + strlen(labels);

    while (column--)
        at = strchr(at, '|') + 1;
    return strtod(at, NULL);
}

/* The sample rounds its time and clock. Each cell that is a known multiple of one narrows it. */
struct bounds {
    double low, high;
};

static void narrow(struct bounds *bounds, double printed, double multiple)
{
    bounds->low = fmax(bounds->low, (printed - 5e-5) / multiple);
    bounds->high = fmin(bounds->high, (printed + 5e-5) / multiple);
}

static void read_counts(const char *cells, struct likwid_totals *tally)
{
    struct bounds per_second = {0, INFINITY}, clock_hz = {0, INFINITY};

    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        double counts[EVENTS];

        for (size_t i = 0; i < EVENTS; i++) {
            char labels[16];

            snprintf(labels, sizeof(labels), "|%s|", tally->group->events[i].counter);
            counts[i] = cell(cells, labels, cpu);
            tally->counts[i * CPUS + cpu] = (struct likwid_count){counts[i], .counted_s = 1};
        }
        narrow(&clock_hz, cell(cells, "|Clock[MHz]|", cpu), 1e-6 * counts[1] / counts[2]);
        narrow(&per_second, cell(cells, "|L3loadbandwidth[MBytes/s]|", cpu), 64e-6 * counts[3]);
        narrow(&per_second, cell(cells, "|L3bandwidth[MBytes/s]|", cpu),
               64e-6 * (counts[3] + counts[4]));
    }
    tally->seconds = 2 / (per_second.low + per_second.high);
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        tally->counts[(size_t)EVENTS * CPUS + cpu] =
            (struct likwid_count){2 / (clock_hz.low + clock_hz.high), .counted_s = 1};
}

struct numbering {
    struct arena *arena;
    const struct group *group;
};

static const struct formula *number_input(const struct formula *node, void *context)
{
    const struct numbering *const numbering = context;
    const struct group_event *const event = group_find_event(numbering->group, node->name);
    struct formula input = {FORMULA_INPUT, .input = INPUT_TIME};

    if (strcmp(node->name, "time") != 0)
        input.input =
            INPUT_FIRST_EVENT + (event ? (size_t)(event - numbering->group->events) : EVENTS);
    return ARENA_COPY(numbering->arena, &input, 1);
}

static struct bound_group bind_by_hand(struct arena *arena, const struct group *group)
{
    static const size_t all[] = {0, 1, 2, 3, 4, EVENTS};
    struct bound_event *const events = ARENA_NEW(arena, struct bound_event, EVENTS + 1);
    struct bound_metric *const metrics = ARENA_NEW(arena, struct bound_metric, group->metric_count);

    for (size_t i = 0; i < EVENTS; i++)
        events[i] =
            (struct bound_event){group->events[i].name, .counter = group->events[i].counter};
    for (size_t i = 0; i < group->metric_count; i++)
        metrics[i] =
            (struct bound_metric){group->metrics[i].name,
                                  formula_rewrite(arena, group->metrics[i].formula, number_input,
                                                  &(struct numbering){arena, group}),
                                  all, COUNT_OF(all), group->metrics[i].label};
    return (struct bound_group){
        group, 0, events, EVENTS + 1, EVENTS, metrics, .metric_count = group->metric_count};
}

static char *render(struct arena *arena, const struct likwid_totals *tally)
{
    char *text;
    size_t length;
    FILE *const stream = open_memstream(&text, &length);

    likwid_write_tables(&(struct likwid_output){.stream = stream}, tally);
    fclose(stream);

    char *const cells = cells_of(arena, text);

    free(text);
    return cells;
}

static void a_real_run_gives_the_same_cells(void **state)
{
    struct arena *const arena = arena_of(state);
    struct error error;
    const char *const samples = getenv("PERCORE_SAMPLES") ?: "$PERCORE_SAMPLES";
    const char *const sample =
        user_read_text(arena, arena_printf(arena, "%s/" SAMPLE, samples), 1 << 20, &error);
    const struct group *const group = group_load(arena, GROUPS "haswellEP/L3.txt", &error);
    struct schema schema = {.machine = &((struct pmu_tree *)*state)->machine};

    if (!sample || !group) {
        print_message("%s\n", error.text);
        skip();
        return;
    }
    for (uint32_t cpu = 0; cpu < CPUS; cpu++)
        *ARENA_PUSH(arena, schema.measured.cpus, schema.measured.count) = cpu;

    const struct bound_group bound = bind_by_hand(arena, group);
    struct likwid_totals tally = likwid_totals_new(arena, &schema, &bound, 1);
    const char *const expected = cells_of(arena, sample);

    read_counts(expected, &tally);
    assert_string_equal(render(arena, &tally), expected);

    /* A CPU without a value has no part in STAT, where LIKWID divides by all. */
    for (size_t cpu = 2; cpu < CPUS; cpu++)
        tally.counts[cpu].counted_s = 0;
    assert_non_null(strstr(render(arena, &tally), "|CPISTAT|5.4378|2.5539|2.8839|2.7189|"));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, pmu_tree_setup, pmu_tree_teardown)
    const struct CMUnitTest tests[] = {
        TEST(every_shipped_group_parses),
        TEST(counters_name_boxes_and_fields),
        TEST(ice_lakes_eight_channels_cover_twelve_boxes),
        TEST(top_down_counters_are_shares_of_slots),
        TEST(a_real_run_gives_the_same_cells),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
