#include "dialog.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "percore/base/number.h"
#include "percore/base/text.h"

void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title, const char *hint,
                 const char *fallback, dialog_accept *accept)
{
    dialog_close(dialog);
    dialog->kind = kind;
    dialog->title = arena_strdup(&dialog->arena, title);
    dialog->hint = arena_strdup(&dialog->arena, hint);
    dialog->fallback = arena_strdup(&dialog->arena, fallback);
    dialog->accept = accept;
}

void dialog_add(struct dialog *dialog, const char *name, const char *description)
{
    *ARENA_PUSH(&dialog->arena, dialog->entries, dialog->entry_count) = (struct dialog_entry){
        arena_strdup(&dialog->arena, name),
        .description = description ? arena_strdup(&dialog->arena, description) : NULL,
    };
}

void dialog_close(struct dialog *dialog)
{
    arena_free(&dialog->arena);
    *dialog = (struct dialog){0};
}

/* The ways in which an entry can match the typed text, best first. */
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

static void dialog_match(struct dialog *dialog)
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

bool dialog_fill(struct dialog *dialog, struct ui *ui)
{
    if (!dialog->fill)
        return false;
    dialog->fill(ui);
    dialog->fill = NULL;
    dialog_match(dialog);
    return true;
}

void dialog_check_next(struct dialog *dialog, struct ui *ui)
{
    if (dialog->checked_count == dialog->entry_count) {
        dialog->check = NULL;
        return;
    }

    struct dialog_entry *const entry = &dialog->entries[dialog->checked_count++];
    const char *const obstacle = dialog->check(ui, entry->name);

    entry->obstacle = obstacle ? arena_strdup(&dialog->arena, obstacle) : NULL;
}

/* Returns the start of the next UTF-8 character in a direction, or `position` at an end. */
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

/* Replaces a part of the typed text, and searches the entries again. */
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

/* Returns how many lines a key moves by, or 0. A prompt needs some of the keys for typing. */
static int steps_of(const struct dialog *dialog, uint32_t key)
{
    const int page = dialog->page ?: 1, far = INT_MAX / 2;
    const struct {
        uint32_t key;
        int steps;
        bool in_prompt;
    } moves[] = {
        {PRESS_UP, -1, true},
        {PRESS_DOWN, 1, true},
        {CONTROL('p'), -1, true},
        {CONTROL('n'), 1, true},
        {PRESS_WHEEL_UP, -3, true},
        {PRESS_WHEEL_DOWN, 3, true},
        {PRESS_PAGE_UP, -page, true},
        {PRESS_PAGE_DOWN, page, true},
        {'k', -1, false},
        {'j', 1, false},
        {CONTROL('b'), -page, false},
        {' ', page, false},
        {PRESS_HOME, -far, false},
        {PRESS_END, far, false},
    };

    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key && (moves[i].in_prompt || dialog->kind == DIALOG_PAGER))
            return moves[i].steps;
    return 0;
}

const char *dialog_press(struct dialog *dialog, uint32_t key)
{
    const int steps = steps_of(dialog, key);
    const bool is_prompt = dialog->kind == DIALOG_PROMPT;

    if (is_prompt && key == PRESS_ENTER) {
        const char *const text = dialog->match_count
                                     ? dialog->matches[dialog->cursor]->name
                                     : text_trim(arena_strdup(&dialog->arena, dialog->text));

        return *text ? text : dialog->fallback;
    }
    if (dialog->kind == DIALOG_QUESTION && (key == 'y' || key == 'Y'))
        return dialog->fallback;
    if (steps && dialog->kind == DIALOG_PAGER)
        dialog->first += steps; /* Drawing limits this, since only it knows the number of lines. */
    else if (steps)
        dialog->cursor = clamp(dialog->cursor + steps, 0, dialog->match_count - 1);
    else if (is_prompt && key != PRESS_ESCAPE)
        edit(dialog, key);
    else
        dialog_close(dialog);
    return NULL;
}
