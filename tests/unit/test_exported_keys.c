/* Exports hours of made breakdowns as `percore stat -o FILE.prom` does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cli/run/exported_keys.h"
#include "percore/base/index.h"
#include "percore/base/number.h"
#include "percore/metric/table_keys.h"
#include "percore/report/prometheus.h"

enum {
    PLACE_COUNT = 3,
    INTERVAL_S = 60,
    MOST_KEYS = 8,
};

struct load {
    const char *command;
    double time_s;
};

static struct fixture {
    struct arena arena;
    struct exported_keys *keys;
    struct exposition *exposition;
    uint64_t now_ns;
    struct key commands[MOST_KEYS];
    struct column columns[MOST_KEYS];
    struct cell cells[MOST_KEYS];
    struct row row;
    struct table table;
} f;

static int set_up(void **state)
{
    static struct cpu cpu;
    static const struct machine machine = {.host = "", .name = "", .cpus = &cpu};
    static const struct group group = {.name = "G"};
    static const struct bound_group bound = {.group = &group};
    static const struct schema schema = {.machine = &machine, .label = ""};
    static const struct key_facts facts = {.sort_kind = ROW_METRIC};

    (void)state;
    f = (struct fixture){
        .keys = exported_keys_new(PLACE_COUNT),
        .exposition = exposition_new(),
        .row = {"CPU time [s]", "", .cells = f.cells},
        .table = {&schema, &bound, BY_COMMAND, .columns = f.columns, .rows[ROW_METRIC] = &f.row,
                  .row_count[ROW_METRIC] = 1, .keys = &facts},
    };
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    exported_keys_free(f.keys);
    exposition_free(f.exposition);
    arena_free(&f.arena);
    return 0;
}

/* The loads end with a NULL command. */
static const struct table *next_table(uint64_t seconds, const struct load *loads)
{
    f.table.from_ns = f.now_ns;
    f.table.to_ns = f.now_ns += seconds * NS_PER_S;
    for (f.table.column_count = 0; loads->command; loads++) {
        const size_t i = f.table.column_count++;

        f.commands[i] = (struct key){KEY_COMMAND, .name = "", loads->command, ""};
        f.columns[i] = (struct column){loads->command, "", .key = &f.commands[i]};
        f.cells[i] = (struct cell){.value = loads->time_s, .coverage = 1};
    }
    return &f.table;
}

#define LOADS(...) ((const struct load[]){__VA_ARGS__, {NULL, 0}})

static const char *admitted_after(const struct load *loads)
{
    const char *names = "";
    size_t count;

    exported_keys_update(f.keys, next_table(INTERVAL_S, loads));

    const struct key *const keys = exported_keys_list(f.keys, &count);

    for (size_t i = 0; i < count; i++)
        names = arena_printf(&f.arena, "%s%s", names, keys[i].command);
    return names;
}

static void keys_of_like_size_do_not_take_turns(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++) {
        assert_string_equal(admitted_after(LOADS({"a", 9}, {"b", 8}, {"c", 7}, {"d", 6})), "abc");
        assert_string_equal(admitted_after(LOADS({"d", 9}, {"c", 8}, {"b", 7}, {"a", 6})), "abc");
    }
}

static void a_large_newcomer_replaces_the_smallest_at_once(void **state)
{
    (void)state;
    assert_string_equal(admitted_after(LOADS({"a", 9}, {"b", 1})), "ab");
    assert_string_equal(admitted_after(LOADS({"c", 5})), "abc");
    assert_string_equal(admitted_after(LOADS({"d", 4}, {"e", 3})), "adc");
}

static void a_key_that_has_ended_gives_way_in_time(void **state)
{
    (void)state;
    admitted_after(LOADS({"a", 60}, {"b", 50}, {"c", 40}));
    assert_string_equal(admitted_after(LOADS({"a", 60}, {"b", 50}, {"d", 1})), "abc");
    for (int minute = 0; minute < 40; minute++)
        admitted_after(LOADS({"a", 60}, {"b", 50}, {"d", 1}));
    assert_string_equal(admitted_after(LOADS({"a", 60})), "abd");
}

static void ever_larger_newcomers_are_admitted_only_so_often(void **state)
{
    const int hours = 10;
    size_t admitted_count = 0;
    double time_s = 1;

    (void)state;
    for (int minute = 0; minute < 60 * hours; minute++) {
        const char *const name = arena_printf(&f.arena, "<%d>", minute);

        time_s *= 2.5;
        admitted_count += strstr(admitted_after(LOADS({name, time_s})), name) != NULL;
    }
    assert_in_range(admitted_count, PLACE_COUNT * hours, PLACE_COUNT * (hours + 2));
}

/* Returns the counter of the command "a" after an interval, or -1 if it has no series. */
static double counter_after(uint64_t seconds, const struct load *loads)
{
    static const char series[] = "percore_cpu_seconds_total{command=\"a\",by=\"command\"} ";
    char text[4096] = "";
    FILE *const stream = fmemopen(text, sizeof(text), "w");

    exposition_add_gains(f.exposition, next_table(seconds, loads));
    exposition_write(f.exposition, stream);
    fclose(stream);

    const char *const line = strstr(text, series);

    return line ? strtod(line + strlen(series), NULL) : -1;
}

static void a_counter_goes_on_when_its_key_returns_within_a_day(void **state)
{
    (void)state;
    assert_true(counter_after(60, LOADS({"a", 5})) == 5);
    assert_true(counter_after(60, LOADS({"a", 2})) == 7);
    assert_true(counter_after(80000, LOADS({"b", 1})) == -1);
    assert_true(counter_after(60, LOADS({"a", 1})) == 8);
    assert_true(counter_after(90000, LOADS({"b", 1})) == -1);
    assert_true(counter_after(60, LOADS({"a", 1})) == 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(keys_of_like_size_do_not_take_turns),
        TEST(a_large_newcomer_replaces_the_smallest_at_once),
        TEST(a_key_that_has_ended_gives_way_in_time),
        TEST(ever_larger_newcomers_are_admitted_only_so_often),
        TEST(a_counter_goes_on_when_its_key_returns_within_a_day),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
