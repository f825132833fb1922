#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "percore/group/group.h"

static struct arena arena;
static struct error error;

static const char clean[] = "SHORT Walks\n"
                            "EVENTSET\n"
                            "FIXC0 instructions\n"
                            "PMC0:EDGEDETECT:THRESHOLD=0x4 WALKS\n"
                            "LONGEST_LAT_CACHE.MISS\n"
                            "METRICS\n"
                            "Long walks [%] 100*PMC0/FIXC0\n"
                            "Short walks PMC0\n"
                            "LONG\n"
                            "Metrics:\n"
                            "  both count walks\n";

static const char clean_described[] =
    "Walks|FIXC0,,instructions|PMC0,EDGEDETECT:THRESHOLD=0x4,WALKS|,,LONGEST_LAT_CACHE.MISS"
    "|Long walks [%]=100*PMC0/FIXC0|Short walks=PMC0|Metrics:\n  both count walks";

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static struct group *parse(const char *text)
{
    struct group *const group = group_parse(&arena, "G", "dir/G.txt", text, &error);

    if (!group)
        fail_msg("%s", error.text);
    return must_have(group);
}

static const char *describe(const struct group *group)
{
    const char *text = group->summary;

    for (const struct group_event *event = group->events;
         event && event < group->events + group->event_count; event++)
        text =
            arena_printf(&arena, "%s|%s,%s,%s", text, event->counter, event->options, event->name);
    for (size_t i = 0; i < group->metric_count; i++)
        text = arena_printf(&arena, "%s|%s=%s", text, group->metrics[i].name,
                            formula_format(&arena, group->metrics[i].formula, NULL));
    return arena_printf(&arena, "%s|%s", text, group->help);
}

static const char *replace(const char *text, const char *old, const char *new)
{
    const char *const found = strstr(text, old);

    if (!found)
        return text;
    return arena_printf(&arena, "%.*s%s%s", (int)(found - text), text, new,
                        replace(found + strlen(old), old, new));
}

static void assert_error(bool succeeded, const char *cause)
{
    assert_false(succeeded);
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    if (!strstr(error.text, cause))
        fail_msg("'%s' lacks '%s'", error.text, cause);
}

static void a_clean_file(void **state)
{
    const struct group *const group = parse(clean);

    (void)state;
    assert_string_equal(describe(group), clean_described);
    assert_string_equal(group->path, "dir/G.txt");
    assert_int_equal(group->events[1].line, 4);
    assert_int_equal(group->metrics[1].line, 8);
    assert_false(group->needs_smt_off || group->custom);
    assert_true(parse("REQUIRE_NOHT\nEVENTSET\ncycles")->needs_smt_off);
    assert_string_equal(describe(parse("METRICS\nIPC instructions/cycles\nLUA\nx = 1\n")),
                        "|IPC=instructions/cycles|");
}

static void files_as_people_save_them(void **state)
{
    static const char *const edits[][2] = {
        {"\n", "\r\n"},
        {"\n", "\r"},
        {" ", "\xc2\xa0"},
        {"\n", " \t\n"},
        {"0 ", "0\t \t"},
        {"Long walks", "  Long \t walks"},
        {"SHORT", "\xef\xbb\xbfSHORT"},
        {"SHORT", "My group, version 2\n\nshort:"},
        {"EVENTSET", "\n eventset"},
        {"METRICS", "Metrics:"},
        {"LONG\n", "long\n\n"},
        {"LONG\n", "LONG "},
        {"\nPMC0", "\n\n# a comment\n\nPMC0"},
        {"\nShort", "\n\n  # off\nShort"},
        {"WALKS", "WALKS # of pages"},
        {"count walks\n", "count walks"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        assert_string_equal(describe(parse(replace(clean, edits[i][0], edits[i][1]))),
                            clean_described);
    assert_int_equal(parse(replace(clean, "\n", "\r\n"))->metrics[1].line, 8);
}

static void errors_give_file_and_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "g.txt:1: a group needs lines under EVENTSET or METRICS"},
        {"just some text\n", "g.txt:1: a group needs"},
        {"\nEVENTS\nPMC0 A\n", "g.txt:2: unknown keyword 'EVENTS'; the nearest is 'EVENTSET'"},
        {"EVENTSET\nPMC0 A\nMETRIC\nx PMC0\n", "g.txt:3: unknown keyword 'METRIC'"},
        {"SHORT x\nPMC0 A\n", "g.txt:2: expected EVENTSET, METRICS or LONG"},
        {"EVENTSET\nPMC0 A B\n", "g.txt:2: a line of EVENTSET is"},
        {"EVENTSET\n:INVERT A\n", "g.txt:2: a line of EVENTSET is"},
        {"EVENTSET\nPMC0 A\nPMC0:INVERT B\n",
         "g.txt:3: the counter 'PMC0' is already used in line 2"},
        {"METRICS\n\ncycles/time\n", "g.txt:3: a line of METRICS is 'NAME FORMULA'"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_error(group_parse(&arena, "G", "g.txt", cases[i][0], &error), cases[i][1]);
    assert_error(group_parse(&arena, "G", NULL, "", &error), "G:1: ");
}

static void a_bad_formula_spoils_only_its_metric(void **state)
{
    static const char *const faults[][2] = {
        {"a (x", "')'"},
        {"Clock [MHz]", "at '[MHz]'"},
        {"IPC x / y", "no spaces"},
        {"Most max(x, y)", "no spaces"},
        {"Sum x +y", "at '+y'"},
        {"Gap PMC0 -PMC1", "no spaces"},
        {"Gap (x+y) -PMC1", "no spaces"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const struct group *const group = parse(arena_printf(
            &arena, "EVENTSET\nPMC0 x\nPMC1 y\nMETRICS\n%s\nLoss [J] -x\n", faults[i][0]));

        assert_null(group->metrics[0].formula);
        assert_non_null(strstr(group->metrics[0].fault, faults[i][1]));
        assert_non_null(group->metrics[1].formula);
        assert_null(group->metrics[1].fault);
    }
}

static void formulas_find_events(void **state)
{
    const struct group *const group = parse(clean);

    (void)state;
    assert_ptr_equal(group_find_event(group, "FIXC0"), &group->events[0]);
    assert_ptr_equal(group_find_event(group, "instructions"), &group->events[0]);
    assert_ptr_equal(group_find_event(group, "PMC0"), &group->events[1]);
    assert_ptr_equal(group_find_event(group, "PMC0:edgedetect:THRESHOLD=0x4"), &group->events[1]);
    assert_ptr_equal(group_find_event(group, "LONGEST_LAT_CACHE.MISS"), &group->events[2]);
    assert_null(group_find_event(group, "PMC0:INVERT"));
    assert_null(group_find_event(group, "PMC01"));
    assert_null(group_find_event(group, "WALKS"));
    assert_null(group_find_event(group, ""));
}

static void large_groups_work_up_to_the_limit(void **state)
{
    char *const text = arena_alloc(&arena, GROUP_MEMBER_LIMIT + 2, 64);
    char *end = stpcpy(text, "METRICS\nAll 0");

    (void)state;
    for (int i = 0; i < 177; i++)
        end += sprintf(end, "+CBOX%dC0:STATE=0x3F", i);
    end = stpcpy(end, "\nEVENTSET\n");
    for (int i = 0; i < GROUP_MEMBER_LIMIT; i++)
        end += sprintf(end, "CBOX%dC0:STATE=0x3F LOOKUP\n", i);
    assert_int_equal(parse(text)->event_count, 1024);
    assert_non_null(parse(text)->metrics[0].formula);
    stpcpy(end, "one_more");
    assert_error(group_parse(&arena, "G", NULL, text, &error),
                 "G:1028: a group holds at most 1024 events");
}

static void a_file_names_its_group(void **state)
{
    char path[] = "/tmp/my.group-XXXXXX.txt";
    const int fd = mkstemps(path, 4);

    (void)state;
    assert_int_equal(write(fd, clean, strlen(clean)), strlen(clean));
    close(fd);

    const struct group *const group = group_load(&arena, path, &error);

    unlink(path);
    assert_string_equal(group->name, arena_strndup(&arena, path + 5, strlen("my.group-XXXXXX")));
    assert_string_equal(describe(group), clean_described);
    assert_error(group_load(&arena, path, &error), "No such file");
}

static void the_command_line_builds_a_group(void **state)
{
    struct group *const group = group_custom(&arena);

    (void)state;
    assert_true(group_add_events(&arena, group, "cycles, cpu/event=1,umask=2/u,cycles", &error));
    assert_true(group_add_metric(&arena, group, " Odd [%] = 100 * {cpu/event=1/} / a:c=1", &error));
    assert_true(group->custom);
    assert_string_equal(group->name, "CUSTOM");
    assert_string_equal(strchr(describe(group), '|'),
                        "|,,cycles|,,cpu/event=1,umask=2/u|cycles [/s]=cycles/time"
                        "|cpu/event=1,umask=2/u [/s]={cpu/event=1,umask=2/u}/time"
                        "|Odd [%]=100*{cpu/event=1/}/a:c=1|");

    assert_error(group_add_events(&arena, group, "", &error), "an empty name");
    assert_error(group_add_events(&arena, group, "a,,b", &error), "an empty name");
    assert_error(group_add_events(&arena, group, "cpu/event=1,b", &error), "its closing '/'");
    assert_error(group_add_events(&arena, group, "{a,b}", &error), "has braces");
    assert_error(group_add_metric(&arena, group, "{cpu/event=1/}/time", &error), "NAME=FORMULA");
    assert_error(group_add_metric(&arena, group, "=1", &error), "NAME=FORMULA");
    assert_error(group_add_metric(&arena, group, "x=1+", &error), "metric 'x=1+': expected");
    assert_error(group_add_metric(&arena, group, "Odd [%]=1", &error), "two metrics are named");
}

static void a_unit_is_split_from_its_name_when_parsed(void **state)
{
    static const char *const cases[][3] = {
        {"Clock [MHz]", "Clock", "MHz"}, {"IPC", "IPC", ""},         {"a [b] [c]", "a [b]", "c"},
        {"Port[0]", "Port[0]", ""},      {"a [b] c", "a [b] c", ""}, {"[%]", "[%]", ""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct group *const typed = group_custom(&arena);
        const struct group *const groups[] = {
            typed, parse(arena_printf(&arena, "METRICS\n%s 1\n", cases[i][0]))};

        assert_true(
            group_add_metric(&arena, typed, arena_printf(&arena, "%s=1", cases[i][0]), &error));
        for (size_t j = 0; j < COUNT_OF(groups); j++) {
            assert_string_equal(groups[j]->metrics[0].label.title, cases[i][1]);
            assert_string_equal(groups[j]->metrics[0].label.unit, cases[i][2]);
        }
    }
}

static void a_list_has_each_name_once_in_any_letter_case(void **state)
{
    const struct group *const built_in = group_parse(&arena, "L3", NULL, clean, &error);
    const struct group *const file = group_parse(&arena, "l3", "./l3.txt", clean, &error);
    const struct group **list = NULL;
    size_t count = 0;

    (void)state;
    assert_true(group_list_add(&arena, &list, &count, built_in, &error));
    assert_true(group_list_add(&arena, &list, &count, built_in, &error));
    assert_error(group_list_add(&arena, &list, &count, file, &error), "rename ./l3.txt");
    assert_int_equal(count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_file),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(errors_give_file_and_line),
        cmocka_unit_test(a_bad_formula_spoils_only_its_metric),
        cmocka_unit_test(formulas_find_events),
        cmocka_unit_test(large_groups_work_up_to_the_limit),
        cmocka_unit_test(a_file_names_its_group),
        cmocka_unit_test(the_command_line_builds_a_group),
        cmocka_unit_test(a_unit_is_split_from_its_name_when_parsed),
        cmocka_unit_test(a_list_has_each_name_once_in_any_letter_case),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
