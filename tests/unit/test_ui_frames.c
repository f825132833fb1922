/* Whole frames of a made-up run, drawn on the canvas without a terminal. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "support/made_run.h"
#include "ui/actions/actions.h"
#include "ui/frame.h"
#include "ui/model/update.h"
#include "ui/views/views.h"

enum {
    TEXT_BYTES = 301 * 100 + 1,
};

static struct ui ui;

static const uint32_t *repeat_readings(struct made_run *run, const uint32_t *readings,
                                       uint32_t count)
{
    uint32_t *const repeated = ARENA_NEW(&run->arena, uint32_t, count);

    for (uint32_t cpu = 0; cpu < count; cpu++)
        repeated[cpu] = readings[cpu % MADE_CPU_COUNT];
    return repeated;
}

/* Makes a machine with sockets of 128 CPUs and caches of 16. They repeat the first eight counts. */
static void set_cpu_count(struct made_run *run, uint32_t count)
{
    struct machine *const machine = &run->machine;

    machine->cpus = ARENA_NEW(&run->arena, struct cpu, count);
    machine->cpu_limit = count;
    machine->online = (struct cpuset){0};
    for (uint32_t cpu = 0; cpu < count; cpu++) {
        machine->cpus[cpu] =
            (struct cpu){.known = true,
                         .socket = cpu / 128,
                         .node = cpu / 128,
                         .cache = cpu / 16,
                         .core = cpu % 128 / 2,
                         .instance = {cpu, cpu / 2 * 2, cpu / 16 * 16, cpu / 128 * 128, 0}};
        cpuset_add(&machine->online, cpu);
    }
    run->schema.measured = cpuset_to_list(&run->arena, &machine->online);
    run->schema.presence_of_cpu = repeat_readings(run, run->schema.presence_of_cpu, count);
    for (size_t i = 0; i < run->schema.channel_count; i++)
        run->channels[i].reading_of_cpu =
            repeat_readings(run, run->channels[i].reading_of_cpu, count);
}

static void count_for(struct made_run *run, double per_second, double seconds)
{
    for (uint32_t cpu = 0; cpu < MADE_CPU_COUNT; cpu++) {
        made_count(run, 0, cpu, per_second * seconds, seconds, seconds);
        made_count(run, 1, cpu, per_second * seconds / 4, seconds, seconds / 4);
    }
    made_tick(run, seconds);
}

/* Every number that is shown for a CPU is one of these. */
static const char *const known_numbers[] = {"98.7", "8789", "7.89", "987M", "~-9800", "1000"};

static int setup(void **state)
{
    static const struct group group = {
        .name = "MADE", .summary = "Made up", .help = "Load is a share.\n"};

    made_run_setup(state);

    struct made_run *const run = *state;

    run->group.group = &group;
    run->group.missing = "No IPC: this machine is made up, and nothing would restore it";
    run->schema.evidence = NULL;
    run->schema.target = "all tasks";
    run->machine.name = "Made-up 漢字 processor";
    made_event(run, "exact", DOMAIN_CPU, AGGREGATE_SUM);
    made_event(run, "multiplexed", DOMAIN_CPU, AGGREGATE_SUM);
    for (size_t i = 0; i < run->schema.channel_count; i++) {
        run->channels[i].name = run->events[i].name;
        run->channels[i].source = run->events[i].unit = "";
    }
    made_metric(run, "Load [%]", "0.0987*exact/time/cpus");
    made_metric(run, "Clock [MHz]", "8.789*exact/time/cpus");
    made_metric(run, "Ratio", "0.00789*exact/time/cpus");
    made_metric(run, "A_VERY_LONG_NAME_OF_AN_EVENT_WITH_ITS_MASK [/s]", "987000*exact/time/cpus");
    made_metric(run, "Below zero", "-9.8*multiplexed/time/cpus");
    made_metric(run, "Amount [J]", "exact/cpus");
    for (int i = 0; i < 3; i++)
        count_for(run, 1000, 1);
    return 0;
}

static void open_ui(struct made_run *run)
{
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
    while (trend_extend(&ui.trend, ui.playhead.history, TREND_LIMIT))
        continue;
}

static int teardown(void **state)
{
    ui_free(&ui);
    return made_run_teardown(state);
}

/* Returns the screen as text. Cells of other roles, and those outside ASCII, become spaces. */
static const char *text_in_roles(enum role first, enum role last)
{
    static char text[TEXT_BYTES];
    const struct canvas_cell *cell = ui.canvas.cells;
    char *end = text;

    for (int y = 0; y < ui.canvas.height; y++, *end++ = '\n')
        for (int x = 0; x < ui.canvas.width; x++, cell++)
            *end++ = (char)(cell->role >= first && cell->role <= last && cell->character > ' ' &&
                                    cell->character < 0x80
                                ? cell->character
                                : ' ');
    *end = '\0';
    return text;
}

static void draw_soundly(int width, int height)
{
    ui_draw(&ui, width, height);
    if (ui.canvas.collisions)
        fail_msg("overlap at %dx%d:\n%s", width, height, text_in_roles(0, ROLE_COUNT));
}

static bool is_known(const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(known_numbers); i++)
        if (strlen(known_numbers[i]) == length && strncmp(word, known_numbers[i], length) == 0)
            return true;
    return false;
}

/* Checks that no number is cut, and returns how many numbers there are. */
static int check_numbers(void)
{
    int count = 0;

    for (const char *word = text_in_roles(ROLE_HEAT, ROLE_COUNT); *(word += strspn(word, " \n"));
         count++) {
        const size_t length = strcspn(word, " \n");

        if (!is_known(word, length))
            fail_msg("'%.*s' at %dx%d", (int)length, word, ui.canvas.width, ui.canvas.height);
        word += length;
    }
    return count;
}

static void choose_form(int form)
{
    ui.selection.view = views[form / 2];
    ui.transposed = ui.timeline = form % 2;
}

enum {
    FORM_COUNT = 5, /* two tables, two maps and the graph */
};

/* Layout changes most while the screen is small, so there every size is tried. */
static int next_size(int size, int dense_up_to, int turn)
{
    return size + (size < dense_up_to ? 1 : 5 + turn % 13);
}

static void nothing_overlaps_and_no_number_is_cut(void **state)
{
    open_ui(*state);
    for (int height = 1; height <= 100; height = next_size(height, 26, height)) {
        for (int width = 1; width <= 300; width = next_size(width, 48, width + height)) {
            for (int form = 0; form < FORM_COUNT; form++) {
                choose_form(form);
                cursor_place(&ui, -1, (width + height) % (int)ui.shown.row_count);
                ui.detail = height % 2 ? PANE_SHOWN : PANE_IF_ROOM;
                draw_soundly(width, height);
                if (check_numbers() == 0 && ui.selection.view == views[0] && width >= 12)
                    fail_msg("no number at %dx%d", width, height);
            }
        }
    }
}

static bool shows_column(size_t column)
{
    for (size_t i = 0; i < ui.click_target_count; i++)
        if (ui.click_targets[i].handler == cursor_select &&
            ui.click_targets[i].column == (int)column && !rect_is_empty(ui.click_targets[i].rect))
            return true;
    return false;
}

static void press(uint32_t key)
{
    ui_press(&ui, (struct input){.key = key});
    draw_soundly(ui.canvas.width, ui.canvas.height);
}

static void arrows_bring_each_of_512_cpus_into_sight(void **state)
{
    static const uint32_t keys[] = {PRESS_DOWN, PRESS_RIGHT, PRESS_RIGHT, PRESS_DOWN};

    set_cpu_count(*state, 512);
    open_ui(*state);
    for (int form = 0; form < (int)COUNT_OF(keys); form++) {
        choose_form(form);
        draw_soundly(80, 24);
        press(PRESS_HOME);
        for (size_t cpu = 0; cpu < 512; cpu++, press(keys[form])) {
            assert_int_equal(ui.shown.cursor_column, cpu);
            assert_true(shows_column(cpu));
        }
    }
}

/* Each cell that is formatted leaves a click target. */
static void only_the_visible_cells_of_4096_cpus_are_formatted(void **state)
{
    set_cpu_count(*state, 4096);
    open_ui(*state);
    draw_soundly(80, 24);
    press(PRESS_END);
    assert_true(shows_column(4095));
    assert_in_range(check_numbers(), 50, 24 * 6);
    assert_in_range(ui.click_target_count, 50, 24 * 7 + 20);
    assert_non_null(strstr(text_in_roles(0, ROLE_COUNT), "Avg"));
}

static double shown_value(size_t row)
{
    return shown_cell(&ui.shown, &ui.shown.rows[row], 0)->value;
}

static void a_baseline_compares_amounts_for_equal_times(void **state)
{
    open_ui(*state);
    draw_soundly(80, 24);
    press('c');
    press('b'); /* 3000 in 3 s */
    press('c');
    count_for(*state, 1500, 2);
    ui_advance(&ui);
    assert_float_equal(shown_value(5), 3000 - 2000, 1e-3);
    assert_float_equal(shown_value(0), 98.7 * 0.5, 1e-3);
    press('%');
    assert_float_equal(shown_value(5), 50, 1e-3);
    assert_float_equal(shown_value(4), -50, 1e-3);
}

static void the_cursor_waits_for_a_row_that_has_no_value_yet(void **state)
{
    made_count(*state, 0, 0, 0, 1, 0);
    made_count(*state, 1, 0, 1000, 1, 1);
    made_tick(*state, 1);
    open_ui(*state);
    assert_string_equal(shown_cursor_row(&ui.shown)->title, "Below zero");
    count_for(*state, 1000, 1);
    ui_advance(&ui);
    assert_string_equal(shown_cursor_row(&ui.shown)->title, "Load");
}

static void a_copy_of_the_selection_brings_its_frame_back(void **state)
{
    open_ui(*state);
    draw_soundly(120, 40);
    for (const char *key = ",m.jjjjj ll"; *key; key++)
        press((uint32_t)*key);

    const struct selection saved = ui.selection;
    const char *const frame = arena_strdup(ui.arena, text_in_roles(0, ROLE_COUNT));

    for (const char *key = "acrsffff3"; *key; key++)
        press((uint32_t)*key);
    assert_string_not_equal(text_in_roles(0, ROLE_COUNT), frame);
    ui.selection = saved;
    ui_rebuild(&ui);
    draw_soundly(120, 40);
    assert_string_equal(text_in_roles(0, ROLE_COUNT), frame);
}

/* Lets a tenth of a second pass at a given load, and draws the frame of that sample. */
static void show_sample(struct made_run *run, double per_second)
{
    count_for(run, per_second, 0.1);
    ui_advance(&ui);
    draw_soundly(160, 50);
}

static void the_panes_agree_with_the_table_in_the_very_next_frame(void **state)
{
    open_ui(*state);
    ui.session.interval_ns = NS_PER_S / 10;
    for (int thousands = 1; thousands <= 8; thousands++) {
        show_sample(*state, 1000 * thousands);

        struct arena *const arena = &ui.canvas.arena;
        const double load = 98.7 * thousands;

        assert_non_null(
            strstr(text_in_roles(ROLE_HEAT, ROLE_COUNT), arena_printf(arena, " %.1f ", load)));
        assert_non_null(
            strstr(text_in_roles(0, ROLE_COUNT), arena_printf(arena, "CPU 0: %.1f ", load)));
        assert_non_null(
            strstr(text_in_roles(0, ROLE_COUNT), arena_printf(arena, "= 0.0987*%d00/", thousands)));
    }
}

/* Returns the x of the first cell of the view that holds the tallest glyph of a sparkline. */
static int find_peak(void)
{
    const wchar_t *const levels = unicode_glyphs.levels;
    const struct rect view = ui.layout.view;

    for (int i = view.y * ui.canvas.width; i < (view.y + view.height) * ui.canvas.width; i++)
        if (ui.canvas.cells[i].character == levels[wcslen(levels) - 1])
            return i % ui.canvas.width;
    return -1;
}

static void a_plot_moves_by_one_point_with_each_sample(void **state)
{
    open_ui(*state);
    ui.session.interval_ns = NS_PER_S / 10;
    for (int i = 0; i < TREND_LIMIT - 5; i++) { /* The trend fills up during the test. */
        count_for(*state, 100, 0.1);
        ui_advance(&ui);
    }
    show_sample(*state, 1000);

    const int newest_x = find_peak();

    assert_in_range(newest_x, 150, 159);
    for (int age = 1; age <= 10; age++) {
        show_sample(*state, 100);
        assert_int_equal(find_peak(), newest_x - age);
    }
}

/* It presses only the keys that need no monitor. */
static void any_keys_and_clicks_leave_a_sound_frame(void **state)
{
    static const char letters[] = "123hjkl[]0GsfFovzri!p,.<>cmb% ax?/\x1b\x1b\n";
    static const uint32_t others[] = {PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_WHEEL_DOWN, PRESS_CLICK,
                                      PRESS_RIGHT_CLICK};
    unsigned short seed[3] = {1, 2, 3};

    set_cpu_count(*state, 200);
    open_ui(*state);
    draw_soundly(80, 24);
    for (int turn = 0; turn < 6000; turn++) {
        const size_t pick = (size_t)nrand48(seed) % (sizeof(letters) - 1 + COUNT_OF(others));
        const struct rect view = ui.layout.view;

        ui_press(&ui, (struct input){pick < COUNT_OF(others)
                                         ? others[pick]
                                         : (uint32_t)letters[pick - COUNT_OF(others)],
                                     (int)(nrand48(seed) % view.width),
                                     view.y + (int)(nrand48(seed) % view.height)});
        if (turn % 20 == 0) {
            count_for(*state, (double)(nrand48(seed) % 3 * 4000), 0.25);
            ui_advance(&ui);
            ui.canvas.glyphs = turn % 100 ? &unicode_glyphs : &ascii_glyphs;
            draw_soundly(1 + (int)(nrand48(seed) % (turn % 40 ? 200 : 40)),
                         1 + (int)(nrand48(seed) % 50));
        }
        trend_extend(&ui.trend, ui.playhead.history, ui.points_wanted);
        draw_soundly(ui.canvas.width, ui.canvas.height);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(nothing_overlaps_and_no_number_is_cut, setup, teardown),
        cmocka_unit_test_setup_teardown(arrows_bring_each_of_512_cpus_into_sight, setup, teardown),
        cmocka_unit_test_setup_teardown(only_the_visible_cells_of_4096_cpus_are_formatted, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(a_baseline_compares_amounts_for_equal_times, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(the_cursor_waits_for_a_row_that_has_no_value_yet, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(a_copy_of_the_selection_brings_its_frame_back, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(the_panes_agree_with_the_table_in_the_very_next_frame,
                                        setup, teardown),
        cmocka_unit_test_setup_teardown(a_plot_moves_by_one_point_with_each_sample, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(any_keys_and_clicks_leave_a_sound_frame, setup, teardown),
    };

    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
