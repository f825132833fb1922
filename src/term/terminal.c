#include "percore/term/terminal.h"

#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termcap.h>
#include <unistd.h>

#include "percore/base/libraries/library.h"
#include "percore/base/note.h"
#include "percore/term/curses_functions.h"

enum {
    ESCAPE_DELAY_MS = 20,
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static const struct {
    wint_t code;
    uint32_t key;
} special_keys[] = {
    {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
    {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
    {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
    {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
    {KEY_BTAB, PRESS_BACK_TAB}, {KEY_BACKSPACE, PRESS_BACKSPACE},
    {KEY_DC, PRESS_DELETE},     {KEY_ENTER, PRESS_ENTER},
    {KEY_F(1), PRESS_F1},
};

static const struct {
    mmask_t button;
    uint32_t key;
} buttons[] = {
    {BUTTON1_PRESSED, PRESS_CLICK},
    {BUTTON3_PRESSED, PRESS_RIGHT_CLICK},
    {BUTTON4_PRESSED, PRESS_WHEEL_UP},
    {BUTTON5_PRESSED, PRESS_WHEEL_DOWN},
};

struct libcurses {
    CURSES_FUNCTIONS(LIBRARY_POINTER)
};

static const struct libcurses *libcurses(void);
REQUIRED_LIBRARY(libcurses, "libncursesw.so.6", CURSES_FUNCTIONS)

/* It is set by terminal_check or terminal_open. */
static const struct libcurses *curses;

/* The state is global because signal handlers and atexit need it, and there is one terminal. */
static struct {
    SCREEN *screen;
    WINDOW *window; /* It fills the screen, also after a resize. */
    FILE *keyboard;
    int colour_count;
    struct sigaction earlier_actions[COUNT_OF(crash_signals)];
    volatile sig_atomic_t continued; /* SIGCONT came, so others may have written on the screen. */
} terminal;

/* A style in the form that curses takes. */
struct rendition {
    bool is_known;
    short pair;
    attr_t attributes;
};

/* A copy of what the window holds, so that only the cells that changed need calls to curses. */
static struct {
    const struct theme *theme;
    int width, height;
    struct canvas_cell *cells;
    struct rendition renditions[ROLE_COUNT][ROLE_COUNT]; /* by role and backdrop */
} copied;

bool terminal_check(struct error *error)
{
    const char *const name = getenv("TERM");

    curses = libcurses();
    if (!name || curses->tgetent(NULL, name) != 1 || !curses->tgetstr("cm", NULL))
        return error_set(
            error, STATUS_BAD_INPUT,
            "TERM='%s' is unknown or cannot show the live view; set TERM, or use percore stat",
            name ? name : "");
    return true;
}

static void restore_crash_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &terminal.earlier_actions[i], NULL);
}

/* Restores the terminal. endwin is not async-signal-safe, but the process is lost anyway. */
static void on_crash(int signal_number)
{
    restore_crash_actions();
    curses->endwin();
    raise(signal_number);
}

static void on_continue(int signal_number)
{
    terminal.continued = signal_number;
}

bool terminal_open(struct error *error)
{
    curses = libcurses();
    setlocale(LC_CTYPE, "");
    /* Piped input belongs to the command. */
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return error_set(error, STATUS_BAD_INPUT,
                         "cannot read keys from /dev/tty: %s; use percore stat", strerror(errno));
    /* With these set, curses would ignore a resize. The command already has its own copy. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    atexit(terminal_close);
    terminal.screen = curses->newterm(NULL, stdout, terminal.keyboard);
    terminal.window = terminal.screen ? curses->newwin(0, 0, 0, 0) : NULL;
    if (!terminal.window)
        return error_set(error, STATUS_BAD_INPUT, "cannot start the live view on this terminal");
    signal(SIGCONT, on_continue);
    notes_hold();
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = on_crash},
                  &terminal.earlier_actions[i]);
    /* Until it has resumed from endwin once, ncurses calls write at every move of the cursor. */
    curses->endwin();
    curses->wrefresh(terminal.window);
    curses->cbreak();
    curses->noecho();
    curses->curs_set(0);
    curses->keypad(terminal.window, true);
    curses->nodelay(terminal.window, true);
    curses->leaveok(terminal.window, true);
    /* Searching each line for shifted text costs more than it saves. */
    curses->idcok(terminal.window, false);
    curses->typeahead(-1); /* Otherwise a waiting key would cut a refresh short. */
    terminal.colour_count = curses->start_color() == OK && curses->use_default_colors() == OK
                                ? curses->tigetnum("colors")
                                : 0;
    curses->set_escdelay(ESCAPE_DELAY_MS);
    curses->mousemask(BUTTON1_PRESSED | BUTTON3_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    curses->mouseinterval(0);
    return true;
}

void terminal_close(void)
{
    if (!terminal.screen)
        return;
    restore_crash_actions();
    terminal_forget();
    curses->endwin();
    /* Curses' own handlers would bring the screen back after a later Ctrl-Z. */
    signal(SIGTSTP, SIG_DFL);
    signal(SIGWINCH, SIG_DFL);
    curses->delscreen(terminal.screen);
    terminal.screen = NULL;
    if (terminal.keyboard != stdin)
        fclose(terminal.keyboard);
    notes_release();
}

int terminal_input_fd(void)
{
    return fileno(terminal.keyboard);
}

const struct glyphs *terminal_glyphs(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? &unicode_glyphs : &ascii_glyphs;
}

struct rect terminal_size(void)
{
    return (struct rect){0, 0, curses->getmaxx(terminal.window), curses->getmaxy(terminal.window)};
}

static struct input read_mouse(void)
{
    MEVENT event;

    if (curses->getmouse(&event) == OK)
        for (size_t i = 0; i < COUNT_OF(buttons); i++)
            if (event.bstate & buttons[i].button)
                return (struct input){buttons[i].key, event.x, event.y};
    return (struct input){.key = PRESS_NOTHING};
}

bool terminal_read(struct input *input)
{
    wint_t code = 0;
    const int kind = curses->wget_wch(terminal.window, &code);

    if (kind == ERR && !terminal.continued)
        return false;
    if (terminal.continued || (kind == KEY_CODE_YES && code == KEY_RESIZE)) {
        terminal.continued = false;
        terminal_forget();
    }
    *input = (struct input){.key = kind == OK ? code : PRESS_NOTHING};
    if (kind == OK && (code == 0x7f || code == '\b'))
        input->key = PRESS_BACKSPACE;
    if (kind == KEY_CODE_YES && code == KEY_MOUSE)
        *input = read_mouse();

    for (size_t i = 0; kind == KEY_CODE_YES && i < COUNT_OF(special_keys); i++)
        if (special_keys[i].code == code)
            input->key = special_keys[i].key;
    return true;
}

void terminal_forget(void)
{
    free(copied.cells);
    memset(&copied, 0, sizeof(copied));
    curses->clearok(terminal.window, true);
}

/* alloc_pair gives equal colours the same pair, so even a terminal with 64 pairs has enough. */
static struct rendition rendition_of(struct style style)
{
    const bool has_colour =
        style.foreground != COLOUR_DEFAULT || style.background != COLOUR_DEFAULT;
    const int pair = has_colour ? curses->alloc_pair(style.foreground, style.background) : 0;

    return (struct rendition){true, (short)(pair > 0 && pair <= SHRT_MAX ? pair : 0),
                              (style.attributes & ATTRIBUTE_BOLD ? A_BOLD : 0) |
                                  (style.attributes & ATTRIBUTE_DIM ? A_DIM : 0) |
                                  (style.attributes & ATTRIBUTE_UNDERLINE ? A_UNDERLINE : 0) |
                                  (style.attributes & ATTRIBUTE_REVERSE ? A_REVERSE : 0)};
}

static void copy_cell(struct canvas_cell cell, int x, int y)
{
    struct rendition *const rendition = &copied.renditions[cell.role][cell.backdrop];
    const wchar_t text[] = {cell.character ? (wchar_t)cell.character : L' ', L'\0'};
    cchar_t character;

    if (!rendition->is_known)
        *rendition = rendition_of(
            theme_resolve(copied.theme, cell.role, cell.backdrop, terminal.colour_count));
    curses->setcchar(&character, text, rendition->attributes, rendition->pair, NULL);
    curses->mvwadd_wchnstr(terminal.window, y, x, &character, 1);
}

/* Curses ignores SIGTSTP during a refresh. Blocking the signal keeps a Ctrl-Z from being lost. */
static void refresh_screen(void)
{
    sigset_t suspend, previous;

    sigemptyset(&suspend);
    sigaddset(&suspend, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &suspend, &previous);
    curses->wrefresh(terminal.window);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void terminal_show(const struct canvas *canvas, const struct theme *theme)
{
    const size_t line_bytes = (size_t)canvas->width * sizeof(*canvas->cells);
    const size_t bytes = (size_t)canvas->height * line_bytes;

    if (theme != copied.theme || canvas->width != copied.width || canvas->height != copied.height) {
        terminal_forget();
        copied.theme = theme;
        copied.width = canvas->width;
        copied.height = canvas->height;
        copied.cells = memset(must_have(malloc(bytes)), 0xff, bytes); /* This equals no cell. */
    }
    for (int y = 0; y < canvas->height; y++) {
        const struct canvas_cell *const line = &canvas->cells[(ptrdiff_t)y * canvas->width];
        struct canvas_cell *const old_line = &copied.cells[(ptrdiff_t)y * canvas->width];

        if (memcmp(line, old_line, line_bytes) == 0)
            continue;
        for (int x = 0; x < canvas->width; x++)
            if (memcmp(&line[x], &old_line[x], sizeof(*line)) != 0 &&
                line[x].character != WIDE_TAIL)
                copy_cell(line[x], x, y);
        memcpy(old_line, line, line_bytes);
    }
    refresh_screen();
}
