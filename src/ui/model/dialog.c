/* A dialog's content and keys. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wctype.h>

#include "percore/base/text.h"
#include "state.h"

struct dialog *dialog_open(struct ui *ui, enum dialog_kind kind, const char *title,
                           const char *hint, dialog_accept *accept)
{
    struct dialog *const dialog = &ui->dialog;

    dialog_close(dialog);
    dialog->kind = kind;
    dialog->title = arena_strdup(&dialog->arena, title);
    dialog->hint = arena_strdup(&dialog->arena, hint);
    dialog->fallback = "";
    dialog->accept = accept;
    return dialog;
}

void dialog_offer(struct dialog *dialog, const char *fallback)
{
    dialog->fallback = arena_strdup(&dialog->arena, fallback);
}

void dialog_add(struct dialog *dialog, const char *name, const char *description)
{
    *ARENA_PUSH(&dialog->arena, dialog->entries, dialog->entry_count) = (struct dialog_entry){
        arena_strdup(&dialog->arena, name),
        description ? arena_strdup(&dialog->arena, description) : NULL,
    };
}

void dialog_close(struct dialog *dialog)
{
    arena_free(&dialog->arena);
    *dialog = (struct dialog){0};
}

enum nearness {
    MATCH_EXACT,
    MATCH_START,
    MATCH_NAME,
    MATCH_DESCRIPTION,
    MATCH_NONE,
};

static enum nearness nearness_of(const struct dialog_entry *entry, const char *text)
{
    char words[DIALOG_TEXT_BYTES];
    enum nearness nearness = MATCH_NAME;

    if (strncasecmp(entry->name, text, strlen(text)) == 0)
        return entry->name[strlen(text)] ? MATCH_START : MATCH_EXACT;
    snprintf(words, sizeof(words), "%s", text);
    for (char *rest, *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (strcasestr(entry->name, word))
            continue;
        if (!strcasestr(entry->description, word))
            return MATCH_NONE;
        nearness = MATCH_DESCRIPTION;
    }
    return nearness;
}

void dialog_match(struct dialog *dialog)
{
    struct arena arena = {0};
    enum nearness *const nearnesses = ARENA_NEW(&arena, enum nearness, dialog->entry_count);

    if (!dialog->matches)
        dialog->matches =
            ARENA_NEW(&dialog->arena, const struct dialog_entry *, dialog->entry_count);
    dialog->match_count = dialog->cursor = dialog->first = 0;
    for (size_t i = 0; i < dialog->entry_count; i++)
        nearnesses[i] = nearness_of(&dialog->entries[i], dialog->text);
    for (enum nearness nearness = MATCH_EXACT; nearness < MATCH_NONE; nearness++)
        for (size_t i = 0; i < dialog->entry_count; i++)
            if (nearnesses[i] == nearness)
                dialog->matches[dialog->match_count++] = &dialog->entries[i];
    arena_free(&arena);
}

bool dialog_fill(struct ui *ui)
{
    if (!ui->dialog.fill)
        return false;
    ui->dialog.fill(ui);
    ui->dialog.fill = NULL;
    dialog_match(&ui->dialog);
    return true;
}

static void submit(struct ui *ui)
{
    struct dialog closing = ui->dialog;
    char typed[DIALOG_TEXT_BYTES];
    const char *text = text_trim(memcpy(typed, closing.text, sizeof(typed)));

    if (closing.match_count)
        text = closing.matches[closing.cursor]->name;
    ui->dialog = (struct dialog){0};
    if (closing.accept(ui, *text ? text : closing.fallback, &closing.error)) {
        dialog_close(&closing);
    } else if (closing.kind == DIALOG_PROMPT) {
        ui->dialog = closing;
    } else {
        ui_say(ui, ROLE_ERROR, "%s", closing.error.text);
        dialog_close(&closing);
    }
}

/* The start of the next character in a direction, or the position itself at an end. */
static size_t step_over(const char *text, size_t position, int direction)
{
    if (direction < 0 ? position == 0 : !text[position])
        return position;
    do
        position += (size_t)direction;
    while (position > 0 && (text[position] & 0xc0) == 0x80);
    return position;
}

static size_t start_of_word(const char *text, size_t position)
{
    while (position > 0 && text[position - 1] == ' ')
        position--;
    while (position > 0 && text[position - 1] != ' ')
        position--;
    return position;
}

static void replace(struct dialog *dialog, size_t from, size_t to, const char *text)
{
    const size_t length = strlen(text), tail = strlen(dialog->text + to) + 1;

    if (from + length + tail > sizeof(dialog->text)) {
        error_set(&dialog->error, STATUS_BAD_INPUT, "the limit is %d bytes", DIALOG_TEXT_BYTES - 1);
        return;
    }
    memmove(dialog->text + from + length, dialog->text + to, tail);
    dialog->caret = (size_t)((char *)mempcpy(dialog->text + from, text, length) - dialog->text);
    dialog->error.text[0] = '\0';
    dialog_match(dialog);
}

static void edit(struct dialog *dialog, uint32_t key)
{
    const size_t caret = dialog->caret, length = strlen(dialog->text);
    char bytes[MB_LEN_MAX + 1] = "";

    switch (key) {
    case PRESS_LEFT:
    case PRESS_RIGHT:
        dialog->caret = step_over(dialog->text, caret, key == PRESS_LEFT ? -1 : 1);
        break;
    case PRESS_HOME:
    case CONTROL('a'):
        dialog->caret = 0;
        break;
    case PRESS_END:
    case CONTROL('e'):
        dialog->caret = length;
        break;
    case PRESS_BACKSPACE:
        replace(dialog, step_over(dialog->text, caret, -1), caret, "");
        break;
    case PRESS_DELETE:
        replace(dialog, caret, step_over(dialog->text, caret, 1), "");
        break;
    case CONTROL('w'):
        replace(dialog, start_of_word(dialog->text, caret), caret, "");
        break;
    case CONTROL('u'):
        replace(dialog, 0, caret, "");
        break;
    case PRESS_TAB:
        if (dialog->match_count || !length)
            replace(dialog, 0, length,
                    dialog->match_count ? dialog->matches[dialog->cursor]->name : dialog->fallback);
        break;
    default:
        if (key < PRESS_UP && iswprint(key) && wctomb(bytes, (wchar_t)key) > 0)
            replace(dialog, caret, caret, bytes);
    }
}

/* Lines to move by; 0 for another key. Letters move only where they are not typed. */
static int steps_of(const struct dialog *dialog, uint32_t key)
{
    const int page = dialog->page ? dialog->page : 1;
    const struct {
        uint32_t key, in_pager;
        int steps;
    } moves[] = {
        {PRESS_UP, 'k', -1},
        {PRESS_DOWN, 'j', 1},
        {PRESS_PAGE_UP, CONTROL('b'), -page},
        {PRESS_PAGE_DOWN, ' ', page},
        {CONTROL('p'), CONTROL('p'), -1},
        {CONTROL('n'), CONTROL('n'), 1},
        {PRESS_WHEEL_UP, PRESS_HOME, key == PRESS_HOME ? -ALL_THE_WAY : -3},
        {PRESS_WHEEL_DOWN, PRESS_END, key == PRESS_END ? ALL_THE_WAY : 3},
    };

    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key || (dialog->kind == DIALOG_PAGER && key == moves[i].in_pager))
            return moves[i].steps;
    return 0;
}

void dialog_press(struct ui *ui, uint32_t key)
{
    struct dialog *const dialog = &ui->dialog;
    const int steps = steps_of(dialog, key);
    const bool is_prompt = dialog->kind == DIALOG_PROMPT;

    dialog_fill(ui);
    if (steps && dialog->kind == DIALOG_PAGER)
        dialog->first += steps; /* drawing knows the limit */
    else if (steps)
        dialog->cursor = clamp(dialog->cursor + steps, 0, dialog->match_count - 1);
    else if (is_prompt ? key == PRESS_ENTER
                       : dialog->kind == DIALOG_QUESTION && (key == 'y' || key == 'Y'))
        submit(ui);
    else if (is_prompt && key != PRESS_ESCAPE)
        edit(dialog, key);
    else
        dialog_close(dialog);
}
