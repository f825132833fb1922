#include "terminal.h"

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

#include "percore/ui/ui.h"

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

struct look {
    bool known;
    attr_t attributes;
    int pair;
};

/* Signal handlers and atexit need it, and there is only one terminal. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct sigaction earlier_actions[COUNT_OF(crash_signals)];
    const struct theme *theme;
    struct look looks[ROLE_COUNT][ROLE_COUNT];
    struct canvas_cell *shown; /* the last frame, or NULL */
    int shown_width, shown_height;
} terminal;

bool ui_check_terminal(struct error *error)
{
    const char *const name = getenv("TERM");

    if (!name || tgetent(NULL, name) != 1 || !tgetstr("cm", NULL))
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

/* endwin is not async-signal-safe, but the process is lost anyway and the terminal need not be. */
static void on_crash(int signal_number)
{
    restore_crash_actions();
    endwin();
    raise(signal_number);
}

bool terminal_open(struct error *error)
{
    setlocale(LC_CTYPE, "");
    /* Piped input belongs to the command. */
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!terminal.keyboard)
        return error_set(error, STATUS_BAD_INPUT,
                         "cannot read keys from /dev/tty: %s; use percore stat", strerror(errno));
    use_tioctl(true); /* LINES and COLUMNS in the environment must not defeat a resize */
    terminal.screen = newterm(NULL, stdout, terminal.keyboard);
    if (!terminal.screen)
        return error_set(error, STATUS_BAD_INPUT, "cannot start the live view on this terminal");
    notes_hold();
    atexit(terminal_close);
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = on_crash},
                  &terminal.earlier_actions[i]);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    mousemask(ALL_MOUSE_EVENTS, NULL);
    mouseinterval(0);
    start_color();
    use_default_colors();
    return true;
}

void terminal_close(void)
{
    if (!terminal.screen)
        return;
    restore_crash_actions();
    endwin();
    /* The handler of curses would bring the screen back after a later Ctrl-Z. */
    signal(SIGTSTP, SIG_DFL);
    signal(SIGWINCH, SIG_DFL);
    delscreen(terminal.screen);
    terminal.screen = NULL;
    if (terminal.keyboard != stdin)
        fclose(terminal.keyboard);
    free(terminal.shown);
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
    return (struct rect){0, 0, COLS, LINES};
}

static struct input read_mouse(void)
{
    MEVENT event;

    if (getmouse(&event) == OK)
        for (size_t i = 0; i < COUNT_OF(buttons); i++)
            if (event.bstate & buttons[i].button)
                return (struct input){buttons[i].key, event.x, event.y};
    return (struct input){.key = PRESS_NOTHING};
}

bool terminal_read(struct input *input)
{
    wint_t code;
    const int kind = get_wch(&code);

    if (kind == ERR)
        return false;
    *input = (struct input){.key = kind == OK ? code : PRESS_NOTHING};
    if (kind == OK && (code == 0x7f || code == '\b'))
        input->key = PRESS_BACKSPACE;
    if (kind == KEY_CODE_YES && code == KEY_MOUSE)
        *input = read_mouse();
    if (kind == KEY_CODE_YES && code == KEY_RESIZE)
        terminal_forget();
    for (size_t i = 0; kind == KEY_CODE_YES && i < COUNT_OF(special_keys); i++)
        if (special_keys[i].code == code)
            input->key = special_keys[i].key;
    return true;
}

void terminal_forget(void)
{
    free(terminal.shown);
    terminal.shown = NULL;
}

static struct look look_of(struct canvas_cell cell)
{
    static const attr_t attributes[] = {A_BOLD, A_DIM, A_UNDERLINE, A_REVERSE};
    struct look *const look = &terminal.looks[cell.role][cell.backdrop];

    if (look->known)
        return *look;

    const struct style style = theme_resolve(terminal.theme, cell.role, cell.backdrop, COLORS);
    const bool coloured = style.foreground != COLOUR_DEFAULT || style.background != COLOUR_DEFAULT;

    look->known = true;
    look->pair = coloured ? clamp(alloc_pair(style.foreground, style.background), 0, SHRT_MAX) : 0;
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (style.attributes & 1U << i)
            look->attributes |= attributes[i];
    return *look;
}

static void show_cell(int x, int y, struct canvas_cell cell)
{
    const struct look look = look_of(cell);
    const wchar_t text[] = {cell.character ? cell.character : L' ', L'\0'};
    cchar_t character;

    setcchar(&character, text, look.attributes, (short)look.pair, NULL);
    mvadd_wchnstr(y, x, &character, 1);
}

void terminal_show(const struct canvas *canvas, const struct theme *theme)
{
    const size_t width = (size_t)canvas->width, line_bytes = width * sizeof(*canvas->cells);
    const bool anew = !terminal.shown || theme != terminal.theme ||
                      canvas->width != terminal.shown_width ||
                      canvas->height != terminal.shown_height;

    if (anew) {
        terminal_forget();
        terminal.shown = must_have(calloc((size_t)canvas->height, line_bytes));
        terminal.shown_width = canvas->width;
        terminal.shown_height = canvas->height;
        terminal.theme = theme;
        memset(terminal.looks, 0, sizeof(terminal.looks));
        clear();
    }
    for (int y = 0; y < canvas->height; y++) {
        const struct canvas_cell *const line = canvas->cells + (size_t)y * width;
        struct canvas_cell *const shown = terminal.shown + (size_t)y * width;

        if (!anew && memcmp(line, shown, line_bytes) == 0)
            continue;
        for (int x = 0; x < canvas->width; x++)
            if ((anew || memcmp(&line[x], &shown[x], sizeof(*line)) != 0) &&
                line[x].character != WIDE_TAIL)
                show_cell(x, y, line[x]);
        memcpy(shown, line, line_bytes);
    }
    refresh();
}
