/* Checks the manuals' lists of keys against the table of actions. REWRITE=1 updates the lists. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "ui/actions/actions.h"
#include "ui/views/views.h"

#define MARK "keys: written by REWRITE=1 build/tests/unit/test_ui_keys"

static struct arena arena;

static void write_roff(const struct action *action, FILE *stream)
{
    if (action->section)
        fprintf(stream, ".SS %s\n", action->section);
    fputs(".TP\n\\fB", stream);
    for (const char *key = action_keys(&arena, action); *key; key++)
        fprintf(stream, "%s%c", *key == '-' ? "\\" : "", *key);
    fprintf(stream, "\\fR\n%s.\n", action->help);
}

static void write_markdown(const struct action *action, FILE *stream)
{
    if (action->section)
        fprintf(stream, "\n| %s | |\n|---|---|\n", action->section);
    fputc('|', stream);
    for (char *keys = arena_strdup(&arena, action_keys(&arena, action)); keys;)
        fprintf(stream, " `%s`", strsep(&keys, " "));
    fprintf(stream, " | %s |\n%s", action->help, action + 1 == actions + action_count ? "\n" : "");
}

static void check_page(const char *path, const char *begin, const char *end,
                       void (*write)(const struct action *, FILE *))
{
    const char *const page = sysfs_text(&arena, "%s", path);
    const char *const head_end = page ? strstr(page, begin) : NULL;
    const char *const tail = head_end ? strstr(head_end, end) : NULL;
    char *wanted = NULL;
    size_t bytes = 0;

    if (!tail) {
        fail_msg("%s lacks the marks around its keys", path);
        return;
    }

    FILE *stream = must_have(open_memstream(&wanted, &bytes));

    fprintf(stream, "%.*s%s", (int)(head_end - page), page, begin);
    for (size_t i = 0; i < action_count; i++)
        if (actions[i].help)
            write(&actions[i], stream);
    fputs(tail, stream);
    fclose(stream);

    const bool current = strcmp(page, wanted) == 0, rewrite = getenv("REWRITE");

    if (rewrite && (stream = fopen(path, "w"))) {
        fprintf(stream, "%s\n", wanted);
        fclose(stream);
    }
    free(wanted);
    if (!current && !rewrite)
        fail_msg("%s is out of date; run this test with REWRITE=1", path);
}

static void the_manuals_are_current(void **state)
{
    (void)state;
    check_page("doc/percore.1", ".\\\" " MARK "\n", ".\\\" end of keys", write_roff);
    check_page("doc/live-view.md", "<!-- " MARK " -->\n", "<!-- end of keys -->", write_markdown);
}

static size_t count_meanings(const struct ui *ui, uint32_t key)
{
    size_t count = 0;

    for (const struct action *action = actions; action < actions + action_count; action++)
        for (size_t i = 0; i < COUNT_OF(action->keys); i++)
            count += action->keys[i] == key && action_applies(ui, action);
    return count;
}

static void no_key_means_two_things(void **state)
{
    static struct ui ui;
    static struct playback playback;

    (void)state;
    for (int place = 0; place < 2 * view_count; place++) {
        ui.selection.view = views[place / 2];
        ui.session.playback = place % 2 ? &playback : NULL;
        for (const struct action *action = actions; action < actions + action_count; action++)
            for (size_t i = 0; i < COUNT_OF(action->keys) && action->keys[i]; i++)
                assert_in_range(count_meanings(&ui, action->keys[i]), 0, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_are_current),
        cmocka_unit_test(no_key_means_two_things),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
