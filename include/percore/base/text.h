/* Text that came from users, files and other processes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "percore/base/arena.h"

/* A character of text, as it is safe to print. */
struct text_character {
    wchar_t code; /* '?' in place of a control character or of a byte that is not UTF-8 */
    int cells;    /* its width on a terminal */
    bool is_utf8;
};

/* Decodes the next character and steps over it. This alone decides what is safe to print. */
struct text_character text_next(const char **bytes);

/* Valid UTF-8: each stray byte becomes '?'. May return its argument. */
const char *text_valid(struct arena *arena, const char *bytes);

/* As text_valid, and each control character becomes '?' too. */
const char *text_printable(struct arena *arena, const char *bytes);

/* Terminal cells that printable text takes. */
size_t text_width(const char *printable);

bool text_starts_with(const char *text, const char *prefix);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Appends an item to a list, which starts as NULL. */
const char *text_join(struct arena *arena, const char *list, const char *separator,
                      const char *item);

/* Finds the valid name that is nearest to a mistyped one. Set `wanted` and zero the rest. */
struct suggestion {
    const char *wanted;
    char best[128];
    size_t distance;
    bool idle; /* offers are ignored, as long as the name is expected to be found */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* Fails with "unknown KIND 'WANTED'; the nearest is 'BEST'". */
bool suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *error);

/* The index of `name` in `names`, in any letter case; else -1 and an error with the nearest. */
int text_choose(const char *name, const char *const *names, size_t count, const char *kind,
                struct error *error);
