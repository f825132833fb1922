/* The box that takes the keys while it is open: a prompt, a question or text to read. */
#pragma once

#include "percore/base/arena.h"
#include "percore/term/input.h"

struct ui;

enum dialog_kind {
    DIALOG_NONE,
    DIALOG_PROMPT,   /* a line of text; with entries, it searches them */
    DIALOG_QUESTION, /* yes or no */
    DIALOG_PAGER,    /* entries to read; one without a description is a heading */
};

enum {
    DIALOG_TEXT_BYTES = 1024,
};

struct dialog_entry {
    const char *name, *description;
};

/* On failure the dialog stays open and shows the error. It may open another dialog. */
typedef bool dialog_accept(struct ui *ui, const char *text, struct error *error);

struct dialog {
    enum dialog_kind kind;
    struct arena arena;
    const char *title, *hint;
    const char *fallback; /* accepted when nothing is typed */
    dialog_accept *accept;
    void (*fill)(struct ui *ui); /* adds entries that take long to find, once the box is in sight */
    struct dialog_entry *entries;
    size_t entry_count;

    char text[DIALOG_TEXT_BYTES];
    size_t caret;
    const struct dialog_entry **matches;
    int match_count, cursor, first, page;
    struct error error;
};

/* The texts are copied. */
struct dialog *dialog_open(struct ui *ui, enum dialog_kind kind, const char *title,
                           const char *hint, dialog_accept *accept);
void dialog_offer(struct dialog *dialog, const char *fallback);
void dialog_add(struct dialog *dialog, const char *name, const char *description);
void dialog_close(struct dialog *dialog);

/* Lists the entries that hold every typed word, the nearest first. */
void dialog_match(struct dialog *dialog);

/* Runs `fill` if that is still to do, and says so. */
bool dialog_fill(struct ui *ui);

void dialog_press(struct ui *ui, uint32_t key);
void dialog_draw(struct ui *ui);
