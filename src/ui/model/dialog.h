/* The content and the keys of a dialog, which is a box that takes all keys while it is open. */
#pragma once

#include "percore/base/arena.h"
#include "percore/term/input.h"

struct ui;

enum dialog_kind {
    DIALOG_NONE,
    DIALOG_PROMPT,   /* asks for a line of text, and searches its entries for that text */
    DIALOG_QUESTION, /* asks for yes or no */
    DIALOG_PAGER,    /* shows its entries; an entry without a description is a heading */
};

enum {
    DIALOG_TEXT_BYTES = 1024,
};

struct dialog_entry {
    const char *name, *description;
    const char *obstacle; /* why the entry cannot be chosen; or NULL */
};

/* Carries out an answer, and may open another dialog. If it fails, a prompt stays open. */
typedef bool dialog_accept(struct ui *ui, const char *text, struct error *error);

struct dialog {
    enum dialog_kind kind;
    struct arena arena;
    const char *title, *hint;
    const char *fallback; /* the answer if nothing is typed */
    dialog_accept *accept;
    void (*fill)(struct ui *ui); /* adds the entries after the box is drawn, as that takes long */
    /* Returns an entry's obstacle, or NULL. It is called for one entry at a time, between keys. */
    const char *(*check)(struct ui *ui, const char *name);
    size_t checked_count;
    struct dialog_entry *entries;
    size_t entry_count;

    char text[DIALOG_TEXT_BYTES];
    size_t caret;
    const struct dialog_entry **matches; /* the entries that hold every typed word, best first */
    int match_count, cursor;
    int first, page; /* the first line in sight, and how many are in sight */
    struct error error;
};

/* Replaces any open dialog. The texts are copied, here and in dialog_add. */
void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title, const char *hint,
                 const char *fallback, dialog_accept *accept);
void dialog_add(struct dialog *dialog, const char *name, const char *description);
void dialog_close(struct dialog *dialog);

/* Calls `fill` if that is still to do, and returns whether it did. */
bool dialog_fill(struct dialog *dialog, struct ui *ui);

/* Calls `check` for the next entry, or drops it after the last. */
void dialog_check_next(struct dialog *dialog, struct ui *ui);

/* Edits, scrolls or closes the dialog. Returns the answer if the key gives one, and else NULL. */
const char *dialog_press(struct dialog *dialog, uint32_t key);
