/* Handles text that came from users, files and other processes. */
#pragma once

#include "percore/base/arena.h"

/* A character of text, as it is safe to print. */
struct text_character {
    wchar_t code; /* '?' in place of a control character or of a byte that is not UTF-8 */
    int cells;    /* its width on a terminal */
    bool is_utf8;
};

static inline bool text_is_printable_ascii(char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* Decodes the next character and steps over it. This alone decides what is safe to print. */
struct text_character text_decode(const char **bytes);

/* Works like text_decode, but needs no call for ASCII, of which a frame of the screen is full. */
static inline struct text_character text_next(const char **bytes)
{
    return text_is_printable_ascii(**bytes) ? (struct text_character){*(*bytes)++, 1, true}
                                            : text_decode(bytes);
}

/* Replaces each byte that is not UTF-8 with '?'. It may return its argument. */
const char *text_valid(struct arena *arena, const char *bytes);

/* Works like text_valid, and replaces control characters too. */
const char *text_printable(struct arena *arena, const char *bytes);

/* Returns the number of terminal cells that the text takes. */
size_t text_width(const char *printable);

/*
 * Takes the words that fit a width, but at least one, from the start of a text. A word ends at a
 * space, or after one of the characters of `breaks`.
 */
const char *text_take_line(struct arena *arena, const char **printable, size_t width,
                           const char *breaks);

bool text_starts_with(const char *text, const char *prefix);

/* Returns a copy with ASCII letters in lower case. */
const char *text_lower(struct arena *arena, const char *text);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Appends an item to a list in text form. An empty list is NULL. */
const char *text_join(struct arena *arena, const char *list, const char *separator,
                      const char *item);

/* Finds the valid name that is nearest to a mistyped one. Set `wanted` and zero the rest. */
struct suggestion {
    const char *wanted;
    char best[128];
    size_t distance;
    bool idle; /* Offers are ignored, to save time while the name may yet be found. */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Fails with "unknown KIND 'WANTED'; the nearest is 'BEST'". */
bool suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *error);

/* Returns the index of `name`, in any letter case, or -1 and an error with the nearest name. */
int text_choose(const char *name, const char *const *names, size_t count, const char *kind,
                struct error *error);
