/* The frames of a made-up run with breakdowns: who is on each CPU, the path, and the timeline. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <locale.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "support/made_keys.h"
#include "ui/actions/actions.h"
#include "ui/frame.h"
#include "ui/model/breakdown/who.h"
#include "ui/model/update.h"
#include "ui/views/views.h"

enum {
    PATH_BYTES = 4000,
};

static struct ui ui;

/* The shares of one second that each thread has. */
struct load {
    double writer, reader, intruder;
    uint32_t writer_cpu;
};

static const struct load usual = {0.6, 0.3, 0.1, 5};

static void run_for_a_second(struct made_run *run, struct load load)
{
    static char path[PATH_BYTES];
    struct key hostile = made_thread("\x1b]0;漢\xff\n字字字", 4000000, "\xc2\x9b漢字漢字", 4000000);

    memset(path, 'x', sizeof(path) - 1);
    *stpcpy(path, "/\x1b[2J") = 'x';
    memcpy(path + sizeof(path) - sizeof("/漢/end"), "/漢/end", sizeof("/漢/end"));
    hostile.cgroup = path;
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++)
        made_count(run, 0, cpu, 100.0 * cpu, 1, 1);
    if (load.writer > 0)
        made_key_ran(run, made_thread("writer", 12, "db", 10), load.writer_cpu, load.writer, 0);
    if (load.reader > 0)
        made_key_ran(run, made_thread("reader", 11, "db", 10), 5, load.reader, 0);
    made_key_ran(run, made_thread("cron", 20, "cron", 20), 5, load.intruder, 0);
    made_key_ran(run, hostile, 1, 0.25, 0);
    made_key_ran(run, key_other(OWNER_OTHERS, OTHER_LOST), 1, 0.125, 0);
    made_key_tick(run, 1);
}

static void draw_soundly(int width, int height)
{
    do
        ui_draw(&ui, width, height);
    while (ui.windows.is_adding_up);
    while (who_extend(&ui) || trend_extend(&ui.trend, &ui.narrowing.history, ui.points_wanted))
        continue;
    ui_draw(&ui, width, height);
    if (ui.canvas.collisions)
        fail_msg("overlap at %dx%d in %s", width, height, ui.selection.view->name);
}

static int setup(void **state)
{
    made_keys_setup(state);

    struct made_run *const run = *state;

    run->schema.evidence = NULL;
    run->schema.target = run->machine.name = "made";
    made_event(run, "work", DOMAIN_CPU, AGGREGATE_SUM);
    run->channels[0].name = "work";
    run->channels[0].source = run->events[0].unit = "";
    made_group(run, "METRICS\nWork [/s] work/time\n");
    for (int i = 0; i < 3; i++)
        run_for_a_second(run, usual);
    ui = (struct ui){
        .arena = &run->arena,
        .session = {.first_schema = &run->schema,
                    .interval_ns = NS_PER_S,
                    .playhead = &ui.playhead},
        .selection.view = views[0],
        .canvas.glyphs = &unicode_glyphs,
        .theme = theme_default(&run->arena),
    };
    ui_show_run(&ui, ring_history(run->ring));
    draw_soundly(80, 24);
    return 0;
}

static int teardown(void **state)
{
    ui_free(&ui);
    return made_keys_teardown(state);
}

/* The cursor becomes '>', and other characters outside ASCII become spaces. */
static const char *screen_text(void)
{
    char *const text =
        arena_alloc(ui.arena, (size_t)ui.canvas.width + 1, (size_t)ui.canvas.height + 1);
    const struct canvas_cell *cell = ui.canvas.cells;
    char *end = text;

    for (int y = 0; y < ui.canvas.height; y++, *end++ = '\n')
        for (int x = 0; x < ui.canvas.width; x++, cell++)
            *end++ = (char)(cell->character == L'▸'                           ? '>'
                            : cell->character > ' ' && cell->character < 0x7f ? cell->character
                                                                              : ' ');
    return text;
}

static void check(const char *pattern, bool wanted)
{
    regex_t regex;

    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);

    const bool found = regexec(&regex, screen_text(), 0, NULL, 0) == 0;

    regfree(&regex);
    if (found != wanted)
        fail_msg("%s '%s' in:\n%s", wanted ? "no" : "unwanted", pattern, screen_text());
}

static void expect(const char *pattern)
{
    check(pattern, true);
}

static void press(const char *keys)
{
    for (; *keys; keys++) {
        ui_press(&ui, (struct input){.key = (uint32_t)*keys});
        draw_soundly(ui.canvas.width, ui.canvas.height);
    }
}

static void advance(struct made_run *run, struct load load)
{
    run_for_a_second(run, load);
    ui_advance(&ui);
    draw_soundly(ui.canvas.width, ui.canvas.height);
}

static void eight_cpus_and_their_tasks_fit_80x24(UNUSED void **state)
{
    press("jjjjj");
    expect("^ +0 ");
    expect("^ +7 ");
    expect("> 5 .* 500.0 +60% writer-12");
    expect("Processes on CPU 5");
    expect("db-10 +0.900");
    expect("cron-20 +0.100");
}

static void enter_goes_down_and_escape_back_to_the_same_frame(UNUSED void **state)
{
    static const char *const paths[] = {"all > socket1 ", "all > socket1 > CPU 5 ",
                                        "all > socket1 > CPU 5 > db-10 "};
    static const char *const contents[] = {"Total +2200", "db-10 +0.900", "reader-11 +0.300"};
    const char *frames[COUNT_OF(paths)];

    press("ffffj");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        press(i == 1 ? "j" : "");
        frames[i] = screen_text();
        press("\n");
        expect(paths[i]);
        expect(contents[i]);
    }
    check("cron", false);
    for (size_t i = COUNT_OF(paths); i-- > 0;) {
        press("\x1b");
        assert_string_equal(screen_text(), frames[i]);
    }
}

static void enter_never_leads_to_tasks_outside_the_path(UNUSED void **state)
{
    press("4fff\n");
    press("ff\n");
    expect("only a process can be entered");
    assert_int_equal(ui.path_length, 1);
    press("F\n");
    expect("all > .* > db-10");
    expect("Threads of db-10");
}

static void a_baseline_follows_the_path(void **state)
{
    press("bffffj\n");
    advance(*state, (struct load){0.2, 0.3, 0.5, 5});
    expect("Total +0.0 ");
    press("j\n");
    expect("db-10 +-0.400");
    expect("cron-20 +\\+0.400");
}

static void the_cursor_stays_on_its_key(void **state)
{
    press("4j");
    expect(">reader-11 +0.300");
    advance(*state, (struct load){0.1, 0.8, 0.1, 5});
    expect(">reader-11 +0.800");
    advance(*state, (struct load){0.6, 0, 0.1, 5});
    expect(">reader-11 ");
    check(">reader-11 +[0-9]", false);
    advance(*state, usual);
    expect(">reader-11 +0.300");
}

static void keys_follow_the_window_of_time(void **state)
{
    advance(*state, (struct load){0.2, 0.3, 0.1, 5});
    press("4");
    expect("writer-12 +0.200");
    press("c");
    expect("writer-12 +2.000");
    advance(*state, usual);
    press("p"); /* On a slow machine, a growing window is taken only now and then. */
    expect("writer-12 +2.600");
    press(",");
    expect("writer-12 +2.000");
    press("c,");
    expect("writer-12 +0.600");
    press(",m..");
    expect("writer-12 +0.80");
}

static void a_long_window_is_added_up_in_slices(void **state)
{
    struct made_run *const run = *state;
    struct breakdown_store *const store = ring_history(run->ring)->breakdowns;
    const struct period window = {NS_PER_S / 4, 40 * NS_PER_S + NS_PER_S / 4};
    struct long_sum sum = {0};
    int slices = 1;

    for (int i = 0; i < 50; i++)
        run_for_a_second(run, usual);
    while (!long_sum_advance(&sum, store, BREAKDOWN_TASKS, window, 0))
        slices++;

    const struct breakdown *const whole = breakdown_of_window(
        &run->arena, &(struct history){.breakdowns = &sum.store}, BREAKDOWN_TASKS, window);
    uint64_t time_ns = 0;

    for (size_t i = 0; i < whole->item_count; i++)
        if (whole->items[i].key.tid == 12)
            time_ns += breakdown_entry_count(whole->items[i].entries, KEY_TIME_NS);
    long_sum_free(&sum);
    assert_true(slices > 1);
    assert_int_equal(whole->period.to_ns - whole->period.from_ns, 40 * NS_PER_S);
    assert_int_equal(time_ns, 24 * NS_PER_S);
}

static void keys_are_sorted_searched_and_folded(UNUSED void **state)
{
    press("4s");
    expect(">cron-20");
    expect("other \\(1[23] % busy\\): lost records");
    press("/10\n");
    expect(">reader-11");
    check("cron|Total", false);
    press("\x1b"
          "ff");
    expect("^ +db +0.900");
    press("f");
    expect("xxx/ +/end +0.250");
}

static void a_migration_and_an_intruder_are_streaks(void **state)
{
    draw_soundly(80, 60);
    press("2W");
    expect("D db-10");
    for (int i = 0; i < 2; i++)
        advance(*state, (struct load){0.6, 0, 0.9, 6});
    expect(" 5  P +D+C+ ");
    expect(" 6  P +D+ ");
    expect("^ {20,}C+ *$");
    press("KKK");
    expect("W writer-12");
}

/* Among so many threads, 1 % of a CPU is too little to be kept for that CPU. */
static void a_process_on_many_cpus_keeps_its_history(void **state)
{
    const struct key spread = made_thread("spread", 100, "spread", 100);
    struct cpuset all = {0};

    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++) {
        cpuset_add(&all, cpu);
        made_key_ran(*state, spread, cpu, 0.01, 0);
        for (int id = 101; id < 300; id++)
            made_key_ran(*state, made_thread("small", id, "small", id), cpu, 0.0001, 0);
    }
    advance(*state, usual);
    press("4");

    const struct who_point *const point = who_at(&ui, ui.trend.shown);

    assert_in_range(point->count, 1, 10);
    assert_int_equal(lround(100 * who_share_of(point, &spread, &all, true)), MADE_CPU_COUNT);
}

static void any_keys_and_sizes_leave_a_sound_frame(void **state)
{
    static const char letters[] = "12344hjjkl[]0GsSfFKWorip,.cmb% a\x1b\x1b\n\n\n";
    unsigned short seed[3] = {4, 5, 6};

    for (int turn = 0; turn < 4000; turn++) {
        const size_t pick = (size_t)nrand48(seed) % sizeof(letters);

        ui_press(&ui, (struct input){(uint32_t)letters[pick] ?: PRESS_CLICK,
                                     (int)(nrand48(seed) % ui.canvas.width),
                                     (int)(nrand48(seed) % MAX(1, ui.canvas.height - 1))});
        ui.canvas.glyphs = turn % 5 ? &unicode_glyphs : &ascii_glyphs;
        if (turn % 20 == 0)
            advance(*state, (struct load){0.5, turn % 40 ? 0.25 : 0, 0.1, (uint32_t)turn % 7});
        draw_soundly(1 + (int)(nrand48(seed) % (turn % 2 ? 200 : 60)),
                     1 + (int)(nrand48(seed) % 60));
        for (int i = 0; i < ui.canvas.width * ui.canvas.height; i++) {
            const uint32_t character = ui.canvas.cells[i].character;

            assert_true(character <= WIDE_TAIL || (character >= ' ' && character < 0x7f) ||
                        character >= 0xa0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(eight_cpus_and_their_tasks_fit_80x24, setup, teardown),
        cmocka_unit_test_setup_teardown(enter_goes_down_and_escape_back_to_the_same_frame, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(enter_never_leads_to_tasks_outside_the_path, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(a_baseline_follows_the_path, setup, teardown),
        cmocka_unit_test_setup_teardown(the_cursor_stays_on_its_key, setup, teardown),
        cmocka_unit_test_setup_teardown(keys_follow_the_window_of_time, setup, teardown),
        cmocka_unit_test_setup_teardown(a_long_window_is_added_up_in_slices, setup, teardown),
        cmocka_unit_test_setup_teardown(keys_are_sorted_searched_and_folded, setup, teardown),
        cmocka_unit_test_setup_teardown(a_migration_and_an_intruder_are_streaks, setup, teardown),
        cmocka_unit_test_setup_teardown(a_process_on_many_cpus_keeps_its_history, setup, teardown),
        cmocka_unit_test_setup_teardown(any_keys_and_sizes_leave_a_sound_frame, setup, teardown),
    };

    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
