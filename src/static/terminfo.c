/* Uses the built-in ansi.terminfo for a terminal that the machine has no terminfo entry for. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <termcap.h>

#include "percore/base/arena.h"
#include "wrap.h"

#define ANSI_NAME "percore-ansi"

DECLARE_WRAPPER(tgetent);
DECLARE_WRAPPER(newterm);

extern const char ansi_terminfo[]; /* The Makefile compiles it. */

/* Terminals differ in what they send for these keys, so all the variants are accepted. */
static const struct {
    const char *sequence;
    int key;
} other_keys[] = {
    {"\033[1~", KEY_HOME}, {"\033[4~", KEY_END}, {"\033[7~", KEY_HOME},  {"\033[8~", KEY_END},
    {"\033[H", KEY_HOME},  {"\033[F", KEY_END},  {"\033[11~", KEY_F(1)}, {"\033[[A", KEY_F(1)},
};

static bool needs_fallback(const char *name)
{
    return name && *name && strcmp(name, "dumb") != 0 && __real_tgetent(NULL, name) != 1;
}

/* Puts the built-in entry in $TERMINFO. Returns the old value, which the command must inherit. */
static char *set_fallback(void)
{
    const char *const own = getenv("TERMINFO");
    char *const saved = own ? must_have(strdup(own)) : NULL;

    setenv("TERMINFO", ansi_terminfo, true);
    return saved;
}

static void restore_terminfo(char *saved)
{
    if (saved)
        setenv("TERMINFO", saved, true);
    else
        unsetenv("TERMINFO");
    free(saved);
}

int __wrap_tgetent(char *buffer, const char *name)
{
    if (!needs_fallback(name))
        return __real_tgetent(buffer, name);

    char *const saved = set_fallback();
    const int result = __real_tgetent(buffer, ANSI_NAME);

    restore_terminfo(saved);
    return result;
}

SCREEN *__wrap_newterm(NCURSES_CONST char *name, FILE *output, FILE *input)
{
    if (!needs_fallback(name ?: getenv("TERM")))
        return __real_newterm(name, output, input);

    char *const saved = set_fallback();
    SCREEN *const screen = __real_newterm(ANSI_NAME, output, input);

    restore_terminfo(saved);
    for (size_t i = 0; screen && i < COUNT_OF(other_keys); i++)
        define_key(other_keys[i].sequence, other_keys[i].key);
    return screen;
}
