#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <pty.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/report/grid.h"
#include "percore/report/report.h"

#define VALUE(number)                    \
    {                                    \
        .value = (number), .coverage = 1 \
    }
#define NONE(reason)               \
    {                              \
        .absence = ABSENT_##reason \
    }
#define RULE "--------------------------------------------------------------------------------\n"

static struct arena arena;

/* Two CPUs, of which 0 is offline; one event, and two metrics, of which one is denied. */
static struct fixture {
    struct machine machine;
    struct group group;
    struct bound_event event;
    struct bound_metric metrics[2];
    struct bound_group bound;
    struct schema schema;
    uint32_t cpus[2];
    struct column columns[2];
    struct cell cells[3][2];
    struct row rows[3];
    struct finding finding;
    struct table table;
} f;

static int set_up(void **state)
{
    static char *const command[] = {"./app", NULL};
    static struct cpu cpus[6];

    (void)state;
    f = (struct fixture){
        .machine = {.host = "node7", .name = "Some CPU", .cpus = cpus, .cpu_limit = 6},
        .group = {.name = "G"},
        .event = {.unit = ""},
        .bound = {.group = &f.group, .events = &f.event, .event_count = 1, .metrics = f.metrics},
        .schema = {.machine = &f.machine,
                   .start_unix_s = 1767225600.5,
                   .command = command,
                   .label = "",
                   .target = "all tasks",
                   .groups = &f.bound,
                   .group_count = 1},
        .cpus = {0, 5},
        .columns = {{.name = "0", "", {&f.cpus[0], 1}}, {.name = "5", "", {&f.cpus[1], 1}}},
        .cells = {{NONE(OFFLINE), VALUE(17508750000)},
                  {NONE(OFFLINE), VALUE(2.5)},
                  {NONE(DENIED), NONE(DENIED)}},
        .rows = {{"instructions", "FIXC0", .cells = f.cells[0]},
                 {"IPC", "", .cells = f.cells[1]},
                 {"Power [W]", "", DOMAIN_PACKAGE, .cells = f.cells[2]}},
        .finding = {.kind = "slow-core", {&f.cpus[1], 1}, "CPU 5 is slow", {0}},
        .table = {.schema = &f.schema,
                  .group = &f.bound,
                  .to_ns = 2500000000,
                  .run_count = 1,
                  .columns = f.columns,
                  .column_count = 2,
                  .rows = {f.rows, f.rows + 1},
                  .row_count = {1, 2},
                  .findings = &f.finding,
                  .finding_count = 1},
    };
    for (size_t row = 0; row < COUNT_OF(f.rows); row++)
        for (size_t stat = 0; stat < STAT_COUNT; stat++)
            f.rows[row].stats[stat] = f.cells[row][1];
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static const char *render_times(enum format format, enum report_type type, size_t times)
{
    const size_t capacity = (size_t)256 * 1024;
    char *const text = arena_alloc(&arena, capacity, 1);
    struct report report = {.stream = fmemopen(text, capacity, "w"), .format = format};

    while (times--)
        report_write(&report, &f.table, type);
    assert_true(report_finish(&report));
    fclose(report.stream);
    return text;
}

static const char *render(enum format format)
{
    return render_times(format, REPORT_SUMMARY, 1);
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in\n%s", part, text);
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void numbers_follow_likwids_rule(void **state)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {831.875, "831.8750"},          {0.00005, "0.0001"},
        {0.00004, "4.000000e-05"},      {999999.5, "999999.5000"},
        {9256702.5, "9.256702e+06"},    {3066241, "3066241"},
        {2.0000000000000004, "2.0000"}, {-0.0, "0"},
        {-0.00001, "-1.000000e-05"},    {-3, "-3"},
        {1e13, "10000000000000"},       {1e300, "1.000000e+300"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(grid_format_number(&arena, cases[i].value), cases[i].text);
}

static void four_boxed_tables(void **state)
{
    (void)state;
    assert_string_equal(
        render(FORMAT_TABLE), RULE
        "CPU name: Some CPU\n"
        "Scope:    system (all tasks)\n"
        "Mode:     all (user and kernel)\n" RULE "Group 1: G (2.500 s)\n"
        "+--------------+---------+-------+-------------+\n"
        "|     Event    | Counter | CPU 0 |    CPU 5    |\n"
        "+--------------+---------+-------+-------------+\n"
        "| instructions |  FIXC0  |   -   | 17508750000 |\n"
        "+--------------+---------+-------+-------------+\n"
        "- offline (the CPU was offline): instructions (CPU 0)\n"
        "\n"
        "+-------------------+---------+-------------+-------------+-------------+-------------+\n"
        "|       Event       | Counter |    Total    |     Min     |     Max     |     Avg     |\n"
        "+-------------------+---------+-------------+-------------+-------------+-------------+\n"
        "| instructions STAT |  FIXC0  | 17508750000 | 17508750000 | 17508750000 | 17508750000 |\n"
        "+-------------------+---------+-------------+-------------+-------------+-------------+\n"
        "\n"
        "+--------+-------+--------+\n"
        "| Metric | CPU 0 |  CPU 5 |\n"
        "+--------+-------+--------+\n"
        "|   IPC  |   -   | 2.5000 |\n"
        "+--------+-------+--------+\n"
        "- offline (the CPU was offline): IPC (CPU 0)\n"
        "Metrics left out: Power [W] (denied)\n"
        "Finding: CPU 5 is slow\n"
        "\n"
        "+----------+--------+--------+--------+--------+\n"
        "|  Metric  |  Total |   Min  |   Max  |   Avg  |\n"
        "+----------+--------+--------+--------+--------+\n"
        "| IPC STAT | 2.5000 | 2.5000 | 2.5000 | 2.5000 |\n"
        "+----------+--------+--------+--------+--------+\n"
        "\n");
}

static void one_column_needs_stats_only_for_a_lone_total(void **state)
{
    (void)state;
    f.table.column_count = 1;
    f.cells[0][0] = f.cells[1][0] = (struct cell)VALUE(3);
    assert_holds(render(FORMAT_TABLE), "|   IPC  |     3 |\n");
    assert_null(strstr(render(FORMAT_TABLE), "STAT"));
    f.cells[1][0] = (struct cell)NONE(SHARED);
    assert_holds(render(FORMAT_TABLE), "| IPC STAT | 2.5000 |");
}

static void columns_are_named_by_fold_and_core_type(void **state)
{
    (void)state;
    f.columns[0].core_type = "P";
    f.columns[1].core_type = "E";
    assert_holds(render(FORMAT_TABLE), "| Metric | CPU 0 (P) | CPU 5 (E) |");
    f.table.by = BY_TYPE;
    f.columns[0].name = "P";
    f.columns[1].name = "E";
    assert_holds(render(FORMAT_TABLE), "| Metric | P |    E   |");
    assert_holds(render(FORMAT_TABLE), ": IPC (P)\n");
}

static void estimates_and_machine_rows_are_marked(void **state)
{
    (void)state;
    f.schema.scope = f.rows[0].scope = f.rows[1].scope = SCOPE_TASK;
    f.schema.target = "the command";
    f.rows[0].label.unit = "J";
    f.cells[0][1].coverage = 0.99999;
    f.cells[1][0] = (struct cell){.value = 1, .coverage = 0.5};
    f.cells[1][1].coverage = 0.25;
    f.cells[2][0] = f.rows[2].stats[STAT_TOTAL] = (struct cell)VALUE(35);
    f.cells[2][1] = (struct cell)NONE(SHARED);

    const char *const text = render(FORMAT_TABLE);

    assert_holds(text, "Scope:    task (the command)\n");
    assert_holds(text, "Units: instructions (J)\n");
    assert_holds(text, "instructions (99.9 % on CPU 5)\n");
    assert_holds(text, "|    IPC    |     1 | 2.5000 | ~\n| Power [W] |    35 |    -   | *\n");
    assert_holds(text, "part of the time: IPC (25 to 50 % on CPU 0,5)\n");
    assert_holds(text, "* Of the whole machine, not only of the command: Power [W]\n");
    assert_holds(text, "- shared (it stands in another column or in Total): Power [W] (CPU 5)\n");
    assert_holds(render(FORMAT_CSV), ",G,task,all,2.5,2.5,metric,IPC,5,2.5,0.25,,\n");
    assert_holds(render(FORMAT_CSV), ",G,system,all,2.5,2.5,metric,Power [W],0,35,1,,\n");
}

static void a_terminal_gets_blocks(void **state)
{
    struct report report = {0};
    struct termios raw = {0};
    char text[4096] = {0};
    int screen, tty;

    (void)state;
    cfmakeraw(&raw);
    assert_int_equal(openpty(&screen, &tty, NULL, &raw, &(struct winsize){.ws_col = 37}), 0);
    f.table.row_count[ROW_EVENT] = 0;
    report.stream = fdopen(tty, "w");
    report_write(&report, &f.table, REPORT_SUMMARY);
    fclose(report.stream);
    for (size_t used = 0; read(screen, text + used, sizeof(text) - 1 - used) > 0;)
        used = strlen(text);
    close(screen);
    assert_holds(text, "|  Metric  |  Total |   Min  |\n"
                       "+----------+--------+--------+\n"
                       "| IPC STAT | 2.5000 | 2.5000 |\n"
                       "+----------+--------+--------+\n"
                       "\n"
                       "+----------+--------+--------+\n"
                       "|  Metric  |   Max  |   Avg  |\n");
    assert_holds(text, "| Metric | CPU 0 |  CPU 5 |\n");
}

static const char *render_list(size_t width)
{
    static const char *const titles[] = {"Cgroup", "CPU time [s]", "Context switches [/s]"};
    char *const text = arena_alloc(&arena, 1024, 1);
    FILE *const stream = fmemopen(text, 1024, "w");
    struct grid grid = {&arena, COUNT_OF(titles), 1, .is_list = true};

    grid_add_row(&grid, "");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_add_text(&grid, titles[i]);
    grid_add_row(&grid, "");
    grid_add_text(&grid, "/kubepods.slice/burstable.slice/nginx.scope");
    grid_add_number(&grid, 1.5);
    grid_add_number(&grid, 20);
    grid_write_boxes(&grid, width, stream);
    fclose(stream);
    return text;
}

static void a_list_folds_its_titles_then_cuts_its_labels_and_then_wraps(void **state)
{
    (void)state;
    assert_holds(render_list(0), "| CPU time [s] | Context switches [/s] |\n");
    assert_holds(render_list(67), "| /kubepods.slice/burstable.slice/nginx.scope | 1.5000 |");
    assert_string_equal(render_list(50), "+----------------------------+--------+----------+\n"
                                         "| Cgroup                     |   CPU  |  Context |\n"
                                         "|                            |  time  | switches |\n"
                                         "|                            |   [s]  |   [/s]   |\n"
                                         "+----------------------------+--------+----------+\n"
                                         "| ...table.slice/nginx.scope | 1.5000 |       20 |\n"
                                         "+----------------------------+--------+----------+\n");
    assert_holds(render_list(40), "| ...ble.slice/nginx.scope | 1.5000 |\n");
    assert_holds(render_list(40), "| ...ble.slice/nginx.scope |       20 |\n");
}

static void a_finding_names_its_culprits_in_json(void **state)
{
    const struct key who[] = {
        {KEY_THREAD, .tid = 13, .pid = 11, .name = "wor\"ker", "app", "/a"},
        {KEY_CGROUP, .name = "", "", "/b\n"},
    };

    (void)state;
    assert_holds(render(FORMAT_JSON), "\"who\": []");
    f.finding.who = who;
    f.finding.who_count = COUNT_OF(who);
    assert_holds(
        render(FORMAT_JSON),
        "\"who\": [{\"name\": \"wor\\\"ker\", \"kind\": \"thread\", \"tid\": 13, \"pid\": 11, "
        "\"command\": \"app\", \"cgroup\": \"/a\"}, "
        "{\"name\": \"/b\\n\", \"kind\": \"cgroup\", \"cgroup\": \"/b\\n\"}]");
}

static void csv_is_tidy(void **state)
{
    (void)state;
    f.table.row_count[ROW_METRIC] = 1;
    f.table.from_ns = 2490000000;
    assert_string_equal(
        render_times(FORMAT_CSV, REPORT_INTERVAL, 1),
        "host,type,label,group,scope,mode,time,seconds,kind,name,column,value,coverage,spread,"
        "absent\n"
        "node7,interval,,G,system,all,2.5,0.01,event,instructions,0,,,,offline\n"
        "node7,interval,,G,system,all,2.5,0.01,event,instructions,5,17508750000,1,,\n"
        "node7,interval,,G,system,all,2.5,0.01,metric,IPC,0,,,,offline\n"
        "node7,interval,,G,system,all,2.5,0.01,metric,IPC,5,2.5,1,,\n");
    assert_holds(render(FORMAT_CSV),
                 "node7,summary,,G,system,all,2.5,0.01,metric,IPC,avg,2.5,1,,\n");
    assert_int_equal(count_of(render_times(FORMAT_CSV, REPORT_INTERVAL, 3), "host,"), 1);
    assert_int_equal(count_of(render_times(FORMAT_TABLE, REPORT_INTERVAL, 3), "CPU name"), 1);
    assert_holds(render_times(FORMAT_TABLE, REPORT_INTERVAL, 1), "G (2.490 s to 2.500 s)\n");
}

static void csv_numbers_are_not_rounded(void **state)
{
    static const double divisors[] = {1, -1, 3, 7e3, 1e3, 1e9, -1e10, 1e300, 1e-3, 1e-290};

    for (uint64_t digits = 0; digits < UINT64_MAX / 3; digits = digits * 3 + 1) {
        for (size_t i = 0; i < COUNT_OF(divisors); i++, tear_down(state)) {
            char *end;

            f.cells[1][1].value = (double)digits / divisors[i];
            assert_true(strtod(strstr(render(FORMAT_CSV), "IPC,5,") + 6, &end) ==
                        f.cells[1][1].value);
            assert_int_equal(*end, ',');
        }
    }
}

static void json_is_one_line_of_the_agreed_keys(void **state)
{
    (void)state;
    assert_string_equal(
        render(FORMAT_JSON),
        "{\"version\": 1, \"type\": \"summary\", \"host\": \"node7\", \"rank\": null, "
        "\"start\": 1767225600.5, "
        "\"command\": [\"./app\"], \"label\": \"\", \"runs\": 1, \"group\": \"G\", \"time\": 2.5, "
        "\"seconds\": 2.5, \"scope\": \"system\", \"target\": \"all tasks\", \"mode\": \"all\", "
        "\"by\": \"cpu\", \"columns\": [\"0\", \"5\"], \"cpus\": [[0], [5]], "
        "\"events\": [{\"name\": \"instructions\", \"counter\": \"FIXC0\", \"domain\": \"cpu\", "
        "\"scope\": \"system\", \"values\": [null, 17508750000], \"absent\": [\"offline\", null], "
        "\"coverage\": [null, 1.0], \"total\": 17508750000, \"min\": 17508750000, "
        "\"max\": 17508750000, \"avg\": 17508750000, \"total_coverage\": 1.0, "
        "\"aggregation\": \"sum\"}], "
        "\"metrics\": [{\"name\": \"IPC\", \"domain\": \"cpu\", \"scope\": \"system\", "
        "\"values\": [null, 2.5], \"absent\": [\"offline\", null], \"coverage\": [null, 1.0], "
        "\"total\": 2.5, \"min\": 2.5, \"max\": 2.5, \"avg\": 2.5, \"total_coverage\": 1.0}, "
        "{\"name\": \"Power [W]\", \"domain\": \"package\", \"scope\": \"system\", "
        "\"values\": [null, null], \"absent\": [\"denied\", \"denied\"], "
        "\"coverage\": [null, null], \"total\": null, \"min\": null, \"max\": null, "
        "\"avg\": null, \"total_absent\": \"denied\"}], "
        "\"findings\": [{\"kind\": \"slow-core\", \"cpus\": [5], \"text\": \"CPU 5 is slow\", "
        "\"who\": []}], "
        "\"topology\": {\"name\": \"Some CPU\", \"cpu\": [], \"core\": [], \"cache\": [], "
        "\"node\": [], "
        "\"socket\": [], \"type\": [], \"measured\": []}}\n");
}

static void markdown_has_the_same_parts(void **state)
{
    (void)state;
    assert_holds(render(FORMAT_MARKDOWN),
                 "- Mode:     all (user and kernel)\n\n### Group 1: G (2.500 s)\n\n| Event |");
    assert_holds(render(FORMAT_MARKDOWN), "\n\n| Metric | CPU 0 | CPU 5 |\n"
                                          "|:---|---:|---:|\n"
                                          "| IPC | - | 2.5000 |\n"
                                          "\n"
                                          "- \\- offline (the CPU was offline): IPC (CPU 0)\n"
                                          "- Metrics left out: Power [W] (denied)\n");
}

static void foreign_text_stays_text(void **state)
{
    const char *const odd = "=a,\"b\n\x1b\x7f\xc2\x9b\xff";

    (void)state;
    f.machine.host = f.machine.name = f.group.name = f.schema.label = f.schema.target = odd;
    f.rows[0].counter = f.rows[1].name = f.rows[2].name = f.finding.text = odd;
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        assert_null(strpbrk(render(format), "\x1b\x7f\x9b\xff"));
        assert_null(strstr(render(format), "b\n"));
    }
    assert_holds(render(FORMAT_CSV), ",metric,\"'=a,\"\"b?????\",5,2.5,");

    json_t *const line = json_loads(render(FORMAT_JSON), 0, NULL);

    assert_string_equal(json_string_value(json_object_get(line, "group")),
                        "=a,\"b\n\x1b\x7f\xc2\x9b?");
    json_decref(line);

    f.rows[1].name = "_a_b_ |*<i>[x](y)`\\&";
    assert_holds(render(FORMAT_MARKDOWN), "| \\_a_b\\_ \\|\\*&lt;i&gt;[x\\](y)\\`\\\\&amp; |");
    f.rows[1].name = "\xe6\x97\xa5\xe6\x9c\xac"; /* two characters, four cells */
    assert_holds(render(FORMAT_TABLE), "|  \xe6\x97\xa5\xe6\x9c\xac  |   -   |");
}

static void a_failed_write_keeps_its_cause(void **state)
{
    struct report report = {.stream = fopen("/dev/full", "we"), .format = FORMAT_CSV};

    (void)state;
    setvbuf(report.stream, NULL, _IONBF, 0);
    report_write(&report, &f.table, REPORT_SUMMARY);
    errno = 0;
    assert_false(report_finish(&report));
    assert_int_equal(errno, ENOSPC);
    fclose(report.stream);
}

static void file_names(void **state)
{
    struct utsname system;
    struct error error;

    (void)state;
    assert_int_equal(format_of_path("a.b/OUT.CSV"), FORMAT_CSV);
    assert_int_equal(format_of_path("out.jsonl"), FORMAT_JSON);
    assert_int_equal(format_of_path("out.md"), FORMAT_MARKDOWN);
    assert_int_equal(format_of_path("a.json/out"), FORMAT_TABLE);
    uname(&system);
    clearenv();
    setenv("SLURM_JOB_ID", "%h7", 1);
    assert_string_equal(report_expand_path(&arena, "%h-%p-%j-%r-%%p.csv", &error),
                        arena_printf(&arena, "%s-%d-%%h7-X-%%p.csv", system.nodename, getpid()));
    assert_null(report_expand_path(&arena, "a%x", &error));
    assert_holds(error.text, "'%x'");
    assert_null(report_expand_path(&arena, "a%", &error));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(numbers_follow_likwids_rule),
        TEST(four_boxed_tables),
        TEST(one_column_needs_stats_only_for_a_lone_total),
        TEST(columns_are_named_by_fold_and_core_type),
        TEST(estimates_and_machine_rows_are_marked),
        TEST(a_terminal_gets_blocks),
        TEST(a_list_folds_its_titles_then_cuts_its_labels_and_then_wraps),
        TEST(a_finding_names_its_culprits_in_json),
        TEST(csv_is_tidy),
        TEST(csv_numbers_are_not_rounded),
        TEST(json_is_one_line_of_the_agreed_keys),
        TEST(markdown_has_the_same_parts),
        TEST(foreign_text_stays_text),
        TEST(a_failed_write_keeps_its_cause),
        TEST(file_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
